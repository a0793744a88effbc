//! From a target and its catalog to a model, and to a server that is ready for calls.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use toolbind_codegen::Catalog;
use toolbind_codegen::learn::Learned;
use toolbind_codegen::model::{self, CallModel, ServerLock, ServerModel, ServerSource, Tool};
use toolbind_project::sdk::Endpoint;
use toolbind_runtime::{Builder, Server};

use super::{Origin, Target, catalog_of, endpoint};
use crate::cli::failure::Failure;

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
    pub learned: Learned,
}

impl Target {
    /// Binds the saved catalog. Without one, the server is asked, and calls use that same connection.
    pub async fn bind(&self) -> Result<Bound, Failure> {
        let connection = OnceLock::new();
        let bound = self.bind_on(&connection, None).await;
        if let (Err(_), Some(server)) = (&bound, connection.get()) {
            server.close().await;
        }
        bound
    }

    /// As [`Self::bind`], over a connection that the caller keeps, and with `newer` offered tools if it has them.
    pub async fn bind_on(&self, connection: &OnceLock<Server>, newer: Option<Catalog>) -> Result<Bound, Failure> {
        let known = self.known()?;
        let saved = match newer {
            Some(newer) => Some(newer),
            None => self.saved_catalog()?.map(|saved| self.offered(saved)),
        };
        let server = self.connection(connection, saved.as_ref())?;
        let catalog = match saved {
            Some(catalog) => catalog,
            None => self.offered(catalog_of(server.list_tools().await.map_err(|error| self.failure(&error))?)),
        };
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
        let mut toolless = Catalog::default();
        toolless.protocol_version = saved.and_then(|it| it.protocol_version.clone());
        let manifest = self.build(&self.name, &toolless, &Known::default(), model::build_for_calls).manifest;
        let server = self.builder(&manifest).build().map_err(|error| self.failure(&error))?;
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

    pub fn builder(&self, manifest: &serde_json::Value) -> Builder<Server> {
        let dir = match &self.origin {
            Origin::Sdk(sdk) => sdk.dir(),
            Origin::Config(config) => &config.workspace,
            _ => Path::new("."),
        };
        let builder = Server::builder(&manifest.to_string()).sdk_dir(dir);
        let builder =
            if matches!(self.origin, Origin::CommandLine { named: false }) { builder.unnamed() } else { builder };
        match (&self.origin, &self.endpoint) {
            (Origin::CommandLine { .. }, Some(typed)) => endpoint::insist_on(typed, builder),
            _ => builder,
        }
    }
}
