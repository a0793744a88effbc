//! Codex's rules: an entry as all its config files make it up, and an administrator's `requirements.toml`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{self, Kind, RuleFile};
use super::verdict::{Decision, Verdict, items};
use crate::hosts::switches;
use crate::sdk::strays::pairs;

pub(super) fn places(project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let system = files::by_system("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex");
    let user = files::named_by("CODEX_HOME").unwrap_or_else(|| files::home().join(".codex"));
    let folders = [Some(system.clone()), Some(user), project.map(|project| project.join(".codex"))];
    let settings = folders.into_iter().flatten().map(|folder| (folder.join("config.toml"), Kind::Settings));
    let managed = [("managed_config.toml", Kind::Managed), ("requirements.toml", Kind::OnlyServers)];
    settings.chain(managed.map(|(name, kind)| (system.join(name), kind))).collect()
}

pub(super) fn apply(files: &[RuleFile], key: &str, entry: &Value, verdict: &mut Verdict) {
    if let Some((file, Value::Bool(false))) = files::last(files, &["mcp_servers", key, "enabled"]) {
        verdict.disable(&file.path);
    }
    for file in files.iter().filter(|file| file.kind == Kind::OnlyServers && !file.root["mcp_servers"].is_null()) {
        match has_identity(entry, &file.root["mcp_servers"][key]["identity"]) {
            Some(true) => {}
            Some(false) => verdict.disable(&file.path),
            None => verdict.refuse(&file.path, "identity"),
        }
    }
    let Some((file, _)) = files::last(files, &["mcp_servers", key]) else { return };
    // Without the rest of the entry, such a part is a server with no command, and Codex refuses its config.
    let is_part = |it: &Value| it.is_object() && it.get("command").is_none() && it.get("url").is_none();
    if let Some(file) = files.iter().find(|file| file.is_settings() && is_part(&file.root["mcp_servers"][key])) {
        verdict.keep_in_host(&file.path, "a part of its entry, which needs the rest");
    }
    let whole = files::merged(files, &["mcp_servers", key]);
    for (list, own) in switches::tool_lists(&whole).zip(switches::tool_lists(entry)) {
        match list {
            list if list == own => {}
            Ok(list) => verdict.lists.push(list),
            Err(problem) => verdict.unclear = Some(problem),
        }
    }
    let modes = pairs(&whole["tools"]).map(|(tool, settings)| (tool, &settings["approval_mode"]));
    for (glob, mode) in [("*", &whole["default_tools_approval_mode"])].into_iter().chain(modes) {
        let tools = vec![glob.to_owned()];
        match mode.as_str() {
            Some("approve") => verdict.decide(tools, Decision::Allow),
            Some("auto" | "writes") => verdict.decide(tools, Decision::Usual),
            Some("prompt") => verdict.decide(tools, Decision::Ask),
            _ if mode.is_null() => {}
            _ => verdict.decide_blindly(tools, Decision::Deny, &file.path, "an approval mode"),
        }
    }
}

/// Whether the entry starts what an administrator has allowed under its name. `None` if that is not understood.
fn has_identity(entry: &Value, identity: &Value) -> Option<bool> {
    match (&identity["command"], &identity["url"]) {
        (Value::Null, Value::Null) => Some(false),
        (Value::Null, url) => matches(url, &entry["url"]),
        (command @ Value::String(_), _) => matches(command, &entry["command"]),
        (command, _) => {
            let (wanted, given) = (items(&command["args"]), items(&entry["args"]));
            if command["executable"] != entry["command"] || wanted.len() != given.len() {
                return Some(false);
            }
            wanted.iter().zip(given).try_fold(true, |all, (wanted, given)| Some(all && matches(wanted, given)?))
        }
    }
}

fn matches(wanted: &Value, given: &Value) -> Option<bool> {
    match wanted["match"].as_str() {
        None if wanted.is_string() => Some(wanted == given),
        Some("exact") => Some(wanted["value"] == *given),
        Some("prefix") => Some(given.as_str().unwrap_or_default().starts_with(wanted["value"].as_str()?)),
        _ => None,
    }
}
