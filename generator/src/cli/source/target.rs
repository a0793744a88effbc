//! One server of a source, and the ways to its catalog, model and connection.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use futures::future::join_all;
use toolbind_runtime::{ErrorKind, Listing, Server};
use toolbind_sandbox::Policy;

use super::endpoint;
use super::saved::SavedCatalog;
use crate::catalog::Catalog;
use crate::cli::failure::{Failure, Status};
use crate::cli::hosts::{HostConfig, HostServer};
use crate::cli::terminal::{self, Spinner};
use crate::learn::{Learned, Learner};
use crate::model::{self, CallModel, ServerLock, ServerModel, ServerSource, Tool, server_slug};
use crate::sdk::{Endpoint, Sdk, filtered, misspelt_exclusions};
use crate::settings::ServerSettings;

#[derive(Clone)]
pub(in crate::cli) struct Target {
    pub name: String,
    /// As the user gave it, literal secrets included.
    pub endpoint: Option<Endpoint>,
    pub settings: ServerSettings,
    pub origin: Origin,
    /// Sees the results of calls once it is bound, and adds their shapes to each later model.
    pub learner: Option<Learner>,
}

#[derive(Clone)]
pub(in crate::cli) enum Origin {
    /// `--url` or a command. Unless it is `named`, it takes the name in its catalog.
    CommandLine {
        named: bool,
    },
    Catalog(SavedCatalog),
    Config(Arc<HostConfig>),
    Sdk(Arc<Sdk>),
}

/// A server that is ready for calls. Close it when you are done.
pub(in crate::cli) struct Bound {
    /// The target's name, or what a server that was given none calls itself.
    pub name: String,
    pub catalog: Catalog,
    pub tools: Vec<Tool>,
    pub server: Server,
}

/// What earlier runs and calls add to a catalog.
#[derive(Default)]
pub(in crate::cli) struct Known {
    pub lock: ServerLock,
    learned: Learned,
}

impl Target {
    pub fn at(endpoint: Endpoint, name: Option<&str>) -> Self {
        Self {
            name: name.map_or_else(|| endpoint::nickname(&endpoint), server_slug),
            endpoint: Some(endpoint),
            settings: ServerSettings::default(),
            origin: Origin::CommandLine { named: name.is_some() },
            learner: None,
        }
    }

    pub(super) fn saved(name: &str, catalog: SavedCatalog) -> Self {
        Self {
            name: server_slug(name),
            endpoint: None,
            settings: ServerSettings::default(),
            origin: Origin::Catalog(catalog),
            learner: None,
        }
    }

    pub fn in_sdk(sdk: &Arc<Sdk>, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            endpoint: sdk.endpoint(name).cloned(),
            settings: sdk.settings(name).cloned().unwrap_or_default(),
            origin: Origin::Sdk(sdk.clone()),
            learner: None,
        }
    }

    pub(super) fn in_config(config: &Arc<HostConfig>, server: &HostServer) -> Self {
        Self {
            name: server.name.clone(),
            endpoint: server.endpoint.clone().ok(),
            settings: server.settings.clone(),
            origin: Origin::Config(config.clone()),
            learner: None,
        }
    }

    /// The policy that its source stores, and the names of all servers there.
    pub fn policy(&self) -> Option<(Policy, Vec<String>)> {
        match &self.origin {
            Origin::Sdk(sdk) => Some((sdk.policy().clone(), sdk.servers().map(str::to_owned).collect())),
            Origin::Config(config) => {
                Some((config.rules.policy.clone(), config.servers.iter().map(|server| server.name.clone()).collect()))
            }
            _ => None,
        }
    }

    /// The SDK folder that it is from.
    pub fn sdk(&self) -> Option<&Arc<Sdk>> {
        match &self.origin {
            Origin::Sdk(sdk) => Some(sdk),
            _ => None,
        }
    }

    /// Asks all servers for their tools at once. One without an endpoint gives its saved catalog.
    pub async fn refresh_all(targets: &mut [Self]) -> Vec<Result<Catalog, Failure>> {
        let waiting = |names: &[String]| format!("waiting for {}", names.join(", "));
        let pending: Vec<String> = targets.iter().map(|target| target.name.clone()).collect();
        let spinner = Spinner::start(&waiting(&pending));
        let pending = std::cell::RefCell::new(pending);
        join_all(targets.iter_mut().map(async |target| {
            let name = target.name.clone();
            let saved = if target.endpoint.is_none() { target.saved_catalog()? } else { None };
            let catalog = match saved {
                Some(catalog) => Ok(catalog),
                None => target.live_catalog().await,
            };
            pending.borrow_mut().retain(|other| *other != name);
            spinner.say(&waiting(&pending.borrow()));
            catalog
        }))
        .await
    }

    /// The saved catalog or, without one, the server's.
    pub async fn catalog(&mut self) -> Result<Catalog, Failure> {
        match self.saved_catalog()? {
            Some(catalog) => Ok(catalog),
            None => self.live_catalog().await,
        }
    }

    /// Binds the saved catalog. Without one, the server is asked, and calls use that same connection.
    pub async fn bind(&self) -> Result<Bound, Failure> {
        let connection = OnceLock::new();
        let bound = self.bind_on(&connection, None).await;
        if let (Err(_), Some(server)) = (&bound, connection.get()) {
            server.close().await;
        }
        bound
    }

    /// As [`Self::bind`], over a connection that the caller keeps, and with a `newer` catalog if it has one.
    pub async fn bind_on(&self, connection: &OnceLock<Server>, newer: Option<Catalog>) -> Result<Bound, Failure> {
        let known = self.known()?;
        let saved = if newer.is_some() { newer } else { self.saved_catalog()? };
        let server = self.connection(connection, saved.as_ref())?;
        let catalog = self.offered(match saved {
            Some(catalog) => catalog,
            None => server.list_tools().await.map_err(|error| self.failure(&error))?.into(),
        });
        let name = self.name_by(&catalog);
        let CallModel { tools, manifest } = self.build(&name, &catalog, &known, model::build_for_calls);
        let server = server.with_manifest(&manifest.to_string()).map_err(|error| self.failure(&error))?;
        Ok(self.observed(Bound { name, catalog, tools, server }))
    }

    /// The server in `slot`, which is made if need be. A `saved` catalog tells which protocol revision worked before.
    pub fn connection(&self, slot: &OnceLock<Server>, saved: Option<&Catalog>) -> Result<Server, Failure> {
        if let Some(server) = slot.get() {
            return Ok(server.clone());
        }
        let toolless =
            Catalog { protocol_version: saved.and_then(|it| it.protocol_version.clone()), ..Catalog::default() };
        let server =
            self.server(&self.build(&self.name, &toolless, &Known::default(), model::build_for_calls).manifest)?;
        Ok(slot.get_or_init(|| server).clone())
    }

    /// The whole model, which the emitters need and calls don't.
    pub fn model(&self, catalog: &Catalog) -> Result<ServerModel, Failure> {
        Ok(self.build(&self.name, catalog, &self.known()?, model::build))
    }

    /// As [`Self::model`], with what is `known` read before, and all that the learner has seen since.
    pub fn model_with(&self, catalog: &Catalog, known: &Known) -> ServerModel {
        self.build(&self.name, catalog, known, model::build)
    }

    /// Words an error of this server's runtime.
    pub fn failure(&self, error: &toolbind_runtime::Error) -> Failure {
        let status = match error.kind() {
            // Whatever kept it from listing its tools, there is no server to work with.
            _ if error.tool().is_none() => Status::Unreachable,
            ErrorKind::Unreachable | ErrorKind::Auth => Status::Unreachable,
            ErrorKind::Tool => Status::ToolError,
            ErrorKind::InvalidArguments => Status::Usage,
            _ => Status::Failed,
        };
        let message = match (error.tool(), &self.origin) {
            (Some(tool), _) => format!("{}.{tool}: {}", self.name, error.message()),
            (None, Origin::CommandLine { named: false }) => error.message().to_owned(),
            (None, _) => format!("server `{}`: {}", self.name, error.message()),
        };
        let details = error.details().iter().cloned().chain(error.help().map(|help| ("help", help.to_owned())));
        details.fold(Failure::new(status, message), |failure, (label, text)| failure.detail(label, text))
    }

    /// `catalog` without the tools that the user has disabled.
    pub fn offered(&self, catalog: Catalog) -> Catalog {
        for warning in misspelt_exclusions(&self.name, &catalog, &self.settings) {
            terminal::remark("warning", warning);
        }
        filtered(catalog, &self.settings)
    }

    pub fn saved_catalog(&self) -> Result<Option<Catalog>, Failure> {
        match &self.origin {
            Origin::CommandLine { .. } => Ok(None),
            Origin::Catalog(saved) => Ok(Some(saved.read()?)),
            Origin::Config(config) => config.check(&self.name).map(|()| None),
            Origin::Sdk(sdk) => Ok(sdk.catalog(&self.name)?),
        }
    }

    /// Whether its tools may be on disk.
    pub fn is_saved(&self) -> bool {
        matches!(self.origin, Origin::Catalog(_) | Origin::Sdk(_))
    }

    pub fn known(&self) -> Result<Known, Failure> {
        Ok(match self.sdk() {
            Some(sdk) => Known { lock: sdk.names(&self.name)?, learned: sdk.learned(&self.name)? },
            None => Known::default(),
        })
    }

    /// Shows the learner the results that no schema describes.
    fn observed(&self, mut bound: Bound) -> Bound {
        let Some(learner) = self.learner.clone() else { return bound };
        let name = bound.name.clone();
        let wanted: HashSet<_> =
            bound.tools.iter().filter(|tool| tool.can_learn()).map(|tool| tool.name.clone()).collect();
        bound.server = bound.server.observed(move |tool, result| {
            if wanted.contains(tool) {
                learner.observe(&name, tool, result);
            }
        });
        bound
    }

    /// Asks the server, and takes its name if it has none.
    async fn live_catalog(&mut self) -> Result<Catalog, Failure> {
        let server = self.connection(&OnceLock::new(), None)?;
        let listing = server.list_tools().await;
        server.close().await;
        let catalog = listing.map_err(|error| self.failure(&error))?.into();
        self.name = self.name_by(&catalog);
        Ok(catalog)
    }

    fn name_by(&self, catalog: &Catalog) -> String {
        let given = match self.origin {
            Origin::CommandLine { named: false } => catalog.server_info["name"].as_str(),
            _ => None,
        };
        given.filter(|name| !name.trim().is_empty()).map_or(self.name.clone(), server_slug)
    }

    fn build<M>(
        &self,
        name: &str,
        catalog: &Catalog,
        Known { lock, learned }: &Known,
        build: fn(ServerSource<'_>) -> M,
    ) -> M {
        let endpoint = self.endpoint.as_ref().map(Endpoint::to_json);
        let mut learned = learned.clone();
        self.learner.iter().for_each(|learner| learned.merge(learner.of(name)));
        let learned = &learned;
        build(ServerSource { name, catalog, endpoint: endpoint.as_ref(), settings: &self.settings, lock, learned })
    }

    fn server(&self, manifest: &serde_json::Value) -> Result<Server, Failure> {
        let dir = match &self.origin {
            Origin::Sdk(sdk) => sdk.dir(),
            Origin::Config(config) => &config.workspace,
            _ => Path::new("."),
        };
        let mut builder = Server::builder(&manifest.to_string()).sdk_dir(dir);
        if let (Origin::CommandLine { .. }, Some(typed)) = (&self.origin, &self.endpoint) {
            builder = endpoint::insist_on(typed, builder);
        }
        builder.build().map_err(|error| self.failure(&error))
    }
}

impl From<Listing> for Catalog {
    fn from(Listing { server_info, protocol_version, instructions, tools, .. }: Listing) -> Self {
        Self { server_info, protocol_version: Some(protocol_version), instructions, tools }
    }
}
