//! A target's catalog, from disk or from the server.

use std::borrow::Cow;
use std::sync::OnceLock;

use futures::future::join_all;
use toolbind_codegen::Catalog;
use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::filtered;
use toolbind_project::sdk::{misspelt_exclusions, unmatched_globs};
use toolbind_runtime::Listing;

use super::{Origin, Target};
use crate::cli::failure::Failure;
use crate::cli::terminal::{self, Spinner};

impl Target {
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

    /// `catalog` without the tools that the user has disabled.
    pub fn offered(&self, catalog: Catalog) -> Catalog {
        self.on_catalog.iter().for_each(|see| see(self, &catalog));
        for warning in misspelt_exclusions(&self.name, &catalog, &self.settings) {
            terminal::remark("warning", warning);
        }
        terminal::warn_once(&self.unmatched_globs(&catalog));
        filtered(Cow::Owned(catalog), &self.settings).into_owned()
    }

    /// Warnings about the globs that the user wrote in its filter.
    pub fn unmatched_globs(&self, catalog: &Catalog) -> Vec<String> {
        match &self.origin {
            Origin::Sdk(sdk) => sdk.unmatched_globs(&self.name, catalog),
            Origin::Config(config) => {
                let own = config.servers.iter().filter(|server| server.name == self.name);
                own.flat_map(|server| unmatched_globs(&self.name, catalog, &self.settings, &server.own_filter))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn saved_catalog(&self) -> Result<Option<Catalog>, Failure> {
        match &self.origin {
            Origin::CommandLine { .. } => Ok(None),
            Origin::Catalog(saved) => Ok(Some(saved.read()?)),
            Origin::Config(config) => Ok(config.check(&self.name).map(|()| None)?),
            Origin::Sdk(sdk) => Ok(sdk.catalog(&self.name)?),
        }
    }

    /// Whether its tools may be on disk.
    pub fn is_saved(&self) -> bool {
        matches!(self.origin, Origin::Catalog(_) | Origin::Sdk(_))
    }

    /// Asks the server, and takes its name if it has none.
    async fn live_catalog(&mut self) -> Result<Catalog, Failure> {
        let server = self.connection(&OnceLock::new(), None)?;
        let listing = server.list_tools().await;
        server.close().await;
        let catalog = catalog_of(listing.map_err(|error| self.failure(&error))?);
        self.name = self.name_by(&catalog);
        Ok(catalog)
    }

    pub fn name_by(&self, catalog: &Catalog) -> String {
        let given = match self.origin {
            Origin::CommandLine { named: false } => catalog.server_info["name"].as_str(),
            _ => None,
        };
        server_slug(given.filter(|name| !name.trim().is_empty()).unwrap_or(&self.name))
    }
}

pub(in crate::cli) fn catalog_of(listing: Listing) -> Catalog {
    let mut catalog = Catalog::default().with_tools(listing.tools);
    catalog.server_info = listing.server_info;
    catalog.protocol_version = Some(listing.protocol_version);
    catalog.instructions = listing.instructions;
    catalog
}
