//! Joins what a source says of a server with what the user has written in `toolbind.json`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Value, json};
use toolbind_codegen::Catalog;
use toolbind_codegen::settings::ServerSettings;
use toolbind_codegen::settings::filter::{final_exclusions, intersection, keeps};

use super::{Endpoint, Error, Lock, Sdk, Secret, config, stored};

/// Fingerprints of the values that a config file last gave for a server, by field. If a value in `toolbind.json` has a
/// different fingerprint, the user has edited it.
pub(super) type Given = BTreeMap<String, String>;

/// An endpoint's values by names such as `args` and `env.KEY`.
type Fields = IndexMap<String, Value>;

const FILTER: &str = "filter";

/// What came of [`Sdk::merge_server`].
#[derive(Default)]
pub(crate) struct Merged {
    /// The literals that are stored as references.
    pub secrets: Vec<Secret>,
    /// Fields that the user may have written, and that now have the source's value or none.
    pub replaced: Vec<String>,
    /// Fields in which the user's value stays, though the source has another.
    pub kept: Vec<String>,
}

/// A server as a source describes it.
pub(crate) struct IncomingServer<'a> {
    /// Where it is.
    pub endpoint: Option<&'a Endpoint>,
    /// Used only if the folder has no settings for the server, except for the filter, which is always merged in.
    pub settings: &'a ServerSettings,
    /// Its tools.
    pub catalog: &'a Catalog,
    /// If true, the user's edits in `toolbind.json` win, since a config file is read at every refresh. Values from
    /// flags win over those edits.
    pub is_from_config: bool,
}

impl Sdk {
    /// Merges what a source says about a server into the folder, keeping what the user has added or changed.
    pub(crate) fn merge_server(&mut self, server: &str, source: IncomingServer) -> Result<Merged, Error> {
        if self.given.is_none() {
            self.given = Some(Lock::read(&self.dir)?.given);
        }
        let last = self.given.get_or_insert_default().remove(server).filter(|_| source.is_from_config);
        self.merge_settings(server, &source, last.as_ref())?;
        let mut given = Given::new();
        if !source.settings.filter.is_empty() {
            given.insert(FILTER.to_owned(), fingerprint(&json!(source.settings.filter)));
        }
        let mut merged = Merged::default();
        if let Some(endpoint) = source.endpoint {
            let (endpoint, secrets) = endpoint.without_secrets(server);
            let theirs = fields(&endpoint);
            given.extend(theirs.iter().map(|(name, value)| (name.clone(), fingerprint(value))));
            let endpoint = match self.endpoint(server) {
                None => endpoint,
                Some(own) => {
                    let joined = join_endpoints(own, endpoint, last.as_ref(), source.is_from_config);
                    let (own, now) = (fields(own), fields(&joined));
                    let is_users = |name: &str, value| last.as_ref().is_none_or(|last| !has(last, name, value));
                    let replaced = own.iter().filter(|(name, it)| now.get(*name) != Some(it) && is_users(name, it));
                    merged.replaced = replaced.map(|(name, _)| name.clone()).collect();
                    let kept = theirs.iter().filter(|(name, value)| now.get(*name) != Some(value));
                    merged.kept = kept.map(|(name, _)| name.clone()).collect();
                    joined
                }
            };
            let text = endpoint.to_json().to_string();
            merged.secrets = secrets.into_iter().filter(|secret| text.contains(secret.variable())).collect();
            self.config.set_endpoint(server, endpoint);
        }
        if source.is_from_config {
            self.given.get_or_insert_default().insert(server.to_owned(), given);
        }
        Ok(merged)
    }

    /// Warnings about filter globs that match no tool. There are none for a filter copied unchanged from a host's
    /// config, which may also name the host's built-in tools.
    pub(crate) fn unmatched_globs(&self, server: &str, catalog: &Catalog) -> Vec<String> {
        let Some(settings) = self.settings(server) else { return Vec::new() };
        let warnings = super::unmatched_globs(server, catalog, settings, &settings.filter);
        let is_given = || {
            let given = self.given.clone().or_else(|| Some(Lock::read(&self.dir).ok()?.given)).unwrap_or_default();
            given.get(server).is_some_and(|given| has(given, FILTER, &json!(settings.filter)))
        };
        if warnings.is_empty() || is_given() { Vec::new() } else { warnings }
    }

    fn merge_settings(&mut self, server: &str, source: &IncomingServer, last: Option<&Given>) -> Result<(), Error> {
        let theirs = &source.settings.filter;
        let filter = match self.config.settings.get(server) {
            None if *source.settings != ServerSettings::default() => {
                self.set_settings(server, source.settings.clone());
                return Ok(());
            }
            Some(own) if !theirs.is_empty() => &own.filter,
            _ => return Ok(()),
        };
        if last.is_some_and(|last| has(last, FILTER, &json!(filter))) {
            // The user has not touched it since the source last gave it.
            self.config.set_filter(server, theirs.clone());
        } else if !is_within(filter, theirs, source.catalog) {
            let both = intersection(filter, theirs).ok_or_else(|| {
                let problem =
                    format!("has a filter for `{server}` with too many wildcards to be combined with the source's");
                Error::invalid(&self.dir.join(config::FILE), problem, "name its tools without wildcards")
            })?;
            self.config.set_filter(server, both);
        }
        Ok(())
    }
}

/// Whether `own` already leaves out all that `theirs` does, so that the user's filter need not be rewritten.
fn is_within(own: &[String], theirs: &[String], catalog: &Catalog) -> bool {
    final_exclusions(theirs).iter().all(|rule| final_exclusions(own).contains(rule))
        && catalog.definitions().into_keys().all(|tool| !keeps(own, tool) || keeps(theirs, tool))
}

fn join_endpoints(own: &Endpoint, theirs: Endpoint, last: Option<&Given>, is_from_config: bool) -> Endpoint {
    let (mut joined, new) = (fields(own), fields(&theirs));
    match last {
        None => joined.extend(new),
        Some(last) => {
            let is_untouched =
                |name: &str| joined.get(name).map_or(!last.contains_key(name), |value| has(last, name, value));
            let untouched: Vec<_> = new.keys().chain(last.keys()).filter(|name| is_untouched(name)).cloned().collect();
            for name in untouched {
                match new.get(&name) {
                    Some(value) => joined.insert(name, value.clone()),
                    None => joined.shift_remove(&name),
                };
            }
        }
    }
    let mut entry = json!({});
    for (name, value) in joined {
        match name.split_once('.') {
            Some((table, key)) => entry[table][key] = value,
            None => entry[&name] = value,
        }
    }
    // Headers and variables hold credentials. Keep the old ones only if the endpoint is still the same host or program.
    let is_same_server = |joined: &Endpoint| match (own, joined) {
        (Endpoint::Http { url: before, .. }, Endpoint::Http { url: now, .. }) => {
            let origin = |text: &str| url::Url::parse(text).ok().map(|url| url.origin());
            before == now || origin(before).is_some_and(|before| Some(before) == origin(now))
        }
        (Endpoint::Stdio { command, args, .. }, Endpoint::Stdio { command: new_command, args: new_args, .. }) => {
            command == new_command && (is_from_config || args == new_args)
        }
        _ => false,
    };
    let joined = Endpoint::from_entry(&entry).ok().flatten().filter(is_same_server);
    // A command given on the command line is complete, so it must not inherit the arguments of the previous one.
    joined.filter(|_| is_from_config || is_same_server(&theirs)).unwrap_or(theirs)
}

fn fields(endpoint: &Endpoint) -> Fields {
    let mut fields = Fields::new();
    for (name, value) in endpoint.to_json().as_object().into_iter().flatten() {
        match value.as_object() {
            Some(table) => fields.extend(table.iter().map(|(key, value)| (format!("{name}.{key}"), value.clone()))),
            None => drop(fields.insert(name.clone(), value.clone())),
        }
    }
    fields
}

fn has(given: &Given, name: &str, value: &Value) -> bool {
    given.get(name) == Some(&fingerprint(value))
}

fn fingerprint(value: &Value) -> String {
    stored::fingerprint(value.to_string())
}
