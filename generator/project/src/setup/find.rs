//! Where the hosts keep their config files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::paths::project_folders;

/// What hosts read in a project's folder.
const PROJECT_FILES: [&str; 13] = [
    ".mcp.json",
    ".codex/config.toml",
    ".cursor/mcp.json",
    ".gemini/settings.json",
    ".kiro/settings/mcp.json",
    ".roo/mcp.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".zed/settings.json",
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
];
/// What VS Code keeps in its `User` folder. The last two belong to its extensions Cline and Roo Code.
const VS_CODE_FILES: [&str; 4] = [
    "mcp.json",
    "settings.json",
    "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
];
const VS_CODE_EDITIONS: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];

/// The hosts' files that exist: the user's, and then those of the project that `folder` is in. They may have no servers.
pub(crate) fn host_files(folder: &Path) -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(|value| folder.join(value));
    let users = env::home_dir().map(|home| Machine { system: env::consts::OS, home, variable: &variable }.user_files());
    let projects = project_folders(folder).flat_map(|folder| PROJECT_FILES.map(|name| folder.join(name)));
    existing(users.into_iter().flatten().chain(projects))
}

/// Each file once, even if links lead to it from several places.
fn existing(files: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = BTreeSet::new();
    files.filter(|file| file.is_file() && file.canonicalize().is_ok_and(|real| seen.insert(real))).collect()
}

struct Machine<'a> {
    /// As in [`env::consts::OS`].
    system: &'a str,
    home: PathBuf,
    /// The path in an environment variable.
    variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

impl Machine<'_> {
    fn user_files(&self) -> Vec<PathBuf> {
        let mut files = vec![
            self.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            self.claude_desktop(),
            self.folder("CODEX_HOME", ".codex").join("config.toml"),
            self.home.join(".cursor/mcp.json"),
            self.folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
            self.home.join(".kiro/settings/mcp.json"),
            self.home.join(".codeium/windsurf/mcp_config.json"),
            self.zed().join("settings.json"),
        ];
        files.extend(self.opencode());
        for user in self.vs_code() {
            files.extend(VS_CODE_FILES.map(|name| user.join(name)));
            files.extend(children(&user.join("profiles")).iter().map(|profile| profile.join("mcp.json")));
        }
        files
    }

    /// The folder in a variable or, without it, the one at `usual` in the home folder.
    fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        (self.variable)(variable).unwrap_or_else(|| self.home.join(usual))
    }

    /// Where desktop programs keep their settings.
    fn app_data(&self) -> PathBuf {
        match self.system {
            "windows" => self.folder("APPDATA", "AppData/Roaming"),
            "macos" => self.home.join("Library/Application Support"),
            _ => self.folder("XDG_CONFIG_HOME", ".config"),
        }
    }

    /// Installed as a package on Windows, it reads a copy of its own, if there is one, and not the usual file.
    fn claude_desktop(&self) -> PathBuf {
        let file = "Claude/claude_desktop_config.json";
        let packages =
            (self.system == "windows").then(|| self.folder("LOCALAPPDATA", "AppData/Local").join("Packages"));
        let is_claude = |it: &PathBuf| it.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_"));
        let packages = packages.iter().flat_map(|folder| children(folder)).filter(is_claude);
        let mut copies = packages.map(|package| package.join("LocalCache/Roaming").join(file));
        copies.find(|copy| copy.is_file()).unwrap_or_else(|| self.app_data().join(file))
    }

    /// opencode uses `~/.config` on every system.
    fn opencode(&self) -> Vec<PathBuf> {
        let usual = self.folder("XDG_CONFIG_HOME", ".config").join("opencode");
        let mut files = vec![usual.join("config.json")];
        for folder in [usual, self.home.join(".opencode")].into_iter().chain((self.variable)("OPENCODE_CONFIG_DIR")) {
            files.extend(["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
        }
        files.extend((self.variable)("OPENCODE_CONFIG"));
        files
    }

    /// The `User` folder of each edition, and of the server that VS Code installs on a remote machine.
    fn vs_code(&self) -> Vec<PathBuf> {
        let data = match (self.variable)("VSCODE_PORTABLE") {
            Some(portable) => vec![portable.join("user-data")],
            None => {
                let base = (self.variable)("VSCODE_APPDATA").unwrap_or_else(|| self.app_data());
                VS_CODE_EDITIONS.map(|edition| base.join(edition)).to_vec()
            }
        };
        data.into_iter().chain([self.home.join(".vscode-server/data")]).map(|folder| folder.join("User")).collect()
    }

    fn zed(&self) -> PathBuf {
        match self.system {
            "windows" => self.app_data().join("Zed"),
            "macos" => self.home.join(".config/zed"),
            _ => (self.variable)("FLATPAK_XDG_CONFIG_HOME").unwrap_or_else(|| self.app_data()).join("zed"),
        }
    }
}

fn children(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create(folder: &Path, names: &[&str]) {
        for file in names.iter().map(|name| folder.join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "{}").unwrap();
        }
    }

    /// In a home folder that has all these files, just those that the hosts read must be found.
    fn check(system: &str, variables: &[(&str, &str)], read: &[&str], ignored: &[&str]) {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        create(home, &[read, ignored].concat());
        let variable = |name: &str| variables.iter().find(|(it, _)| *it == name).map(|(_, value)| home.join(value));
        let files = Machine { system, home: home.to_owned(), variable: &variable }.user_files();
        let found = BTreeSet::from_iter(existing(files.into_iter()));
        assert_eq!(found, read.iter().map(|name| home.join(name)).collect(), "{system}");
    }

    #[test]
    fn each_system_has_its_own_folders() {
        let linux = [".config/Code/User/profiles/1a/mcp.json", ".config/Claude/claude_desktop_config.json"];
        let macos = [
            "Library/Application Support/Claude/claude_desktop_config.json",
            "Library/Application Support/Code - Insiders/User/mcp.json",
        ];
        let windows = ["AppData/Roaming/Zed/settings.json", "AppData/Roaming/Claude/claude_desktop_config.json"];
        let (zed, opencode) = ([".config/zed/settings.json"], [".config/opencode/opencode.jsonc"]);
        check("linux", &[], &[&linux[..], &zed, &opencode].concat(), &[macos, windows].concat());
        check("macos", &[], &[&macos[..], &zed, &opencode].concat(), &[linux, windows].concat());
        check("windows", &[], &[&windows[..], &opencode].concat(), &[&linux[..], &macos, &zed].concat());
        let packaged = "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json";
        check("windows", &[], &[packaged], &windows[1..]);
    }

    #[test]
    fn a_variable_moves_a_hosts_file() {
        for (system, variable, moved, usual) in [
            ("linux", "CLAUDE_CONFIG_DIR", "x/.claude.json", ".claude.json"),
            ("linux", "CODEX_HOME", "x/config.toml", ".codex/config.toml"),
            ("linux", "GEMINI_CLI_HOME", "x/.gemini/settings.json", ".gemini/settings.json"),
            ("linux", "XDG_CONFIG_HOME", "x/zed/settings.json", ".config/zed/settings.json"),
            ("macos", "XDG_CONFIG_HOME", "x/opencode/opencode.json", "x/zed/settings.json"),
            ("linux", "VSCODE_PORTABLE", "x/user-data/User/mcp.json", ".config/Code/User/mcp.json"),
            ("windows", "APPDATA", "x/Code/User/mcp.json", "AppData/Roaming/Code/User/mcp.json"),
        ] {
            check(system, &[(variable, "x")], &[moved], &[usual]);
        }
    }

    #[test]
    fn a_project_ends_at_its_repository() {
        let folder = tempfile::tempdir().unwrap();
        create(folder.path(), &["repo/.git/HEAD", "repo/src/main.rs"]);
        let (repo, src) = (folder.path().join("repo"), folder.path().join("repo/src"));
        assert_eq!(project_folders(&src).collect::<Vec<_>>(), [&src, &repo]);
    }
}
