//! Reads the config files of MCP hosts. No error here repeats a value from a file: it may be a secret.

mod document;
mod entry;
pub(crate) mod facts;
mod handover;
mod host;
mod moving;
pub mod oauth;
mod rules;
pub(crate) mod switches;
mod syntax;
mod variables;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::filter::with_bare_exclusions;
use toolbind_codegen::settings::{InheritEnv, ServerSettings};
use toolbind_codegen::{matches_loosely, server_and_tool};
use wildmatch::WildMatch;

use self::document::{Dialect, Document};
pub(crate) use self::host::Host;
use self::rules::{Decision, HostRules, Verdict};
use crate::Error;
use crate::sdk::{CONFIG_FILE, Endpoint, FileRules};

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
    /// The file that turns it off, which may be another of the host's files.
    pub disabled_in: Option<PathBuf>,
    /// False if its settings that turn tools off could not be understood.
    pub has_clear_rules: bool,
    /// With variables in the stored form. The error completes "has a server `name` ...".
    pub endpoint: Result<Endpoint, String>,
    /// Its settings, with a filter that leaves out the tools that the host turns off.
    pub settings: ServerSettings,
    /// The `filter` that the user wrote for toolbind, without the host's lists.
    pub own_filter: Vec<String>,
    /// How it says to log in.
    pub oauth: oauth::OAuthBlock,
}

impl HostEntry {
    fn new(document: &Document, own: &FileRules, key: &str, name: String, verdict: &Verdict) -> Self {
        let entry = &document.servers[key];
        let mut settings = own.settings.get(key).or(own.settings.get(&name)).cloned().unwrap_or_default();
        let own_filter = with_bare_exclusions(&settings.filter, &[key, &name]);
        let filter = switches::filter(document, key, &own_filter, verdict);
        let has_clear_rules = filter.is_ok();
        let endpoint = filter.and_then(|filter| {
            settings.filter = with_bare_exclusions(&filter, &[key, &name]);
            entry::endpoint(document, entry)
        });
        // A name in Codex's `env_vars` that is not set now may be set where a generated SDK runs.
        let unset = entry::unset_variables(entry);
        if !unset.is_empty() && !document.is_moving {
            settings.inherit_env.get_or_insert(InheritEnv::Names(unset));
        }
        let (enabled, disabled_in) = (verdict.disabled_in.is_none(), verdict.disabled_in.clone());
        let oauth = oauth::read(document, entry);
        Self { key: key.to_owned(), name, enabled, disabled_in, has_clear_rules, endpoint, settings, own_filter, oauth }
    }
}

impl HostConfig {
    /// Reads a file in any host's format.
    pub fn read(file: &Path) -> Result<Self, Error> {
        let text = syntax::read(file)?;
        let mut document = Document::new(file, syntax::parse(file, &text)?)?;
        // Not `document.workspace`: adding a `policy` to the file changes that, and the project's denials would be lost.
        let project = workspace::of(file)?;
        document.add_project(&project);
        if document.servers.is_empty() {
            return Err(Error::input(format!("{} has no MCP servers", file.display()))
                .with_help("they go under `mcpServers`, `servers`, `mcp`, `context_servers` or `mcp_servers`"));
        }
        let host_rules = HostRules::read(&document, Some(&project))?;
        let mut rules = own_rules(&document, &text)?;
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
        let is_in_sdk_folder = file.ends_with(CONFIG_FILE);
        for (name, settings) in &rules.settings {
            if !is_in_sdk_folder && !is_server(name) && settings.filter.is_empty() {
                let problem = format!("{} has settings for `{name}`, but no such server", file.display());
                rules.warnings.push(format!("{problem}; the servers are {}", names.join(", ")));
            }
        }
        let (mut servers, mut asked) = (Vec::new(), Vec::new());
        for ((key, entry), name) in document.servers.iter().zip(names) {
            let verdict = host_rules.verdict(key, entry);
            let server = HostEntry::new(&document, &rules, key, name, &verdict);
            if server.enabled && key != facts::ENTRY {
                rules.warnings.extend(verdict.warnings.iter().map(|warning| format!("server `{key}`: {warning}")));
                let unclear = verdict.unclear.iter().map(|it| format!("{} has a server `{key}` {it}", file.display()));
                rules.warnings.extend(unclear);
                asked.extend(verdict.globs(Decision::Ask).iter().map(|tools| format!("{}.{tools}", server.name)));
            }
            servers.push(server);
        }
        asked.retain(|glob| !rules.approval.ask.iter().any(|own| WildMatch::new(own).matches(glob)));
        if !asked.is_empty() {
            rules.warnings.push(format!(
                "{} asks before it calls `{}`, but scripts that use {} don't; \
                 run `toolbind setup`, or list them under `policy.ask` in that file",
                document.host.name(),
                asked.join("`, `"),
                file.display()
            ));
        }
        let mut config = Self { file: file.to_owned(), servers, workspace: document.workspace.clone(), rules };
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

/// toolbind's own settings and policy in a document, which was parsed from `text`.
fn own_rules(document: &Document, text: &str) -> Result<FileRules, Error> {
    if document.root.is_null() {
        return Ok(FileRules::default());
    }
    let json = if syntax::is_json(text) { text.to_owned() } else { document.root.to_string() };
    if document.dialect == Dialect::Toolbind {
        return FileRules::parse(&document.file, &json);
    }
    let mut root = document.root.clone();
    if let Some(root) = root.as_object_mut().filter(|_| document.dialect == Dialect::Opencode) {
        // These lists are opencode's own, and would be taken for a misspelt `policy`.
        root.retain(|key, value| !(value.is_array() && ["permissions", "policies"].contains(&key.as_str())));
    }
    FileRules::of_host(&document.file, &json, &root, &document.servers)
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
