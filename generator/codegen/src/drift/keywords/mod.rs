//! Compares two versions of a schema keyword by keyword, to find changes that don't show in the generated type.
//!
//! It tries to prove that each version accepts every value that the other does. Whatever it can't prove is reported as
//! a change, so a keyword that it does not understand is never ignored.

mod bounds;
mod cases;
mod equality;
mod proof;
mod rules;

use std::collections::HashSet;

use serde_json::Value;

use self::proof::{Prover, Version};
use super::Change;
use super::types::{Direction, TOO_LARGE};
use crate::model::schema::Part;

/// Something that one version of a schema has and the other lacks.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Finding {
    /// The path from the place that was compared, such as `.tags[]`.
    path: String,
    /// How many steps the path has.
    depth: usize,
    keyword: String,
    weight: Weight,
    /// The subschema that has the keyword. It lets a finding be reported once, even if several paths lead to it.
    origin: Option<*const Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Weight {
    /// It may refuse a value. It usually shows in the type too, and then the comparison of types reports it instead.
    Typed,
    /// It may refuse a value, and does not show in the type.
    Untyped,
    /// A property that the other version does not mention. The comparison of types usually reports it.
    Property,
    /// It refuses nothing.
    Remark,
}

impl Finding {
    fn new(keyword: &str, weight: Weight, origin: Option<&Part<'_>>) -> Self {
        let origin = origin.map(|part| std::ptr::from_ref(part.schema));
        Self { path: String::new(), depth: 0, keyword: keyword.to_owned(), weight, origin }
    }

    /// The same finding, with `step` put in front of its path.
    fn under(&self, step: &str) -> Self {
        Self { path: format!("{step}{}", self.path), depth: self.depth + 1, ..self.clone() }
    }

    fn refuses(&self) -> bool {
        matches!(self.weight, Weight::Typed | Weight::Untyped)
    }
}

/// The changes from `old` to `new`, leaving out those that `told` already reports.
///
/// `unwrapped` means that callers get only the output's `result` field, so paths leave out `.result`.
pub(super) fn compare(direction: Direction, old: &Value, new: &Value, unwrapped: bool, told: &[Change]) -> Vec<Change> {
    let is_input = direction == Direction::Input;
    let mut prover = Prover::new(old, new);
    let gained = prover.of_roots(Version::Old, is_input);
    let lost = prover.of_roots(Version::New, is_input);
    let root = direction.root();
    if prover.is_spent() {
        let is_told = told.iter().any(|change| change.message == TOO_LARGE);
        return Vec::from_iter((!is_told).then(|| Change::new(root, is_input, TOO_LARGE)));
    }

    let place = |finding: &Finding| (finding.path.clone(), finding.keyword.clone());
    let lost_at = HashSet::<_>::from_iter(lost.iter().map(place));
    let explained = |only_breaking: bool| {
        let told = told.iter().filter(|change| change.text.is_none() && (change.breaking || !only_breaking));
        HashSet::<_>::from_iter(told.map(|change| change.path.as_str()))
    };
    let (any_told, breaking_told) = (explained(false), explained(true));
    let (mut changes, mut seen) = (Vec::new(), HashSet::new());
    for (finding, is_gained) in gained.iter().map(|it| (it, true)).chain(lost.iter().map(|it| (it, false))) {
        let inner = finding.path.strip_prefix(".result").filter(|rest| unwrapped && starts_a_step(rest));
        let path = format!("{root}{}", inner.unwrap_or(&finding.path));
        let breaking = is_input && is_gained && finding.refuses();
        let told = if breaking { &breaking_told } else { &any_told };
        let mut ends = (0..=path.len()).filter(|&end| path.get(end..).is_some_and(starts_a_step));
        let is_explained =
            matches!(finding.weight, Weight::Typed | Weight::Property) && ends.any(|end| told.contains(&path[..end]));
        if is_explained || !seen.insert(place(finding)) {
            continue;
        }
        let verb = match (finding.weight, is_gained) {
            (_, true) if lost_at.contains(&place(finding)) => "changed",
            (Weight::Property, _) => "changed",
            (Weight::Typed, true) => "is stricter",
            (Weight::Typed, false) => "is looser",
            (_, true) => "added",
            (_, false) => "removed",
        };
        changes.push(Change::new(&path, breaking, format!("`{}` {verb}", finding.keyword)));
    }
    changes
}

/// Whether `rest` starts at a boundary between two steps of a path, or is its end.
fn starts_a_step(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(['.', '['])
}
