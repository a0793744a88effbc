//! Zed's rules: the tools of the agent's default profile, and `tool_permissions`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{self, Kind, RuleFile};
use super::verdict::{Decision, Verdict, items};
use crate::sdk::strays::pairs;

/// The profile that Zed starts with. It is the only one that has every server's tools unless it says otherwise.
const WRITE: &str = "write";

pub(super) fn places(project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let windows = files::named_by("APPDATA").unwrap_or_default().join("Zed");
    let user = files::by_system(files::xdg_config().join("zed"), files::home().join(".config/zed"), windows);
    let folders = [Some(user), project.map(|project| project.join(".zed"))];
    folders.into_iter().flatten().map(|folder| (folder.join("settings.json"), Kind::Settings)).collect()
}

pub(super) fn apply(files: &[RuleFile], key: &str, verdict: &mut Verdict) {
    if let Some((file, Value::Bool(false))) = files::last(files, &["context_servers", key, "enabled"]) {
        verdict.disable(&file.path);
    }
    let Some((file, _)) = files::last(files, &["agent"]) else { return };
    agent(&files::merged(files, &["agent"]), &file.path, key, verdict);
    // A project's file comes with its repository, so it can't bring back what the user has turned off.
    if let Some(user) = files.first().filter(|user| user.path != file.path) {
        let mut own = Verdict::default();
        agent(&user.root["agent"], &user.path, key, &mut own);
        verdict.lists.extend(own.switches());
    }
}

fn agent(agent: &Value, file: &Path, key: &str, verdict: &mut Verdict) {
    let has_all = |name: &str| agent["profiles"][name]["enable_all_context_servers"].as_bool().unwrap_or(name == WRITE);
    let picks = |name: &str| pairs(&agent["profiles"][name]["context_servers"][key]["tools"]);
    let chosen = agent["default_profile"].as_str().unwrap_or(WRITE);
    let others = (!has_all(chosen)).then(|| ("*".to_owned(), false));
    verdict
        .lists
        .push(others.into_iter().chain(picks(chosen).map(|(tool, on)| (tool.to_owned(), *on == true))).collect());
    for (name, _) in pairs(&agent["profiles"]).filter(|(name, _)| *name != chosen && has_all(name)) {
        if picks(name).any(|(_, on)| *on != true) {
            verdict.keep_in_host(file, &format!("rules for it that hold only in the profile `{name}`"));
        }
    }

    let permissions = &agent["tool_permissions"];
    if agent["always_allow_tool_actions"] == true && permissions["default"].is_null() {
        verdict.decide_all(Decision::Allow);
    }
    by_default(&permissions["default"], "*", Decision::Usual, file, verdict);
    let prefix = format!("mcp:{key}:");
    for (tool, rule) in pairs(&permissions["tools"]).filter_map(|(name, it)| Some((name.strip_prefix(&prefix)?, it))) {
        by_default(if rule.is_object() { &rule["default"] } else { rule }, tool, Decision::Ask, file, verdict);
        if !items(&rule["always_deny"]).is_empty() {
            verdict.decide_blindly(vec![tool.to_owned()], Decision::Deny, file, "an `always_deny` pattern");
        } else if !items(&rule["always_confirm"]).is_empty() && verdict.decision_for(tool) != Decision::Deny {
            verdict.decide_blindly(vec![tool.to_owned()], Decision::Ask, file, "an `always_confirm` pattern");
        }
    }
}

/// Applies a `default`. `confirm` is what that word means here: for all tools it is just what Zed usually does.
fn by_default(default: &Value, glob: &str, confirm: Decision, file: &Path, verdict: &mut Verdict) {
    let tools = vec![glob.to_owned()];
    match default.as_str() {
        Some("allow") => verdict.decide(tools, Decision::Allow),
        Some("confirm") => verdict.decide(tools, confirm),
        Some("deny") => verdict.decide(tools, Decision::Deny),
        _ if default.is_null() => {}
        _ => verdict.decide_blindly(tools, Decision::Deny, file, "a `default` in `tool_permissions`"),
    }
}
