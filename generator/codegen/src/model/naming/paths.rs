//! Describes each place of a type in words, and makes names from them.

use std::collections::HashMap;

use super::labels::labels;
use super::words::{element, is_vague, is_wrapper, joined, meaningful, words};
use crate::model::graph::{Graph, Kind, TypeId};
use crate::model::names::whole_pascal;
use crate::model::rust::{Body, Layout, Mention};
use crate::model::tool::Tool;

/// A name is kept within this length where whole words allow it.
pub(super) const MAX_LENGTH: usize = 50;

/// How many of the types around a type its name may mention.
const MAX_OUTER: usize = 3;

const ORDINALS: [&str; 6] = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth"];

/// The way from a tool to a place: `CreateIssue`, `Input`, then `Label` and `Color`.
#[derive(Clone)]
pub(super) struct Path {
    pub tool: String,
    pub side: &'static str,
    pub steps: Vec<String>,
    /// The steps from the last variant on, without the words of its union. Empty if there is none that stands alone.
    pub from_variant: Vec<String>,
    /// Whether the last step is the name that the server gave to the type, rather than that of a field.
    pub is_defined: bool,
    /// A word for the sort of type, in case every other name is taken.
    pub sort: &'static str,
}

/// A name that describes a place.
pub(super) struct Candidate {
    pub name: String,
    /// Whether it leaves out nothing of the way, and so is more this place's than any that it only abbreviates.
    pub is_complete: bool,
}

/// Each tool's input, output and data, by key.
pub(super) fn of_roots(tools: &[Tool]) -> Vec<(&str, Path)> {
    let mut paths = Vec::new();
    for tool in tools {
        for (root, side) in tool.roots().zip(["Input", "Output", "Data"]) {
            let path = Path {
                tool: whole_pascal(&tool.name),
                side,
                steps: Vec::new(),
                from_variant: Vec::new(),
                is_defined: false,
                sort: "",
            };
            paths.push((root.name.as_str(), path));
        }
    }
    paths
}

/// The path of each of the layout's mentions. A type that has several places is entered by the first.
pub(super) fn of_mentions<'a>(graph: &Graph, tools: &'a [Tool], layout: &'a Layout) -> Vec<(&'a Mention, Path)> {
    let mut entered: HashMap<&str, Path> = of_roots(tools).into_iter().collect();
    let mut paths = Vec::new();
    for siblings in layout.mentions.chunk_by(|a, b| a.parent == b.parent) {
        let Some(parent) = entered.get(siblings[0].parent.as_str()).cloned() else { continue };
        let body = layout.body(&siblings[0].parent);
        let labels = match body {
            Some(Body::Union(_)) => labels(graph, &Vec::from_iter(siblings.iter().map(|mention| mention.ty))),
            _ => Vec::new(),
        };
        for (at, mention) in siblings.iter().enumerate() {
            let place = mention.place.as_str();
            let mut path = match (body, place.strip_prefix('.')) {
                (Some(Body::Struct(_)), Some(wire)) => parent.with_field(inside(graph, mention.ty, whole_pascal(wire))),
                (Some(Body::Struct(_)), None) => parent.with_part(graph, mention.ty, "Extra"),
                (Some(Body::Tuple(_)), _) => {
                    let ordinal = place.parse().ok().and_then(|at: usize| ORDINALS.get(at));
                    parent.with_part(graph, mention.ty, ordinal.unwrap_or(&"Item"))
                }
                (Some(_), _) => parent.with_part(graph, mention.ty, &labels[at]),
                (None, _) => parent.with_part(graph, mention.ty, ""),
            };
            let core = &graph[graph.core(mention.ty)];
            if let Some(name) = core.definition.as_deref().and_then(meaningful) {
                path.steps.pop();
                path.steps.push(name);
                path.is_defined = true;
            }
            path.sort = match (&graph[graph.non_null(mention.ty)].kind, &core.kind) {
                (Kind::Array(_), _) => "Item",
                (_, Kind::Enum { .. }) => "Kind",
                (_, Kind::Object(_)) => "Object",
                _ => "Value",
            };
            entered.entry(&layout.declarations[mention.declaration].name).or_insert_with(|| path.clone());
            paths.push((mention, path));
        }
    }
    paths
}

/// The name of what is inside the lists and maps of a type called `name`.
fn inside(graph: &Graph, mut id: TypeId, mut name: String) -> String {
    while let Some(inner) = graph[id].kind.wrapped() {
        match graph[id].kind {
            Kind::Array(_) => name = element(&name),
            Kind::Map(_) => name = joined([name.as_str(), "Value"]),
            _ => {}
        }
        id = inner;
    }
    name
}

impl Path {
    /// The words of the place itself.
    pub fn own(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    fn with_field(&self, name: String) -> Self {
        // A tree that is written out level by level repeats its field.
        let step = match self.own().strip_suffix(name.as_str()) {
            Some("") => format!("Nested{name}"),
            Some("Nested") => format!("Inner{name}"),
            _ => name,
        };
        let mut path = Self { is_defined: false, ..self.clone() };
        if !path.from_variant.is_empty() {
            path.from_variant.push(step.clone());
        }
        path.steps.push(step);
        path
    }

    /// A variant, a tuple's item or what a result wraps. Its words mean little without those of the whole.
    fn with_part(&self, graph: &Graph, ty: TypeId, label: &str) -> Self {
        let mut steps = self.steps.clone();
        let stands_alone = !is_vague(label) && !ORDINALS.contains(&label);
        let whole = steps.pop().unwrap_or_else(|| if stands_alone { String::new() } else { self.side.to_owned() });
        let step = joined([inside(graph, ty, whole.clone()).as_str(), label]);
        steps.push(if step == whole { format!("{step}Value") } else { step });
        let from_variant = Vec::from_iter(stands_alone.then(|| label.to_owned()));
        Self { steps, from_variant, is_defined: false, ..self.clone() }
    }

    /// The steps before the last that say something.
    pub fn outer(&self) -> Vec<&str> {
        let before = &self.steps[..self.steps.len().saturating_sub(1)];
        before.iter().map(String::as_str).filter(|step| !is_wrapper(step)).collect()
    }

    /// The names that describe this place, from the shortest to the most exact.
    pub fn candidates(&self) -> Vec<Candidate> {
        let outer = self.outer();
        let last = |count: usize| self.after(&outer[outer.len() - count..]);
        let tails = Vec::from_iter((0..=outer.len().min(MAX_OUTER)).map(last));
        let mut all = Vec::new();
        for (count, name) in tails.iter().enumerate() {
            let is_complete = self.is_defined && count == 0;
            if is_complete || !(is_vague(name) || words(name)[0] == self.side) {
                all.push(Candidate { name: name.clone(), is_complete });
            }
        }
        if let Some((_, before)) =
            self.from_variant.split_last().filter(|_| tails.iter().any(|it| it.len() > MAX_LENGTH))
        {
            let name = match before {
                [] => self.from_variant[0].clone(),
                _ => self.after(&Vec::from_iter(before.iter().map(String::as_str))),
            };
            all.push(Candidate { name, is_complete: false });
        }
        let mut add_with_tool = |tail: &str, is_complete: bool| {
            all.extend(self.with_tool(tail).into_iter().map(|name| Candidate { name, is_complete }));
        };
        for (count, tail) in tails.iter().enumerate() {
            add_with_tool(tail, count == outer.len());
        }
        // Two places can differ by only a step that is far out, a wrapper, or the side of the call.
        for step in self.steps.iter().rev().skip(1).map(String::as_str).chain([self.side]) {
            add_with_tool(&self.after(&[step]), false);
        }
        all
    }

    /// The place's own words after those of `steps`. If those already end so, the sort of type tells the two apart.
    fn after(&self, steps: &[&str]) -> String {
        let before = joined(steps.iter().copied());
        let name = joined([before.as_str(), self.own()]);
        if name == before { name + self.sort } else { name }
    }

    /// `tail` after the tool's name. If that is too long, it comes after the last words of the name, or the first.
    fn with_tool(&self, tail: &str) -> Vec<String> {
        let tool = words(&self.tool);
        let after = |part: &[&str]| joined(part.iter().copied().chain([tail]));
        let whole = joined([self.tool.as_str(), tail]);
        if whole.len() <= MAX_LENGTH {
            return vec![whole];
        }
        let fits = |name: &String| name.len() <= MAX_LENGTH;
        let ends = (1..tool.len()).map(|skipped| after(&tool[skipped..])).find(fits);
        let starts = (1..tool.len()).rev().map(|kept| after(&tool[..kept])).find(fits);
        ends.into_iter().chain(starts).chain([whole]).collect()
    }
}
