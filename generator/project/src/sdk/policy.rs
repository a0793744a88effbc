//! Reads `policy` in `toolbind.json`, and refuses a misspelt or misplaced one, which would otherwise be silently
//! ignored.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbind_codegen::model::server_slug;

use super::Error;
use super::strays::{self, edits, folded, split_dotted};

const KEY: &str = "policy";
const RULES: [&str; 3] = ["readonly", "allow", "deny"];
/// How many edits away from `policy` a key is still taken to mean it. `policies` is three.
const MAX_EDITS: usize = 3;
const HELP: &str = r#"write "policy": {"readOnly": true, "allow": [..], "deny": [..]} at the top level of the file"#;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = "an object with `readOnly`, `allow`, `deny`, `ask`, `askWrites` or `approved`")]
pub(super) struct Entry {
    read_only: bool,
    allow: Option<Vec<String>>,
    deny: Vec<String>,
    ask: Vec<String>,
    ask_writes: bool,
    approved: Vec<String>,
}

/// What a file says that scripts may call. The default allows every tool. This crate only reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Allows only the tools that their server marks read-only.
    pub read_only: bool,
    /// If not empty, allows only the tools that match one of these globs over `SERVER.TOOL`.
    pub allow: Vec<String>,
    /// Forbids the tools that match one of these globs, whatever else allows them.
    pub deny: Vec<String>,
}

/// Which of the calls that a [`Policy`] allows also need a person's yes. The default asks about none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApprovalRules {
    /// Asks about the tools that match one of these globs, which are read as those of [`Policy::deny`] are.
    pub ask: Vec<String>,
    /// Asks about every tool that is not read-only.
    pub ask_writes: bool,
    /// Exempts tools from `ask_writes`, though not from `ask`. The globs are read as those of [`Policy::allow`] are.
    pub approved: Vec<String>,
}

impl ApprovalRules {
    /// Whether any call could need approval.
    pub fn asks(&self) -> bool {
        self.ask_writes || !self.ask.is_empty()
    }
}

impl Entry {
    pub(super) fn into_rules(self) -> (Policy, ApprovalRules) {
        let Self { read_only, allow, deny, ask, ask_writes, approved } = self;
        // An empty `allow` list allows nothing. Someone who removes its last glob does not mean to allow everything.
        let deny = if allow.as_ref().is_some_and(Vec::is_empty) { vec!["*".to_owned()] } else { deny };
        (Policy { read_only, allow: allow.unwrap_or_default(), deny }, ApprovalRules { ask, ask_writes, approved })
    }
}

/// Refuses a key that looks like a misspelt or misplaced policy. Other unknown keys are allowed.
///
/// In a file that [`strays::is_stored`], a key that format 1 allows gets a warning instead.
pub(super) fn check_strays(path: &Path, root: &Map<String, Value>) -> Result<Vec<String>, Error> {
    let own = root.iter().filter(|(key, _)| ![KEY, "mcpServers", "settings"].contains(&key.as_str()));
    let servers = root.get("mcpServers").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let of_servers = servers.filter_map(Value::as_object).flatten();
    let of_servers = of_servers.filter(|(key, _)| !is_data(key));
    let found: Vec<_> = own.chain(of_servers).filter(|(key, value)| is_stray(key, value)).collect();
    refuse(path, found.iter().find(|(key, value)| breaks_format(key, value)).map(|(key, _)| *key))?;
    let keys: Vec<_> = found.into_iter().map(|(key, _)| key).chain(nested_policy(root)).collect();
    if !strays::is_stored(path, root) {
        refuse(path, keys.first().copied())?;
    }
    Ok(keys.into_iter().map(|key| no_effect_warning(path, key)).collect())
}

/// Warnings for top-level keys such as `policy.deny`. They can't be refused, since earlier releases accepted them.
pub(super) fn dotted_rules(path: &Path, root: &Map<String, Value>) -> Vec<String> {
    let is_dotted_rule = |key: &&String| {
        let (block, name) = split_dotted(key);
        block.is_some_and(|block| edits(block, KEY) <= 1 || folded(block) == "toolbind")
            && (is_rule(name) || edits(name, KEY) <= 1)
    };
    root.keys().filter(is_dotted_rule).map(|key| no_effect_warning(path, key)).collect()
}

fn no_effect_warning(path: &Path, key: &str) -> String {
    format!("{} has a key `{key}` that looks like a policy, and has no effect there; {HELP}", path.display())
}

/// Whether format 1 of `toolbind.json` forbids this key. To forbid more would lock users out of files that they have.
fn breaks_format(key: &str, value: &Value) -> bool {
    let plain = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    let is_rule = |key: &str| RULES.contains(&plain(key).as_str());
    let is_like_policy = |rules: &Map<String, Value>| {
        strsim::damerau_levenshtein(&plain(key), KEY) <= MAX_EDITS || rules.keys().any(|key| is_rule(key))
    };
    is_rule(key) || value.as_object().is_some_and(is_like_policy)
}

/// Like [`check_strays`], for a host's file. Most keys there are the host's, so a key must look more like a policy to
/// be refused.
pub(super) fn refuse_strays_of_host(
    path: &Path,
    root: &Map<String, Value>,
    servers: &Map<String, Value>,
) -> Result<(), Error> {
    let entries = servers.values().filter_map(Value::as_object).flatten();
    let mut keys = root.iter().filter(|(key, _)| *key != KEY).chain(entries.filter(|(key, _)| !is_data(key)));
    let stray = keys.find(|(key, value)| {
        is_rule(key)
            || edits(key, KEY) <= 1
            || has_our_rules(value, servers)
            || (edits(key, KEY) <= MAX_EDITS && has_rules(value))
    });
    refuse(path, stray.map(|(key, _)| key).or_else(|| nested_policy(root)))
}

/// Whether `value` has rules as toolbind writes them. Claude Code's `permissions` has `allow` and `deny` too.
pub(super) fn has_our_rules(value: &Value, servers: &Map<String, Value>) -> bool {
    let mut rules = value.as_object().into_iter().flatten().filter(|(key, _)| is_rule(key));
    rules.any(|(key, rule)| {
        let mut globs = rule.as_array().into_iter().flatten().chain([rule]).filter_map(Value::as_str);
        (folded(key) == "readonly" && rule.is_boolean()) || globs.any(|glob| names_our_server(glob, servers))
    })
}

/// Whether `glob` is `SERVER.TOOL`, for one of `servers` or for all.
pub(super) fn names_our_server(glob: &str, servers: &Map<String, Value>) -> bool {
    let is_server = |name: &str| name == "*" || servers.keys().any(|key| server_slug(key) == server_slug(name));
    glob.split_once('.').is_some_and(|(server, _)| !server.contains('(') && is_server(server))
}

/// A policy at any depth below the top.
fn nested_policy(object: &Map<String, Value>) -> Option<&String> {
    let children = object.iter().filter(|(key, _)| !is_data(key)).filter_map(|(_, value)| value.as_object());
    children.into_iter().find_map(|child| {
        let found = child.iter().find(|(key, value)| edits(key, KEY) <= 1 && has_rules(value));
        found.map(|(key, _)| key).or_else(|| nested_policy(child))
    })
}

fn refuse(path: &Path, stray: Option<&String>) -> Result<(), Error> {
    match stray {
        None => Ok(()),
        Some(key) => Err(Error::invalid(
            path,
            format!("has a key `{key}` that looks like a policy, and would have no effect there"),
            HELP,
        )),
    }
}

fn is_stray(key: &str, value: &Value) -> bool {
    is_rule(key) || edits(key, KEY) <= 1 || (value.is_object() && edits(key, KEY) <= MAX_EDITS) || has_rules(value)
}

/// Whether the keys under this one are names that the user chose, such as variables, and so can't be rules.
pub(super) fn is_data(key: &str) -> bool {
    ["env", "environment", "headers", "http_headers", "outputSchema"].contains(&key)
}

fn has_rules(value: &Value) -> bool {
    value.as_object().is_some_and(|rules| rules.keys().any(|key| is_rule(key)))
}

fn is_rule(key: &str) -> bool {
    RULES.contains(&folded(key).as_str())
}
