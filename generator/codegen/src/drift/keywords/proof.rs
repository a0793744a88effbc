//! Looks for what may refuse a value that the other version of a schema accepts.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;
use serde_json::Value;

use super::cases::Case;
use super::equality::accepts_anything;
use super::{Finding, Weight, bounds};
use crate::drift::types::{BYTES_PER_STEP, MAX_STEPS, field_path};
use crate::model::schema::{Document, Part};

/// Deeper subschemas are only compared for equality, which takes no recursion.
const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Version {
    Old,
    New,
}

impl Version {
    pub fn other(self) -> Self {
        if self == Self::Old { Self::New } else { Self::Old }
    }
}

/// Asks whether the second list of subschemas accepts every value that the first does. The first belongs to this
/// `Version`, and the second to the other.
type Question = (Version, Vec<*const Value>, Vec<*const Value>);

pub(super) struct Prover<'a> {
    roots: [Part<'a>; 2],
    documents: [Document<'a>; 2],
    /// Questions assumed to have no finding. Those still being answered are included, which ends the recursion in a
    /// recursive schema.
    assumed: IndexSet<Question>,
    answered: HashMap<Question, Rc<[Finding]>>,
    /// The cached answers of `stays_exclusive`, by question and JSON type.
    exclusive: HashMap<(Question, &'static str), bool>,
    depth: usize,
    pub steps: usize,
}

impl<'a> Prover<'a> {
    pub fn new(old: &'a Value, new: &'a Value) -> Self {
        let roots = [old, new].map(|schema| Part::root(schema, ""));
        let documents = roots.clone().map(Document::new);
        let (assumed, answered, exclusive) = Default::default();
        Self { roots, documents, assumed, answered, exclusive, depth: 0, steps: 0 }
    }

    pub fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub fn root(&self, version: Version) -> &Part<'a> {
        &self.roots[version as usize]
    }

    pub fn document(&self, version: Version) -> &Document<'a> {
        &self.documents[version as usize]
    }

    pub fn is_unchanged(&self) -> bool {
        self.roots[0].schema == self.roots[1].schema
    }

    pub fn expand(&mut self, version: Version, parts: Vec<Part<'a>>) -> Vec<Part<'a>> {
        let parts = self.document(version).expand(parts, &mut Vec::new());
        self.steps += parts.len();
        parts
    }

    /// Finds what in the other version may refuse a value that `version` accepts. For arguments, only objects are
    /// considered.
    pub fn of_roots(&mut self, version: Version, are_arguments: bool) -> Vec<Finding> {
        let (from, to) = (self.root(version).clone(), self.root(version.other()).clone());
        if self.is_unchanged() || self.are_same(version, vec![(from.clone(), to.clone())]) {
            return Vec::new();
        }
        self.of_cases(version, vec![from], vec![to], are_arguments.then_some("object"))
    }

    /// Finds what in `to` may refuse a value that `from` accepts. `from` belongs to `version`.
    fn of_place(&mut self, version: Version, from: Vec<Part<'a>>, to: Vec<Part<'a>>) -> Rc<[Finding]> {
        // Follow references first, so that all uses of a definition ask the same question and share its answer.
        let from = Vec::from_iter(from.into_iter().map(|part| self.followed(version, part)));
        let to = Vec::from_iter(to.into_iter().map(|part| self.followed(version.other(), part)));
        let question = question(version, &from, &to);
        self.steps += 1;
        if let Some(findings) = self.answered.get(&question) {
            return findings.clone();
        }
        let assumed_before = self.assumed.len();
        if to.is_empty() || self.is_spent() || !self.assumed.insert(question.clone()) {
            return Rc::default();
        }
        let pairs = Vec::from_iter(from.iter().cloned().zip(to.iter().cloned()));
        let findings = if from.len() == to.len() && self.are_same(version, pairs) {
            Vec::new()
        } else if self.depth >= MAX_DEPTH {
            vec![Finding::new("schema", Weight::Typed, to.first())]
        } else {
            self.depth += 1;
            let findings = self.of_cases(version, from, to, None);
            self.depth -= 1;
            findings
        };
        let findings = Rc::<[Finding]>::from(findings);
        if !findings.is_empty() {
            // We assumed that this question had no finding, which was wrong. Forget what was concluded since then.
            self.assumed.truncate(assumed_before);
            self.answered.insert(question, findings.clone());
        }
        findings
    }

    fn of_cases(
        &mut self,
        version: Version,
        from: Vec<Part<'a>>,
        to: Vec<Part<'a>>,
        only: Option<&str>,
    ) -> Vec<Finding> {
        let (cases, candidates) = (self.cases(version, from), self.cases(version.other(), to.clone()));
        let mut findings = Vec::new();
        for case in cases.iter().filter(|case| only.is_none_or(|ty| ty == case.ty)) {
            let refused =
                || vec![Finding::new(if case.values.is_some() { "enum" } else { "type" }, Weight::Typed, to.first())];
            findings.extend(self.of_case(version, case, &candidates).unwrap_or_else(refused));
        }
        // If several paths lead to one keyword, keep the first of the shortest, as the comparison of types does.
        findings.sort_by_key(|finding| finding.depth);
        let mut seen = HashSet::new();
        findings.retain(|finding| finding.origin.is_none() || seen.insert((finding.origin, finding.keyword.clone())));
        self.steps += findings.iter().map(|finding| 1 + finding.path.len() / BYTES_PER_STEP).sum::<usize>();
        findings
    }

    /// The findings for the candidates that come closest to accepting all of `case`. `None` if no candidate allows its
    /// type, or one of its listed values.
    fn of_case(&mut self, version: Version, case: &Case<'a>, candidates: &[Case<'a>]) -> Option<Vec<Finding>> {
        self.steps += 1 + candidates.len() / 20;
        let shares_values = |other: &&Case<'a>| match (&case.values, &other.values) {
            (Some(own), Some(others)) => !own.is_disjoint(others),
            (own, others) => own.is_some() || others.is_none(),
        };
        let mut candidates =
            Vec::from_iter(candidates.iter().filter(|other| other.ty == case.ty).filter(shares_values));
        // Prefer candidates that have all of this object's keys. One that does not mention them accepts them too, but
        // is probably another member of the union.
        let keys = case.keys();
        if candidates.iter().any(|other| other.keys().is_superset(&keys)) {
            candidates.retain(|other| other.keys().is_superset(&keys));
        }
        let mut outcomes = Vec::new();
        for candidate in candidates {
            let findings = self.of_pair(version, case, candidate);
            if self.is_spent() || (findings.is_empty() && case.values.is_none()) {
                return Some(Vec::new());
            }
            outcomes.push((findings, candidate));
        }
        outcomes.sort_by_key(|(findings, _)| distance(findings));
        let (mut uncovered, mut all) = (case.values.clone().unwrap_or_default(), Vec::new());
        for (findings, candidate) in outcomes {
            if candidate.values.as_ref().is_some_and(|values| values.is_disjoint(&uncovered)) {
                continue;
            }
            all.extend(findings);
            uncovered.retain(|value| candidate.values.as_ref().is_some_and(|values| !values.contains(value)));
            if uncovered.is_empty() {
                return Some(all);
            }
        }
        None
    }

    fn of_pair(&mut self, version: Version, from: &Case<'a>, to: &Case<'a>) -> Vec<Finding> {
        self.steps += 1 + from.parts.len() + to.parts.len();
        let mut findings = bounds::tighter(from, to);
        findings.extend(self.new_rules(version, from, to));
        for part in to.parts.iter().filter(|part| part.get("oneOf").is_some()) {
            if !self.stays_exclusive(version, from, part) {
                findings.push(Finding::new("oneOf", Weight::Typed, Some(part)));
            }
        }
        let mut places = Vec::new();
        if from.ty == "object" {
            let required = from.required();
            for entry in to.parts.iter().flat_map(|part| part.list("required")) {
                if let Some(key) = entry.schema.as_str().filter(|key| !required.contains(key)) {
                    findings.push(Finding::new("required", Weight::Typed, Some(&entry)).under(&field_path("", key)));
                }
            }
            // Callers don't send keys that the schema never mentions, so a new optional property refuses none of their
            // calls.
            let (own_keys, rest) = (from.keys(), from.at_key(None));
            let speaks_of_others = from.has("patternProperties") || !rest.iter().all(|it| accepts_anything(it.schema));
            let declared = to.parts.iter().flat_map(|part| part.entries("properties"));
            for (key, property) in declared.filter(|(key, _)| !speaks_of_others && !own_keys.contains(key)) {
                findings
                    .push(Finding::new("properties", Weight::Property, Some(&property)).under(&field_path("", key)));
            }
            let keys = if speaks_of_others { &own_keys | &to.keys() } else { own_keys };
            places.extend(keys.iter().map(|key| (field_path("", key), from.at_key(Some(key)), to.at_key(Some(key)))));
            let others = to.at_key(None);
            match others.iter().find(|part| *part.schema == false) {
                Some(_) if rest.iter().any(|part| *part.schema == false) => {}
                Some(closed) => {
                    findings.push(Finding::new("additionalProperties", Weight::Typed, Some(closed)).under(".*"))
                }
                None => places.push((".*".to_owned(), rest, others)),
            }
        } else if from.ty == "array" {
            let positions = from.positions().max(to.positions());
            let possible = (0..=positions).filter(|&index| (index as f64) < bounds::at_most(from, "maxItems"));
            let step = |index: usize| if index == positions { "[]".to_owned() } else { format!("[{index}]") };
            places.extend(possible.map(|index| (step(index), from.at_index(index), to.at_index(index))));
        }
        for (step, from, to) in places {
            let inner = self.of_place(version, from, to);
            findings.extend(inner.iter().map(|finding| finding.under(&step)));
        }
        self.steps += findings.len();
        findings
    }

    /// Whether the `oneOf` in `union` refuses no new value for fitting two branches at once.
    ///
    /// That holds if no branches overlap, or if those that may overlap were already separate branches of a `oneOf`, and
    /// accept no more than they did.
    fn stays_exclusive(&mut self, version: Version, from: &Case<'a>, union: &Part<'a>) -> bool {
        let earlier = Vec::from_iter(from.parts.iter().filter(|part| part.get("oneOf").is_some()).cloned());
        let key = (question(version, &earlier, std::slice::from_ref(union)), from.ty);
        if let Some(&known) = self.exclusive.get(&key) {
            return known;
        }
        let overlapping = self.overlapping(version.other(), union, from.ty);
        let stays = overlapping.is_empty()
            || earlier.iter().any(|earlier| {
                let mut unused = earlier.list("oneOf");
                overlapping.iter().all(|branch| {
                    let within = |wider: &Part<'a>| {
                        let findings = self.of_place(version.other(), vec![branch.clone()], vec![wider.clone()]);
                        // A new branch that lacks a property of the old one accepts more under that key.
                        let is_dropped = |it: &Finding| version == Version::Old && it.weight == Weight::Property;
                        !findings.iter().any(|finding| finding.refuses() || is_dropped(finding))
                    };
                    unused.iter().position(within).map(|at| unused.remove(at)).is_some()
                })
            });
        self.exclusive.insert(key, stays);
        stays
    }

    /// The branches of a `oneOf` that may share a value of the type `ty` with another.
    fn overlapping(&mut self, version: Version, union: &Part<'a>, ty: &str) -> Vec<Part<'a>> {
        let branches = union.list("oneOf");
        let mut cases = Vec::new();
        for (at, branch) in branches.iter().enumerate() {
            let of_type = self.cases(version, vec![branch.clone()]).into_iter().filter(|case| case.ty == ty);
            cases.extend(of_type.map(|case| (at, case)));
        }
        let mut found = BTreeSet::new();
        for (done, (at, case)) in cases.iter().enumerate() {
            self.steps += done / 20;
            for (other_at, other) in cases[..done].iter().filter(|(other_at, _)| other_at != at) {
                if !self.is_spent() && !self.are_apart(version, union, case, other) {
                    found.extend([*at, *other_at]);
                }
            }
        }
        found.into_iter().map(|at| branches[at].clone()).collect()
    }

    /// Whether no value can fit both cases: their listed values don't overlap, or those of a required key don't.
    fn are_apart(&mut self, version: Version, union: &Part<'a>, a: &Case<'a>, b: &Case<'a>) -> bool {
        let differ = |a: &Case<'a>, b: &Case<'a>| {
            a.ty != b.ty || a.values.as_ref().zip(b.values.as_ref()).is_some_and(|(a, b)| a.is_disjoint(b))
        };
        let mut required = a.required().into_iter().chain(b.required()).chain(union.required());
        differ(a, b)
            || (a.ty == "object"
                && required.any(|key| {
                    let (own, others) =
                        (self.cases(version, a.at_key(Some(key))), self.cases(version, b.at_key(Some(key))));
                    own.iter().all(|a| others.iter().all(|b| differ(a, b)))
                }))
    }
}

/// A sort key for candidates: the lowest is most likely the same case in the other version. A different constant counts
/// most, since it marks another member of the union. A different type counts more than a bound.
fn distance(findings: &[Finding]) -> [usize; 4] {
    let about = |keyword: &str| findings.iter().filter(|finding| finding.keyword == keyword).count();
    [about("enum"), findings.iter().filter(|finding| finding.refuses()).count(), about("type"), findings.len()]
}

fn question(version: Version, from: &[Part<'_>], to: &[Part<'_>]) -> Question {
    let addresses = |parts: &[Part<'_>]| Vec::from_iter(parts.iter().map(|part| std::ptr::from_ref(part.schema)));
    (version, addresses(from), addresses(to))
}
