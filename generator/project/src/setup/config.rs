//! The config that an entry serves: the servers that moved, with their rules. The user may edit it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};
use toolbind_codegen::model::server_slug;
use toolbind_codegen::server_and_tool;

use super::host_file::{self, Edit};
use crate::Error;
use crate::hosts::HostConfig;
use crate::hosts::facts::{Movable, ServerFacts};

pub(super) const NAME: &str = "servers.json";
const YIELD_AFTER: Duration = Duration::from_secs(45);

const TEMPLATE: &str = r#"// The servers that `toolbind setup` moved out of a host's file. You may edit this: a later setup keeps your edits.
// A change of the rules holds from the next script on. For any other change, restart the host.
{
  "format": 1,
  "mcpServers": {},
  // For each server: the tools that it offers (`filter`), and the variables that it gets (`inheritEnv`).
  "settings": {},
  // Globs over SERVER.TOOL. `deny` refuses a call, and `ask` asks you first.
  // With `askWrites`, so does any tool that is not read-only, unless `approved` has it.
  "policy": {
    "askWrites": true
  },
  "serve": {
    "yieldAfter": YIELD_AFTER,
    "maxOutput": "20KB",
    "idleStop": 600,
    "history": true,
    "roots": true,
    "timeZone": "local"
  }
}
"#;

pub(super) struct Config {
    path: PathBuf,
    text: String,
    root: Value,
    edits: Vec<Edit>,
}

impl Config {
    /// The text of a new config, for a host that waits `timeout` for a call.
    pub(super) fn template(timeout: Option<Duration>) -> String {
        let yield_after = timeout.map_or(YIELD_AFTER, |timeout| YIELD_AFTER.min(timeout * 3 / 4));
        TEMPLATE.replace("YIELD_AFTER", &yield_after.as_secs().max(1).to_string())
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let root = host_file::parse(text).map_err(|problem| invalid(path, problem))?;
        crate::sdk::stored::check_format(path, root["format"].as_u64())?;
        Ok(Self { path: path.to_owned(), text: text.to_owned(), root, edits: Vec::new() })
    }

    /// Takes on a server as `name`. The error completes "it stays, since ...".
    ///
    /// The config may have the same server already, as when version control has brought the host's old file back. Then
    /// what the user has made of it there stays.
    pub(super) fn add(&mut self, name: &str, server: &Movable) -> Result<(), String> {
        let entry = entry_of(server);
        let servers = self.root["mcpServers"].as_object().into_iter().flatten();
        let spelling = |name: &str| server_slug(name).replace('-', "_");
        let known = servers.into_iter().find(|(key, _)| spelling(key) == spelling(name));
        let path = self.path.display();
        if known.is_some_and(|(key, known)| key != name || *known != entry) {
            return Err(format!("{path} has another server named `{name}`; rename or remove one of the two"));
        }
        let (is_new, old_settings) = (known.is_none(), self.root["settings"][name].clone());
        if let (Some(old), Some(new)) = (old_settings.get("filter"), server.settings.get("filter"))
            && old != new
        {
            return Err(format!("{path} has another `filter` for `{name}`; remove it there, or make the two agree"));
        }
        let mut settings = server.settings.clone();
        if is_new {
            // Some servers lose data when two writes run at once, and a script makes that easy.
            settings.entry("writesAtOnce").or_insert(json!(1));
            self.set(&["mcpServers", name], entry);
            self.append("approved", server.approved.iter().map(|tool| format!("{name}.{tool}")));
        }
        self.append("ask", server.asked.iter().map(|tool| format!("{name}.{tool}")));
        let is_wanted = |key: &str| old_settings.get(key).is_none() && (is_new || key == "filter");
        for (key, value) in settings.into_iter().filter(|(key, _)| is_wanted(key)) {
            self.set(&["settings", name, &key], value);
        }
        Ok(())
    }

    /// Takes on the `policy` and `serve` that the user wrote for toolbind in the host's file.
    pub(super) fn adopt(&mut self, host_root: &Value, servers: &[ServerFacts]) {
        for block in ["policy", "serve"] {
            for (key, value) in host_root[block].as_object().unwrap_or(&Map::new()) {
                self.set(&[block, key], value.clone());
            }
        }
        // A rule may name a server by its key in the host's file, which this file does not have.
        for ServerFacts { key, name, .. } in servers.iter().filter(|server| server.key != server.name) {
            for rule in ["deny", "ask"] {
                let globs = host_root["policy"][rule].as_array().into_iter().flatten().filter_map(Value::as_str);
                let parts = globs.flat_map(|globs| globs.split(',')).flat_map(server_and_tool);
                let own = parts.filter(|(server, _)| server == key);
                self.append(rule, own.map(|(_, tool)| format!("{name}.{tool}")));
            }
        }
    }

    /// Keeps a variable that the host is about to hand over from the servers of an earlier setup.
    pub(super) fn withhold(&mut self, variable: &str) {
        let servers = self.root["mcpServers"].as_object().into_iter().flatten();
        let inheriting =
            servers.filter(|(_, entry)| entry.get("command").is_some() && entry["env"][variable].is_null());
        for name in Vec::from_iter(inheriting.map(|(name, _)| name.clone())) {
            self.set(&["mcpServers", &name, "env", variable], json!(""));
        }
    }

    /// What the file said before this setup.
    pub(super) fn root(&self) -> &Value {
        &self.root
    }

    pub(super) fn text(&self) -> Result<String, Error> {
        host_file::apply(&self.text, &self.edits).map_err(|problem| invalid(&self.path, problem))
    }

    fn set(&mut self, keys: &[&str], value: Value) {
        self.edits.push(Edit::Set { path: keys.iter().map(ToString::to_string).collect(), value });
    }

    fn append(&mut self, rule: &str, globs: impl Iterator<Item = String>) {
        let path = vec!["policy".to_owned(), rule.to_owned()];
        self.edits.extend(globs.map(|glob| Edit::Append { path: path.clone(), value: glob.into() }));
    }
}

/// Fails if `serve` would refuse the file. No server may leave its host for such a one.
pub(super) fn check(file: &Path) -> Result<(), Error> {
    HostConfig::read(file).map(drop)
}

/// The servers of a config, as far as it can be read.
pub(super) fn server_names(text: &str) -> Vec<String> {
    let root = host_file::parse(text).unwrap_or_default();
    root["mcpServers"].as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

fn invalid(path: &Path, problem: String) -> Error {
    Error::invalid(path, problem, "correct the file there")
}

/// A server's entry in toolbind's own form.
fn entry_of(server: &Movable) -> Value {
    let mut entry = server.endpoint.to_json();
    if let Some(file) = &server.env_file {
        entry["envFile"] = json!(file);
    }
    if let Some(oauth) = &server.oauth {
        entry["oauth"] = oauth.clone();
    }
    entry
}
