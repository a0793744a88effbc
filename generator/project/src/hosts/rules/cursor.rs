//! The rules that Cursor keeps in files: those of its command line, the editor's allow-list, and hooks.

use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use super::files::{self, Kind, RuleFile};
use super::verdict::{Decision, Verdict, items, strings};

pub(super) fn places(project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let in_folder = |folder: &Path, cli: &str| {
        [cli, "permissions.json", "hooks.json"].map(|name| (folder.join(".cursor").join(name), Kind::Settings))
    };
    let of_project = project.into_iter().flat_map(|project| in_folder(project, "cli.json"));
    in_folder(&files::home(), "cli-config.json").into_iter().chain(of_project).collect()
}

pub(super) fn apply(files: &[RuleFile], key: &str, verdict: &mut Verdict) {
    let tools = |rule: &str| {
        let (server, tools) = rule.rsplit_once(':').unwrap_or((rule, "*"));
        WildMatch::new_case_insensitive(server).matches(key).then(|| tools.to_owned())
    };
    for file in files {
        let allowed = strings(&file.root["permissions"]["allow"]).filter_map(about_mcp);
        verdict.decide(allowed.chain(strings(&file.root["mcpAllowlist"])).filter_map(tools), Decision::Allow);
        if !items(&file.root["hooks"]["beforeMCPExecution"]).is_empty() {
            verdict.note_hook(&file.path);
        }
    }
    for file in files {
        let denied = verdict.names(&file.root["permissions"]["deny"], &file.path, "permissions.deny");
        verdict.decide(denied.into_iter().filter_map(about_mcp).filter_map(tools), Decision::Deny);
    }
}

/// The `SERVER:TOOL` in a rule `Mcp(SERVER:TOOL)`.
fn about_mcp(rule: &str) -> Option<&str> {
    rule.strip_prefix("Mcp(")?.strip_suffix(')')
}
