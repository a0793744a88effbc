//! The rules by which hosts turn servers and tools off, ask before a call, or allow it. Each host has a file here.

mod claude;
mod codex;
mod cursor;
mod files;
mod gemini;
mod hooks;
mod opencode;
mod verdict;
mod vscode;
mod windsurf;
mod zed;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use self::files::RuleFile;
use self::verdict::strings;
pub(super) use self::verdict::{Decision, Switch, Verdict};
use super::document::Document;
use super::{Host, switches};
use crate::Error;

/// The rules that hold for the servers of a document, in one project or outside any.
pub(super) struct HostRules<'a> {
    document: &'a Document,
    /// From the file that counts least to the one that counts most. The document is among them.
    files: Vec<RuleFile>,
}

impl<'a> HostRules<'a> {
    pub(super) fn read(document: &'a Document, project: Option<&Path>) -> Result<Self, Error> {
        let files = match document.host {
            Host::ClaudeCode => claude::files(document, project)?,
            Host::Codex => files::read(document, codex::places(project))?,
            Host::Cursor => files::read(document, cursor::places(project))?,
            Host::Opencode => files::read(document, opencode::places(project))?,
            Host::Windsurf if document.is_moving => files::read(document, windsurf::places(project))?,
            Host::Zed => files::read(document, zed::places(project))?,
            // Other programs have borrowed these two forms, so only a file's place shows that the host's rules hold.
            Host::Gemini if document.is_in_place => gemini::files(document, project)?,
            Host::VsCode if document.is_in_place => files::read(document, vscode::places(document, project))?,
            _ => vec![RuleFile::of(document)],
        };
        Ok(Self { document, files })
    }

    pub(super) fn verdict(&self, key: &str, entry: &Value) -> Verdict {
        let (document, files, mut verdict) = (self.document, &self.files[..], Verdict::default());
        if switches::is_disabled(entry) {
            verdict.disable(&document.file);
        }
        match document.host {
            Host::ClaudeCode => claude::apply(files, key, entry, &mut verdict),
            Host::Codex => codex::apply(files, key, entry, &mut verdict),
            Host::Cursor => cursor::apply(files, key, &mut verdict),
            Host::Gemini => gemini::apply(files, key, entry, &mut verdict),
            Host::Opencode => opencode::apply(files, key, &mut verdict),
            Host::VsCode => vscode::apply(files, key, &mut verdict),
            Host::Zed => zed::apply(files, key, &mut verdict),
            Host::Cline | Host::Other => {
                let allowed = strings(&entry["autoApprove"]).chain(strings(&entry["alwaysAllow"]));
                verdict.decide(allowed.map(str::to_owned), Decision::Allow);
            }
            Host::Windsurf => windsurf::apply(files, &mut verdict),
            Host::ClaudeDesktop | Host::Toolbind => {}
        }
        if document.file.ends_with(".mcp.json") {
            claude::note_consent(files, key, &mut verdict);
        }
        // No other host uses the keys of these three, so their denials hold even if the file was taken for another's.
        let own = files.iter().find(|file| file.path == document.file).map(std::slice::from_ref).unwrap_or_default();
        for host in [Host::Zed, Host::Gemini, Host::ClaudeCode].into_iter().filter(|host| *host != document.host) {
            let mut other = Verdict::default();
            match host {
                Host::Zed => zed::apply(own, key, &mut other),
                Host::Gemini => gemini::apply(own, key, entry, &mut other),
                _ => claude::apply(own, key, entry, &mut other),
            }
            verdict.lists.extend(other.switches());
            verdict.warnings.extend(other.warnings);
            verdict.stays = verdict.stays.or(other.stays);
            verdict.disabled_in = verdict.disabled_in.or(other.disabled_in);
        }
        verdict
    }

    /// The names in Gemini's `tools.confirmationRequired`.
    pub(super) fn confirmed_tools(&self) -> Vec<String> {
        strings(&files::merged(&self.files, &["tools", "confirmationRequired"])).map(str::to_owned).collect()
    }

    /// How long the host waits for a call to this entry's server, if that is known.
    pub(super) fn timeout(&self, entry: &Value) -> Option<Duration> {
        let seconds = |value: &Value| Duration::try_from_secs_f64(value.as_f64()?).ok().filter(|it| !it.is_zero());
        let millis = |value: &Value| seconds(value).map(|it| it / 1000);
        let setting = |keys: &[&str]| files::merged(&self.files, keys);
        let (own, minute) = (&entry["timeout"], Some(Duration::from_secs(60)));
        match self.document.host {
            Host::ClaudeCode => millis(own).or_else(|| {
                let name = "MCP_TOOL_TIMEOUT";
                let text = setting(&["env", name]).as_str().map(str::to_owned).or(std::env::var(name).ok());
                Some(text.and_then(|text| millis(&text.parse().ok()?)).unwrap_or(claude::TIMEOUT))
            }),
            Host::Cline => seconds(own).or(minute),
            Host::Codex => seconds(&entry["tool_timeout_sec"]).or(minute),
            Host::Gemini => millis(own).or(Some(gemini::TIMEOUT)),
            Host::Opencode => [own, &own["execution"]].into_iter().find_map(millis).or_else(|| {
                millis(&setting(&["mcp", "timeout", "execution"]))
                    .or(millis(&setting(&["experimental", "mcp_timeout"])))
            }),
            Host::Zed => seconds(own).or(seconds(&setting(&["context_server_timeout"]))).or(minute),
            _ => None,
        }
    }
}
