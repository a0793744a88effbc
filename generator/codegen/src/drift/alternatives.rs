//! Flattens a type into the set of things that its value may be, and matches the objects and arrays ("containers") in
//! an old version of that set with those in a new one.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexSet;
use serde_json::Value;

use crate::model::doc::Doc;
use crate::model::graph::{Field, Graph, Kind, Node, TypeId};

/// How many levels deep a union's members are compared to tell them apart. Members that are alike to this depth are
/// paired in order.
const FINGERPRINT_DEPTH: usize = 8;
const SIGNS: usize = 6;

/// The types of one version of a server.
pub(super) struct Types<'a> {
    pub graph: &'a Graph,
    /// A hash for each type. It is equal for types with the same structure, whatever the order of their fields and
    /// members.
    fingerprints: Vec<u64>,
    /// Like `fingerprints`, but descriptions and bounds count too.
    annotated: Vec<u64>,
}

/// What a value may be.
#[derive(Default)]
pub(super) struct Alternatives {
    pub any: bool,
    /// The scalar JSON types, such as `string`, of which every value is allowed.
    pub scalars: BTreeSet<&'static str>,
    /// The values listed by `enum` or `const`, each as JSON text with its type's name.
    pub values: IndexSet<(String, &'static str)>,
    /// Whether strings that `values` does not list are let through.
    pub open: bool,
    pub containers: Vec<TypeId>,
}

/// The containers of two versions of a type: those that match, those only in the old one, and those only in the new.
pub(super) struct Pairing {
    pub pairs: Vec<(TypeId, TypeId)>,
    pub lost: Vec<TypeId>,
    pub gained: Vec<TypeId>,
}

impl Alternatives {
    pub fn allows_every(&self, scalar: &str) -> bool {
        let lists = |value: &str| self.values.contains(&(value.to_owned(), "boolean"));
        self.scalars.contains(scalar)
            || match scalar {
                "integer" => self.scalars.contains("number"),
                "string" => self.open,
                "boolean" => lists("true") && lists("false"),
                _ => false,
            }
    }
}

impl<'a> Types<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut fingerprints = vec![0; graph.nodes.len()];
        let mut annotated = Vec::from_iter(graph.nodes.iter().map(annotations));
        for _ in 0..FINGERPRINT_DEPTH {
            fingerprints = graph.nodes.iter().map(|node| fingerprint(&node.kind, &fingerprints)).collect();
            let nodes = graph.nodes.iter().zip(&annotated);
            annotated = nodes.map(|(node, own)| hash((own, fingerprint(&node.kind, &annotated)))).collect();
        }
        Self { graph, fingerprints, annotated }
    }

    pub fn alternatives(&self, id: TypeId) -> Alternatives {
        let (mut found, mut pending) = (Alternatives::default(), vec![id]);
        while let Some(id) = pending.pop() {
            match &self.graph[id].kind {
                Kind::Any => found.any = true,
                Kind::Never => {}
                Kind::Null => found.scalars.extend(["null"]),
                Kind::Boolean => found.scalars.extend(["boolean"]),
                Kind::Integer => found.scalars.extend(["integer"]),
                Kind::Number => found.scalars.extend(["number"]),
                Kind::String => found.scalars.extend(["string"]),
                Kind::Literal(value) => found.values.extend([match value.as_f64() {
                    Some(number) => (number.to_string(), if number.fract() == 0.0 { "integer" } else { "number" }),
                    None => (value.to_string(), "boolean"),
                }]),
                Kind::Enum { values, open } => {
                    // An open enum in an input really accepts any string. In a result, toolbind opens every enum as a
                    // precaution, so that does not count as allowing every string.
                    found.open |= open;
                    found.scalars.extend((*open && !self.graph[id].in_result).then_some("string"));
                    found.values.extend(values.iter().map(|value| (Value::from(value.as_str()).to_string(), "string")));
                }
                Kind::Nullable(inner) => {
                    found.scalars.insert("null");
                    pending.push(*inner);
                }
                Kind::Union(members) => pending.extend(members.iter().rev()),
                Kind::Array(_) | Kind::Tuple(_) | Kind::Map(_) | Kind::Object(_) => found.containers.push(id),
            }
        }
        found
    }

    pub fn fields(&self, id: TypeId) -> &'a [Field] {
        self.graph.object(id).map_or(&[], |object| &object.fields)
    }

    /// Such as `array`, or `object with "kind": "card"`.
    pub fn describe(&self, container: TypeId) -> String {
        match self.constants(container).first_key_value() {
            Some((key, value)) => format!("object with {}: {}", Value::from(*key), Value::from(*value)),
            None if self.is_list(container) => "array".to_owned(),
            None => "object".to_owned(),
        }
    }

    fn is_list(&self, id: TypeId) -> bool {
        matches!(self.graph[id].kind, Kind::Array(_) | Kind::Tuple(_))
    }

    fn constants(&self, id: TypeId) -> BTreeMap<&'a str, &'a str> {
        let constant = |field: &'a Field| Some((field.wire.as_str(), self.graph[field.ty].kind.constant()?));
        self.fields(id).iter().filter_map(constant).collect()
    }

    /// Hashes by which to recognise a container in the other version, surest first: everything including descriptions,
    /// its structure, its field names, its required field names, its constants, and last whether it is a list.
    fn signs(&self, id: TypeId) -> [Option<u64>; SIGNS] {
        let constants = self.constants(id);
        let names = |only_required: bool| {
            let fields = self.fields(id).iter().filter(|field| field.required || !only_required);
            let names = BTreeSet::from_iter(fields.map(|field| &field.wire));
            (!names.is_empty()).then(|| hash((names, &constants)))
        };
        let tag = (!constants.is_empty()).then(|| hash(&constants));
        let (annotated, bare) = (self.annotated[id.0], self.fingerprints[id.0]);
        [Some(annotated), Some(bare), names(false), names(true), tag, Some(hash((self.is_list(id), tag)))]
    }

    /// Finds each of the `old` containers among the `new` ones, which are types of `newer`.
    pub fn pair(&self, old: &[TypeId], newer: &Self, new: &[TypeId]) -> Pairing {
        if let (&[old], &[new]) = (old, new)
            && self.is_list(old) == newer.is_list(new)
        {
            return Pairing { pairs: vec![(old, new)], lost: Vec::new(), gained: Vec::new() };
        }
        let mut lost: Vec<_> = old.iter().map(|&id| (id, self.signs(id))).collect();
        let mut gained: Vec<_> = new.iter().map(|&id| (id, newer.signs(id))).collect();
        let mut pairs = Vec::new();
        for rank in 0..SIGNS {
            let mut candidates: HashMap<u64, VecDeque<TypeId>> = HashMap::new();
            for (id, sign) in gained.iter().filter_map(|(id, signs)| Some((*id, signs[rank]?))) {
                candidates.entry(sign).or_default().push_back(id);
            }
            lost.retain(|(id, signs)| {
                let partner = signs[rank].and_then(|sign| candidates.get_mut(&sign)?.pop_front());
                pairs.extend(partner.map(|partner| (*id, partner)));
                partner.is_none()
            });
            let taken = BTreeSet::from_iter(pairs.iter().map(|pair| pair.1));
            gained.retain(|(id, _)| !taken.contains(id));
        }
        // If one version lists a member twice, the spare copy is neither lost nor gained. Pair it with its twin.
        let (old_twins, new_twins) = (self.by_fingerprint(old), newer.by_fingerprint(new));
        let mut pairing = Pairing { pairs, lost: Vec::new(), gained: Vec::new() };
        for (id, _) in lost {
            match new_twins.get(&self.fingerprints[id.0]) {
                Some(&twin) => pairing.pairs.push((id, twin)),
                None => pairing.lost.push(id),
            }
        }
        for (id, _) in gained {
            match old_twins.get(&newer.fingerprints[id.0]) {
                Some(&twin) => pairing.pairs.push((twin, id)),
                None => pairing.gained.push(id),
            }
        }
        pairing
    }

    fn by_fingerprint(&self, ids: &[TypeId]) -> HashMap<u64, TypeId> {
        ids.iter().map(|&id| (self.fingerprints[id.0], id)).collect()
    }
}

fn annotations(node: &Node) -> u64 {
    let said = |doc: &Doc| hash(BTreeSet::from_iter(doc.texts().chain(doc.notes())));
    let fields = match &node.kind {
        Kind::Object(object) => &object.fields[..],
        _ => &[],
    };
    hash((said(&node.doc), BTreeSet::from_iter(fields.iter().map(|field| (&field.wire, said(&field.doc))))))
}

fn fingerprint(kind: &Kind, inner: &[u64]) -> u64 {
    let of = |id: &TypeId| inner[id.0];
    let contents = match kind {
        Kind::Literal(value) => hash(value),
        Kind::Enum { values, .. } => hash(BTreeSet::from_iter(values)),
        Kind::Union(members) => hash(BTreeSet::from_iter(members.iter().map(of))),
        Kind::Object(object) => {
            let fields = object.fields.iter().map(|field| (&field.wire, field.required, of(&field.ty)));
            hash((BTreeSet::from_iter(fields), object.rest.as_ref().map(of)))
        }
        other => hash(Vec::from_iter(other.children().iter().map(of))),
    };
    hash((std::mem::discriminant(kind), contents))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
