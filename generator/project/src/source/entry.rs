//! One server of a source: its name, endpoint and settings, and where they came from.

use std::path::Path;
use std::sync::Arc;

use toolbind_codegen::learn::Learned;
use toolbind_codegen::model::{ServerLock, server_slug};
use toolbind_codegen::{Catalog, ServerSettings};
use url::Url;

use super::SavedCatalog;
use crate::hosts::{HostConfig, HostEntry};
use crate::sdk::{Sdk, unmatched_globs};
use crate::{ApprovalRules, Endpoint, Error, Policy, ServeSettings};

/// A server as files or flags describe it, before anything connects to it.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerEntry {
    /// Its name in scripts and in generated code.
    pub name: String,
    /// As the user gave it, literal secrets included. A saved catalog has none, and nor has an entry that is not valid.
    pub endpoint: Option<Endpoint>,
    /// The user's settings for it.
    pub settings: ServerSettings,
    /// Where it was described.
    pub origin: Origin,
}

/// Where a server was described.
#[derive(Clone)]
pub enum Origin {
    /// Its URL or command was given directly, as with `--url`.
    Direct {
        /// Whether it was given a name too. If not, it takes the name in its catalog.
        named: bool,
    },
    /// A saved `tools/list` reply.
    Catalog(SavedCatalog),
    /// A host's config file.
    Config(Arc<HostConfig>),
    /// An SDK folder.
    Sdk(Arc<Sdk>),
}

/// What earlier generations and calls add to a server's catalog when its types are built.
#[derive(Default)]
pub struct TypeHistory {
    /// The names that were given.
    pub lock: ServerLock,
    /// The shapes of the results that were seen.
    pub learned: Learned,
}

impl ServerEntry {
    /// The server at `endpoint`. Without a `name`, it takes the one that it gives itself.
    pub fn at(endpoint: Endpoint, name: Option<&str>) -> Self {
        Self {
            name: name.map_or_else(|| nickname(&endpoint), server_slug),
            endpoint: Some(endpoint),
            settings: ServerSettings::default(),
            origin: Origin::Direct { named: name.is_some() },
        }
    }

    pub(super) fn saved(name: &str, catalog: SavedCatalog) -> Self {
        Self {
            name: server_slug(name),
            endpoint: None,
            settings: ServerSettings::default(),
            origin: Origin::Catalog(catalog),
        }
    }

    pub(super) fn in_sdk(sdk: &Arc<Sdk>, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            endpoint: sdk.endpoint(name).cloned(),
            settings: sdk.settings(name).cloned().unwrap_or_default(),
            origin: Origin::Sdk(sdk.clone()),
        }
    }

    pub(super) fn in_config(config: &Arc<HostConfig>, server: &HostEntry) -> Self {
        Self {
            name: server.name.clone(),
            endpoint: server.endpoint.clone().ok(),
            settings: server.settings.clone(),
            origin: Origin::Config(config.clone()),
        }
    }

    /// The policy that its config or SDK folder had when it was read.
    pub fn policy(&self) -> Policy {
        match &self.origin {
            Origin::Sdk(sdk) => sdk.policy_in_force().clone(),
            Origin::Config(config) => config.rules.policy.clone(),
            _ => Policy::default(),
        }
    }

    /// The rules for approval that its config or SDK folder had when it was read.
    pub fn approval_rules(&self) -> ApprovalRules {
        match &self.origin {
            Origin::Sdk(sdk) => sdk.approval_rules().clone(),
            Origin::Config(config) => config.rules.approval.clone(),
            _ => ApprovalRules::default(),
        }
    }

    /// What its config or SDK folder sets for `serve` and `run`, if it came from one.
    pub fn serve_settings(&self) -> Option<&ServeSettings> {
        match &self.origin {
            Origin::Sdk(sdk) => Some(sdk.serve_settings()),
            Origin::Config(config) => Some(&config.rules.serve),
            _ => None,
        }
    }

    /// All servers of its config or SDK, whichever of them were picked.
    pub fn neighbours(&self) -> Vec<Self> {
        match &self.origin {
            Origin::Sdk(sdk) => sdk.servers().map(|name| Self::in_sdk(sdk, name)).collect(),
            Origin::Config(config) => config.servers.iter().map(|server| Self::in_config(config, server)).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether one policy holds for both: they were read together from one file or folder, or neither has a policy.
    pub fn shares_rules_with(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            (Origin::Config(own), Origin::Config(other)) => Arc::ptr_eq(own, other),
            (Origin::Sdk(own), Origin::Sdk(other)) => Arc::ptr_eq(own, other),
            (Origin::Direct { .. } | Origin::Catalog(_), Origin::Direct { .. } | Origin::Catalog(_)) => true,
            _ => false,
        }
    }

    /// The SDK folder that it is from.
    pub fn sdk(&self) -> Option<&Arc<Sdk>> {
        match &self.origin {
            Origin::Sdk(sdk) => Some(sdk),
            _ => None,
        }
    }

    /// The folder that a relative `cwd` of its endpoint starts at.
    pub fn base_dir(&self) -> &Path {
        match &self.origin {
            Origin::Sdk(sdk) => sdk.dir(),
            Origin::Config(config) => &config.workspace,
            _ => Path::new("."),
        }
    }

    /// Whether it was given without a name, so that [`Self::name`] is only a stand-in until the server is asked.
    pub fn is_unnamed(&self) -> bool {
        matches!(self.origin, Origin::Direct { named: false })
    }

    /// Its final name: the one that it was given or, if it had none, the one in `catalog`.
    pub fn name_by(&self, catalog: &Catalog) -> String {
        let own = catalog.server_info["name"].as_str().filter(|name| self.is_unnamed() && !name.trim().is_empty());
        server_slug(own.unwrap_or(&self.name))
    }

    /// Whether its tools may be on disk.
    pub fn is_saved(&self) -> bool {
        matches!(self.origin, Origin::Catalog(_) | Origin::Sdk(_))
    }

    /// Its tools, if they are on disk. This also fails if its entry in a host's config is not valid.
    pub fn saved_catalog(&self) -> Result<Option<Catalog>, Error> {
        match &self.origin {
            Origin::Direct { .. } => Ok(None),
            Origin::Catalog(saved) => saved.read().map(Some),
            Origin::Config(config) => config.check(&self.name).map(|()| None),
            Origin::Sdk(sdk) => sdk.catalog(&self.name),
        }
    }

    /// A warning for each glob that the user wrote in its filter, and that matches no tool of `catalog`.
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

    /// What its SDK folder has recorded of its types. It is empty for a server from anywhere else.
    pub fn type_history(&self) -> Result<TypeHistory, Error> {
        Ok(match self.sdk() {
            Some(sdk) => TypeHistory { lock: sdk.names(&self.name)?, learned: sdk.learned(&self.name)? },
            None => TypeHistory::default(),
        })
    }
}

/// What to call a server until it has said its name.
fn nickname(endpoint: &Endpoint) -> String {
    match endpoint {
        Endpoint::Http { url, .. } => {
            let url = Url::parse(url).ok();
            url.as_ref().and_then(Url::host_str).unwrap_or("server").to_owned()
        }
        Endpoint::Stdio { command, .. } => {
            Path::new(command).file_stem().unwrap_or_default().to_string_lossy().into_owned()
        }
    }
}
