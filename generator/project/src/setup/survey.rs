//! Reads one host's file, and sorts its servers into those that can move and those that stay.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::folder::Folder;
use super::preview::for_shell;
use super::{current_folder, host_file};
use crate::hosts::facts::{HostFacts, Scope, ServerFacts};
use crate::hosts::{Host, facts};
use crate::sdk::stored;
use crate::{Endpoint, Error, ServerEntry};

/// A host's file, as it was read.
pub struct Survey {
    pub(super) file: PathBuf,
    pub(super) text: String,
    pub(super) root: Value,
    pub(super) facts: HostFacts,
    pub(super) folder: Folder,
    /// What the user should know about servers that move, by the server's place in the file.
    pub(super) notes: Vec<(facts::KeyPath, String)>,
    /// The other projects that have servers in this file.
    pub(super) other_projects: Vec<PathBuf>,
    /// How the user starts toolbind.
    program: String,
}

/// What a remote server said when toolbind asked for its tools.
pub enum Probed {
    /// It listed them.
    Up,
    /// It wants credentials that toolbind does not have.
    NeedsLogin,
    /// It speaks HTTP+SSE.
    RetiredTransport,
    /// It is a `toolbind serve`.
    Toolbind,
    /// It did not answer, for this reason.
    Down(String),
}

impl Survey {
    pub(super) fn read(root: &Path, file: &Path, program: String) -> Result<Self, Error> {
        let file = std::path::absolute(file).map_err(|error| Error::io(file, "located", &error))?;
        let text = read_host_file(&file)?;
        let content = if can_have_servers(&text) { text.as_str() } else { "{}" };
        let mut facts = match HostFacts::read(&file, content) {
            // With no server here, it does not matter that another of the host's files is broken.
            Err(_) if !can_have_servers(&text) => {
                HostFacts { host: Host::Other, scopes: Vec::new(), warnings: Vec::new() }
            }
            facts => facts?,
        };
        let folder = Folder::of(root, &file)?;
        if facts.host == Host::Toolbind && (file.ends_with("toolbind.json") || folder.host_file.starts_with(root)) {
            let help = "give `setup` the file of an MCP host; `toolbind serve --config` takes this one as it is";
            return Err(Error::invalid(&file, "is toolbind's own", help));
        }
        // The file's own scope comes first. Of the others, only the current project's is this command's business.
        let here = current_folder()?;
        let (near, far): (Vec<_>, Vec<_>) = facts.scopes.drain(..).enumerate().partition(|(at, scope)| {
            *at == 0 || scope.project.as_ref().is_none_or(|project| here.starts_with(project))
        });
        facts.scopes = near.into_iter().map(|(_, scope)| scope).collect();
        let can_move = |scope: &Scope| scope.servers.iter().any(|server| server.movable.is_ok());
        let far = far.into_iter().map(|(_, scope)| scope).filter(can_move);
        let other_projects = far.filter_map(|scope| scope.project).collect();
        let root =
            host_file::parse(content).map_err(|problem| Error::invalid(&file, problem, "correct the file there"))?;
        Ok(Self { file, text, root, facts, folder, notes: Vec::new(), other_projects, program })
    }

    /// The remote servers that must be asked for their tools before they move. No other server is started or contacted.
    pub fn servers_to_probe(&self) -> Vec<ServerEntry> {
        let remote = |scope: &Scope, server: &ServerFacts| {
            let endpoint = &server.movable.as_ref().ok()?.endpoint;
            may_probe(scope.project.is_some(), endpoint).then(|| ServerEntry::at(endpoint.clone(), Some(&server.name)))
        };
        let scopes = self.facts.scopes.iter();
        scopes.flat_map(|scope| scope.servers.iter().filter_map(move |server| remote(scope, server))).collect()
    }

    /// Takes in the answers of [`Self::servers_to_probe`], in the same order.
    pub fn learn(&mut self, answers: impl IntoIterator<Item = Probed>) {
        let mut answers = answers.into_iter();
        for Scope { project, servers, .. } in &mut self.facts.scopes {
            for server in servers {
                let Ok(endpoint @ Endpoint::Http { url, .. }) = server.movable.as_ref().map(|it| &it.endpoint) else {
                    continue;
                };
                let answer = may_probe(project.is_some(), endpoint).then(|| answers.next()).flatten();
                let looks_like_sse = url.split('?').next().is_some_and(|it| it.trim_end_matches('/').ends_with("/sse"));
                let reason = match answer.unwrap_or_else(|| Probed::Down("its entry has variables".to_owned())) {
                    Probed::Up => continue,
                    Probed::NeedsLogin => format!(
                        "it needs a login that only the host has; to move it, run `{} login {} --config {}`, and then setup again",
                        self.program,
                        server.name,
                        for_shell(&self.file.to_string_lossy()),
                    ),
                    Probed::RetiredTransport => "it uses the retired HTTP+SSE transport".to_owned(),
                    Probed::Toolbind => "it is toolbind itself".to_owned(),
                    Probed::Down(_) if looks_like_sse => {
                        "its URL ends in /sse, like those of the retired HTTP+SSE transport, and it could not be checked"
                            .to_owned()
                    }
                    Probed::Down(why) => {
                        let note = format!("{} was not checked, and may need `toolbind login`: {why}", server.name);
                        self.notes.push((server.path.clone(), note));
                        continue;
                    }
                };
                server.movable = Err(reason);
            }
        }
    }
}

/// False for a file that is empty, only comments, or an editor's settings that have nothing to do with MCP. What is
/// wrong with such a file is no business of `setup`.
fn can_have_servers(text: &str) -> bool {
    let is_blank = matches!(jsonc_parser::parse_to_serde_value(text, &Default::default()), Ok(Value::Null));
    !is_blank && ["mcp", "servers"].iter().any(|word| text.contains(word))
}

/// A project's file may come from anybody. Its entries must not get the user's variables before the user has said yes.
fn may_probe(is_projects: bool, endpoint: &Endpoint) -> bool {
    matches!(endpoint, Endpoint::Http { .. }) && !(is_projects && endpoint.to_json().to_string().contains("${"))
}

/// The text with its BOM, so that it can be written back as it was.
pub(super) fn read_host_file(file: &Path) -> Result<String, Error> {
    let missing = || Error::invalid(file, "is not a file", "give --config the config file of an MCP host");
    if file.is_file() { stored::read(file)?.ok_or_else(missing) } else { Err(missing()) }
}
