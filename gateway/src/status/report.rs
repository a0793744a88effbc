//! What `toolbind status` has found. It serialises as that command's JSON, and displays as its text.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use futures::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use toolbind_project::{Endpoint, ServerEntry};

use super::Health;
use super::probe::{PROBES_AT_ONCE, probe_each};
use super::rules::{RuleCounts, unmatched};
use crate::{Error, OnEvent, cache, runtime_builder};

/// The state of the servers of one or more sources. Nothing in it is secret.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub(super) servers: Vec<ServerStatus>,
    pub(super) stayed: Vec<StayedServer>,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct ServerStatus {
    pub name: String,
    /// The config or SDK folder that it is from.
    pub source: Option<String>,
    pub state: State,
    pub tools: Option<usize>,
    pub login: Option<&'static str>,
    pub rules: Option<RuleCounts>,
    pub error: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Up,
    NeedsLogin,
    Down,
    /// It is toolbind itself, so it is neither used nor a fault.
    LeftOut,
}

#[derive(Debug, Serialize)]
pub(super) struct Problem {
    pub message: String,
    pub details: BTreeMap<&'static str, String>,
    pub help: String,
}

/// A server that `setup` left in its host's file.
#[derive(Debug, Serialize)]
pub(super) struct StayedServer {
    pub name: String,
    pub host: String,
    pub reason: String,
}

impl Report {
    /// Probes `entries`, which are all from one source, such as the file `config`, and gives `serve` the tools of those that are up.
    pub async fn add(&mut self, config: Option<&Path>, entries: &[ServerEntry], limit: Duration, on_event: &OnEvent) {
        let healths = probe_each(entries, limit, Some(on_event)).await;
        let mut listed = Vec::new();
        for (entry, health) in entries.iter().zip(&healths) {
            self.servers.push(ServerStatus::of(entry, config, health));
            if let Health::Up(catalog) = health {
                listed.push((entry, catalog));
            }
        }
        self.warnings.extend(entries.first().into_iter().flat_map(|entry| unmatched(entry, &listed)));
        let refreshes =
            Vec::from_iter(listed.iter().map(|(entry, catalog)| cache::refresh(entry, catalog, limit, on_event)));
        stream::iter(refreshes).buffer_unordered(PROBES_AT_ONCE).count().await;
    }

    /// Names a server that stayed in the file of its `host`. It is not probed, since only the host can use it.
    pub fn add_stayed(&mut self, host: &Path, name: &str, reason: &str) {
        self.stayed.push(StayedServer { name: name.into(), host: host.display().to_string(), reason: reason.into() });
    }

    /// Whether scripts can't use one of the servers.
    pub fn has_unusable(&self) -> bool {
        self.servers.iter().any(|server| matches!(server.state, State::Down | State::NeedsLogin))
    }
}

impl ServerStatus {
    fn of(entry: &ServerEntry, config: Option<&Path>, health: &Health) -> Self {
        let (state, catalog, error) = match health {
            Health::Up(catalog) => (State::Up, Some(catalog), None),
            Health::NeedsLogin(error) => (State::NeedsLogin, None, Some(Problem::of(entry, error))),
            Health::RetiredTransport(error) | Health::Down(error) => {
                (State::Down, None, Some(Problem::of(entry, error)))
            }
            Health::Toolbind => {
                let error = Error::invalid("it is another `toolbind serve`")
                    .with_help("to see the servers behind it, give `status` the source that it serves");
                (State::LeftOut, None, Some(Problem::of(entry, &error)))
            }
        };
        let rules = catalog.map(|catalog| RuleCounts::of(entry, catalog));
        let manifest = json!({ "name": entry.name, "endpoint": entry.endpoint.as_ref().map(Endpoint::to_json) });
        Self {
            name: catalog.map_or_else(|| entry.name.clone(), |catalog| entry.name_by(catalog)),
            source: config.or(entry.sdk().map(|sdk| sdk.dir())).map(|path| path.display().to_string()),
            state,
            tools: rules.as_ref().map(RuleCounts::total),
            login: runtime_builder(entry, &manifest).login_state(),
            rules,
            error,
        }
    }
}

impl Problem {
    fn of(entry: &ServerEntry, error: &Error) -> Self {
        let message = error.message();
        let mut details = BTreeMap::from_iter(error.details().iter().cloned());
        let usual_help = || match entry.endpoint {
            Some(Endpoint::Stdio { .. }) => {
                "run its command yourself, and check its `args`, `env` and `cwd`".to_owned()
            }
            _ => "check that it is running, and that its URL is right".to_owned(),
        };
        Self {
            message: message.strip_prefix(&format!("server `{}`: ", entry.name)).unwrap_or(message).to_owned(),
            help: details.remove("help").unwrap_or_else(usual_help),
            details,
        }
    }
}
