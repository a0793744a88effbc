//! One server of a source, and the ways to its catalog, model and connection.

use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use toolbind_runtime::{ErrorKind, Server};

use super::endpoint;
use crate::catalog::Catalog;
use crate::cli::failure::{Failure, Status};
use crate::cli::terminal::Spinner;
use crate::model::{self, ServerModel, ServerSource, server_slug};
use crate::sdk::{Endpoint, Sdk};
use crate::settings::ServerSettings;

pub(in crate::cli) struct Target {
    pub name: String,
    /// As the user gave it, literal secrets included.
    pub endpoint: Option<Endpoint>,
    pub settings: ServerSettings,
    pub origin: Origin,
}

pub(in crate::cli) enum Origin {
    /// `--url` or a command. Unless it is `named`, it takes the name in its catalog.
    CommandLine {
        named: bool,
    },
    Catalog(Catalog),
    Sdk(Arc<Sdk>),
}

/// A server that is ready for calls. It connects at the first one.
pub(in crate::cli) struct Binding {
    pub model: ServerModel,
    pub server: Server,
}

impl Target {
    pub fn at(endpoint: Endpoint, name: Option<&str>) -> Self {
        Self {
            name: name.map_or_else(|| endpoint::nickname(&endpoint), server_slug),
            endpoint: Some(endpoint),
            settings: ServerSettings::default(),
            origin: Origin::CommandLine { named: name.is_some() },
        }
    }

    pub(super) fn saved(name: &str, catalog: Catalog) -> Self {
        Self {
            name: server_slug(name),
            endpoint: None,
            settings: ServerSettings::default(),
            origin: Origin::Catalog(catalog),
        }
    }

    pub fn in_sdk(sdk: &Arc<Sdk>, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            endpoint: sdk.endpoint(name).cloned(),
            settings: sdk.settings(name).cloned().unwrap_or_default(),
            origin: Origin::Sdk(sdk.clone()),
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
                None => target.list_tools().await,
            };
            pending.borrow_mut().retain(|other| *other != name);
            spinner.say(&waiting(&pending.borrow()));
            catalog
        }))
        .await
    }

    /// Binds the saved catalog. The server is asked for its tools only if there is none.
    pub async fn bind(&mut self) -> Result<Binding, Failure> {
        let catalog = match self.saved_catalog()? {
            Some(catalog) => catalog,
            None => self.list_tools().await?,
        };
        self.bind_to(&catalog)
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
            (Some(_), _) => error.to_string(),
            (None, Origin::CommandLine { named: false }) => error.message().to_owned(),
            (None, _) => format!("server `{}`: {}", self.name, error.message()),
        };
        let details = error.details().iter().cloned().chain(error.help().map(|help| ("help", help.to_owned())));
        details.fold(Failure::new(status, message), |failure, (label, text)| failure.detail(label, text))
    }

    fn saved_catalog(&self) -> Result<Option<Catalog>, Failure> {
        match &self.origin {
            Origin::CommandLine { .. } => Ok(None),
            Origin::Catalog(catalog) => Ok(Some(catalog.clone())),
            Origin::Sdk(sdk) => Ok(sdk.catalog(&self.name)?),
        }
    }

    async fn list_tools(&mut self) -> Result<Catalog, Failure> {
        let Binding { server, .. } = self.bind_to(&Catalog::default())?;
        let listing = server.list_tools().await;
        server.close().await;
        let listing = listing.map_err(|error| self.failure(&error))?;
        if let Origin::CommandLine { named: false } = self.origin {
            let given = listing.server_info["name"].as_str().filter(|name| !name.trim().is_empty());
            self.name = server_slug(given.unwrap_or(&self.name));
        }
        Ok(Catalog {
            server_info: listing.server_info,
            protocol_version: Some(listing.protocol_version),
            instructions: listing.instructions,
            tools: listing.tools,
        })
    }

    fn bind_to(&self, catalog: &Catalog) -> Result<Binding, Failure> {
        let (dir, names) = match &self.origin {
            Origin::Sdk(sdk) => (sdk.dir(), sdk.names(&self.name)),
            _ => (Path::new("."), None),
        };
        let model = model::build(ServerSource {
            name: &self.name,
            catalog,
            endpoint: self.endpoint.as_ref().map(Endpoint::to_json).as_ref(),
            settings: &self.settings,
            lock: &names.cloned().unwrap_or_default(),
        });
        let mut builder = Server::builder(&model.manifest().to_string()).sdk_dir(dir);
        if let (Origin::CommandLine { .. }, Some(typed)) = (&self.origin, &self.endpoint) {
            builder = endpoint::insist_on(typed, builder);
        }
        let server = builder.build().map_err(|error| self.failure(&error))?;
        Ok(Binding { model, server })
    }
}
