//! One server of a source, and the ways to its catalog, model and connection.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use toolbind_runtime::{ErrorKind, Server};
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

pub(in crate::cli) struct Target {
    pub name: String,
    /// As the user gave it, literal secrets included.
    pub endpoint: Option<Endpoint>,
    pub settings: ServerSettings,
    pub origin: Origin,
    /// Sees the results of calls once it is bound, and adds their shapes to each later model.
    pub learner: Option<Learner>,
}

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

/// A server's answer to `tools/list`, and the connection that it came over.
struct Listed {
    name: String,
    catalog: Catalog,
    server: Server,
}

/// What earlier runs and calls add to a catalog.
#[derive(Default)]
struct Known {
    lock: ServerLock,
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
                None => {
                    let Listed { name, catalog, server } = target.list_tools().await?;
                    server.close().await;
                    target.name = name;
                    Ok(catalog)
                }
            };
            pending.borrow_mut().retain(|other| *other != name);
            spinner.say(&waiting(&pending.borrow()));
            catalog
        }))
        .await
    }

    /// Binds the saved catalog. Without one, the server is asked, and calls use that same connection.
    pub async fn bind(&self) -> Result<Bound, Failure> {
        let known = self.known()?;
        let for_calls = |name: &str, catalog: &Catalog| self.build(name, catalog, &known, model::build_for_calls);
        if let Some(catalog) = self.saved_catalog()? {
            let catalog = self.offered(catalog);
            let CallModel { tools, manifest } = for_calls(&self.name, &catalog);
            return Ok(self.observed(Bound {
                name: self.name.clone(),
                catalog,
                tools,
                server: self.server(&manifest)?,
            }));
        }
        let Listed { name, catalog, server } = self.list_tools().await?;
        let catalog = self.offered(catalog);
        let CallModel { tools, manifest } = for_calls(&name, &catalog);
        let server = server.with_manifest(&manifest.to_string()).map_err(|error| self.failure(&error))?;
        Ok(self.observed(Bound { name, catalog, tools, server }))
    }

    /// The whole model, which the emitters need and calls don't.
    pub fn model(&self, catalog: &Catalog) -> Result<ServerModel, Failure> {
        Ok(self.build(&self.name, catalog, &self.known()?, model::build))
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
    fn offered(&self, catalog: Catalog) -> Catalog {
        for warning in misspelt_exclusions(&self.name, &catalog, &self.settings) {
            terminal::remark("warning", warning);
        }
        filtered(catalog, &self.settings)
    }

    fn saved_catalog(&self) -> Result<Option<Catalog>, Failure> {
        match &self.origin {
            Origin::CommandLine { .. } => Ok(None),
            Origin::Catalog(saved) => Ok(Some(saved.read()?.clone())),
            Origin::Config(config) => config.check(&self.name).map(|()| None),
            Origin::Sdk(sdk) => Ok(sdk.catalog(&self.name)?),
        }
    }

    fn known(&self) -> Result<Known, Failure> {
        let mut known = match self.sdk() {
            Some(sdk) => Known { lock: sdk.names(&self.name)?, learned: sdk.learned(&self.name)? },
            None => Known::default(),
        };
        if let Some(learner) = &self.learner {
            known.learned.merge(learner.of(&self.name));
        }
        Ok(known)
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

    async fn list_tools(&self) -> Result<Listed, Failure> {
        let toolless = self.build(&self.name, &Catalog::default(), &Known::default(), model::build_for_calls);
        let server = self.server(&toolless.manifest)?;
        let listing = match server.list_tools().await {
            Ok(listing) => listing,
            Err(error) => {
                server.close().await;
                return Err(self.failure(&error));
            }
        };
        let given = match self.origin {
            Origin::CommandLine { named: false } => listing.server_info["name"].as_str(),
            _ => None,
        };
        let name = server_slug(given.filter(|name| !name.trim().is_empty()).unwrap_or(&self.name));
        let catalog = Catalog {
            server_info: listing.server_info,
            protocol_version: Some(listing.protocol_version),
            instructions: listing.instructions,
            tools: listing.tools,
        };
        Ok(Listed { name, catalog, server })
    }

    fn build<M>(
        &self,
        name: &str,
        catalog: &Catalog,
        Known { lock, learned }: &Known,
        build: fn(ServerSource<'_>) -> M,
    ) -> M {
        let endpoint = self.endpoint.as_ref().map(Endpoint::to_json);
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
