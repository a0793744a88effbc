//! The Rust declarations of a server.
//!
//! A type is identified by its *place*: a tool's input or output, or a field or variant of another type. Identical
//! types share one declaration. Callers' code may rely on two places having the same Rust type, so places that have
//! shared a declaration keep sharing it as long as one declaration fits them all.

mod boxes;
mod builder;
mod heirs;
mod places;
mod respelling;
mod sharing;
mod skeleton;

use std::collections::{BTreeMap, HashMap};

use super::doc::Doc;
use super::graph::{Classes, Graph, TypeId};
use super::lock::ServerLock;
use super::tool::{Root, Tool};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Type {
    Value,
    Unit,
    Bool,
    Integer,
    Number,
    String,
    /// A declaration, under the name or alias that this place uses.
    Named {
        name: String,
        declaration: usize,
    },
    Option(Box<Type>),
    Vec(Box<Type>),
    Map(Box<Type>),
}

#[derive(Debug, Clone)]
pub(crate) struct Declaration {
    pub name: String,
    pub doc: Doc,
    pub body: Body,
    /// Whether callers build it, and so need `new` and setters.
    pub in_input: bool,
    /// Whether replies are decoded into it.
    pub in_result: bool,
    /// Whether it was learned from samples. A field that a reply has with another type then decodes as `None`.
    pub learned: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Body {
    Struct(Struct),
    Tuple(Vec<Type>),
    /// Variant names, each with its string.
    Enum(Vec<(String, String)>),
    Union(Vec<Variant>),
}

#[derive(Debug, Clone)]
pub(crate) struct Struct {
    pub fields: Vec<Field>,
    pub rest: Option<Type>,
    /// The arguments of `new`, as indexes of fields. A field that is gone leaves its position empty.
    pub arguments: Vec<Option<usize>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub name: String,
    pub wire: String,
    pub ty: Type,
    pub required: bool,
    /// The constant that `new` fills in.
    pub preset: Option<String>,
    pub doc: Doc,
}

#[derive(Debug, Clone)]
pub(crate) struct Variant {
    pub name: String,
    /// The variant's key in the lock.
    place: String,
    pub ty: Type,
    /// Fields with a constant, and that constant.
    pub tags: Vec<(String, String)>,
}

/// A place that holds a declaration, directly or in lists and maps.
#[derive(Debug, Clone)]
pub(super) struct Mention {
    /// The key of the type that has the place.
    pub parent: String,
    pub place: String,
    /// The place's whole type, with those lists and maps.
    pub ty: TypeId,
    /// The key of the declaration, or of the alias by which this place calls it.
    pub key: String,
    pub declaration: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    pub declarations: Vec<Declaration>,
    pub aliases: BTreeMap<String, Type>,
    /// Names that are kept only so that older code compiles, each with the name that its type has now.
    pub former_names: BTreeMap<String, String>,
    /// The type behind the name of each tool's input, output and data.
    roots: HashMap<String, Type>,
    /// What [naming](super::naming) works from, which then empties it. A type's places come after its first mention.
    pub(super) mentions: Vec<Mention>,
    boxed: boxes::Members,
    /// Each name's index in `declarations`.
    positions: HashMap<String, usize>,
    classes: Classes,
    names: HashMap<TypeId, String>,
}

impl Layout {
    /// `earlier` is the lock as it was before this run.
    pub(super) fn new(graph: &Graph, tools: &[Tool], earlier: &ServerLock, lock: &mut ServerLock) -> Self {
        let mut layout = builder::build(graph, tools, lock);
        layout.boxed = boxes::choose(&layout, tools, earlier, lock);
        layout
    }

    /// Whether a type has this name, as its own or as an alias, be it hidden.
    pub fn has_name(&self, name: &str) -> bool {
        self.positions.contains_key(name) || self.aliases.contains_key(name) || self.former_names.contains_key(name)
    }

    pub fn root_type(&self, root: &Root) -> &Type {
        &self.roots[&root.name]
    }

    /// Whether the member at this position of [`Body::types`] is in a `Box`.
    pub fn is_boxed(&self, declaration: usize, position: usize) -> bool {
        self.boxed.contains(&(declaration, position))
    }

    /// The name of the declaration that serves a type.
    pub(super) fn name_of(&self, id: TypeId) -> Option<&str> {
        self.names.get(&self.classes.of(id)).map(String::as_str)
    }

    pub(super) fn body(&self, name: &str) -> Option<&Body> {
        Some(&self.declarations[*self.positions.get(name)?].body)
    }

    pub fn structure(&self, name: &str) -> Option<&Struct> {
        match self.body(name)? {
            Body::Struct(structure) => Some(structure),
            _ => None,
        }
    }

    /// The type of a paged tool's items, if it is known.
    pub fn item_type(&self, graph: &Graph, tool: &Tool) -> Option<&Type> {
        let (holder, paging) = tool.item_holder()?;
        let mut ty = self.root_type(holder).non_null();
        for key in paging.item_path(graph, holder.ty)? {
            let Type::Named { declaration, .. } = ty else { return None };
            let Body::Struct(structure) = &self.declarations[*declaration].body else { return None };
            ty = structure.fields.iter().find(|field| field.wire == key)?.ty.non_null();
        }
        match ty {
            Type::Vec(item) => Some(item),
            _ => None,
        }
    }
}

impl Type {
    pub fn non_null(&self) -> &Self {
        match self {
            Self::Option(inner) => inner,
            other => other,
        }
    }

    /// The type under all options, vectors and maps.
    pub fn core(&self) -> &Self {
        match self {
            Self::Option(inner) | Self::Vec(inner) | Self::Map(inner) => inner.core(),
            other => other,
        }
    }
}

impl Declaration {
    /// [`Body::types`], each with its place.
    fn members(&self) -> Vec<(String, &Type)> {
        let places: Vec<String> = match &self.body {
            Body::Struct(structure) => {
                let fields = structure.fields.iter().map(|field| places::field_place(&field.wire));
                fields.chain([places::REST.to_owned()]).collect()
            }
            Body::Tuple(items) => (0..items.len()).map(|at| at.to_string()).collect(),
            Body::Enum(_) => Vec::new(),
            Body::Union(variants) => variants.iter().map(|variant| variant.place.clone()).collect(),
        };
        places.into_iter().zip(self.body.types()).collect()
    }
}

impl Body {
    /// The types of the fields, items or variants, in order.
    pub fn types(&self) -> Vec<&Type> {
        match self {
            Self::Struct(structure) => structure.fields.iter().map(|field| &field.ty).chain(&structure.rest).collect(),
            Self::Tuple(items) => items.iter().collect(),
            Self::Enum(_) => Vec::new(),
            Self::Union(variants) => variants.iter().map(|variant| &variant.ty).collect(),
        }
    }
}
