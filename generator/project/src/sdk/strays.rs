//! Finds keys that are meant to turn off a server or its tools, but are misspelt or misplaced and would have no effect.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::ServerSettings;

use super::{Error, config, policy};

/// The keys under which hosts list the only tools to keep, in a server's entry.
pub(crate) const ONLY: [&str; 4] = ["includeTools", "enabled_tools", "enabledTools", "tools"];
/// The keys under which they list the tools to leave out.
pub(crate) const EXCEPT: [&str; 3] = ["excludeTools", "disabled_tools", "disabledTools"];
pub(crate) const FILTER: &str = "filter";
const SETTINGS_FILTER: &str = "settings.filter";

/// Whether this is a `toolbind.json`, or a copy of one. Format 1 allows keys of the user's own, so such a file must
/// open whatever they are called: a stray key in it gets a warning, where in a host's file it is refused.
pub(crate) fn is_stored(path: &Path, root: &Map<String, Value>) -> bool {
    path.ends_with(config::FILE) || (root.contains_key("mcpServers") && root.get("format").is_some_and(Value::is_u64))
}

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

/// How many typos apart two keys are, whatever their case and separators.
pub(super) fn edits(key: &str, known: &str) -> usize {
    strsim::damerau_levenshtein(&folded(key), &folded(known))
}

/// A key without its case and its separators.
pub(super) fn folded(key: &str) -> String {
    key.to_lowercase().replace(['_', '-', ' '], "")
}

/// The last two parts of a key such as `policy.ask`: its block, if it has one, and its own name.
///
/// The manual names settings in this way, and VS Code's settings are written so, but to us it is one unknown key.
pub(super) fn split_dotted(key: &str) -> (Option<&str>, &str) {
    match key.rsplit_once('.') {
        Some((blocks, name)) => (blocks.rsplit('.').next(), name),
        None => (None, key),
    }
}

/// The keys and values of an object. Any other value has none.
pub(crate) fn pairs(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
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

/// Warnings for the misspelt, misplaced or unreadable keys of a file that [`is_stored`].
pub(super) fn in_stored(
    path: &Path,
    root: &Map<String, Value>,
    servers: &Map<String, Value>,
) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    for key in at_top(root, servers) {
        // `settings` is ours, so this one would fail to parse anyway, with a less helpful message.
        if key == SETTINGS_FILTER && ServerSettings::deserialize(&root["settings"][FILTER]).is_err() {
            return Err(misplaced(path, key));
        }
        warnings.push(misplaced_warning(path, key));
    }
    for (name, entry) in servers {
        for (key, value) in pairs(entry) {
            let help = match meant(key, value) {
                None => continue,
                Some(known @ ("disabled" | "enabled")) if known == key && value.is_boolean() => continue,
                Some("disabled" | "enabled") => r#"to turn the server off, write "disabled": true there"#.to_owned(),
                Some(known) if known == key && Vec::<String>::deserialize(value).is_ok() => continue,
                Some(_) => filter_help(name),
            };
            warnings.push(format!("{} has a server `{name}` whose `{key}` has no effect; {help}", path.display()));
        }
    }
    Ok(warnings)
}

/// Warnings for hosts' lists of tools at the top level, where an SDK folder does not read them.
pub(super) fn lists_of_no_server(path: &Path, root: &Map<String, Value>) -> Vec<String> {
    let is_list = |key: &str, value: &Value| match key {
        "tools" => value["exclude"].is_array(),
        _ => value.is_array() && meant(key, value).is_some_and(|known| known != FILTER),
    };
    root.iter().filter(|(key, value)| is_list(key, value)).map(|(key, _)| misplaced_warning(path, key)).collect()
}

/// Refuses the first key that [`at_top`] finds.
pub(super) fn refuse_at_top(path: &Path, root: &Map<String, Value>, servers: &Map<String, Value>) -> Result<(), Error> {
    at_top(root, servers).first().map_or(Ok(()), |key| Err(misplaced(path, key)))
}

/// Finds a `filter` that belongs to no server, and servers' settings under a misspelt name.
fn at_top<'a>(root: &'a Map<String, Value>, servers: &Map<String, Value>) -> Vec<&'a str> {
    let is_filter = |(key, value): (&str, &Value)| meant(key, value) == Some(FILTER);
    let is_server = |name: &str| servers.keys().any(|key| server_slug(key) == server_slug(name));
    let has_settings = |value: &Value| pairs(value).any(|(name, inner)| is_server(name) || pairs(inner).any(is_filter));
    let is_stray = |key: &str, value: &Value| match is_near(key, "settings") {
        true if key == "settings" => has_filter_list(value),
        true => has_settings(value) || has_filter_list(value),
        false => meant(key, value) == Some(FILTER),
    };
    let strays = root.iter().filter(|(key, value)| is_stray(key, value));
    strays.map(|(key, _)| if key == "settings" { SETTINGS_FILTER } else { key.as_str() }).collect()
}

fn has_filter_list(value: &Value) -> bool {
    value[FILTER].is_array()
}

fn misplaced(path: &Path, key: &str) -> Error {
    Error::invalid(path, format!("has a key `{key}` that would have no effect there"), filter_help("SERVER"))
}

fn misplaced_warning(path: &Path, key: &str) -> String {
    format!("{} has a key `{key}` that has no effect there; {}", path.display(), filter_help("SERVER"))
}

fn filter_help(server: &str) -> String {
    format!(
        r#"write "settings": {{"{server}": {{"filter": [..]}}}} at the top level, with "TOOL" to keep only that tool, or "!TOOL" to leave it out"#
    )
}

/// Warnings for keys that may be ineffective rules, but can't be refused: another program may read them, or an earlier
/// release accepted them.
pub(super) fn warnings(path: &Path, root: &Map<String, Value>, servers: &Map<String, Value>) -> Vec<String> {
    let (file, mut warnings) = (path.display(), policy::dotted_rules(path, root));
    if root.get("policy").and_then(|policy| policy.get("allow")).is_some_and(Value::is_null) {
        warnings.push(format!("{file} has a `policy.allow` of null, which allows every tool; to allow none, write []"));
    }
    let misplaced_error_text = |key: &str, server: &str| {
        let help = format!(r#"write "settings": {{"{server}": {{"errorText": true}}}} at the top level"#);
        (folded(key) == "errortext").then(|| format!("{file} has a key `{key}` that has no effect there; {help}"))
    };
    warnings.extend(root.keys().filter_map(|key| misplaced_error_text(key, "SERVER")));
    for (name, entry) in servers {
        warnings.extend(pairs(entry).filter_map(|(key, _)| misplaced_error_text(key, name)));
        let is_unknown = |key: &str| !ONLY.iter().chain(&EXCEPT).any(|known| is_near(key, known));
        let lists = pairs(entry).filter(|(key, value)| value.is_array() && folded(key).contains("tools"));
        warnings.extend(lists.filter(|(key, _)| is_unknown(key)).map(|(key, _)| {
            format!("{file} has a server `{name}` whose `{key}` toolbind does not read; to choose tools, use `settings.{name}.filter`")
        }));
    }
    warnings
}
