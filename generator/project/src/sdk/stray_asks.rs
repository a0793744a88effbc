//! Finds rules for approval outside `policy`, where they have no effect, so that calls would go unasked.

use std::path::Path;

use serde_json::{Map, Value};

use super::Error;
use super::policy::{is_data, names_our_server};
use super::strays::{self, edits, pairs, split_dotted};

const HELP: &str = r#"write "policy": {"ask": [..], "askWrites": true, "approved": [..]} at the top level of the file"#;

/// The keys under which users are likely to put such rules, besides those like `policy`.
const LIKELY_BLOCKS: [&str; 3] = ["toolbind", "approval", "rules"];

/// A key that looks like such a rule.
struct Stray<'a> {
    key: &'a str,
    /// No other program could mean it: it is `askWrites`, or has a glob over one of our servers.
    is_ours: bool,
}

/// Refuses a key of a host's file that is surely ours, and gives warnings for the others. A file that
/// [`strays::is_stored`] must always open, so it gets only warnings.
pub(super) fn check(
    path: &Path,
    root: &Map<String, Value>,
    servers: &Map<String, Value>,
) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    for (key, value) in root.iter().filter(|(key, _)| *key != "policy") {
        search(key, value, true, servers, &mut found);
    }
    let problem = |key: &str| format!("has a key `{key}` that looks like a rule for approval, and has no effect there");
    match found.iter().find(|stray| stray.is_ours) {
        Some(stray) if !strays::is_stored(path, root) => Err(Error::invalid(path, problem(stray.key), HELP)),
        _ => Ok(found.iter().map(|stray| format!("{} {}; {HELP}", path.display(), problem(stray.key))).collect()),
    }
}

/// `is_likely_place` says that users put our rules where this key is: at the top, in a server's entry, or in a
/// [likely block](is_likely_block). Elsewhere a list under `ask` is probably the host's own, as in Claude Code's
/// `permissions`.
fn search<'a>(
    key: &'a str,
    value: &'a Value,
    is_likely_place: bool,
    servers: &Map<String, Value>,
    found: &mut Vec<Stray<'a>>,
) {
    let (block, name) = split_dotted(key);
    let items = || value.as_array().into_iter().flatten().chain([value]);
    for (inner, inner_value) in items().flat_map(pairs).filter(|_| !is_data(name)) {
        search(inner, inner_value, servers.get(key) == Some(value) || is_likely_block(name), servers, found);
    }
    if value.is_object() {
        return;
    }
    let is_likely_place = block.map_or(is_likely_place, is_likely_block);
    let globs: Vec<&str> = items().filter_map(Value::as_str).collect();
    let is_list_of_ours = ["ask", "asks", "approved"].iter().any(|known| edits(name, known) == 0);
    let is_ours = (edits(name, "askWrites") <= 1 && *value != false)
        || (is_list_of_ours && globs.iter().any(|glob| names_our_server(glob, servers)));
    if is_ours || (is_list_of_ours && is_likely_place && (!globs.is_empty() || *value == true)) {
        found.push(Stray { key, is_ours });
    }
}

fn is_likely_block(key: &str) -> bool {
    edits(key, "policy") <= 3 || LIKELY_BLOCKS.iter().any(|known| edits(key, known) <= 1)
}
