//! Reads the config files of MCP hosts. No error here repeats a value from a file: it may be a secret.

mod document;
mod entry;
pub(crate) mod facts;
mod host;
pub(crate) mod switches;
mod syntax;
mod variables;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::ServerSettings;
use toolbind_codegen::settings::filter::with_bare_exclusions;
use toolbind_codegen::{matches_loosely, server_and_tool};

use self::document::{Dialect, Document};
pub(crate) use self::host::Host;
use crate::Error;
use crate::sdk::{Endpoint, FileRules};

/// A name is cut to this length before a number is added, so that the result still fits in a slug.
const STEM_LENGTH: usize = 32;

/// A host's config file, as it was read.
pub struct HostConfig {
    /// Its path, as it was given.
    pub(crate) file: PathBuf,
    /// What a relative `cwd` starts at.
    pub(crate) workspace: PathBuf,
    /// Every server in it, disabled ones included.
    pub(crate) servers: Vec<HostEntry>,
    /// toolbind's own settings and policy in it.
    pub(crate) rules: FileRules,
}

/// One server in a host's config file.
pub(crate) struct HostEntry {
    /// Its name in the file.
    pub key: String,
    /// A slug that no other server of the file has.
    pub name: String,
    /// Whether the host would start it.
    pub enabled: bool,
    /// False if its settings that turn tools off could not be understood.
    pub has_clear_rules: bool,
    /// With variables in the stored form. The error completes "has a server `name` ...".
    pub endpoint: Result<Endpoint, String>,
    /// Its settings, with a filter that leaves out the tools that the host turns off.
    pub settings: ServerSettings,
    /// The `filter` that the user wrote for toolbind, without the host's lists.
    pub own_filter: Vec<String>,
}

impl HostConfig {
    /// Reads a file in any host's format.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let text = syntax::read(file)?;
        let document = Document::new(file, syntax::parse(file, &text)?)?;
        let json = if syntax::is_json(&text) { text } else { document.root.to_string() };
        let mut rules = match document.host {
            Dialect::Toolbind => FileRules::parse(file, &json)?,
            _ => FileRules::of_host(file, &json, &document.root, &document.servers)?,
        };
        let names = distinct_names(&document.servers.keys().map(String::as_str).collect::<Vec<_>>());
        let is_server = |name: &String| document.servers.contains_key(name) || names.contains(name);
        for (name, _) in rules.settings.iter().filter(|(name, it)| !is_server(name) && !it.filter.is_empty()) {
            let problem = format!("{} has a `filter` for `{name}`, but no such server", file.display());
            let help = format!("the servers are {}", names.join(", "));
            // In an SDK folder, settings outlast a server that was taken out.
            if !document.is_stored {
                return Err(Error::input(problem).with_help(help));
            }
            rules.warnings.push(format!("{problem}; {help}"));
        }
        let servers = document.servers.iter().zip(names).map(|((key, entry), name)| {
            let mut settings = rules.settings.get(key).or(rules.settings.get(&name)).cloned().unwrap_or_default();
            let own_filter = with_bare_exclusions(&settings.filter, &[key, &name]);
            let filter = switches::filter(&document, key, entry, &own_filter);
            let has_clear_rules = filter.is_ok();
            let endpoint = filter.and_then(|filter| {
                settings.filter = with_bare_exclusions(&filter, &[key, &name]);
                entry::endpoint(&document, entry)
            });
            HostEntry {
                key: key.clone(),
                name,
                enabled: switches::is_enabled(&document, key, entry),
                has_clear_rules,
                endpoint,
                settings,
                own_filter,
            }
        });
        let mut config =
            Self { file: file.to_owned(), servers: servers.collect(), workspace: document.workspace, rules };
        config.rules.deny_too(config.denials_by_key(&config.rules.policy.deny));
        config.rules.ask_too(config.denials_by_key(&config.rules.approval.ask));
        Ok(config)
    }

    /// Rewrites the `deny` or `ask` globs that name a server by its key in the file to use toolbind's name for it, where
    /// the two differ. Returns only the new globs.
    pub fn denials_by_key(&self, deny: &[String]) -> Vec<String> {
        let mut more = Vec::new();
        for (written, tool) in deny.iter().flat_map(|globs| globs.split(',')).flat_map(server_and_tool) {
            // Two keys may differ only in spelling, as `a-b` and `a_b` do. A glob that spells one exactly means only
            // that one.
            let is_exact = self.servers.iter().any(|server| server.key == written);
            for HostEntry { key, name, .. } in &self.servers {
                let is_meant = if is_exact { key == written } else { matches_loosely(written, key) };
                let glob = format!("{name}.{tool}");
                if is_meant && !matches_loosely(written, name) && !deny.contains(&glob) && !more.contains(&glob) {
                    more.push(glob);
                }
            }
        }
        more
    }

    /// A warning for each key that looks like a rule, and has no effect.
    pub fn rule_warnings(&self) -> &[String] {
        &self.rules.warnings
    }

    /// A note for each server that goes by a numbered name, since another one of the file has the same slug.
    pub fn notes_on_names(&self) -> impl Iterator<Item = String> {
        let renamed = self.servers.iter().filter(|server| server.enabled && server.name != server_slug(&server.key));
        renamed.map(|server| format!("server {:?} is `{}` here, since another has its name", server.key, server.name))
    }

    /// Finds a server by its key in the file or, failing that, by its slug.
    pub(crate) fn find(&self, name: &str) -> Option<&HostEntry> {
        let by_key = self.servers.iter().find(|server| server.key == name);
        by_key.or_else(|| self.servers.iter().find(|server| server.name == server_slug(name)))
    }

    /// Fails if this server's entry can't be used.
    pub(crate) fn check(&self, name: &str) -> Result<(), Error> {
        match self.servers.iter().find(|server| server.name == name) {
            Some(HostEntry { key, endpoint: Err(problem), .. }) => {
                Err(Error::input(format!("{} has a server `{key}` {problem}", self.file.display()))
                    .with_help("correct the entry, or pick the other servers with --server"))
            }
            _ => Ok(()),
        }
    }
}

/// A distinct slug for each key. When slugs collide, a key that is already a slug keeps it and the others get a number.
/// `a-b` and `a_b` count as colliding, since they give the same crate and variable names.
fn distinct_names(keys: &[&str]) -> Vec<String> {
    let mut names: Vec<String> = keys.iter().map(|key| server_slug(key)).collect();
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&at| (names[at] != keys[at], keys[at]));
    let mut taken = BTreeSet::new();
    order.retain(|&at| !taken.insert(names[at].replace('-', "_")));
    for at in order {
        let stem: String = names[at].chars().take(STEM_LENGTH).collect();
        let mut numbered = (2..).map(|number| server_slug(&format!("{stem}-{number}")));
        names[at] = numbered.find(|name| taken.insert(name.replace('-', "_"))).unwrap_or(stem);
    }
    names
}
