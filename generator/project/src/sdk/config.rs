//! `toolbind.json`. The file is the user's, so edits change only the values concerned.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolbind_codegen::model::names::{capitals, server_slug};
use toolbind_codegen::settings::ServerSettings;
use toolbind_codegen::settings::filter::{intersection, with_bare_exclusions};

use super::changes::{self, Change};
use super::endpoint::{self, Endpoint};
use super::jsonc::Document;
use super::lock::Lock;
use super::package::PackageBlock;
use super::{ApprovalRules, Error, Policy, ServeSettings, policy, stored, stray_asks, strays};
use crate::hosts::switches;

pub(crate) const FILE: &str = "toolbind.json";
const HELP: &str = "correct the file there";
const SERVERS: &str = "mcpServers";
const ALL_LANGUAGES: [Language; 2] = [Language::Rust, Language::TypeScript];

/// A language that toolbind generates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// A crate for each server.
    #[serde(rename = "rust")]
    Rust,
    /// A module for each server.
    #[serde(rename = "ts", alias = "typescript")]
    TypeScript,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Contents {
    /// Entries are taken apart by hand, since serde's errors quote values.
    mcp_servers: Option<BTreeMap<String, Value>>,
    settings: BTreeMap<String, ServerSettings>,
    policy: policy::Entry,
    languages: Option<Vec<Language>>,
    runtime: Option<String>,
}

#[derive(Debug)]
pub(super) struct Config {
    pub servers: BTreeMap<String, Option<Endpoint>>,
    /// As written under `settings`. Edits start from these, so that what an entry says is never copied there.
    pub settings: BTreeMap<String, ServerSettings>,
    /// As written under `policy`.
    pub policy: Policy,
    pub approval: ApprovalRules,
    /// `policy`, and a denial for each disabled server.
    pub policy_in_force: Policy,
    /// The globs that deny the disabled servers.
    disabled: Vec<String>,
    /// The filter that a server's own entry amounts to, with keys such as `disabledTools`.
    entry_filters: BTreeMap<String, Vec<String>>,
    /// The settings of the servers in `entry_filters`, with both filters combined.
    narrowed: BTreeMap<String, ServerSettings>,
    pub serve: ServeSettings,
    pub package: PackageBlock,
    pub languages: Vec<Language>,
    pub runtime: Option<String>,
    /// Warnings about keys that look like rules but have no effect.
    pub warnings: Vec<String>,
    /// The text as it was read.
    pub on_disk: Option<String>,
    edits: Vec<Edit>,
}

/// Sets the property `key` of the object at `parents` or, with no value, removes it.
#[derive(Debug)]
struct Edit {
    parents: Vec<String>,
    key: String,
    value: Option<Value>,
}

impl Config {
    pub(super) fn read(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE);
        let on_disk = stored::read(&path)?;
        let (mut warnings, mut serve) = (Vec::new(), ServeSettings::default());
        let mut package = PackageBlock::default();
        let contents: Contents = match &on_disk {
            Some(text) => {
                let root: Map<String, Value> = stored::parse(&path, text, HELP)?;
                let servers = root.get(SERVERS).and_then(Value::as_object).cloned().unwrap_or_default();
                warnings = policy::check_strays(&path, &root)?;
                warnings.extend(strays::in_stored(&path, &root, &servers)?);
                warnings.extend(stray_asks::check(&path, &root, &servers)?);
                warnings.extend(strays::lists_of_no_server(&path, &root));
                warnings.extend(strays::warnings(&path, &root, &servers));
                serve = ServeSettings::read(&path, &root, &mut warnings);
                package = PackageBlock::read(&path, &root, &mut warnings);
                stored::parse(&path, text, HELP)?
            }
            None => Contents::default(),
        };
        // Treat a missing `mcpServers` as an accident. Reading it as empty would remove every server's code.
        if contents.mcp_servers.is_none() && !Lock::read(dir)?.servers.is_empty() {
            let problem = if on_disk.is_some() { "has no `mcpServers`" } else { "is missing" };
            let help = r#"restore it or, to remove every server, write {"mcpServers": {}}"#;
            return Err(Error::invalid(&path, problem, help));
        }
        let (mut servers, mut entry_filters, mut disabled) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for (name, entry) in contents.mcp_servers.unwrap_or_default() {
            let slug = server_slug(&name);
            if slug != name {
                let problem = format!("has a server {name:?}, which can't name a folder or crate");
                return Err(Error::invalid(&path, problem, format!("rename it to {slug:?}")));
            }
            let endpoint = Endpoint::from_entry(&entry).map_err(|problem| {
                let help = "give it `url` and `headers`, or `command`, `args`, `env` and `cwd`";
                Error::invalid(&path, format!("has a server `{name}` {problem}"), help)
            })?;
            if switches::is_disabled(&entry) {
                disabled.push(format!("{name}.*"));
            }
            let filter = or_no_tools(switches::sdk_filter(&name, &entry), &name, &mut warnings);
            if !filter.is_empty() {
                entry_filters.insert(name.clone(), filter);
            }
            servers.insert(name, endpoint);
        }
        let languages = contents.languages.unwrap_or(ALL_LANGUAGES.into());
        if languages.is_empty() {
            return Err(Error::invalid(&path, "has no `languages`", r#"list "rust", "ts" or both"#));
        }
        let Contents { mut settings, policy, runtime, .. } = contents;
        for (name, settings) in &mut settings {
            settings.filter = with_bare_exclusions(&settings.filter, &[name]);
        }
        let (policy, approval) = policy.into_rules();
        let mut config = Self {
            servers,
            settings,
            policy,
            approval,
            policy_in_force: Policy::default(),
            disabled,
            entry_filters,
            narrowed: BTreeMap::new(),
            serve,
            package,
            languages,
            runtime,
            warnings,
            on_disk,
            edits: Vec::new(),
        };
        config.apply_entries();
        Ok(config)
    }

    /// Adds what the servers' entries turn off to the written settings and policy.
    fn apply_entries(&mut self) {
        self.policy_in_force = self.policy.clone();
        self.policy_in_force.deny.extend(self.disabled.iter().cloned());
        for (name, filter) in &self.entry_filters {
            let mut settings = self.settings.get(name).cloned().unwrap_or_default();
            settings.filter = or_no_tools(intersection(&settings.filter, filter), name, &mut self.warnings);
            self.narrowed.insert(name.clone(), settings);
        }
    }

    pub(super) fn settings_in_force(&self, name: &str) -> Option<&ServerSettings> {
        self.narrowed.get(name).or(self.settings.get(name))
    }

    pub(super) fn set_policy(&mut self, policy: Policy, approval: ApprovalRules, written: Option<Value>) {
        self.edit(&[], "policy", written);
        (self.policy, self.approval) = (policy, approval);
        self.apply_entries();
    }

    pub(super) fn add_server(&mut self, name: &str) {
        if !self.servers.contains_key(name) {
            self.servers.insert(name.to_owned(), None);
            self.edit(&[SERVERS], name, Some(json!({})));
        }
    }

    pub(super) fn set_endpoint(&mut self, name: &str, endpoint: Endpoint) {
        let new = endpoint.to_json();
        let old = self.servers.insert(name.to_owned(), Some(endpoint)).flatten();
        let old = old.map(|old| old.to_json()).unwrap_or_default();
        for key in endpoint::KEYS.into_iter().filter(|key| old.get(key) != new.get(key)) {
            self.edit(&[SERVERS, name], key, new.get(key).cloned());
        }
    }

    pub(super) fn set_settings(&mut self, name: &str, settings: ServerSettings) {
        self.edit(&["settings"], name, Some(json!(settings)));
        self.settings.insert(name.to_owned(), settings);
        self.apply_entries();
    }

    pub(super) fn set_filter(&mut self, name: &str, filter: Vec<String>) {
        self.edit(&["settings", name], "filter", Some(json!(filter)));
        self.settings.entry(name.to_owned()).or_default().filter = filter;
        self.apply_entries();
    }

    pub(super) fn set_languages(&mut self, chosen: &[Language]) {
        let chosen: Vec<_> = ALL_LANGUAGES.into_iter().filter(|it| chosen.contains(it)).collect();
        if chosen != self.languages {
            self.edit(&[], "languages", (chosen != ALL_LANGUAGES).then(|| json!(chosen)));
            self.languages = chosen;
        }
    }

    pub(super) fn set_runtime(&mut self, runtime: &str) {
        self.edit(&[], "runtime", Some(runtime.into()));
        self.runtime = Some(runtime.to_owned());
    }

    pub(super) fn unused_settings(&self) -> Vec<String> {
        let unused = self.settings.keys().filter(|name| !self.servers.contains_key(*name));
        unused.map(|name| format!("{FILE} has settings for `{name}`, but no such server")).collect()
    }

    /// Refuses names such as `a-b` and `a_b` together. They would read the same variables, so one's secret would be
    /// sent to the other.
    pub(super) fn refuse_shared_variables(&self, dir: &Path) -> Result<(), Error> {
        let mut by_prefix = BTreeMap::new();
        for (name, _) in self.servers.iter().filter(|(_, endpoint)| endpoint.is_some()) {
            if let Some(other) = by_prefix.insert(capitals(name), name) {
                let problem = format!("can't hold both `{other}` and `{name}`, which would share their variables");
                return Err(Error::invalid(dir, problem, "give one of them another name"));
            }
        }
        Ok(())
    }

    /// What the edits do to the file.
    pub(super) fn change(&self, dir: &Path) -> Result<Option<Change>, Error> {
        let path = dir.join(FILE);
        refuse_changed(dir, self.on_disk.as_deref())?;
        let blank = format!("{:#}\n", json!({ "format": stored::FORMAT, SERVERS: {} }));
        let failed = |error| Error::internal(&path, format!("can't be edited: {error}"));
        let mut document = Document::parse(self.on_disk.as_ref().unwrap_or(&blank)).map_err(failed)?;
        for Edit { parents, key, value } in &self.edits {
            let keys: Vec<&str> = parents.iter().chain([key]).map(String::as_str).collect();
            document.set(&keys, value.as_ref()).map_err(failed)?;
        }
        changes::of_own_file(dir, FILE, document.text())
    }

    pub(super) fn edit(&mut self, parents: &[&str], key: &str, value: Option<Value>) {
        let parents = parents.iter().map(|parent| parent.to_string()).collect();
        self.edits.push(Edit { parents, key: key.to_owned(), value });
    }
}

/// Lists that could not be combined keep no tool, since any guess might keep one that the user turned off.
fn or_no_tools(filter: Option<Vec<String>>, server: &str, warnings: &mut Vec<String>) -> Vec<String> {
    filter.unwrap_or_else(|| {
        warnings.push(format!(
            "server `{server}` has no tools, since its lists in {FILE} have too many wildcards to be combined; keep only `settings.{server}.filter`"
        ));
        vec!["!*".to_owned()]
    })
}

/// Fails if the file's text is no longer `read`. An editor takes no lock, so the user may have saved it meanwhile.
pub(super) fn refuse_changed(dir: &Path, read: Option<&str>) -> Result<(), Error> {
    if stored::read(&dir.join(FILE))?.as_deref() == read { Ok(()) } else { Err(changed(dir)) }
}

pub(super) fn changed(dir: &Path) -> Error {
    Error::invalid(&dir.join(FILE), "changed while toolbind ran", "run it again")
}
