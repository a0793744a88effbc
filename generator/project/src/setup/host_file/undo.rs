//! Takes toolbind's edits back in a file that may have been edited since.

use serde_json::{Map, Value};

use super::syntax::Syntax;
use super::tree::Tree;
use super::{NOT_EDITABLE, below, checked};
use crate::hosts::facts::ENTRY;

pub(crate) struct Undone {
    pub text: String,
    /// A sentence for each thing that the new text lacks, and that only `before` or `now` has. Keep both if there is one.
    pub conflicts: Vec<String>,
}

/// Takes back the changes from `before` to `after`, and keeps those from `after` to `now`.
///
/// The error completes "the file ...".
pub(crate) fn undo(before: &str, after: &str, now: &str) -> Result<Undone, String> {
    if now == after {
        return Ok(Undone { text: before.to_owned(), conflicts: Vec::new() });
    }
    let syntax = Syntax::of(before);
    let (old, written, current) = (syntax.read(before)?, syntax.read(after)?, syntax.read(now)?);
    let mut merge = Merge::default();
    let wanted = merge.value(&[], Some(&old), Some(&written), Some(&current)).unwrap_or_default();
    let Merge { mut steps, mut conflicts } = merge;
    // What comes back goes in first, so that no table is empty in between and forgets its layout.
    steps.sort_by_key(|(_, step)| !matches!(step, Step::Restore(_)));

    let edited = |copies_text: bool| {
        let (before, after) = (Tree::parse(syntax, before)?, Tree::parse(syntax, after)?);
        let mut tree = Tree::parse(syntax, now)?;
        for (path, step) in &steps {
            match step {
                Step::Restore(_) if copies_text => tree.root.restore(&before.root, path)?,
                Step::Restore(value) => tree.set(path, value)?,
                Step::Remove => tree.remove_but_comments(path),
                Step::RemoveElement(index) => tree.remove_element(path, *index)?,
            }
        }
        tree.root.restore_layout(&before.root, &after.root);
        checked(&tree, &wanted)
    };
    if let Some(text) = edited(true) {
        return Ok(Undone { text, conflicts });
    }
    // The old lines don't fit any more: a TOML table has become an inline one, for example.
    let text = edited(false).ok_or(NOT_EDITABLE)?;
    conflicts.push("The file has another layout now, so the servers came back without their comments.".to_owned());
    Ok(Undone { text, conflicts })
}

enum Step {
    Restore(Value),
    Remove,
    RemoveElement(usize),
}

#[derive(Default)]
struct Merge {
    steps: Vec<(Vec<String>, Step)>,
    conflicts: Vec<String>,
}

impl Merge {
    /// The value that `path` should have in the end. Notes the steps that lead there from `now`.
    fn value(
        &mut self,
        path: &[String],
        before: Option<&Value>,
        after: Option<&Value>,
        now: Option<&Value>,
    ) -> Option<Value> {
        if before == after || now == before {
            return now.cloned();
        }
        let name = path.join(".");
        let is_our_entry = path.last().is_some_and(|key| key.starts_with(ENTRY))
            && after.is_some_and(|it| it.get("command").is_some());
        if before.is_none() && (now == after || is_our_entry) {
            if now != after {
                self.conflicts.push(format!("`{name}` was changed after setup, and is removed with those changes."));
            }
            self.steps.push((path.to_vec(), Step::Remove));
            return None;
        }
        match (before, after, now) {
            (None | Some(Value::Object(_)), Some(Value::Object(written)), None | Some(Value::Object(_))) => {
                let fields = self.fields(path, before, written, now);
                if fields.is_empty() && now.is_some() && before.is_none() {
                    self.steps.push((path.to_vec(), Step::Remove));
                }
                (!fields.is_empty() || (before.is_some() && now.is_some())).then_some(Value::Object(fields))
            }
            (None | Some(Value::Array(_)), Some(Value::Array(written)), Some(Value::Array(current)))
                if written.starts_with(elements(before)) =>
            {
                let mut kept = current.clone();
                for added in &written[elements(before).len()..] {
                    if let Some(index) = kept.iter().position(|element| element == added) {
                        kept.remove(index);
                        self.steps.push((path.to_vec(), Step::RemoveElement(index)));
                    }
                }
                Some(Value::Array(kept))
            }
            (Some(old), ..) if now == after => {
                self.steps.push((path.to_vec(), Step::Restore(old.clone())));
                Some(old.clone())
            }
            _ => {
                let what = if after.is_none() { "added again" } else { "changed" };
                let lost = if before.is_some() { " Its earlier value is in the backup." } else { "" };
                self.conflicts.push(format!("`{name}` was {what} after setup, and stays as it is now.{lost}"));
                now.cloned()
            }
        }
    }

    fn fields(
        &mut self,
        path: &[String],
        before: Option<&Value>,
        after: &Map<String, Value>,
        now: Option<&Value>,
    ) -> Map<String, Value> {
        let none = Map::new();
        let [before, now] = [before, now].map(|table| table.and_then(Value::as_object).unwrap_or(&none));
        let keys = before.keys().chain(now.keys().filter(|key| !before.contains_key(*key)));
        keys.filter_map(|key| {
            Some((key.clone(), self.value(&below(path, key), before.get(key), after.get(key), now.get(key))?))
        })
        .collect()
    }
}

fn elements(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
