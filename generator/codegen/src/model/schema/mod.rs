//! Reads a JSON Schema into the type graph.
//!
//! A type is the set of subschemas that a value must satisfy. Each set is read once, breadth first, so recursion ends
//! and a definition with many references is read only once.

mod conditions;
mod containers;
mod part;
mod references;
mod scalars;
mod tidy;

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use self::part::SPLITS;
pub(crate) use self::part::{Document, Part};
pub(crate) use self::references::{BY_NAME, REFERENCES};
use super::diagnostic::Warning;
use super::doc::Doc;
use super::graph::{Graph, Kind, Node, TypeId};

/// Anything nested deeper than this many properties, items and alternatives is typed as any JSON.
const MAX_DEPTH: usize = 64;
/// The most steps that one schema may take: one for each place, and one for each subschema there.
const MAX_VISITS: usize = 100_000;
/// Descriptions and listed values cost one step for every this many bytes, which bounds the memory of their copies.
const BYTES_PER_STEP: usize = 100;
/// Several unions on one value multiply: 3 branches and 4 give 12 alternatives. This is the most that they may give.
const MAX_COMBINATIONS: usize = 256;

/// What a schema describes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A tool's arguments, which are always an object.
    Input,
    /// A result, whose enums may grow.
    Output,
}

/// Adds the type that `schema` describes. `pointer` says where the schema is, for warnings.
pub(super) fn read(
    graph: &mut Graph,
    schema: &Value,
    pointer: &str,
    role: Role,
    warnings: &mut Vec<Warning>,
) -> TypeId {
    let first = graph.nodes.len();
    let root = Part::root(schema, pointer);
    let mut reader = Reader {
        document: Document::new(root.clone()),
        graph,
        role,
        warnings,
        known: HashMap::new(),
        queue: VecDeque::new(),
        visits: 0,
    };
    let place = Place { depth: 0, combinations: 1, arguments: role == Role::Input };
    let (id, doc) = reader.type_of(vec![root], place);
    while let Some(job) = reader.queue.pop_front() {
        let kind = reader.kind_of(&job);
        if reader.is_spent() {
            let message = format!("too large, at over {MAX_VISITS} steps to read; the rest accepts any JSON");
            reader.warnings.push((pointer.to_owned(), message));
            break;
        }
        reader.graph[job.id].kind = kind;
    }
    graph[id].doc.add(&doc);
    warnings.extend(tidy::tidy(graph, first, role).into_iter().map(|message| (pointer.to_owned(), message.into())));
    id
}

#[derive(Debug, Clone, Copy)]
struct Place {
    depth: usize,
    /// How many alternatives the unions around this one value have made.
    combinations: usize,
    /// Whether the value is the arguments object itself.
    arguments: bool,
}

impl Place {
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, combinations: 1, arguments: false }
    }
}

struct Job<'a> {
    id: TypeId,
    parts: Vec<Part<'a>>,
    place: Place,
}

type Identity = (Vec<(*const Value, usize)>, bool);

struct Reader<'a, 'g> {
    document: Document<'a>,
    graph: &'g mut Graph,
    role: Role,
    warnings: &'g mut Vec<Warning>,
    known: HashMap<Identity, TypeId>,
    queue: VecDeque<Job<'a>>,
    visits: usize,
}

impl<'a> Reader<'a, '_> {
    fn is_spent(&self) -> bool {
        self.visits > MAX_VISITS
    }

    /// The type of a value that satisfies all `parts`, and the docs that belong to this use of the type only.
    fn type_of(&mut self, parts: Vec<Part<'a>>, place: Place) -> (TypeId, Doc) {
        self.type_beside(&[], parts, place)
    }

    /// Like [`Self::type_of`], with `shared` parts that are already expanded and described.
    fn type_beside(&mut self, shared: &[Part<'a>], parts: Vec<Part<'a>>, place: Place) -> (TypeId, Doc) {
        if self.is_spent() {
            return (self.graph.add_kind(Kind::Any), Doc::default());
        }
        let mut own = self.document.expand(parts, self.warnings);
        self.visits += 1 + own.iter().chain(shared).map(Part::steps).sum::<usize>();
        let known: HashSet<_> = shared.iter().map(|part| std::ptr::from_ref(part.schema)).collect();
        own.retain(|part| !known.contains(&std::ptr::from_ref(part.schema)));
        let (own, describing): (Vec<_>, Vec<_>) = own.into_iter().partition(Part::constrains);
        let parts: Vec<_> = shared.iter().filter(|part| part.constrains()).chain(&own).cloned().collect();
        let mut identity: Vec<_> = parts.iter().map(Part::identity).collect();
        identity.sort_unstable();
        let id = *self.known.entry((identity, place.arguments)).or_insert_with(|| {
            let title = own.iter().find_map(|part| part.get("title")?.as_str());
            let doc = doc_of(&own);
            self.visits += doc.size() / BYTES_PER_STEP;
            let id = self.graph.add(Node {
                doc,
                definition: own.first().and_then(|part| part.definition.clone()),
                title: title.map(str::to_owned),
                ..Node::default()
            });
            self.queue.push_back(Job { id, parts, place });
            id
        });
        let doc = doc_of(&describing);
        self.visits += doc.size() / BYTES_PER_STEP;
        (id, doc)
    }

    /// The type of an array's item, a map's value or the like. Its description is added to the `owner`'s.
    fn inner_type(&mut self, owner: &Job<'a>, parts: Vec<Part<'a>>) -> TypeId {
        let (id, doc) = self.type_of(parts, owner.place.inside());
        self.graph[owner.id].doc.add(&doc);
        id
    }

    fn warn(&mut self, part: &Part<'a>, message: String) {
        self.warnings.push((part.pointer(), message));
    }

    fn kind_of(&mut self, job: &Job<'a>) -> Kind {
        if let Some(part) = job.parts.first().filter(|_| job.place.depth > MAX_DEPTH) {
            self.warn(part, format!("nested over {MAX_DEPTH} levels deep; any JSON is accepted here"));
            return Kind::Any;
        }
        if job.parts.iter().any(Part::allows_nothing) {
            return Kind::Never;
        }
        let splits = job.parts.iter().enumerate().filter_map(|(at, part)| Some((part.next_split()?, at)));
        match splits.min() {
            Some((split, at)) => self.split(job, at, split),
            None => self.plain_kind(job),
        }
    }

    /// Splits a union into its members. Each member must also satisfy the keywords that stand beside the union.
    fn split(&mut self, job: &Job<'a>, at: usize, split: usize) -> Kind {
        let mut shared = job.parts.clone();
        shared[at].splits_done = split + 1;
        let branches = shared[at].list(SPLITS[split]);
        let multiplies = shared.iter().any(|part| part.next_split().is_some());
        let combinations = job.place.combinations * branches.len().max(1);
        let place = Place {
            depth: job.place.depth + 1,
            combinations: if multiplies { combinations } else { job.place.combinations },
            ..job.place
        };
        let mut members = Vec::new();
        if SPLITS[split] == "nullable" {
            let inner = self.type_beside(&shared, Vec::new(), place).0;
            let definition = shared.iter().find_map(|part| part.definition.clone());
            self.graph[inner].definition = self.graph[inner].definition.take().or(definition);
            members.push(inner);
            members.extend((!place.arguments).then(|| self.graph.add_kind(Kind::Null)));
        } else if job.place.combinations > 1 && combinations > MAX_COMBINATIONS {
            let message = format!("unions multiply into over {MAX_COMBINATIONS} alternatives; this one is ignored");
            self.warn(&shared[at], message);
            members.push(self.type_beside(&shared, Vec::new(), Place { depth: place.depth, ..job.place }).0);
        } else {
            for branch in branches {
                let (id, doc) = self.type_beside(&shared, vec![branch], place);
                self.graph[job.id].doc.add(&doc);
                members.push(id);
            }
        }
        Kind::Union(members)
    }
}

fn doc_of(parts: &[Part<'_>]) -> Doc {
    let mut doc = Doc::default();
    for part in parts {
        part.schema.as_object().into_iter().for_each(|schema| doc.add_schema(schema));
        let mut choices = Vec::new();
        for branch in part.refinements() {
            doc.add_text(branch.text("description").unwrap_or_default());
            choices.push(Vec::from_iter(branch.required()).join(" and "));
        }
        if choices.iter().all(|keys| !keys.is_empty()) && !choices.is_empty() {
            doc.add_note(&format!("needs {}", choices.join(", or ")));
        }
    }
    doc
}
