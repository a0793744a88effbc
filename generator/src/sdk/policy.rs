//! `policy` in `toolbind.json`. A slip of the hand must not turn it off.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbind_sandbox::Policy;

use super::Error;

const KEY: &str = "policy";
const RULES: [&str; 3] = ["readonly", "allow", "deny"];
/// How many edits away from `policy` a key is still taken to mean it. `policies` is three.
const SLIPS: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = "an object with `readOnly`, `allow` or `deny`")]
pub(super) struct Entry {
    read_only: bool,
    allow: Option<Vec<String>>,
    deny: Vec<String>,
}

impl From<Entry> for Policy {
    fn from(Entry { read_only, allow, deny }: Entry) -> Self {
        let mut policy = Self::default();
        policy.read_only = read_only;
        // Whoever takes the last glob out of `allow` does not mean to allow everything.
        policy.deny = if allow.as_ref().is_some_and(Vec::is_empty) { vec!["*".to_owned()] } else { deny };
        policy.allow = allow.unwrap_or_default();
        policy
    }
}

/// The file may have keys of the user's own, but not one that is a policy under another name or in another place.
pub(super) fn refuse_strays(path: &Path, root: &Map<String, Value>) -> Result<(), Error> {
    let own = root.iter().filter(|(key, _)| ![KEY, "mcpServers", "settings"].contains(&key.as_str()));
    let servers = root.get("mcpServers").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let of_servers = servers.filter_map(Value::as_object).flatten();
    let of_servers = of_servers.filter(|(key, _)| !["env", "headers"].contains(&key.as_str()));
    match own.chain(of_servers).find(|(key, value)| is_stray(key, value)) {
        None => Ok(()),
        Some((key, _)) => Err(Error::invalid(
            path,
            format!("has a key `{key}` that looks like a policy, and would have no effect there"),
            r#"write "policy": {"readOnly": true, "allow": [..], "deny": [..]} beside "mcpServers""#,
        )),
    }
}

fn is_stray(key: &str, value: &Value) -> bool {
    let folded = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    let is_rule = |key: &str| RULES.contains(&folded(key).as_str());
    let is_like_policy = |rules: &Map<String, Value>| {
        strsim::damerau_levenshtein(&folded(key), KEY) <= SLIPS || rules.keys().any(|key| is_rule(key))
    };
    is_rule(key) || value.as_object().is_some_and(is_like_policy)
}
