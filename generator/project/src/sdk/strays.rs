//! Finds keys that are meant to turn off a server or its tools, but are misspelt or misplaced and would have no effect.

use std::path::Path;

use serde_json::{Map, Value};
use toolbind_codegen::model::server_slug;

use super::Error;
use super::policy::folded;

/// The keys under which hosts list the only tools to keep, in a server's entry.
pub(crate) const ONLY: [&str; 4] = ["includeTools", "enabled_tools", "enabledTools", "tools"];
/// The keys under which they list the tools to leave out.
pub(crate) const EXCEPT: [&str; 3] = ["excludeTools", "disabled_tools", "disabledTools"];
const FILTER: &str = "filter";

/// The known key that `key` is, or is a typo for, if `value` would turn something off under it.
fn meant(key: &str, value: &Value) -> Option<&'static str> {
    let is_empty = value.as_array().is_some_and(Vec::is_empty);
    let turns_off = |known: &&str| match *known {
        _ if value.is_null() => false,
        "disabled" => *value != false,
        "enabled" => *value != true,
        // In Codex, `tools` is a table of approvals.
        "tools" => value.is_array() && *value != serde_json::json!(["*"]),
        known => ONLY.contains(&known) || !is_empty,
    };
    let known = ONLY.into_iter().chain(EXCEPT).chain([FILTER, "disabled", "enabled"]);
    known.filter(|known| is_near(key, known)).min_by_key(|known| (*known != key, edits(key, known))).filter(turns_off)
}

/// Whether `key` is within one typo of `known`, or within two if `known` is long.
fn is_near(key: &str, known: &str) -> bool {
    edits(key, known) <= if known.len() > "settings".len() { 2 } else { 1 }
}

fn edits(key: &str, known: &str) -> usize {
    strsim::damerau_levenshtein(&folded(key), &folded(known))
}

fn pairs(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The problem with a server's entry in a `--config` file, where the host's own keys do work. The text continues the
/// sentence "FILE has a server `name` ...".
pub(crate) fn in_host_entry(entry: &Value) -> Option<String> {
    pairs(entry).find_map(|(key, value)| match meant(key, value)? {
        FILTER => {
            Some(format!("whose `{key}` would have no effect there; it goes under `settings`, by the server's name"))
        }
        known => (known != key).then(|| format!("whose `{key}` would have no effect; write `{known}`")),
    })
}

/// Refuses hosts' keys such as `disabled` in an SDK folder's `toolbind.json`, where they have no effect.
pub(super) fn refuse_in_sdk(path: &Path, root: &Map<String, Value>, servers: &Map<String, Value>) -> Result<(), Error> {
    refuse_at_top(path, root, servers)?;
    let mut lists = root.iter().filter(|(key, value)| value.is_array() && *key != "tools");
    if let Some((key, _)) = lists.find(|(key, value)| meant(key, value).is_some()) {
        return Err(misplaced(path, key));
    }
    for (name, entry) in servers {
        if let Some((key, known)) = pairs(entry).find_map(|(key, value)| Some((key, meant(key, value)?))) {
            let help = match known {
                "disabled" | "enabled" => format!(
                    r#"take the server out of `mcpServers` or, to keep it from scripts, write "policy": {{"deny": ["{name}.*"]}}"#
                ),
                _ => filter_help(name),
            };
            let problem = format!("has a server `{name}` whose `{key}` would have no effect in an SDK folder");
            return Err(Error::invalid(path, problem, help));
        }
    }
    Ok(())
}

/// Refuses a `filter` that belongs to no server, and servers' settings under a misspelt name.
pub(super) fn refuse_at_top(path: &Path, root: &Map<String, Value>, servers: &Map<String, Value>) -> Result<(), Error> {
    let is_filter = |(key, value): (&String, &Value)| meant(key, value) == Some(FILTER);
    let is_server = |name: &str| servers.keys().any(|key| server_slug(key) == server_slug(name));
    let has_settings = |value: &Value| pairs(value).any(|(name, inner)| is_server(name) || pairs(inner).any(is_filter));
    let is_stray = |key: &str, value: &Value| match is_near(key, "settings") {
        true if key == "settings" => has_filter_list(value),
        true => has_settings(value) || has_filter_list(value),
        false => meant(key, value) == Some(FILTER),
    };
    match root.iter().map(|(key, value)| (key.as_str(), value)).find(|(key, value)| is_stray(key, value)) {
        Some(("settings", _)) => Err(misplaced(path, "settings.filter")),
        Some((key, _)) => Err(misplaced(path, key)),
        None => Ok(()),
    }
}

fn has_filter_list(value: &Value) -> bool {
    value[FILTER].is_array()
}

fn misplaced(path: &Path, key: &str) -> Error {
    Error::invalid(path, format!("has a key `{key}` that would have no effect there"), filter_help("SERVER"))
}

fn filter_help(server: &str) -> String {
    format!(
        r#"write "settings": {{"{server}": {{"filter": [..]}}}} at the top level, with "TOOL" to keep only that tool, or "!TOOL" to leave it out"#
    )
}

/// Warnings for keys that may be ineffective rules, but can't be refused: another program may read them, or an earlier
/// release accepted them.
pub(super) fn warnings(path: &Path, root: &Map<String, Value>, servers: &Map<String, Value>) -> Vec<String> {
    let (file, mut warnings) = (path.display(), Vec::new());
    if root.get("policy").and_then(|policy| policy.get("allow")).is_some_and(Value::is_null) {
        warnings.push(format!("{file} has a `policy.allow` of null, which allows every tool; to allow none, write []"));
    }
    for (name, entry) in servers {
        let is_unknown = |key: &str| !ONLY.iter().chain(&EXCEPT).any(|known| is_near(key, known));
        let lists = pairs(entry).filter(|(key, value)| value.is_array() && folded(key).contains("tools"));
        warnings.extend(lists.filter(|(key, _)| is_unknown(key)).map(|(key, _)| {
            format!("{file} has a server `{name}` whose `{key}` toolbind does not read; to choose tools, use `settings.{name}.filter`")
        }));
    }
    warnings
}
