//! What would stop a Rust program that uses a tool from compiling, once the SDK is regenerated.
//!
//! It walks the two versions' declarations side by side, so it also sees a change that another tool causes in a
//! type that the two share.

use std::collections::{HashMap, HashSet, VecDeque};

use super::types::field_path;
use super::{Change, Side};
use crate::model::rust::{Body, Layout, Struct, Type};

/// Adds a note to each of `changes` that would stop a program compiling. A Rust break that no change covers gets a new
/// one.
pub(super) fn mark(changes: &mut Vec<Change>, old: &Side<'_>, new: &Side<'_>) {
    let (was, is) = (&old.model.rust, &new.model.rust);
    let mut walk = Walk { old: was, new: is, queue: VecDeque::new(), seen: HashSet::new(), marks: Vec::new() };
    for (path, own, other) in
        [("input", &old.tool.input, &new.tool.input), ("output", &old.tool.output, &new.tool.output)]
    {
        walk.member(path, TypeUse::plain(was.root_type(own)), TypeUse::plain(is.root_type(other)));
    }
    while let Some((path, was, is)) = walk.queue.pop_front() {
        walk.declaration(&path, was, is);
    }

    let mut by_path = HashMap::new();
    for (at, change) in changes.iter().enumerate().filter(|(_, change)| change.text.is_none()) {
        // A change at `tags[]` also alters the Rust type of the field `tags`, so index it under both paths.
        let mut path = Some(change.path.as_str());
        while let Some(here) = path {
            by_path.entry(here.to_owned()).or_insert(at);
            path = here.strip_suffix("[]").or(here.strip_suffix(".*"));
        }
    }
    let paging = changes.iter().position(|change| change.message == super::paging::LOST);
    let items = item_mark(old, new).map(|mark| (String::new(), mark));
    for (path, mark) in walk.marks.into_iter().chain(items) {
        let at = if path.is_empty() { paging } else { by_path.get(&path).copied() };
        let at = at.unwrap_or_else(|| {
            changes.push(Change::new(&path, false, "its Rust type changes"));
            by_path.insert(path, changes.len() - 1);
            changes.len() - 1
        });
        changes[at].rust.push(mark);
    }
}

fn item_mark(old: &Side<'_>, new: &Side<'_>) -> Option<String> {
    let item = |side: &Side<'_>| {
        let layout = &side.model.rust;
        let item = layout.item_type(&side.model.graph, side.tool).unwrap_or(&Type::Value);
        side.tool.paging.is_some().then(|| spelled(layout, item))
    };
    match (item(old)?, item(new)) {
        (_, None) => Some("the call loses its paging methods".to_owned()),
        (was, Some(is)) => (was != is).then(|| format!("a paged item of `{was}` becomes `{is}`")),
    }
}

/// A field, a tuple's item, a variant or a root.
#[derive(Clone, Copy)]
struct TypeUse<'a> {
    ty: &'a Type,
    boxed: bool,
    optional: bool,
}

impl<'a> TypeUse<'a> {
    fn plain(ty: &'a Type) -> Self {
        Self { ty, boxed: false, optional: false }
    }

    fn spelled(self, layout: &Layout) -> String {
        let value = spelled(layout, self.ty.non_null());
        let value = if self.boxed { format!("Box<{value}>") } else { value };
        match (self.optional, matches!(self.ty, Type::Option(_))) {
            (true, true) => format!("Maybe<{value}>"),
            (false, false) => value,
            _ => format!("Option<{value}>"),
        }
    }
}

/// A type as the compiler sees it, with no alias.
fn spelled(layout: &Layout, ty: &Type) -> String {
    match ty {
        Type::Value => "Value".to_owned(),
        Type::Unit => "()".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::Integer => "i64".to_owned(),
        Type::Number => "f64".to_owned(),
        Type::String => "String".to_owned(),
        Type::Named { declaration, .. } => layout.declarations[*declaration].name.clone(),
        Type::Option(inner) => format!("Option<{}>", spelled(layout, inner)),
        Type::Vec(item) => format!("Vec<{}>", spelled(layout, item)),
        Type::Map(values) => format!("BTreeMap<String, {}>", spelled(layout, values)),
    }
}

struct Walk<'a> {
    old: &'a Layout,
    new: &'a Layout,
    /// Declarations that are still to be compared, by their indexes.
    queue: VecDeque<(String, usize, usize)>,
    seen: HashSet<usize>,
    /// Paths, each with what stops compiling there.
    marks: Vec<(String, String)>,
}

impl Walk<'_> {
    fn report(&mut self, path: &str, mark: String) {
        self.marks.push((path.to_owned(), mark));
    }

    fn member(&mut self, path: &str, was: TypeUse<'_>, is: TypeUse<'_>) {
        let (before, after) = (was.spelled(self.old), is.spelled(self.new));
        if before != after {
            self.report(path, format!("`{before}` becomes `{after}`"));
        }
        let (mut path, mut ty) = (path.to_owned(), was.ty.non_null());
        while let Type::Vec(inner) | Type::Map(inner) = ty {
            path.push_str(if matches!(ty, Type::Vec(_)) { "[]" } else { ".*" });
            ty = inner.non_null();
        }
        // Look inside only if the type keeps its name. If another type replaces it, that has been reported above.
        if let (&Type::Named { declaration: was, .. }, &Type::Named { declaration: is, .. }) = (ty, is.ty.core())
            && self.old.declarations[was].name == self.new.declarations[is].name
            && self.seen.insert(was)
        {
            self.queue.push_back((path, was, is));
        }
    }

    fn declaration(&mut self, path: &str, was_at: usize, is_at: usize) {
        let (old, new) = (self.old, self.new);
        let (was, is) = (&old.declarations[was_at], &new.declarations[is_at]);
        let name = &was.name;
        let old_member = |at: usize, ty| TypeUse { boxed: old.is_boxed(was_at, at), ..TypeUse::plain(ty) };
        let new_member = |at: usize, ty| TypeUse { boxed: new.is_boxed(is_at, at), ..TypeUse::plain(ty) };
        match (&was.body, &is.body) {
            (Body::Struct(own), Body::Struct(other)) => {
                let twins = HashMap::<_, _>::from_iter(other.fields.iter().enumerate().map(|it| (&it.1.wire, it)));
                for (at, field) in own.fields.iter().enumerate() {
                    let path = field_path(path, &field.wire);
                    let Some(&(twin_at, twin)) = twins.get(&field.wire) else {
                        self.report(&path, format!("`{name}` loses the field `{}`", field.name));
                        continue;
                    };
                    let before = TypeUse { optional: !field.required, ..old_member(at, &field.ty) };
                    let after = TypeUse { optional: !twin.required, ..new_member(twin_at, &twin.ty) };
                    self.member(&path, before, after);
                    // A required nullable field and an optional one are both an `Option`, but one is an argument of
                    // `new` and the other has a setter.
                    if was.in_input && field.required != twin.required && before.spelled(old) == after.spelled(new) {
                        self.report(&path, format!("`{name}` takes `{}` in another way", field.name));
                    }
                }
                self.rest_and_arguments(path, name, own, other, was.in_input);
            }
            (Body::Tuple(own), Body::Tuple(other)) => {
                if own.len() != other.len() {
                    self.report(path, format!("`{name}` has {} items, had {}", other.len(), own.len()));
                }
                for (at, (was, is)) in own.iter().zip(other).enumerate() {
                    self.member(&format!("{path}[{at}]"), old_member(at, was), new_member(at, is));
                }
            }
            (Body::Enum(own), Body::Enum(other)) => {
                let kept = HashSet::<_>::from_iter(other.iter().map(|(variant, _)| variant));
                for (variant, _) in own.iter().filter(|(variant, _)| !kept.contains(variant)) {
                    self.report(path, format!("`{name}::{variant}` is gone"));
                }
            }
            (Body::Union(own), Body::Union(other)) => {
                let twins = HashMap::<_, _>::from_iter(other.iter().enumerate().map(|it| (&it.1.name, it)));
                for (at, variant) in own.iter().enumerate() {
                    match twins.get(&variant.name) {
                        Some(&(twin_at, twin)) => {
                            self.member(path, old_member(at, &variant.ty), new_member(twin_at, &twin.ty))
                        }
                        None => self.report(path, format!("`{name}::{}` is gone", variant.name)),
                    }
                }
            }
            _ => self.report(path, format!("`{name}` becomes another kind of type")),
        }
    }

    fn rest_and_arguments(&mut self, path: &str, name: &str, was: &Struct, is: &Struct, in_input: bool) {
        match (&was.rest, &is.rest) {
            (Some(was), Some(is)) => self.member(&format!("{path}.*"), TypeUse::plain(was), TypeUse::plain(is)),
            (Some(_), None) => self.report(path, format!("`{name}` loses the field `extra`")),
            (None, _) => {}
        }
        for (position, argument) in is.arguments.iter().enumerate().filter(|_| in_input) {
            if let (Some(at), None | Some(None)) = (argument, was.arguments.get(position)) {
                let field = &is.fields[*at];
                self.report(&field_path(path, &field.wire), format!("`{name}::new` needs `{}`", field.name));
            }
        }
    }
}
