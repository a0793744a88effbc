//! Claude Code's rules. The lists of all its settings files add up.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use wildmatch::WildMatch;

use super::files::{self, Kind, RuleFile};
use super::hooks;
use super::verdict::{Decision, Verdict, after_prefix, identifier, items, strings};
use crate::Error;
use crate::hosts::document::Document;

/// How long it waits for a call unless told otherwise.
pub(super) const TIMEOUT: Duration = Duration::from_secs(100_000);

pub(super) fn files(document: &Document, project: Option<&Path>) -> Result<Vec<RuleFile>, Error> {
    let moved = files::named_by("CLAUDE_CONFIG_DIR");
    let state = moved.clone().unwrap_or_else(files::home).join(".claude.json");
    let user = moved.unwrap_or_else(|| files::home().join(".claude")).join("settings.json");
    let system =
        files::by_system("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode");
    let mut places = vec![(state, Kind::Switches), (user, Kind::Settings)];
    for name in [".claude/settings.json", ".claude/settings.local.json"] {
        places.extend(project.map(|project| (project.join(name), Kind::Settings)));
    }
    places.push((system.join("managed-settings.json"), Kind::Managed));
    let fragments = files::in_folder(&system.join("managed-settings.d"), "json")?;
    places.extend(fragments.into_iter().map(|path| (path, Kind::Managed)));
    places.push((system.join("managed-mcp.json"), Kind::OnlyServers));
    let mut files = files::read(document, places)?;
    // `~/.claude.json` has a part for each project, with the servers that were turned off there.
    let part = |file: &RuleFile| {
        let root = file.root["projects"].get(project?.to_string_lossy().as_ref())?.clone();
        Some(RuleFile { path: file.path.clone(), kind: Kind::Switches, root })
    };
    let parts: Vec<RuleFile> = files.iter().filter_map(part).collect();
    files.extend(parts);
    Ok(files)
}

pub(super) fn apply(files: &[RuleFile], key: &str, entry: &Value, verdict: &mut Verdict) {
    servers(files, key, entry, verdict);
    let server = format!("mcp__{}", identifier(key));
    let prefix = format!("{server}__");
    let tools = |rule: &str| if rule == server { vec!["*".to_owned()] } else { after_prefix(rule, &prefix) };
    let mode = files::merged(files, &["permissions", "defaultMode"]);
    let may_bypass = files::merged(files, &["permissions", "disableBypassPermissionsMode"]).is_null();
    if mode == "bypassPermissions" && may_bypass {
        verdict.decide_all(Decision::Allow);
    } else if mode == "dontAsk" {
        verdict.decide_all(Decision::Deny);
    }
    for file in trusted(files, "allowManagedPermissionRulesOnly") {
        // A wildcard in the server's part of a rule allows nothing.
        let allowed = strings(&file.root["permissions"]["allow"]).chain(strings(&file.root["allowedTools"]));
        let allowed = allowed.filter(|rule| (*rule == server || rule.starts_with(&prefix)) && !rule.contains('('));
        verdict.decide(allowed.flat_map(tools), Decision::Allow);
    }
    let asking = if mode == "dontAsk" { Decision::Deny } else { Decision::Ask };
    for (list, decision) in [("ask", asking), ("deny", Decision::Deny)] {
        for file in files {
            for rule in verdict.names(&file.root["permissions"][list], &file.path, &format!("permissions.{list}")) {
                match rule.split_once('(') {
                    None => verdict.decide(tools(rule), decision),
                    Some((name, ")" | "*)")) => verdict.decide(tools(name), decision),
                    Some((name, _)) => verdict.decide_blindly(tools(name), decision, &file.path, "a rule on arguments"),
                }
            }
        }
    }
    for file in files {
        hooks::apply(file, &["PreToolUse", "PermissionRequest", "PostToolUse"], &prefix, verdict);
    }
}

/// Claude Code starts a server of a project's `.mcp.json` only once the user has agreed to that server.
pub(super) fn note_consent(files: &[RuleFile], key: &str, verdict: &mut Verdict) {
    let agrees = |file: &RuleFile| {
        file.root["enableAllProjectMcpServers"] == true
            || strings(&file.root["enabledMcpjsonServers"]).any(|it| it == key)
    };
    if !files.iter().any(agrees) {
        let note = format!(
            "you have not yet let Claude Code start `{key}`; behind the entry, it starts without that question"
        );
        verdict.notes.push(note);
    }
}

/// The files that may allow something. With this `switch`, an administrator leaves that to the managed ones.
fn trusted<'a>(files: &'a [RuleFile], switch: &str) -> impl Iterator<Item = &'a RuleFile> + use<'a> {
    let only_managed = files.iter().any(|file| file.kind == Kind::Managed && file.root[switch] == true);
    files.iter().filter(move |file| !only_managed || file.kind == Kind::Managed)
}

/// The rules that turn a whole server off.
fn servers(files: &[RuleFile], key: &str, entry: &Value, verdict: &mut Verdict) {
    for file in files {
        for list in ["disabledMcpServers", "disabledMcpjsonServers"] {
            if verdict.names(&file.root[list], &file.path, list).contains(&key) {
                verdict.disable(&file.path);
            }
        }
        for item in items(&file.root["deniedMcpServers"]) {
            match describes(item, key, entry) {
                Some(true) => verdict.disable(&file.path),
                Some(false) => {}
                None => verdict.refuse(&file.path, "deniedMcpServers"),
            }
        }
        let only_plugins = &file.root["strictPluginOnlyCustomization"];
        let only_plugins = *only_plugins == true || strings(only_plugins).any(|it| it == "mcp");
        if file.kind == Kind::OnlyServers || (file.kind == Kind::Managed && only_plugins) {
            verdict.disable(&file.path);
        }
    }
    let lists = trusted(files, "allowManagedMcpServersOnly").filter(|file| !file.root["allowedMcpServers"].is_null());
    let lists: Vec<&RuleFile> = lists.collect();
    let allowed: Vec<&Value> = lists.iter().flat_map(|file| items(&file.root["allowedMcpServers"])).collect();
    // Once the lists name any command, a command must match one, whatever its server is called. So it is for URLs.
    let by = if entry.get("url").is_some() { "serverUrl" } else { "serverCommand" };
    let by = if allowed.iter().any(|item| item.get(by).is_some()) { by } else { "serverName" };
    if let Some(file) = lists.last()
        && !allowed.iter().any(|item| item.get(by).is_some() && describes(item, key, entry) == Some(true))
    {
        verdict.disable(&file.path);
    }
}

/// Whether an item of `allowedMcpServers` or `deniedMcpServers` means this server. `None` if it is not understood.
fn describes(item: &Value, key: &str, entry: &Value) -> Option<bool> {
    if let Some(name) = item["serverName"].as_str() {
        return Some(name == key);
    }
    if let Some(pattern) = item["serverUrl"].as_str().map(expanded) {
        let matches = |url: &str| WildMatch::new_case_insensitive(&pattern).matches(url);
        let url = entry["url"].as_str().map(expanded);
        return Some(url.is_some_and(|url| matches(&url) || matches(&format!("{url}/"))));
    }
    item["serverCommand"].as_array().filter(|words| words.iter().all(Value::is_string))?;
    let words = strings(&entry["command"]).chain(strings(&entry["args"]));
    Some(words.map(expanded).eq(strings(&item["serverCommand"]).map(expanded)))
}

/// A text with its `${VAR}` and `${VAR:-default}` filled in, since the lists are about what would really be started.
fn expanded(text: &str) -> String {
    let Some((before, (inside, after))) =
        text.split_once("${").and_then(|(it, rest)| Some((it, rest.split_once('}')?)))
    else {
        return text.to_owned();
    };
    let unset = format!("${{{inside}}}");
    let (name, default) = inside.split_once(":-").unwrap_or((inside, &unset));
    format!("{before}{}{}", std::env::var(name).unwrap_or_else(|_| default.to_owned()), expanded(after))
}
