//! Gemini CLI's rules: its settings, `gemini mcp disable`, and policy files. The rule with the highest priority wins.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::files::{self, Kind, RuleFile};
use super::hooks;
use super::verdict::{Decision, Verdict, after_prefix, items, strings};
use crate::Error;
use crate::hosts::document::Document;
use crate::sdk::strays::pairs;

/// How long it waits for a call unless told otherwise.
pub(super) const TIMEOUT: Duration = Duration::from_secs(600);

// A rule's rank is its tier plus its own priority, which is below 1000. Settings rank among the user's rules.
const WORKSPACE_TIER: u64 = 3000;
const USER_TIER: u64 = 4000;
const ADMIN_TIER: u64 = 5000;
const ALLOWED_SERVER: u64 = USER_TIER + 100;
const TRUSTED_SERVER: u64 = USER_TIER + 200;
const NOT_A_CORE_TOOL: u64 = USER_TIER + 240;
const CORE_TOOL: u64 = USER_TIER + 250;
const ALLOWED_TOOL: u64 = USER_TIER + 300;
const CONFIRMED_TOOL: u64 = USER_TIER + 350;

/// The keys of a rule that don't make it depend on a call's arguments or a tool's annotations.
const PLAIN_KEYS: [&str; 11] = [
    "allowRedirection",
    "allow_redirection",
    "decision",
    "denyMessage",
    "deny_message",
    "interactive",
    "mcpName",
    "modes",
    "priority",
    "subagent",
    "toolName",
];

struct Rule<'a> {
    rank: u64,
    decision: Decision,
    tools: Vec<String>,
    /// Its file, if only a part of it is understood.
    unclear_in: Option<&'a Path>,
}

pub(super) fn files(document: &Document, project: Option<&Path>) -> Result<Vec<RuleFile>, Error> {
    let user = files::named_by("GEMINI_CLI_HOME").unwrap_or_else(files::home).join(".gemini");
    let system =
        files::by_system("/etc/gemini-cli", "/Library/Application Support/GeminiCli", r"C:\ProgramData\gemini-cli");
    let managed = files::named_by("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| system.join("settings.json"));
    let defaults = files::named_by("GEMINI_CLI_SYSTEM_DEFAULTS_PATH");
    let mut places = vec![
        (defaults.unwrap_or_else(|| managed.with_file_name("system-defaults.json")), Kind::Settings),
        (user.join("settings.json"), Kind::Settings),
    ];
    places.extend(project.map(|project| (project.join(".gemini/settings.json"), Kind::Settings)));
    places.extend([(managed, Kind::Managed), (user.join("mcp-server-enablement.json"), Kind::Switches)]);
    let mut files = files::read(document, places)?;

    let mut policies = vec![(user.join("policies"), USER_TIER), (system.join("policies"), ADMIN_TIER)];
    policies.extend(project.map(|project| (project.join(".gemini/policies"), WORKSPACE_TIER)));
    for (key, tier) in [("policyPaths", USER_TIER), ("adminPolicyPaths", ADMIN_TIER)] {
        for path in files.iter().flat_map(|file| strings(&file.root[key])) {
            let base = project.unwrap_or(&document.workspace);
            policies.push((path.strip_prefix("~/").map_or_else(|| base.join(path), |it| files::home().join(it)), tier));
        }
    }
    for (place, tier) in policies {
        for path in if place.is_file() { vec![place] } else { files::in_folder(&place, "toml")? } {
            if files.iter().all(|file| file.path != path) {
                files.push(files::one(path, Kind::Policy(tier))?);
            }
        }
    }
    Ok(files)
}

pub(super) fn apply(files: &[RuleFile], key: &str, entry: &Value, verdict: &mut Verdict) {
    let is_listed = servers(files, key, verdict);
    let plain = |rank, decision, tools| Rule { rank, decision, tools, unclear_in: None };
    let all = || vec!["*".to_owned()];
    let named = |list: &Value| Vec::from_iter(strings(list).flat_map(|name| tools(name, key)));
    let mut rules = Vec::new();
    rules.extend(is_listed.then(|| plain(ALLOWED_SERVER, Decision::Allow, all())));
    rules.extend((entry["trust"] == true).then(|| plain(TRUSTED_SERVER, Decision::Allow, all())));
    let settings = files::merged(files, &["tools"]);
    if settings["core"].is_array() {
        rules.push(plain(NOT_A_CORE_TOOL, Decision::Deny, all()));
        rules.push(plain(CORE_TOOL, Decision::Allow, named(&settings["core"])));
    }
    rules.push(plain(ALLOWED_TOOL, Decision::Allow, named(&settings["allowed"])));
    rules.push(plain(CONFIRMED_TOOL, Decision::Ask, named(&settings["confirmationRequired"])));
    let mode = files::merged(files, &["general", "defaultApprovalMode"]);
    let mode = mode.as_str().unwrap_or("default").replace("auto_edit", "autoEdit");
    for file in files {
        if let Kind::Policy(tier) = file.kind {
            let written = items(&file.root["rule"]).iter();
            rules.extend(written.filter_map(|rule| policy_rule(rule, tier, &file.path, key, &mode, verdict)));
            continue;
        }
        let mut excluded = verdict.names(&file.root["tools"]["exclude"], &file.path, "tools.exclude");
        excluded.extend(verdict.names(&file.root["excludeTools"], &file.path, "excludeTools"));
        // Here a name without a server means that tool of every server.
        let globs = |name: &str| Some(tools(name, key)).filter(|it| !it.is_empty()).unwrap_or(vec![name.to_owned()]);
        verdict.lists.push(excluded.into_iter().flat_map(globs).map(|glob| (glob, false)).collect());
        hooks::apply(file, &["BeforeTool", "AfterTool"], &format!("mcp_{key}_"), verdict);
    }
    rules.sort_by_key(|rule| (rule.rank, rule.decision));
    for Rule { decision, tools, unclear_in, .. } in rules {
        match unclear_in {
            Some(file) => verdict.decide_blindly(tools, decision, file, "a rule with a condition or decision"),
            None => verdict.decide(tools, decision),
        }
    }
}

/// Applies the rules that turn a whole server off, and says whether `mcp.allowed` names it.
fn servers(files: &[RuleFile], key: &str, verdict: &mut Verdict) -> bool {
    let is_key = |name: &str| name.trim().to_lowercase() == key.trim().to_lowercase();
    let mut is_listed = false;
    for RuleFile { path, kind, root } in files {
        if *kind == Kind::Switches {
            match pairs(root).find(|(name, _)| is_key(name)).map(|(_, state)| state["enabled"].as_bool()) {
                Some(Some(false)) => verdict.disable(path),
                Some(None) => verdict.refuse(path, key),
                _ => {}
            }
            continue;
        }
        let mut excluded = verdict.names(&root["mcp"]["excluded"], path, "mcp.excluded");
        excluded.extend(verdict.names(&root["excludeMCPServers"], path, "excludeMCPServers"));
        if excluded.into_iter().any(is_key) || root["admin"]["mcp"]["enabled"] == false {
            verdict.disable(path);
        }
        for allowed in [&root["mcp"]["allowed"], &root["allowMCPServers"]] {
            // An empty list sets no limit.
            if allowed.is_array() && !items(allowed).is_empty() && !strings(allowed).any(is_key) {
                verdict.disable(path);
            }
        }
        is_listed |= strings(&root["mcp"]["allowed"]).any(|name| name == key);
    }
    is_listed
}

/// A `[[rule]]` of a policy file, if it holds for this server in an ordinary session.
fn policy_rule<'a>(
    rule: &Value,
    tier: u64,
    file: &'a Path,
    key: &str,
    mode: &str,
    verdict: &mut Verdict,
) -> Option<Rule<'a>> {
    let mut names = verdict.names(&rule["toolName"], file, "toolName");
    if rule["toolName"].is_null() && rule["commandPrefix"].is_null() && rule["commandRegex"].is_null() {
        names.push("*");
    }
    let servers = verdict.names(&rule["mcpName"], file, "mcpName");
    let globs = |name: &str| match tools(name, key) {
        none if none.is_empty() && !servers.is_empty() => vec![name.to_owned()],
        globs => globs,
    };
    let tools: Vec<String> = names.iter().flat_map(|name| globs(name)).collect();
    if tools.is_empty() || !(servers.is_empty() || servers.contains(&"*") || servers.contains(&key)) {
        return None;
    }
    let decision = match rule["decision"].as_str() {
        Some("allow") => Some(Decision::Allow),
        Some("ask_user") => Some(Decision::Ask),
        Some("deny") => Some(Decision::Deny),
        _ => None,
    };
    let is_for_mode = strings(&rule["modes"]).next().is_none() || strings(&rule["modes"]).any(|it| it == mode);
    let is_in_force = is_for_mode && rule["interactive"] != false && rule["subagent"].is_null();
    let is_plain = pairs(rule).all(|(key, _)| PLAIN_KEYS.contains(&key));
    if decision == Some(Decision::Allow) && !(is_in_force && is_plain && tier != WORKSPACE_TIER) {
        return None;
    }
    if !is_in_force {
        // A rule for all tools holds for toolbind's too.
        if servers.contains(&key) || names.iter().any(|name| !["*", "mcp_*"].contains(name)) {
            verdict.keep_in_host(file, "a rule for it that holds only in some modes, or for a subagent");
        }
        return None;
    }
    Some(Rule {
        rank: tier + rule["priority"].as_u64().unwrap_or(999).min(999),
        decision: decision.unwrap_or(Decision::Deny),
        tools,
        unclear_in: (!is_plain || decision.is_none()).then_some(file),
    })
}

/// The server's tools that a full name means: `mcp_SERVER_TOOL`, or `SERVER__TOOL` in older versions.
fn tools(name: &str, key: &str) -> Vec<String> {
    // Gemini cuts the middle out of a long name, and puts three dots there.
    let name = name.replace("...", "*");
    let server = key.replace(|it: char| !it.is_ascii_alphanumeric() && !"-.:".contains(it), "_");
    let prefixes = [format!("mcp_{server}_"), format!("mcp_{key}_"), format!("{key}__")];
    prefixes.iter().map(|prefix| after_prefix(&name, prefix)).find(|globs| !globs.is_empty()).unwrap_or_default()
}
