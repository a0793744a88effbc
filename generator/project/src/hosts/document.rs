//! Which host a file is for, and where it keeps its servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::facts::KeyPath;
use super::{Host, workspace};
use crate::Error;
use crate::sdk::strays::{self, pairs};

/// How a file spells its entries and variables. Several hosts share one dialect.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Claude Code, Claude Desktop, Cursor, Windsurf and the others with `mcpServers`.
    Common,
    Codex,
    Gemini,
    Opencode,
    Toolbind,
    VsCode,
    Zed,
}

/// The keys of a table of servers, and a JSON pointer to the `inputs` that go with it. The first that a file has wins.
const TABLES: [(&[&str], &str, Dialect); 9] = [
    (&["mcpServers"], "/inputs", Dialect::Common),
    (&["servers"], "/inputs", Dialect::VsCode),
    (&["mcp", "servers"], "/inputs", Dialect::Opencode),
    (&["mcp", "servers"], "/mcp/inputs", Dialect::VsCode),
    (&["mcp.servers"], "/mcp.inputs", Dialect::VsCode),
    (&["settings", "mcp", "servers"], "/settings/mcp/inputs", Dialect::VsCode),
    (&["context_servers"], "/inputs", Dialect::Zed),
    (&["mcp_servers"], "/inputs", Dialect::Codex),
    (&["mcp"], "/inputs", Dialect::Opencode),
];
const GEMINI_SETTINGS: [&str; 6] = ["contextFileName", "general", "mcp", "security", "selectedAuthType", "ui"];
const GEMINI_SERVER_KEYS: [&str; 4] = ["excludeTools", "httpUrl", "includeTools", "trust"];

#[derive(Clone)]
pub(super) struct Document {
    /// Its path, as it was given.
    pub file: PathBuf,
    pub dialect: Dialect,
    pub host: Host,
    /// Whether the file is where its host keeps one.
    pub is_in_place: bool,
    /// See [`strays::is_stored`].
    pub is_stored: bool,
    /// Whether it is read for `setup`. Its servers then start under the host later on, not in this environment.
    pub is_moving: bool,
    pub root: Value,
    /// Where a new server goes.
    pub table: KeyPath,
    pub servers: Map<String, Value>,
    /// Where each of `servers` is.
    pub paths: BTreeMap<String, KeyPath>,
    pub inputs: Value,
    /// The folder that the file is in.
    pub folder: PathBuf,
    pub workspace: PathBuf,
    /// The project that the file is for. A user's own file is for none.
    pub project: Option<PathBuf>,
}

impl Document {
    /// The file's own servers, which may be none. Those that it has for single projects are not among them.
    pub(super) fn new(file: &Path, root: Value) -> Result<Self, Error> {
        let folder = workspace::folder_of(file)?;
        let by_place = Host::at(&folder.join(file.file_name().unwrap_or_default()));
        let is_ours = file.ends_with("toolbind.json")
            || (root["mcpServers"].is_object()
                && ["format", "settings", "policy"].iter().any(|key| root.get(key).is_some()));
        let (table, inputs, dialect) = table_of(&root, by_place);
        let has_gemini_key = |entry: &Value| GEMINI_SERVER_KEYS.iter().any(|key| entry.get(key).is_some());
        let is_gemini = folder.ends_with(".gemini")
            || GEMINI_SETTINGS.iter().any(|key| root.get(key).is_some())
            || pairs(&root["mcpServers"]).any(|(_, entry)| has_gemini_key(entry));
        let dialect = match dialect {
            Dialect::Common if is_ours => Dialect::Toolbind,
            Dialect::Common if is_gemini => Dialect::Gemini,
            dialect => dialect,
        };
        let host = match (dialect, by_place) {
            // Adding a `policy` to a file changes its dialect, but the host's rules must still hold.
            (_, Some(Host::ClaudeCode)) => Host::ClaudeCode,
            (Dialect::Common | Dialect::Gemini | Dialect::Toolbind, Some(host)) => host,
            (Dialect::Common, None) => Host::Other,
            (Dialect::Codex, _) => Host::Codex,
            (Dialect::Gemini, _) => Host::Gemini,
            (Dialect::Opencode, _) => Host::Opencode,
            (Dialect::Toolbind, _) => Host::Toolbind,
            (Dialect::VsCode, _) => Host::VsCode,
            (Dialect::Zed, _) => Host::Zed,
        };
        let mut document = Self {
            file: file.to_owned(),
            dialect,
            host,
            is_in_place: by_place == Some(host),
            is_stored: dialect == Dialect::Toolbind && root.as_object().is_some_and(|it| strays::is_stored(file, it)),
            is_moving: false,
            table: table.iter().map(|key| (*key).to_owned()).collect(),
            servers: Map::new(),
            paths: BTreeMap::new(),
            inputs: root.pointer(inputs).cloned().unwrap_or_default(),
            workspace: if is_ours { folder.clone() } else { workspace::of(file)? },
            project: workspace::project_of(file)?,
            folder,
            root,
        };
        if dialect == Dialect::Opencode && table.len() > 1 {
            // opencode 2 also starts the servers that are still in the form of version 1.
            document.add_servers(&["mcp"], is_entry);
        }
        let may_have_settings = table == ["mcp"];
        document.add_servers(table, |entry| !may_have_settings || !is_opencode_setting(entry));
        Ok(document)
    }

    /// Adds the servers that `~/.claude.json` has for one project.
    pub(super) fn add_project(&mut self, project: &Path) {
        self.add_servers(&["projects", &project.to_string_lossy(), "mcpServers"], |_| true);
    }

    /// A document for each project that has servers of its own in this file.
    pub(super) fn projects(&self) -> impl Iterator<Item = Self> {
        pairs(&self.root["projects"]).filter(|(_, it)| pairs(&it["mcpServers"]).next().is_some()).map(|(folder, _)| {
            let mut document = Self {
                table: ["projects", folder, "mcpServers"].map(str::to_owned).into(),
                servers: Map::new(),
                workspace: folder.into(),
                project: Some(folder.into()),
                ..self.clone()
            };
            document.add_project(folder.as_ref());
            document
        })
    }

    fn add_servers(&mut self, table: &[&str], is_server: impl Fn(&Value) -> bool) {
        for (key, entry) in pairs(at(&self.root, table)).filter(|(_, entry)| is_server(entry)) {
            self.servers.insert(key.to_owned(), entry.clone());
            self.paths.insert(key.to_owned(), table.iter().chain([&key]).map(|key| (*key).to_owned()).collect());
        }
    }
}

/// The row of [`TABLES`] for a file. If it has no servers, that is the table where its host would look for them.
fn table_of(root: &Value, host: Option<Host>) -> (&'static [&'static str], &'static str, Dialect) {
    // VS Code's settings have `mcp.servers` too, and other hosts keep settings under `mcp`.
    let is_opencodes =
        |entry: &Value| entry["command"].is_array() || entry["type"] == "local" || entry["type"] == "remote";
    let has_servers = |(table, _, dialect): &(&[&str], &str, Dialect)| {
        let mut entries = pairs(at(root, table)).map(|(_, entry)| entry);
        match (dialect, table.len()) {
            (Dialect::Opencode, 1) => entries.any(is_entry),
            (Dialect::Opencode, _) => {
                (host == Some(Host::Opencode) && at(root, table).is_object()) || entries.any(is_opencodes)
            }
            _ => entries.next().is_some(),
        }
    };
    let dialect = match host {
        Some(Host::Codex) => Dialect::Codex,
        Some(Host::Opencode) => Dialect::Opencode,
        Some(Host::VsCode) => Dialect::VsCode,
        Some(Host::Zed) => Dialect::Zed,
        _ => Dialect::Common,
    };
    let own = || TABLES.into_iter().filter(move |row| row.2 == dialect);
    let empty = own().find(|row| at(root, row.0).is_object());
    let usual = if dialect == Dialect::Opencode { own().next_back() } else { own().next() };
    TABLES.into_iter().find(has_servers).or(empty).or(usual).unwrap_or(TABLES[0])
}

fn at<'a>(root: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(root, |value, key| &value[key])
}

fn is_entry(entry: &Value) -> bool {
    ["type", "command", "url", "enabled"].iter().any(|key| entry.get(key).is_some_and(|value| !value.is_object()))
}

/// Whether a member of opencode's `mcp` is its table of timeouts, or an empty table for servers.
fn is_opencode_setting(member: &Value) -> bool {
    member.is_object() && pairs(member).all(|(key, _)| ["startup", "catalog", "execution"].contains(&key))
}
