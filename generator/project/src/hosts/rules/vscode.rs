//! The rules that VS Code keeps in its settings. What is switched in its lists of servers and tools is in no such file.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{self, Kind, RuleFile};
use super::verdict::{Decision, Verdict};
use crate::hosts::document::Document;
use crate::sdk::strays::pairs;

pub(super) fn places(document: &Document, project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let macos = files::home().join("Library/Application Support");
    let usual = files::by_system(files::xdg_config(), macos, files::named_by("APPDATA").unwrap_or_default());
    // A user's own file may be that of another edition, such as Insiders.
    let user = if document.folder.ends_with("User") { document.folder.clone() } else { usual.join("Code/User") };
    let folders = [Some(user), project.map(|project| project.join(".vscode"))];
    folders.into_iter().flatten().map(|folder| (folder.join("settings.json"), Kind::Settings)).collect()
}

pub(super) fn apply(files: &[RuleFile], key: &str, verdict: &mut Verdict) {
    match files::last(files, &["chat.mcp.access"]).or(files::last(files, &["chat.mcp.enabled"])) {
        Some((_, access)) if *access == "all" || *access == true => {}
        Some((file, access)) if *access == "none" || *access == false => verdict.disable(&file.path),
        // With `registry`, it starts only servers that its gallery knows, and only the editor can look them up.
        Some((file, _)) => verdict.refuse(&file.path, "chat.mcp.access"),
        None => {}
    }
    let approves = ["chat.tools.global.autoApprove", "chat.tools.autoApprove"];
    if let Some((_, Value::Bool(true))) = approves.iter().find_map(|name| files::last(files, &[name])) {
        verdict.decide_all(Decision::Allow);
    }
    let eligible = files::merged(files, &["chat.tools.eligibleForAutoApproval"]);
    let asked = pairs(&eligible).filter(|(_, is_eligible)| **is_eligible != true).filter_map(|(name, _)| {
        let (server, tool) = name.rsplit_once('/').unwrap_or((key, name));
        (server == key).then(|| tool.to_owned())
    });
    verdict.decide(asked, Decision::Ask);
}
