//! The project folder that a host would open a config file for.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::paths;

/// Folders in which a project keeps a host's files.
const HOST_FOLDERS: [&str; 9] =
    [".claude", ".codex", ".cursor", ".gemini", ".kiro", ".opencode", ".roo", ".vscode", ".zed"];
/// Folders under the home folder whose files hold for every project.
const USER_FOLDERS: [&str; 6] =
    [".codeium", ".config", ".copilot", ".vscode-server", "AppData", "Library/Application Support"];

/// The folder of `file` itself, not of what it links to. A pipe has the current folder.
pub(super) fn folder_of(file: &Path) -> Result<PathBuf, Error> {
    let folder = file.parent().filter(|_| file.is_file() && !file.starts_with("/dev"));
    paths::resolve(&Path::new(".").join(folder.unwrap_or(".".as_ref())))
}

/// The workspace of `file`. A user-level file, such as `~/.cursor/mcp.json`, belongs to no project, so it gets the
/// current folder.
pub(super) fn of(file: &Path) -> Result<PathBuf, Error> {
    project_of(file)?.map_or_else(|| paths::resolve(".".as_ref()), Ok)
}

/// The project that `file` is for, unless it is a user-level file.
pub(super) fn project_of(file: &Path) -> Result<Option<PathBuf>, Error> {
    let mut folder = folder_of(file)?;
    let xdg = [
        folder.parent().filter(|_| folder.ends_with("zed") || folder.ends_with("opencode")),
        folder.parent().and_then(Path::parent).filter(|_| folder.ends_with("User")),
    ];
    let is_named = |variable: &str, folder: &Path| {
        std::env::var_os(variable).is_some_and(|named| Path::new(&named).canonicalize().is_ok_and(|it| it == folder))
    };
    // Variables can move a user's files out of the home folder.
    if ["CLAUDE_CONFIG_DIR", "CODEX_HOME"].iter().any(|variable| is_named(variable, &folder))
        || xdg.into_iter().flatten().any(|base| is_named("XDG_CONFIG_HOME", base))
    {
        return Ok(None);
    }
    if folder.ends_with(".kiro/settings") {
        folder.pop();
    }
    if HOST_FOLDERS.iter().any(|name| folder.ends_with(name)) {
        folder.pop();
    }
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_users =
        |home: PathBuf| folder == home || USER_FOLDERS.iter().any(|name| folder.starts_with(home.join(name)));
    Ok((!home.is_some_and(is_users)).then_some(folder))
}
