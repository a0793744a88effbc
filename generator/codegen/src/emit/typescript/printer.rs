//! TypeScript type expressions, comments and literals.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use crate::model::doc::{Doc, one_line};
use crate::model::graph::{Kind, Object, Positions, TypeId};
use crate::model::{Root, ServerModel};

/// An object without comments stays on one line up to this length.
const ONE_LINE: usize = 100;

/// Properties that every JavaScript object inherits. An optional field with such a name must also allow the inherited
/// type, or an object that omits the field would not type-check.
const INHERITED: [&str; 7] =
    ["constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"];

pub(super) struct Printer<'a> {
    pub server: &'a ServerModel,
    /// The named types that have been referred to.
    pub mentioned: BTreeSet<TypeId>,
}

impl<'a> Printer<'a> {
    pub fn new(server: &'a ServerModel) -> Self {
        Self { server, mentioned: BTreeSet::new() }
    }

    pub fn root_name(&mut self, root: &Root) -> String {
        self.name(root.ty);
        root.name.clone()
    }

    fn name(&mut self, id: TypeId) -> Option<&'a str> {
        let name = self.server.typescript.name(id)?;
        self.mentioned.insert(self.server.typescript.class(id));
        Some(name)
    }

    /// A type's name if it has one, or else the type itself.
    pub fn reference(&mut self, id: TypeId, indent: &str) -> String {
        joined(self.alternatives(id, indent))
    }

    /// What stands after `type Name =`.
    pub fn definition(&mut self, id: TypeId, indent: &str) -> String {
        joined(self.written_out(id, indent))
    }

    fn alternatives(&mut self, id: TypeId, indent: &str) -> IndexSet<String> {
        if let Some(name) = self.name(id) {
            return IndexSet::from([name.to_owned()]);
        }
        let alternatives = self.written_out(id, indent);
        match inline_comment(&self.server.graph[id].doc) {
            Some(comment) => IndexSet::from([format!("{comment} {}", joined(alternatives))]),
            None => alternatives,
        }
    }

    fn written_out(&mut self, id: TypeId, indent: &str) -> IndexSet<String> {
        if let Some(positions) = &self.server.graph[id].positions {
            return IndexSet::from([self.positions(positions)]);
        }
        IndexSet::from([match &self.server.graph[id].kind {
            Kind::Any => "any".to_owned(),
            Kind::Never => "never".to_owned(),
            Kind::Null => "null".to_owned(),
            Kind::Boolean => "boolean".to_owned(),
            Kind::Integer | Kind::Number => "number".to_owned(),
            Kind::String => "string".to_owned(),
            Kind::Literal(value) => value.to_string(),
            Kind::Enum { values, open } => {
                // With a plain `string`, TypeScript would reduce the union to `string`, and editors would not suggest
                // the listed values.
                return values
                    .iter()
                    .map(|value| string(value))
                    .chain(open.then(|| "(string & {})".to_owned()))
                    .collect();
            }
            Kind::Nullable(inner) => {
                return self.alternatives(*inner, indent).into_iter().chain(["null".to_owned()]).collect();
            }
            Kind::Union(members) => {
                return members.iter().flat_map(|&member| self.alternatives(member, indent)).collect();
            }
            Kind::Array(item) => match self.alternatives(*item, indent) {
                one if one.len() == 1 => format!("{}[]", one[0]),
                several => format!("({})[]", joined(several)),
            },
            // Use an index signature, since a recursive alias can't refer to itself through `Record`.
            Kind::Map(values) => format!("{{ [key: string]: {} }}", self.reference(*values, indent)),
            Kind::Tuple(items) => {
                format!("[{}]", items.iter().map(|&item| self.reference(item, indent)).collect::<Vec<_>>().join(", "))
            }
            Kind::Object(object) => self.object(object, indent),
        }])
    }

    /// A tuple of varying length. Its item types are written inline, because they may have no declaration to refer to.
    fn positions(&mut self, positions: &Positions) -> String {
        let graph = &self.server.graph;
        let mut operand = |id: TypeId, suffix: &str| {
            let mut types = self.written_out(graph.non_null(id), "");
            types.extend((graph.non_null(id) != id).then(|| "null".to_owned()));
            if types.len() > 1 && !suffix.is_empty() {
                format!("({}){suffix}", joined(types))
            } else {
                joined(types) + suffix
            }
        };
        let leading = positions.leading.iter().map(|item| operand(item.ty, if item.required { "" } else { "?" }));
        let mut items: Vec<_> = leading.collect();
        items.extend(positions.rest.map(|rest| format!("...{}", operand(rest, "[]"))));
        format!("[{}]", items.join(", "))
    }

    fn object(&mut self, object: &Object, indent: &str) -> String {
        let inner = format!("{indent}  ");
        let mut members = Vec::new();
        let mut field_types = IndexSet::new();
        for field in &object.fields {
            let mut types = self.alternatives(field.ty, &inner);
            if !field.required && INHERITED.contains(&field.wire.as_str()) {
                types.insert(format!("Object['{}']", field.wire));
            }
            if object.rest.is_some() {
                field_types.extend(types.iter().cloned().chain((!field.required).then(|| "undefined".to_owned())));
            }
            let mark = if field.required { "" } else { "?" };
            members.push(format!("{}{}{mark}: {}", comment(&field.doc, &inner), key(&field.wire), joined(types)));
        }
        if let Some(rest) = object.rest {
            let mut types = self.alternatives(rest, &inner);
            if self.server.graph[rest].kind != Kind::Any {
                // TypeScript checks the named properties against the index signature too, so it must include their
                // types.
                types.extend(field_types);
            }
            members.push(format!("[key: string]: {}", joined(types)));
        }
        if members.is_empty() {
            "Record<string, never>".to_owned()
        } else if members.iter().map(String::len).sum::<usize>() <= ONE_LINE
            && !members.iter().any(|m| m.contains('\n'))
        {
            format!("{{ {} }}", members.join("; "))
        } else {
            format!("{{\n{inner}{}\n{indent}}}", members.join(&format!("\n{inner}")))
        }
    }
}

fn joined(alternatives: IndexSet<String>) -> String {
    Vec::from_iter(alternatives).join(" | ")
}

fn inline_comment(doc: &Doc) -> Option<String> {
    let text = doc.lines().join(" ");
    // Escape `@ts-`, since the compiler would obey a directive such as `@ts-ignore` in a server's description.
    (!text.is_empty()).then(|| format!("/** {} */", text.replace("*/", "*\\/").replace("@ts-", "\\@ts-")))
}

/// `doc` as a comment, followed by a line break and `indent`. Empty if `doc` is.
pub(super) fn comment(doc: &Doc, indent: &str) -> String {
    inline_comment(doc).map_or_else(String::new, |comment| format!("{comment}\n{indent}"))
}

pub(super) fn key(wire: &str) -> String {
    let is_plain = wire.starts_with(|c: char| !c.is_ascii_digit())
        && wire.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
    if is_plain { wire.to_owned() } else { string(wire) }
}

pub(super) fn string(text: &str) -> String {
    let mut literal = String::from("'");
    for c in text.chars() {
        match c {
            '\'' | '\\' => literal.extend(['\\', c]),
            ' '..='~' => literal.push(c),
            _ if one_line(c.encode_utf8(&mut [0; 4])).is_empty() => literal.extend(c.escape_unicode()),
            _ => literal.push(c),
        }
    }
    literal + "'"
}
