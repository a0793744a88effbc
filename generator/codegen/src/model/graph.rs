//! The types of one server as a graph, with `$ref`s resolved and the differences between JSON Schema drafts removed.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use serde_json::Value;

use super::doc::Doc;

/// How many levels deep `classes` compares types. If that does not settle which are identical, none are merged.
const MAX_ROUNDS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TypeId(pub usize);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    #[default]
    Any,
    Never,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    /// One number or boolean.
    Literal(Value),
    /// Strings. An open enum also admits those that it does not list.
    Enum {
        values: Vec<String>,
        open: bool,
    },
    Nullable(TypeId),
    Array(TypeId),
    Map(TypeId),
    Tuple(Vec<TypeId>),
    Object(Object),
    /// Two or more members, of which none is null or a union.
    Union(Vec<TypeId>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub fields: Vec<Field>,
    /// The type of the values under keys that are not in `fields`, if the schema allows for any.
    pub rest: Option<TypeId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub wire: String,
    pub ty: TypeId,
    pub required: bool,
    pub doc: Doc,
}

/// The item types by position, for an array that is like a tuple but of varying length. No item is a container.
#[derive(Debug, Clone)]
pub(crate) struct Positions {
    pub leading: Vec<Position>,
    pub rest: Option<TypeId>,
}

#[derive(Debug, Clone)]
pub(crate) struct Position {
    pub ty: TypeId,
    pub required: bool,
}

impl Positions {
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        self.leading.iter().map(|position| position.ty).chain(self.rest)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub kind: Kind,
    pub doc: Doc,
    /// The key of the definition that this came from.
    pub definition: Option<String>,
    pub title: Option<String>,
    pub in_result: bool,
    /// Inferred from samples, and so only a hint.
    pub learned: bool,
    /// An array's item types by position. TypeScript can express these; Rust uses the plain array type.
    pub positions: Option<Positions>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
}

impl Object {
    pub fn field(&self, wire: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.wire == wire)
    }
}

impl Kind {
    pub fn children(&self) -> Vec<TypeId> {
        match self {
            Self::Tuple(members) | Self::Union(members) => members.clone(),
            Self::Object(object) => object.fields.iter().map(|f| f.ty).chain(object.rest).collect(),
            other => other.wrapped().into_iter().collect(),
        }
    }

    /// The inner type of a nullable, an array or a map. These wrappers never get a name of their own.
    pub fn wrapped(&self) -> Option<TypeId> {
        match self {
            Self::Nullable(inner) | Self::Array(inner) | Self::Map(inner) => Some(*inner),
            _ => None,
        }
    }

    /// Whether a type of this kind can have a name. Every cycle in the graph passes through such a type.
    pub fn is_nameable(&self) -> bool {
        matches!(self, Self::Enum { .. } | Self::Tuple(_) | Self::Object(_) | Self::Union(_))
    }

    /// The value of a closed enum that has exactly one.
    pub fn constant(&self) -> Option<&str> {
        match self {
            Self::Enum { values, open: false } if values.len() == 1 => Some(&values[0]),
            _ => None,
        }
    }
}

impl Graph {
    pub fn add(&mut self, node: Node) -> TypeId {
        self.nodes.push(node);
        TypeId(self.nodes.len() - 1)
    }

    pub fn add_kind(&mut self, kind: Kind) -> TypeId {
        self.add(Node { kind, ..Node::default() })
    }

    pub fn non_null(&self, id: TypeId) -> TypeId {
        match self[id].kind {
            Kind::Nullable(inner) => inner,
            _ => id,
        }
    }

    /// The type under all arrays, maps and nulls.
    pub fn core(&self, mut id: TypeId) -> TypeId {
        while let Some(inner) = self[id].kind.wrapped() {
            id = inner;
        }
        id
    }

    pub fn object(&self, id: TypeId) -> Option<&Object> {
        match &self[self.non_null(id)].kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Groups identical types into classes, recursive types included. It starts by grouping types that look alike on
    /// the surface, then splits groups whose children differ until nothing changes.
    ///
    /// Unless `exact`, open enums equal closed ones, and [`Positions`] don't count.
    pub fn classes(&self, exact: bool) -> Classes {
        let children = self.nodes.iter().map(|node| {
            let positions = node.positions.iter().filter(|_| exact).flat_map(Positions::types);
            node.kind.children().into_iter().chain(positions).collect()
        });
        let children: Vec<Vec<_>> = children.collect();
        let (mut classes, mut count) = number(self.nodes.iter().map(|node| node.surface(exact)));
        for _ in 0..MAX_ROUNDS {
            // A type's signature is its class followed by its children's classes. All signatures share one buffer.
            let signatures = children.iter().zip(&classes).flat_map(|(children, own)| {
                std::iter::once(own.0).chain(children.iter().map(|child| classes[child.0].0))
            });
            let signatures: Vec<usize> = signatures.collect();
            let mut rest = signatures.as_slice();
            let (finer, finer_count) =
                number(children.iter().map(|children| rest.split_off(..=children.len()).unwrap_or_default()));
            if finer_count == count {
                return Classes(classes);
            }
            (classes, count) = (finer, finer_count);
        }
        self.singletons()
    }

    /// Each type in a class of its own.
    pub fn singletons(&self) -> Classes {
        Classes((0..self.nodes.len()).map(TypeId).collect())
    }
}

/// For each type, the first one that is identical to it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Classes(Vec<TypeId>);

impl Classes {
    pub fn of(&self, id: TypeId) -> TypeId {
        self.0[id.0]
    }
}

/// Maps each key to the position of its first occurrence, and counts the distinct ones.
fn number<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> (Vec<TypeId>, usize) {
    let mut first = HashMap::with_capacity_and_hasher(keys.size_hint().0, RandomState::default());
    let ids = keys.enumerate().map(|(at, key)| *first.entry(key).or_insert(TypeId(at))).collect();
    (ids, first.len())
}

type SurfaceFields<'a> = Vec<(&'a str, bool, &'a Doc)>;

impl Node {
    /// What tells this type from others, apart from its children.
    fn surface(&self, exact: bool) -> impl Hash + Eq {
        let Self { kind, doc, positions, learned, .. } = self;
        // Never merge learned types. Two that are alike today may differ after the next sample, and one would then have
        // to be renamed.
        let identity = learned.then_some(std::ptr::from_ref(self));
        let positions = positions.as_ref().filter(|_| exact);
        let positions = positions.map(|known| Vec::from_iter(known.leading.iter().map(|position| position.required)));
        let (mut literal, mut strings, mut fields) = (None, None, SurfaceFields::new());
        match kind {
            Kind::Literal(value) => literal = Some(value),
            Kind::Enum { values, open } => strings = Some((values, *open && exact)),
            Kind::Object(object) => {
                fields.extend(object.fields.iter().map(|f| (f.wire.as_str(), f.required, &f.doc)));
            }
            _ => {}
        }
        (std::mem::discriminant(kind), doc, literal, strings, fields, positions, identity)
    }
}

impl Index<TypeId> for Graph {
    type Output = Node;

    fn index(&self, id: TypeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl IndexMut<TypeId> for Graph {
    fn index_mut(&mut self, id: TypeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}
