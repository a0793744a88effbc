//! The entry that starts toolbind, in each host's form, and the rules that it needs in the same file.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{Edit, NOT_EDITABLE, apply, below, parse};
use crate::Error;
use crate::hosts::Host;
use crate::hosts::facts::{ENTRY, GatewayFacts, HostFacts, Scope};

/// The tool by which a model lets a held call go. The host must ask the user before it runs it.
const APPROVE: &str = "approve";
const OTHER_TOOLS: [&str; 4] = ["search", "execute", "execute_read_only", "wait"];

/// How a host is to start toolbind.
#[derive(Default)]
pub(crate) struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// The values are in the host's own syntax.
    pub env: IndexMap<String, String>,
    /// The variables that Codex is to pass on.
    pub env_vars: Vec<String>,
    /// How long the host is to wait for a call. Left out for a host that has no such key.
    pub timeout_ms: Option<u64>,
}

/// The entry for the table of servers at `table`.
pub(crate) fn entry(host: Host, table: &[String], launch: &Launch) -> Value {
    let Launch { command, args, env, env_vars, timeout_ms } = launch;
    let mut entry = match host {
        Host::Opencode => json!({ "type": "local", "command": Vec::from_iter([command].into_iter().chain(args)) }),
        Host::ClaudeCode | Host::VsCode => json!({ "type": "stdio", "command": command, "args": args }),
        _ => json!({ "command": command, "args": args }),
    };
    if !env.is_empty() {
        entry[if host == Host::Opencode { "environment" } else { "env" }] = json!(env);
    }
    if let Some(milliseconds) = timeout_ms {
        let seconds = milliseconds.div_ceil(1000);
        match host {
            Host::Codex => entry["tool_timeout_sec"] = json!(seconds),
            Host::Cline | Host::Zed => entry["timeout"] = json!(seconds),
            // Releases of opencode 2 differ in what they call the limit.
            Host::Opencode if is_opencode_2(table) => {
                entry["timeout"] = json!({ "request": milliseconds, "execution": milliseconds });
            }
            Host::Gemini | Host::Opencode => entry["timeout"] = json!(milliseconds),
            _ => {}
        }
    }
    if host == Host::Codex {
        if !env_vars.is_empty() {
            entry["env_vars"] = json!(env_vars);
        }
        entry["tools"][APPROVE]["approval_mode"] = json!("prompt");
    }
    entry
}

/// How the host will treat the entry once that and its [`rule_edits`] are in the file. Another file may overrule them.
pub(crate) fn gateway_after_edits(
    file: &Path,
    text: &str,
    host: Host,
    scope: &Scope,
    name: &str,
) -> Result<GatewayFacts, Error> {
    let launch = Launch { command: ENTRY.to_owned(), ..Launch::default() };
    let edited = rule_edits(host, text, scope, name).and_then(|mut edits| {
        let (path, root) = (below(&scope.table, name), parse(text)?);
        if path.iter().try_fold(&root, |value, key| value.get(key)).is_none() {
            edits.push(Edit::Set { path, value: entry(host, &scope.table, &launch) });
        }
        apply(text, &edits)
    });
    let refusal = |problem: String| Error::invalid(file, problem, "nothing was changed");
    let scopes = HostFacts::read_for(file, &edited.map_err(refusal)?, name)?.scopes;
    let same = scopes.into_iter().find(|it| it.table == scope.table);
    same.map(|it| it.gateway).ok_or_else(|| refusal(NOT_EDITABLE.to_owned()))
}

/// The edits by which the host offers the tools of the entry `name`, and asks before it runs `approve`. A rule that the
/// user has written for that entry stays as it is.
pub(crate) fn rule_edits(host: Host, text: &str, scope: &Scope, name: &str) -> Result<Vec<Edit>, String> {
    let root = parse(text)?;
    let must_ask = scope.gateway.runs_approve_unasked;
    let mut edits = match host {
        Host::Opencode => opencode(&root, name, must_ask, is_opencode_2(&scope.table)),
        Host::Gemini if must_ask || !scope.gateway.allow_lists.is_empty() => {
            gemini(&scope.gateway.confirmed_tools, name)
        }
        // Zed reads `agent` only from the user's settings.
        Host::Zed if scope.project.is_none() => zed(&root["agent"], name, must_ask),
        _ => Vec::new(),
    };
    edits.extend(scope.gateway.allow_lists.iter().map(|path| Edit::Append { path: path.clone(), value: json!(name) }));
    Ok(edits)
}

fn is_opencode_2(table: &[String]) -> bool {
    table.last().is_some_and(|key| key == "servers")
}

/// Gemini CLI runs the tools of a server in `mcp.allowed` without asking, except those in `tools.confirmationRequired`.
///
/// A project's list takes the place of the user's, so it has to repeat the names that were in force. Those include the
/// `approve` of a `toolbind` entry of the user's, which this same run may be about to write.
fn gemini(in_force: &[String], name: &str) -> Vec<Edit> {
    let ours = [ENTRY, name].map(|server| format!("mcp_{server}_{APPROVE}"));
    let path = ["tools", "confirmationRequired"].map(str::to_owned).to_vec();
    in_force.iter().chain(&ours).map(|tool| Edit::Append { path: path.clone(), value: json!(tool) }).collect()
}

/// In opencode the last rule that matches decides, so ours go last.
fn opencode(root: &Value, name: &str, must_ask: bool, is_version_2: bool) -> Vec<Edit> {
    let (all, approve, execute) = (format!("{name}_*"), format!("{name}_{APPROVE}"), format!("{name}_execute"));
    let permission = match &root["permission"] {
        Value::String(action) => json!({ "*": action }),
        rules => rules.clone(),
    };
    let tools = fields(&root["tools"]).map(|(glob, is_on)| (glob, *is_on == false));
    let permissions = fields(&permission).map(|(glob, action)| (glob, action == "deny" || action["*"] == "deny"));
    let listed = root["permissions"].as_array().into_iter().flatten();
    let listed = listed.filter_map(|rule| Some((rule["action"].as_str()?, rule["effect"] == "deny")));
    let rules: Vec<(&str, bool)> = tools.chain(permissions).chain(listed).collect();

    let deciding = rules.iter().rfind(|(glob, _)| WildMatch::new(glob).matches(&execute));
    let is_shut_out = deciding.is_some_and(|(glob, denies)| *denies && !glob.starts_with(name));
    let wanted = [(all.as_str(), "allow", is_shut_out), (approve.as_str(), "ask", must_ask || is_shut_out)];
    let wanted = wanted.into_iter().filter(|(glob, _, is_due)| *is_due && rules.iter().all(|(it, _)| it != glob));

    let has_list = root["permissions"].is_array() || (is_version_2 && permission.is_null());
    let mut edits = Vec::new();
    for (glob, action, _) in wanted {
        if has_list {
            let value = json!({ "action": glob, "resource": "*", "effect": action });
            edits.push(Edit::Append { path: vec!["permissions".to_owned()], value });
            continue;
        }
        if edits.is_empty() && root["permission"].is_string() {
            edits.push(set(&["permission"], permission.clone()));
        }
        edits.push(set(&["permission", glob], json!(action)));
    }
    edits
}

fn zed(agent: &Value, name: &str, must_ask: bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    let profile_name = agent["default_profile"].as_str().unwrap_or("write");
    let profile = &agent["profiles"][profile_name];
    // Only Zed's own `write` profile has every server without saying so.
    let has_all = profile["enable_all_context_servers"].as_bool().unwrap_or(profile_name == "write");
    if profile.is_object() && !has_all && profile["context_servers"][name].is_null() {
        let tools: Value = OTHER_TOOLS.into_iter().chain([APPROVE]).map(|tool| (tool, true)).collect();
        edits.push(set(&["agent", "profiles", profile_name, "context_servers", name], json!({ "tools": tools })));
    }
    let permissions = &agent["tool_permissions"];
    let is_shut_out = permissions["default"] == "deny";
    let others = OTHER_TOOLS.map(|tool| (tool, "allow", is_shut_out));
    for (tool, action, is_due) in others.into_iter().chain([(APPROVE, "confirm", must_ask || is_shut_out)]) {
        let key = format!("mcp:{name}:{tool}");
        if is_due && permissions["tools"][&key].is_null() {
            edits.push(set(&["agent", "tool_permissions", "tools", &key], json!({ "default": action })));
        }
    }
    edits
}

fn set(path: &[&str], value: Value) -> Edit {
    Edit::Set { path: path.iter().map(|key| (*key).to_owned()).collect(), value }
}

fn fields(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
