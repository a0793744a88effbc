//! Walks down from each tool's input and output, and gives each place a Rust declaration.
//!
//! The names given here are the keys that [naming](crate::model::naming) starts from. Released programs use them, even
//! without a lock, so the same catalog must always give the same keys.

use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};

use super::places::{self, INSIDE, REST};
use super::{Body, Declaration, Field, Layout, Mention, Struct, Type, Variant, sharing};
use crate::model::doc::Doc;
use crate::model::graph::{self, Classes, Graph, Kind, TypeId};
use crate::model::lock::{ServerLock, TypeLock};
use crate::model::tool::{Root, Tool};
use crate::model::{LEARNED, names};

pub(super) fn build(graph: &Graph, tools: &[Tool], lock: &mut ServerLock) -> Layout {
    let classes = graph.classes(false);
    let roots: Vec<_> = tools.iter().flat_map(Tool::roots).collect();
    let locked = sharing::locked_members(graph, &classes, &roots, lock);
    let mut builder = Builder {
        graph,
        classes,
        lock,
        locked,
        declared: IndexMap::new(),
        by_classes: HashMap::new(),
        roots: HashMap::new(),
        mentions: Vec::new(),
    };
    builder.offer_locked_types(&roots);

    let root_types: HashMap<_, _> = roots.iter().map(|root| (root.name.clone(), builder.root_type(root))).collect();
    let mut declarations = Vec::new();
    while let Some((name, members)) = builder.declared.get_index(declarations.len()) {
        let (name, members) = (name.clone(), members.clone());
        let body = builder.body(&name, &members);
        let (mut doc, learned) = (graph[members[0]].doc.clone(), graph[members[0]].learned);
        if learned {
            doc.add_text(LEARNED);
        }
        declarations.push(Declaration { name, doc, learned, body, in_input: false, in_result: false });
    }

    for root in &roots {
        if let Some(at) = builder.declared.get_index_of(&root.name) {
            declarations[at].doc.add(&root.doc);
        }
    }
    let inputs = tools.iter().map(|tool| root_types[&tool.input.name].clone()).collect();
    let outputs =
        tools.iter().flat_map(|tool| tool.roots().skip(1)).map(|root| root_types[&root.name].clone()).collect();
    mark_reachable(&mut declarations, inputs, |declaration| &mut declaration.in_input);
    mark_reachable(&mut declarations, outputs, |declaration| &mut declaration.in_result);

    // Take nested declarations first, so that a type which is both a root and nested in another goes by its nested
    // name.
    let mut names = HashMap::new();
    let (own, nested): (Vec<_>, Vec<_>) =
        builder.declared.iter().partition(|(_, members)| builder.roots.contains_key(&members[0]));
    for (name, members) in nested.into_iter().chain(own) {
        for &member in members {
            names.entry(builder.classes.of(member)).or_insert_with(|| name.clone());
        }
    }
    let positions = builder.declared.keys().cloned().zip(0..).collect();
    let Builder { classes, mentions, .. } = builder;
    Layout { declarations, roots: root_types, mentions, positions, classes, names, ..Layout::default() }
}

fn mark_reachable(declarations: &mut [Declaration], mut pending: Vec<Type>, mark: fn(&mut Declaration) -> &mut bool) {
    while let Some(ty) = pending.pop() {
        if let Type::Named { declaration, .. } = ty.core()
            && !std::mem::replace(mark(&mut declarations[*declaration]), true)
        {
            pending.extend(declarations[*declaration].body.types().into_iter().cloned());
        }
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    classes: Classes,
    lock: &'a mut ServerLock,
    locked: HashMap<String, Vec<TypeId>>,
    /// Each declaration's name, with the graph types that it stands for.
    declared: IndexMap<String, Vec<TypeId>>,
    by_classes: HashMap<Vec<TypeId>, String>,
    /// The names of the tools' inputs and outputs. These are not shared with other tools, so that each can change
    /// freely.
    roots: HashMap<TypeId, String>,
    mentions: Vec<Mention>,
}

impl Builder<'_> {
    /// Records the types that the lock already names, so that a new place with an identical type reuses the name.
    fn offer_locked_types(&mut self, roots: &[&Root]) {
        self.roots.extend(roots.iter().map(|root| (root.ty, root.name.clone())));
        for (name, members) in self.locked.iter().collect::<BTreeMap<_, _>>() {
            for &member in members.iter().filter(|member| self.roots.get(member) != Some(name)) {
                self.by_classes.entry(vec![self.classes.of(member)]).or_insert_with(|| name.clone());
            }
        }
    }

    fn entry(&mut self, name: &str) -> &mut TypeLock {
        self.lock.types.entry(name.to_owned()).or_default()
    }

    fn root_type(&mut self, root: &Root) -> Type {
        if places::needs_declaration(self.graph, root.ty) {
            let declaration = self.declared.insert_full(root.name.clone(), vec![root.ty]).0;
            return Type::Named { name: root.name.clone(), declaration };
        }
        self.type_at(&root.name, INSIDE, &[root.ty], &root.name)
    }

    /// The Rust type at one place in `parent`. The parent may stand for several graph types, and `ids` has each one's
    /// type at that place.
    fn type_at(&mut self, parent: &str, place: &str, ids: &[TypeId], hint: &str) -> Type {
        let ty = self.type_within(parent, place, ids, hint);
        if let Type::Named { name, declaration } = ty.core() {
            let (parent, place) = (parent.to_owned(), place.to_owned());
            self.mentions.push(Mention { parent, place, ty: ids[0], key: name.clone(), declaration: *declaration });
        }
        ty
    }

    /// Like [`Self::type_at`], but also for what is inside the place's lists and maps.
    fn type_within(&mut self, parent: &str, place: &str, ids: &[TypeId], hint: &str) -> Type {
        let graph = self.graph;
        if let Some(scalar) = places::scalar(graph, ids[0]) {
            return scalar;
        }
        let inner: Vec<_> = ids.iter().filter_map(|&id| graph[id].kind.wrapped()).collect();
        let mut inside = |hint: &str| Box::new(self.type_within(parent, place, &inner, hint));
        match graph[ids[0]].kind {
            Kind::Nullable(_) => Type::Option(inside(hint)),
            Kind::Array(_) if hint.ends_with("Item") => Type::Vec(inside(hint)),
            Kind::Array(_) => Type::Vec(inside(&names::singular(hint))),
            Kind::Map(_) => Type::Map(inside(&format!("{hint}Value"))),
            _ => {
                let name = match self.locked_name(parent, place, ids) {
                    Some(name) => name,
                    None if graph[ids[0]].learned => self.learned_name(parent, place, ids, hint),
                    None => self.new_name(parent, ids, hint),
                };
                self.entry(parent).uses.insert(place.to_owned(), name.clone());
                let target = self.lock.target(&name).to_owned();
                let entry = self.declared.entry(target.clone());
                let declaration = entry.index();
                entry.or_insert_with(|| self.locked.get(&target).cloned().unwrap_or_else(|| ids.to_vec()));
                Type::Named { name, declaration }
            }
        }
    }

    fn locked_name(&self, parent: &str, place: &str, ids: &[TypeId]) -> Option<String> {
        let name = self.lock.types.get(parent)?.uses.get(place)?;
        let members = self.locked.get(self.lock.target(name))?;
        let serves = |id: &TypeId| members.iter().any(|member| self.classes.of(*member) == self.classes.of(*id));
        ids.iter().all(serves).then(|| name.clone())
    }

    /// Names a learned type. A new sample can move it one level down, into a union or an `Option`, and the names in it
    /// must survive that move.
    fn learned_name(&mut self, parent: &str, place: &str, ids: &[TypeId], hint: &str) -> String {
        let before = self.entry(parent).clone();
        let is_field = |place: &str| place.starts_with('.');
        let earlier = before.uses.get(place).or(before.uses.get(INSIDE).filter(|_| !is_field(place)));
        let is_vacant = |name: &&String| {
            self.lock.types.contains_key(*name)
                && !self.locked.contains_key(*name)
                && !self.declared.contains_key(*name)
                && !self.lock.root_names().any(|root| root == name.as_str())
        };
        if let Some(name) = earlier.filter(is_vacant) {
            return name.clone();
        }
        let name = self.new_name(parent, ids, hint);
        if !is_field(place) && place != REST {
            let uses = before.uses.into_iter().filter(|(place, _)| is_field(place)).collect();
            *self.entry(&name) =
                TypeLock { uses, fields: before.fields, renamed: before.renamed, ..TypeLock::default() };
        }
        name
    }

    fn new_name(&mut self, parent: &str, ids: &[TypeId], hint: &str) -> String {
        if let ([_], Some(root)) = (ids, self.roots.get(&ids[0])) {
            return root.clone();
        }
        let wanted = self.graph[ids[0]].definition.as_deref().map_or(hint.to_owned(), names::pascal);
        let mut key: Vec<_> = ids.iter().map(|&id| self.classes.of(id)).collect();
        key.sort_unstable();
        key.dedup();
        if let Some(name) = self.by_classes.get(&key) {
            if self.lock.is_free_type_name(&wanted) {
                self.lock.aliases.insert(wanted.clone(), name.clone());
            }
            return if self.lock.aliases.get(&wanted) == Some(name) { wanted } else { name.clone() };
        }
        let stem = parent.strip_suffix("Input").or(parent.strip_suffix("Output")).unwrap_or(parent);
        let name = if self.lock.is_free_type_name(&wanted) {
            self.lock.add_type(&wanted)
        } else {
            self.lock.add_type(&joined(stem, &wanted))
        };
        self.by_classes.insert(key, name.clone());
        name
    }

    fn body(&mut self, name: &str, members: &[TypeId]) -> Body {
        let graph = self.graph;
        let mut within: IndexMap<String, Vec<TypeId>> = IndexMap::new();
        for (place, id) in
            members.iter().flat_map(|&id| places::locked_within(graph, &self.classes, id, self.lock, name))
        {
            within.entry(place).or_default().push(id);
        }
        match graph[members[0]].kind {
            Kind::Object(_) => Body::Struct(self.structure(name, members, &within)),
            Kind::Union(_) => Body::Union(self.variants(name, &within)),
            Kind::Tuple(_) => Body::Tuple(
                within.iter().map(|(place, ids)| self.type_at(name, place, ids, &format!("{name}{place}"))).collect(),
            ),
            _ => {
                let lists = members.iter().filter_map(|&id| match &graph[id].kind {
                    Kind::Enum { values, .. } => Some(values),
                    _ => None,
                });
                let values: IndexSet<_> = lists.flatten().map(String::as_str).collect();
                let entry = self.entry(name);
                entry.name_variants(values.iter().copied(), names::pascal);
                Body::Enum(values.iter().map(|&value| (entry.variants[value].clone(), value.to_owned())).collect())
            }
        }
    }

    fn variants(&mut self, name: &str, within: &IndexMap<String, Vec<TypeId>>) -> Vec<Variant> {
        self.entry(name).name_variants(within.keys().map(String::as_str), names::pascal);
        let variants = within.iter().map(|(place, ids)| {
            let variant = self.entry(name).variants[place].clone();
            let hint = match self.graph[ids[0]].kind {
                Kind::Array(_) | Kind::Map(_) => name.to_owned(),
                _ => names::pascal(&format!("{} {variant}", name.strip_suffix("Input").unwrap_or(name))),
            };
            let mut tags = places::tags(self.graph, ids[0]);
            tags.retain(|tag| ids[1..].iter().all(|&id| places::tags(self.graph, id).contains(tag)));
            Variant { ty: self.type_at(name, place, ids, &hint), name: variant, place: place.clone(), tags }
        });
        variants.collect()
    }

    fn structure(&mut self, name: &str, members: &[TypeId], within: &IndexMap<String, Vec<TypeId>>) -> Struct {
        let graph = self.graph;
        let mut sources: IndexMap<&str, Vec<&graph::Field>> = IndexMap::new();
        for field in members.iter().filter_map(|&id| graph.object(id)).flat_map(|object| &object.fields) {
            sources.entry(&field.wire).or_default().push(field);
        }
        self.entry(name).name_fields(sources.keys().copied());

        let learned = graph[members[0]].learned;
        let mut fields = Vec::new();
        for (&wire, twins) in &sources {
            let place = places::field_place(wire);
            let ty = self.type_at(name, &place, &within[&place], &names::pascal(wire));
            // A learned field is an `Option` already, and `None` stands for null too. So the type does not change when
            // a sample first has null there.
            let ty = if learned { ty.non_null().clone() } else { ty };
            let required = !learned && twins.len() == members.len() && twins.iter().all(|field| field.required);
            let entry = self.entry(name);
            let preset = if required { place_argument(entry, wire, &graph[twins[0].ty].kind) } else { None };
            let mut doc = Doc::default();
            twins.iter().for_each(|field| doc.add(&field.doc));
            fields.push(Field {
                name: names::rust_field(entry.field_name(wire)),
                wire: wire.to_owned(),
                ty,
                required,
                preset,
                doc,
            });
        }
        let rest = within.get(REST).map(|ids| self.type_at(name, REST, ids, &format!("{name}Extra")));
        // A learned struct always gets `extra`, so that callers can reach fields that no sample had.
        let rest = rest.or(learned.then_some(Type::Value));
        let arguments = self.entry(name).new.iter().map(|wire| sources.get_index_of(wire.as_str())).collect();
        Struct { fields, rest, arguments }
    }
}

/// Joins two names without repeating the words where they overlap: `ListIssue` and `IssueState` give `ListIssueState`.
fn joined(stem: &str, name: &str) -> String {
    let word_ends = name.match_indices(|c: char| c.is_ascii_uppercase()).map(|(at, _)| at).chain([name.len()]);
    let shared = word_ends.rev().find(|&end| stem.ends_with(&name[..end])).unwrap_or(0);
    names::pascal(&format!("{stem} {}", &name[shared..]))
}

/// Gives a required field a position among the arguments of `new`. If the field is a constant, returns that instead,
/// for `new` to fill in.
fn place_argument(entry: &mut TypeLock, wire: &str, kind: &Kind) -> Option<String> {
    if entry.new.iter().any(|known| known == wire) {
        return None;
    }
    let still_listed = |value: &&String| matches!(kind, Kind::Enum { values, .. } if values.contains(value));
    let preset = entry.presets.get(wire).filter(still_listed).cloned().or(kind.constant().map(str::to_owned));
    match &preset {
        Some(value) => drop(entry.presets.insert(wire.to_owned(), value.clone())),
        None => entry.new.push(wire.to_owned()),
    }
    preset
}
