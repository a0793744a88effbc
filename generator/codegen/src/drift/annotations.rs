//! Compares what the model keeps beside a field's type: its descriptions, and notes such as bounds and defaults.

use std::collections::{BTreeSet, HashSet};

use super::Change;
use super::types::Direction;
use crate::model::LEARNED;
use crate::model::doc::Doc;
use crate::model::graph::{Graph, Kind, TypeId};

/// The values that a note is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Numbers,
    Strings,
    Arrays,
    Anything,
}

#[derive(Clone, Copy)]
enum Effect {
    LowerBound,
    UpperBound,
    Divisor,
    /// A restriction of which we can't tell whether it got tighter or looser, such as a pattern.
    Rule,
    Remark,
}

/// The prefixes of [`Doc`]'s notes. The first row that matches wins, so `min length` must come before `min`. In a row
/// for a bound, the second prefix is the exclusive form.
const NOTES: [(&[&str], Subject, Effect); 11] = [
    (&["min length "], Subject::Strings, Effect::LowerBound),
    (&["max length "], Subject::Strings, Effect::UpperBound),
    (&["min items "], Subject::Arrays, Effect::LowerBound),
    (&["max items "], Subject::Arrays, Effect::UpperBound),
    (&["min ", "above "], Subject::Numbers, Effect::LowerBound),
    (&["max ", "below "], Subject::Numbers, Effect::UpperBound),
    (&["multiple of "], Subject::Numbers, Effect::Divisor),
    (&["pattern ", "format "], Subject::Strings, Effect::Rule),
    (&["keys ", "key pattern ", "needs ", "exactly ", "one of ", "required"], Subject::Anything, Effect::Rule),
    (&["default "], Subject::Anything, Effect::Remark),
    (&[""], Subject::Anything, Effect::Remark),
];

/// The descriptions and notes of one field, including those on the definitions that it refers to.
#[derive(Default)]
pub(super) struct Annotations<'a> {
    texts: BTreeSet<&'a str>,
    notes: [BTreeSet<&'a str>; NOTES.len()],
    subjects: HashSet<Subject>,
    has_fractions: bool,
    /// The work that collecting them took: types visited plus bytes read.
    pub size: usize,
}

impl<'a> Annotations<'a> {
    pub fn of(graph: &'a Graph, id: TypeId, doc: &'a Doc) -> Self {
        let mut found = Self::default();
        found.add(doc);
        let (mut pending, mut seen) = (vec![id], HashSet::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            found.add(&graph[id].doc);
            let kind = &graph[id].kind;
            found.has_fractions |= matches!(kind, Kind::Any | Kind::Number | Kind::Literal(_));
            found.subjects.extend(match kind {
                Kind::Any => &[Subject::Numbers, Subject::Strings, Subject::Arrays][..],
                Kind::Integer | Kind::Number | Kind::Literal(_) => &[Subject::Numbers],
                Kind::String | Kind::Enum { .. } => &[Subject::Strings],
                Kind::Array(_) | Kind::Tuple(_) => &[Subject::Arrays],
                _ => &[],
            });
            match kind {
                Kind::Object(object) => pending.extend(object.rest),
                other => pending.extend(other.children()),
            }
        }
        found
    }

    fn add(&mut self, doc: &'a Doc) {
        self.size += 1 + doc.size();
        // The remark on a learned type is toolbind's, not the server's.
        self.texts.extend(doc.texts().filter(|text| *text != LEARNED));
        for note in doc.notes() {
            let is_labelled = |labels: &[&str]| labels.iter().any(|label| note.starts_with(label));
            if let Some(row) = NOTES.iter().position(|(labels, ..)| is_labelled(labels)) {
                self.notes[row].insert(note);
            }
        }
    }

    pub fn changes_to(&self, new: &Self, path: &str, direction: Direction) -> Vec<Change> {
        let mut changes = Vec::new();
        for ((&(labels, subject, effect), was), is) in NOTES.iter().zip(&self.notes).zip(&new.notes) {
            // If a field changes from number to string, report only that, and not the loss of its `min` too.
            let applies = subject == Subject::Anything || [self, new].iter().all(|it| it.subjects.contains(&subject));
            if was == is || !applies {
                continue;
            }
            let whole = subject != Subject::Numbers || !(self.has_fractions || new.has_fractions);
            let bounds = |notes: &BTreeSet<&str>, sign: f64| {
                let mut bounds = Vec::from_iter(notes.iter().filter_map(|note| bound(note, labels, sign, whole)));
                // A minimum length of 0 restricts nothing, so ignore it.
                bounds.retain(|bound| subject == Subject::Numbers || sign < 0.0 || bound.0 > 0.0);
                bounds.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
                bounds
            };
            let tighter = match effect {
                Effect::LowerBound | Effect::UpperBound => {
                    let sign = if matches!(effect, Effect::LowerBound) { 1.0 } else { -1.0 };
                    let (was, is) = (bounds(was, sign), bounds(is, sign));
                    if was == is {
                        continue;
                    }
                    is.len() > was.len() || is.iter().zip(&was).any(|(is, was)| is > was)
                }
                Effect::Divisor => {
                    let was = bounds(was, 1.0);
                    bounds(is, 1.0).iter().any(|is| !was.iter().any(|was| divides(is.0, was.0)))
                }
                Effect::Rule => !is.is_subset(was),
                Effect::Remark => false,
            };
            let list = |notes: &BTreeSet<&str>, others| Vec::from_iter(notes.difference(others).copied()).join(", ");
            let message = match (list(was, is), list(is, was)) {
                (was, is) if was.is_empty() => format!("now {is}"),
                (was, is) if is.is_empty() => format!("no longer {was}"),
                (was, is) => format!("now {is}, was {was}"),
            };
            changes.push(Change::new(path, tighter && direction == Direction::Input, message));
        }
        let text = |of: &Self| Vec::from_iter(of.texts.iter().copied()).join("\n");
        changes.extend(Change::of_text(path, "description", text(self), text(new)));
        changes
    }
}

/// A note's bound, and whether it is exclusive. `sign` is -1 for an upper bound, so that greater always means tighter.
fn bound(note: &str, labels: &[&str], sign: f64, whole: bool) -> Option<(f64, bool)> {
    let (at, number) = labels.iter().enumerate().find_map(|(at, label)| Some((at, note.strip_prefix(label)?)))?;
    let (number, exclusive) = (sign * number.parse::<f64>().ok()?, at > 0);
    Some(if whole && exclusive { (number.floor() + 1.0, false) } else { (number, exclusive) })
}

/// Whether `number` is a multiple of `divisor`, allowing for rounding: 0.3 / 0.1 is not exactly 3.
pub(super) fn divides(divisor: f64, number: f64) -> bool {
    let times = number / divisor;
    (times - times.round()).abs() <= times.abs() * 4.0 * f64::EPSILON
}
