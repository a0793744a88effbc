//! The words of names that are written like `IssueState`.

use crate::model::names::{self, listed};

/// Words that only say how a schema wraps its contents. A name leaves them out of the way to a type if it can.
const WRAPPERS: &str = "Attributes Body Data Input Item Object Output Params Properties Value";

/// Words that could name a type of any tool, and so don't tell a reader what it is.
const VAGUE: &str = "Action Config Entry Field Filter Filters Key Kind Method Mode Name Option Options Request \
    Response Result Sort State Status String Type";

/// What tools' names start with, whatever they are about.
const VERBS: &str = "Add Batch Create Delete Edit Find Generate Get List Patch Post Put Read Remove Search Set Update \
    Write";

/// What schema generators put before a counter, when they have no name for a definition.
const COUNTED: &str = "anon anonymous def definition defs inline inlineobject model n object ref schema t type";

pub(super) fn words(name: &str) -> Vec<&str> {
    let starts = name.match_indices(|c: char| c.is_ascii_uppercase()).map(|(at, _)| at);
    let bounds = Vec::from_iter(starts.chain([name.len()]));
    bounds.windows(2).map(|pair| &name[pair[0]..pair[1]]).collect()
}

/// Joins names without repeating the words where they overlap: `ListIssue` and `IssueState` give `ListIssueState`.
pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut all: Vec<&str> = Vec::new();
    for part in parts.into_iter().map(words) {
        let shared = (0..=part.len()).rev().find(|&count| all.ends_with(&part[..count])).unwrap_or(0);
        all.extend(&part[shared..]);
    }
    all.concat()
}

/// The name of one element of a list called `plural`.
pub(super) fn element(plural: &str) -> String {
    match plural.strip_suffix("Children") {
        Some(stem) => format!("{stem}Child"),
        None if plural.ends_with("Item") => plural.to_owned(),
        None => names::singular(plural),
    }
}

/// A word in the singular, if it looks like a plural.
pub(super) fn singular(word: &str) -> String {
    Some(element(word)).filter(|one| one.len() <= word.len()).unwrap_or_else(|| word.to_owned())
}

pub(super) fn is_wrapper(name: &str) -> bool {
    words(name).iter().all(|word| listed(WRAPPERS, word))
}

/// Whether a name fails to say what its type is. What follows `With` only tells a type from its siblings.
pub(super) fn is_vague(name: &str) -> bool {
    words(name).iter().take_while(|word| **word != "With").all(|word| listed(WRAPPERS, word) || listed(VAGUE, word))
}

pub(super) fn is_verb(word: &str) -> bool {
    listed(VERBS, word)
}

/// A definition's key or a title as a name, unless it is only a counter, as `def29` and `__schema0` are.
pub(super) fn meaningful(label: &str) -> Option<String> {
    let name = names::whole_pascal(label);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem == name || !listed(COUNTED, &stem.to_ascii_lowercase())).then_some(name)
}
