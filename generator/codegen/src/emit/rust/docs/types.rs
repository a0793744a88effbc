//! The docs of types: the schema's words, and links to where each type is used.

use std::collections::HashMap;

use proc_macro2::TokenStream;

use super::docs_and;
use crate::model::ServerModel;
use crate::model::doc::Doc;
use crate::model::rust::{Body, Type};

/// A type that many fields share links to only this many of them.
const MAX_LINKS: usize = 3;

pub(in crate::emit::rust) struct TypeDocs<'a> {
    server: &'a ServerModel,
    /// By the name of a tool's input, output or data: its doc, and the sentence that links to the tool.
    roots: HashMap<&'a str, (&'a Doc, String)>,
    /// For each declaration, the fields and variants that hold it.
    uses: Vec<Vec<Use<'a>>>,
}

#[derive(Clone)]
struct Use<'a> {
    link: String,
    doc: Option<&'a Doc>,
}

impl<'a> TypeDocs<'a> {
    pub fn new(server: &'a ServerModel) -> Self {
        let mut roots = HashMap::new();
        for tool in &server.tools {
            let link = format!("[`Client::{0}`](super::Client::{0})", tool.method);
            let data = tool.data.as_ref().map(|data| (&data.root, "data in the result"));
            for (root, role) in [(&tool.input, "input"), (&tool.output, "result")].into_iter().chain(data) {
                roots.insert(root.name.as_str(), (&root.doc, format!("The {role} of {link}.")));
            }
        }
        let mut uses = vec![Vec::new(); server.rust.declarations.len()];
        for holder in &server.rust.declarations {
            let mut add = |ty: &Type, link: String, doc| {
                if let Type::Named { declaration, .. } = ty.core() {
                    uses[*declaration].push(Use { link, doc });
                }
            };
            let name = &holder.name;
            match &holder.body {
                Body::Struct(structure) => {
                    for field in &structure.fields {
                        add(&field.ty, format!("[`field@{name}::{}`]", field.name), Some(&field.doc));
                    }
                    structure.rest.iter().for_each(|ty| add(ty, format!("[`field@{name}::extra`]"), None));
                }
                // A link to a variant would be ambiguous if it had the name of an associated type, such as `Error`.
                Body::Union(_) | Body::Tuple(_) => {
                    holder.body.types().into_iter().for_each(|ty| add(ty, format!("[`type@{name}`]"), None));
                }
                Body::Enum(_) => {}
            }
        }
        Self { server, roots, uses }
    }

    pub fn of_declaration(&self, at: usize) -> TokenStream {
        let declaration = &self.server.rust.declarations[at];
        if let Some((_, role)) = self.roots.get(declaration.name.as_str()) {
            return docs_and(&declaration.doc, role);
        }
        let mut doc = declaration.doc.clone();
        if doc.texts().next().is_none() {
            self.shared_words(at).into_iter().for_each(|words| doc.add_texts(words));
        }
        let mut links: Vec<_> = self.uses[at].iter().map(|place| place.link.as_str()).collect();
        links.dedup();
        let places = match links.len() {
            0 => return super::docs(&doc),
            1..=MAX_LINKS => links.join(", "),
            count => format!("{} and {} more", links[..MAX_LINKS].join(", "), count - MAX_LINKS),
        };
        docs_and(&doc, &format!("Used in {places}."))
    }

    /// Only an alias that a tool takes or gives has docs. For others, rustdoc shows the type that they stand for.
    pub fn of_alias(&self, name: &str) -> Option<TokenStream> {
        self.roots.get(name).map(|(doc, role)| docs_and(doc, role))
    }

    /// A schema describes an inline type at its property. Identical types are declared once, so those words describe the
    /// type only if all the fields that have it agree.
    fn shared_words(&self, at: usize) -> Option<&'a Doc> {
        let mut docs = self.uses[at].iter().filter_map(|place| place.doc).filter(|doc| doc.texts().next().is_some());
        let first = docs.next()?;
        docs.all(|other| other.texts().eq(first.texts())).then_some(first)
    }
}
