//! Windsurf's hooks. Its other rules are in a server's entry, or in the app.

use std::path::{Path, PathBuf};

use super::files::{self, Kind, RuleFile};
use super::verdict::{Verdict, items};

pub(super) fn places(project: Option<&Path>) -> Vec<(PathBuf, Kind)> {
    let system = files::by_system("/etc/windsurf", "/Library/Application Support/Windsurf", r"C:\ProgramData\Windsurf");
    let user = files::home().join(".codeium/windsurf");
    let folders = [Some(system), Some(user), project.map(|project| project.join(".windsurf"))];
    folders.into_iter().flatten().map(|folder| (folder.join("hooks.json"), Kind::Settings)).collect()
}

pub(super) fn apply(files: &[RuleFile], verdict: &mut Verdict) {
    for file in files.iter().filter(|file| !items(&file.root["hooks"]["pre_mcp_tool_use"]).is_empty()) {
        verdict.note_hook(&file.path);
    }
}
