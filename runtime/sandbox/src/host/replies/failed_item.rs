//! Finds the line on which a tool that takes a list reports that one item failed, as in `b.txt: Error - no such file`.
//! The other items may have worked, so the reply as a whole does not read as an error.

use std::collections::HashSet;

use serde_json::Value;
use toolbind_runtime::formats::reads_as_error;
use toolbind_runtime::layer::{Operation, Response};

/// The first line that has a string from a list among the call's arguments, a colon, and text that reads as an error.
pub(super) fn find<'a>(response: &'a Response, operation: &Operation) -> Option<&'a str> {
    let lists = operation.arguments().values().filter_map(Value::as_array);
    let items: HashSet<&str> = lists.flatten().filter_map(Value::as_str).collect();
    if items.is_empty() || response.is_error() {
        return None;
    }
    let texts = response.folded_json()["content"].as_array()?.iter().filter_map(|block| block["text"].as_str());
    texts
        .flat_map(str::lines)
        .find(|line| line.split_once(": ").is_some_and(|(item, rest)| items.contains(item) && reads_as_error(rest)))
}
