//! Which host a file is for, and where it keeps its servers.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{syntax, workspace};
use crate::Error;
use crate::sdk::strays;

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

/// JSON pointers to a table of servers, and to the `inputs` that go with it. The first that a file has wins.
const TABLES: [(&str, &str, Dialect); 8] = [
    ("/mcpServers", "/inputs", Dialect::Common),
    ("/servers", "/inputs", Dialect::VsCode),
    ("/mcp/servers", "/mcp/inputs", Dialect::VsCode),
    ("/mcp.servers", "/mcp.inputs", Dialect::VsCode),
    ("/settings/mcp/servers", "/settings/mcp/inputs", Dialect::VsCode),
    ("/context_servers", "/inputs", Dialect::Zed),
    ("/mcp_servers", "/inputs", Dialect::Codex),
    ("/mcp", "/inputs", Dialect::Opencode),
];
const GEMINI_SETTINGS: [&str; 6] = ["contextFileName", "general", "mcp", "security", "selectedAuthType", "ui"];
const GEMINI_SERVER_KEYS: [&str; 4] = ["excludeTools", "httpUrl", "includeTools", "trust"];

pub(super) struct Document {
    pub dialect: Dialect,
    /// See [`strays::is_stored`].
    pub is_stored: bool,
    pub root: Value,
    pub servers: Map<String, Value>,
    pub inputs: Value,
    /// The folder that the file is in.
    pub folder: PathBuf,
    pub workspace: PathBuf,
    /// What Claude Code keeps about the workspace, apart from its servers.
    pub claude_settings: Vec<Value>,
}

impl Document {
    pub(super) fn new(file: &Path, root: Value) -> Result<Self, Error> {
        let folder = workspace::folder_of(file)?;
        let is_ours = file.ends_with("toolbind.json")
            || (root["mcpServers"].is_object()
                && ["format", "settings", "policy"].iter().any(|key| root.get(key).is_some()));
        let workspace = if is_ours { folder.clone() } else { workspace::of(file)? };
        let table = TABLES.iter().find_map(|(table, inputs, host)| {
            let servers = root.pointer(table)?.as_object().filter(|servers| !servers.is_empty())?;
            // Other hosts keep settings under `mcp`, so take it for opencode's servers only if it has an entry like a
            // server's.
            let is_entry =
                |entry: &Value| ["type", "command", "url", "enabled"].iter().any(|key| entry.get(key).is_some());
            (*host != Dialect::Opencode || servers.values().any(is_entry))
                .then(|| (servers.clone(), root.pointer(inputs).cloned().unwrap_or_default(), *host))
        });
        let (mut servers, inputs, host) = table.unwrap_or((Map::new(), Value::Null, Dialect::Common));
        // `~/.claude.json` also has servers and denials for single projects. Look up the real project folder, not
        // `workspace`: adding a `policy` to the file changes that, and the project's denials would be lost.
        let project_folder = workspace::of(file)?;
        let project = &root["projects"][project_folder.to_string_lossy().as_ref()];
        servers.extend(project["mcpServers"].as_object().cloned().unwrap_or_default());
        if servers.is_empty() {
            return Err(Error::input(format!("{} has no MCP servers", file.display()))
                .with_help("they go under `mcpServers`, `servers`, `mcp`, `context_servers` or `mcp_servers`"));
        }
        let is_gemini = folder.ends_with(".gemini")
            || GEMINI_SETTINGS.iter().any(|key| root.get(key).is_some())
            || servers.values().any(|entry| GEMINI_SERVER_KEYS.iter().any(|key| entry.get(key).is_some()));
        let host = match host {
            Dialect::Common if is_ours => Dialect::Toolbind,
            Dialect::Common if is_gemini => Dialect::Gemini,
            host => host,
        };
        let mut claude_settings = vec![project.clone()];
        if file.ends_with(".mcp.json") || file.ends_with(".claude.json") {
            claude_settings.extend(claude_settings_of(&project_folder)?);
        }
        let is_stored = host == Dialect::Toolbind && root.as_object().is_some_and(|root| strays::is_stored(file, root));
        Ok(Self { dialect: host, is_stored, root, servers, inputs, folder, workspace, claude_settings })
    }
}

fn claude_settings_of(workspace: &Path) -> Result<Vec<Value>, Error> {
    let own = [".claude/settings.json", ".claude/settings.local.json"].map(|name| workspace.join(name));
    let files = own.into_iter().chain(std::env::home_dir().map(|home| home.join(".claude/settings.json")));
    files.filter(|file| file.is_file()).map(|file| syntax::parse(&file, &syntax::read(&file)?)).collect()
}
