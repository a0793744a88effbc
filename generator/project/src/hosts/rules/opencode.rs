//! opencode's rules, in the forms of its versions 1 and 2. They are globs over `SERVER_TOOL`, and the last match wins.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::files::{self, Kind, RuleFile};
use super::verdict::{Decision, Verdict, after_prefix, identifier, items};
use crate::sdk::strays::pairs;

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub(super) fn places(project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let global = files::xdg_config().join("opencode");
    let mut paths = vec![global.join("config.json")];
    paths.extend(NAMES.map(|name| global.join(name)));
    paths.extend(files::named_by("OPENCODE_CONFIG"));
    let folders: Vec<&Path> = project.into_iter().flat_map(Path::ancestors).collect();
    for inner in ["", ".opencode"] {
        paths.extend(folders.iter().rev().flat_map(|folder| NAMES.map(|name| folder.join(inner).join(name))));
    }
    let system = files::by_system("/etc/opencode", "/Library/Application Support/opencode", r"C:\ProgramData\opencode");
    let managed = NAMES.map(|name| (system.join(name), Kind::Managed));
    paths.into_iter().map(|path| (path, Kind::Settings)).chain(managed).collect()
}

pub(super) fn apply(files: &[RuleFile], key: &str, verdict: &mut Verdict) {
    for (keys, off) in [(&["mcp", key, "enabled"][..], false), (&["mcp", "servers", key, "disabled"], true)] {
        if let Some((file, _)) = files::last(files, keys).filter(|(_, value)| **value == off) {
            verdict.disable(&file.path);
        }
    }
    let prefix = format!("{}_", identifier(key));
    verdict.decide_all(Decision::Allow);
    for file in files {
        permissions(&file.root, &file.path, &prefix, verdict);
    }
    let chosen = files::merged(files, &["default_agent"]);
    let chosen = chosen.as_str().unwrap_or("build");
    for file in files {
        for (name, agent) in ["mode", "agent", "agents"].into_iter().flat_map(|table| pairs(&file.root[table])) {
            if name == chosen {
                permissions(agent, &file.path, &prefix, verdict);
            } else if limits_server(agent, &file.path, &prefix) {
                verdict.keep_in_host(&file.path, &format!("rules for it that hold only for the agent `{name}`"));
            }
        }
    }
    // Version 1 merges its files key by key, so a rule that a later file repeats keeps its early place in the order.
    let old_form = |file: &&RuleFile| !file.root["tools"].is_null() || !file.root["permission"].is_null();
    if let Some(file) = files.iter().filter(old_form).nth(1) {
        let [tools, permission] = ["tools", "permission"].map(|key| files::merged(files, &[key]));
        let mut as_merged = Verdict::default();
        permissions(&json!({ "tools": tools, "permission": permission }), &file.path, &prefix, &mut as_merged);
        permissions(&files::merged(files, &["agent", chosen]), &file.path, &prefix, &mut as_merged);
        verdict.lists.extend(as_merged.switches());
    }
    policies(files, key, &prefix, verdict);
}

/// Whether an agent's rules deny or ask for more of this server's tools than they would of any server's.
fn limits_server(agent: &Value, file: &Path, prefix: &str) -> bool {
    let [own, any] = [prefix, "\0_"].map(|prefix| {
        let mut verdict = Verdict::default();
        permissions(agent, file, prefix, &mut verdict);
        verdict.decisions.iter().filter(|(_, decision)| *decision != Decision::Allow).count()
    });
    own > any
}

/// The `tools`, `permission` and `permissions` of a file, or of an agent in it.
fn permissions(holder: &Value, file: &Path, prefix: &str, verdict: &mut Verdict) {
    let mut rules: Vec<(&str, &str, Option<&str>)> = Vec::new();
    for (action, is_on) in pairs(&holder["tools"]) {
        rules.push((action, "*", is_on.as_bool().map(|is_on| if is_on { "allow" } else { "deny" })));
    }
    rules.extend(holder["permission"].as_str().map(|effect| ("*", "*", Some(effect))));
    for (action, effects) in pairs(&holder["permission"]) {
        rules.extend(pairs(effects).map(|(resource, effect)| (action, resource, effect.as_str())));
        rules.extend((!effects.is_object()).then_some((action, "*", effects.as_str())));
    }
    if holder["permission"].is_array() {
        verdict.refuse(file, "permission");
    }
    for rule in holder["permissions"].as_array().into_iter().flatten() {
        match rule["action"].as_str() {
            Some(action) => rules.push((action, rule["resource"].as_str().unwrap_or("*"), rule["effect"].as_str())),
            None => verdict.refuse(file, "permissions"),
        }
    }
    for (action, resource, effect) in rules {
        let tools = after_prefix(action, prefix);
        let decision = match effect {
            Some("allow") => Decision::Allow,
            Some("ask") => Decision::Ask,
            Some("deny") => Decision::Deny,
            _ => {
                verdict.decide_blindly(tools, Decision::Deny, file, &format!("an effect for `{action}`"));
                continue;
            }
        };
        // The resource of an MCP call is always `*`. Another one in a rule for all actions is meant for files or
        // commands.
        if WildMatch::new(resource).matches("*") {
            verdict.decide(tools, decision);
        } else if decision != Decision::Allow && action != "*" {
            verdict.decide_blindly(tools, decision, file, "a rule on arguments");
        }
    }
}

/// Policies only ever deny. Among them the wider file wins, and an administrator's wins over all.
fn policies(files: &[RuleFile], key: &str, prefix: &str, verdict: &mut Verdict) {
    let (managed, others): (Vec<&RuleFile>, Vec<&RuleFile>) = files.iter().partition(|file| file.kind == Kind::Managed);
    let (mut switches, mut denied_in) = (Vec::new(), None);
    for RuleFile { path, root, .. } in others.into_iter().rev().chain(managed) {
        for policy in items(&root["experimental"]["policies"]).iter().chain(items(&root["policies"])) {
            let (action, resource) = (policy["action"].as_str(), policy["resource"].as_str());
            let keeps = policy["effect"] == "allow";
            let server = match (action, resource) {
                (Some("mcp.use"), Some(server)) => Some(server),
                (Some("integration.use"), Some(resource)) => resource.strip_prefix("mcp:"),
                (Some("tool.use"), Some(resource)) => {
                    let (action, value) = resource.split_once(':').unwrap_or((resource, "*"));
                    if WildMatch::new(value).matches("*") || (!keeps && action != "*") {
                        switches.extend(after_prefix(action, prefix).into_iter().map(|glob| (glob, keeps)));
                    }
                    None
                }
                (Some("mcp.use" | "tool.use"), None) => {
                    verdict.refuse(path, "policies");
                    None
                }
                _ => None,
            };
            if server.is_some_and(|server| WildMatch::new(server).matches(key)) {
                denied_in = (!keeps).then_some(path);
            }
        }
    }
    verdict.lists.push(switches);
    if let Some(file) = denied_in {
        verdict.disable(file);
    }
}
