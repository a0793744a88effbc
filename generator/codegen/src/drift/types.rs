//! Walks two versions of an input or output side by side.
//!
//! Each pair of types is compared once, breadth first. So recursion ends, a definition with many references is compared
//! only once, and a change inside it is reported once, at its shortest path.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexSet;
use serde_json::Value;

use super::Change;
use super::alternatives::{Alternatives, Types};
use super::annotations::Annotations;
use crate::model::Root;
use crate::model::doc::Doc;
use crate::model::graph::{Field, Kind, TypeId};

/// The most steps for one schema. Cycles of different lengths could otherwise pair every type with every other.
pub(super) const MAX_STEPS: usize = 1_000_000;
/// A path or a description costs one step for every this many bytes.
pub(super) const BYTES_PER_STEP: usize = 20;
pub(super) const TOO_LARGE: &str = "changed, and is too large to compare in full";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// The server must still accept everything that it accepted before.
    Input,
    /// The server must not return anything that it could not return before.
    Output,
}

impl Direction {
    /// The start of a path.
    pub fn root(self) -> &'static str {
        if self == Self::Input { "input" } else { "output" }
    }
}

pub(super) fn compare(direction: Direction, old: &Types<'_>, new: &Types<'_>, was: &Root, is: &Root) -> Vec<Change> {
    let root = direction.root();
    let mut walk =
        Walk { direction, old, new, queue: VecDeque::new(), seen: HashSet::new(), steps: 0, changes: Vec::new() };
    walk.place(root.to_owned(), (was.ty, &was.doc), (is.ty, &is.doc));
    while let Some((path, was, is)) = walk.queue.pop_front() {
        if walk.is_spent() {
            break;
        }
        walk.contents(&path, was, is);
    }
    if walk.is_spent() {
        walk.report(root, true, TOO_LARGE);
    }
    // Drop duplicates: a field declared beside a union is copied into every member, so its change is found once in
    // each.
    let mut told = HashSet::new();
    walk.changes.retain(|change| {
        let text = change.text.as_ref().map(|text| (text.old.clone(), text.new.clone()));
        told.insert((change.path.clone(), change.message.clone(), text))
    });
    walk.changes
}

struct Walk<'a> {
    direction: Direction,
    old: &'a Types<'a>,
    new: &'a Types<'a>,
    /// Containers whose contents are still to be compared.
    queue: VecDeque<(String, TypeId, TypeId)>,
    seen: HashSet<(TypeId, TypeId)>,
    steps: usize,
    changes: Vec<Change>,
}

impl Walk<'_> {
    fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    fn is_input(&self) -> bool {
        self.direction == Direction::Input
    }

    fn report(&mut self, path: &str, breaking: bool, message: impl Into<String>) {
        self.steps += 1 + path.len() / BYTES_PER_STEP;
        self.changes.push(Change::new(path, breaking, message));
    }

    /// Compares a root or a field: its type, then its descriptions and notes.
    fn place(&mut self, path: String, was: (TypeId, &Doc), is: (TypeId, &Doc)) {
        self.value(&path, was.0, is.0);
        let (was, is) = (Annotations::of(self.old.graph, was.0, was.1), Annotations::of(self.new.graph, is.0, is.1));
        self.steps += (was.size + is.size) / BYTES_PER_STEP;
        self.changes.extend(was.changes_to(&is, &path, self.direction));
    }

    /// Compares what a value may be, and queues what is inside it.
    fn value(&mut self, path: &str, was: TypeId, is: TypeId) {
        if self.is_spent() {
            return;
        }
        let (was, is) = (self.old.alternatives(was), self.new.alternatives(is));
        let breadth = |types: &Types<'_>, of: &Alternatives| {
            of.values.len() + of.containers.iter().map(|&id| 1 + types.fields(id).len() / 10).sum::<usize>()
        };
        self.steps += 1 + path.len() / BYTES_PER_STEP + breadth(self.old, &was) + breadth(self.new, &is);
        let (lost, gained) = if was.any || is.any {
            (any_json(!is.any), any_json(!was.any))
        } else {
            let pairing = self.old.pair(&was.containers, self.new, &is.containers);
            for (was, is) in pairing.pairs.into_iter().filter(|pair| self.seen.insert(*pair)) {
                self.queue.push_back((path.to_owned(), was, is));
            }
            self.listed_values(path, &was, &is);
            (beyond(self.old, &was, &is, &pairing.lost), beyond(self.new, &is, &was, &pairing.gained))
        };
        let breaking = !if self.is_input() { &lost } else { &gained }.is_empty();
        let (before, after) = (names(self.old, &was), names(self.new, &is));
        let keeps_containers = !was.containers.is_empty() && !is.containers.is_empty();
        let message = match (list(&lost).as_str(), list(&gained).as_str()) {
            ("", "") => return,
            ("null", "") => "no longer nullable".to_owned(),
            ("", "null") => "now nullable".to_owned(),
            (lost, "") if keeps_containers => {
                format!("alternative removed: {lost}")
            }
            ("", gained) if keeps_containers => {
                format!("alternative added: {gained}")
            }
            _ if before == after => "alternatives changed".to_owned(),
            _ => format!("now {}, was {}", list(&after), list(&before)),
        };
        self.report(path, breaking, message);
    }

    fn listed_values(&mut self, path: &str, was: &Alternatives, is: &Alternatives) {
        // Skip a value if the other version lists none of its type. That is a change of type, which is reported
        // separately.
        let missing = |from: &Alternatives, to: &Alternatives| {
            let listed = HashSet::<_>::from_iter(to.values.iter().map(|(_, ty)| family(ty)));
            let missing = from.values.difference(&to.values).filter(|(_, ty)| listed.contains(family(ty)));
            let (mut values, mut allowed) = (Vec::new(), true);
            for (value, ty) in missing {
                values.push(value.clone());
                allowed &= to.allows_every(ty);
            }
            (!values.is_empty()).then(|| (values.join(", "), allowed))
        };
        if let Some((values, allowed)) = missing(was, is) {
            self.report(path, self.is_input() && !allowed, format!("values removed: {values}"));
        }
        if let Some((values, allowed)) = missing(is, was) {
            self.report(path, !self.is_input() && !allowed, format!("values added: {values}"));
        }
    }

    fn contents(&mut self, path: &str, was: TypeId, is: TypeId) {
        let (old, new) = (&self.old.graph[was], &self.new.graph[is]);
        let at = |index: usize| format!("{path}[{index}]");
        match (&old.kind, &new.kind) {
            (Kind::Array(was), Kind::Array(is)) => {
                self.value(&format!("{path}[]"), *was, *is);
                let leading =
                    old.positions.iter().zip(&new.positions).flat_map(|(a, b)| a.leading.iter().zip(&b.leading));
                leading.enumerate().for_each(|(index, (was, is))| self.value(&at(index), was.ty, is.ty));
            }
            (Kind::Tuple(was), Kind::Tuple(is)) => {
                if was.len() != is.len() {
                    self.report(path, true, format!("now has {} items, had {}", is.len(), was.len()));
                }
                was.iter().zip(is).enumerate().for_each(|(index, (was, is))| self.value(&at(index), *was, *is));
            }
            (Kind::Array(was), Kind::Tuple(is)) => {
                self.report(path, self.is_input(), "now of fixed length");
                is.iter().enumerate().for_each(|(index, is)| self.value(&at(index), *was, *is));
            }
            (Kind::Tuple(was), Kind::Array(is)) => {
                self.report(path, !self.is_input(), "no longer of fixed length");
                was.iter().enumerate().for_each(|(index, was)| self.value(&at(index), *was, *is));
            }
            (old, new) => {
                self.fields(path, self.old.fields(was), self.new.fields(is));
                self.other_keys(path, old, new);
            }
        }
    }

    fn fields(&mut self, path: &str, old: &[Field], new: &[Field]) {
        let mut added: HashMap<&str, &Field> = new.iter().map(|field| (field.wire.as_str(), field)).collect();
        for was in old {
            if self.is_spent() {
                return;
            }
            let path = field_path(path, &was.wire);
            let Some(is) = added.remove(was.wire.as_str()) else {
                self.report(&path, true, "removed");
                continue;
            };
            if was.required != is.required {
                let message = if is.required { "now required" } else { "now optional" };
                self.report(&path, is.required == self.is_input(), message);
            }
            self.place(path, (was.ty, &was.doc), (is.ty, &is.doc));
        }
        for field in new.iter().filter(|field| added.contains_key(field.wire.as_str())) {
            let breaking = field.required && self.is_input();
            self.report(&field_path(path, &field.wire), breaking, if breaking { "added, required" } else { "added" });
        }
    }

    fn other_keys(&mut self, path: &str, old: &Kind, new: &Kind) {
        let rest = |kind: &Kind| match kind {
            Kind::Object(object) => object.rest,
            map => map.wrapped(),
        };
        // `{"type": "object"}` is how many servers write "no arguments", or a result that they don't describe.
        let says_nothing = |types: &Types<'_>, kind: &Kind| {
            let is_free_form = matches!(kind.children()[..], [only] if types.graph[only].kind == Kind::Any);
            is_free_form && (matches!(kind, Kind::Object(_)) || !self.is_input())
        };
        let path = format!("{path}.*");
        match (rest(old), rest(new)) {
            (Some(was), Some(is)) => self.value(&path, was, is),
            (Some(was), None) if !says_nothing(self.old, old) => {
                self.report(&path, self.is_input() || self.old.graph[was].kind != Kind::Any, "other keys removed");
            }
            (None, Some(_)) if !says_nothing(self.new, new) => self.report(&path, false, "other keys added"),
            _ => {}
        }
    }
}

fn any_json(allowed: bool) -> IndexSet<String> {
    allowed.then(|| "any JSON".to_owned()).into_iter().collect()
}

/// The types that `this` allows and `other` does not. A listed value's type counts if `other` lists no value of that
/// type.
fn beyond(types: &Types<'_>, this: &Alternatives, other: &Alternatives, unpaired: &[TypeId]) -> IndexSet<String> {
    let listed = HashSet::<_>::from_iter(other.values.iter().map(|(_, ty)| family(ty)));
    let single = this.values.iter().map(|(_, ty)| *ty).filter(|ty| !listed.contains(family(ty)));
    let scalars = this.scalars.iter().copied().chain(single).filter(|ty| !other.allows_every(ty));
    scalars.map(str::to_owned).chain(unpaired.iter().map(|&id| types.describe(id))).collect()
}

fn family(ty: &str) -> &str {
    if ty == "integer" { "number" } else { ty }
}

fn names(types: &Types<'_>, of: &Alternatives) -> IndexSet<String> {
    let listed = of.values.iter().map(|(_, ty)| format!("{ty} enum"));
    let containers = of.containers.iter().map(|&id| types.describe(id));
    let scalars = of.scalars.iter().map(|ty| (*ty).to_owned());
    let names: IndexSet<_> = any_json(of.any).into_iter().chain(containers).chain(listed).chain(scalars).collect();
    if names.is_empty() { IndexSet::from(["nothing".to_owned()]) } else { names }
}

fn list(names: &IndexSet<String>) -> String {
    Vec::from_iter(names.iter().map(String::as_str)).join(" or ")
}

pub(super) fn field_path(parent: &str, key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    if is_plain { format!("{parent}.{key}") } else { format!("{parent}[{}]", Value::from(key)) }
}
