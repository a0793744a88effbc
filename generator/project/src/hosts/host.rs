//! The programs whose config files toolbind reads.

use std::path::Path;

/// The program that a config file belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    ClaudeCode,
    ClaudeDesktop,
    /// Cline, and Roo Code and Kiro, whose entries have the same keys.
    Cline,
    Codex,
    Cursor,
    Gemini,
    Opencode,
    VsCode,
    Windsurf,
    Zed,
    /// A file of toolbind's own.
    Toolbind,
    /// Some other program that keeps its servers under `mcpServers`.
    Other,
}

/// How the paths of hosts' files end.
const PATHS: [(&str, Host); 21] = [
    (".mcp.json", Host::ClaudeCode),
    (".claude.json", Host::ClaudeCode),
    ("claude_desktop_config.json", Host::ClaudeDesktop),
    ("cline_mcp_settings.json", Host::Cline),
    ("mcp_settings.json", Host::Cline),
    (".roo/mcp.json", Host::Cline),
    (".kiro/settings/mcp.json", Host::Cline),
    (".codex/config.toml", Host::Codex),
    (".cursor/mcp.json", Host::Cursor),
    (".gemini/settings.json", Host::Gemini),
    ("opencode.json", Host::Opencode),
    ("opencode.jsonc", Host::Opencode),
    ("opencode/config.json", Host::Opencode),
    (".vscode/mcp.json", Host::VsCode),
    (".vscode/settings.json", Host::VsCode),
    ("User/mcp.json", Host::VsCode),
    ("User/settings.json", Host::VsCode),
    ("windsurf/mcp_config.json", Host::Windsurf),
    (".zed/settings.json", Host::Zed),
    ("zed/settings.json", Host::Zed),
    ("Zed/settings.json", Host::Zed),
];

impl Host {
    /// The host that keeps its config at such a path.
    pub(super) fn at(file: &Path) -> Option<Self> {
        PATHS.iter().find(|(end, _)| file.ends_with(end)).map(|(_, host)| *host)
    }

    /// What a message calls it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
            Self::VsCode => "VS Code",
            Self::Windsurf => "Windsurf",
            Self::Zed => "Zed",
            Self::Toolbind => "toolbind",
            Self::Cline | Self::Other => "the host",
        }
    }
}
