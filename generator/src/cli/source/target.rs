//! One server of a source: its name, endpoint and settings, and where they came from.

use std::sync::Arc;

use toolbind_codegen::Catalog;
use toolbind_codegen::learn::Learner;
use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::ServerSettings;
use toolbind_project::hosts::{HostConfig, HostServer};
use toolbind_project::sdk::{Endpoint, Sdk};
use toolbind_runtime::ErrorKind;
use toolbind_sandbox::Policy;

use super::endpoint;
use super::saved::SavedCatalog;
use crate::cli::failure::{Failure, Status};

#[derive(Clone)]
pub(in crate::cli) struct Target {
    pub name: String,
    /// As the user gave it, literal secrets included.
    pub endpoint: Option<Endpoint>,
    pub settings: ServerSettings,
    pub origin: Origin,
    /// Sees the results of calls once it is bound, and adds their shapes to each later model.
    pub learner: Option<Learner>,
    /// Sees each of its catalogs whole, before the filter.
    pub on_catalog: Option<Arc<OnCatalog>>,
}

type OnCatalog = dyn Fn(&Target, &Catalog) + Send + Sync;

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

impl Target {
    pub fn at(endpoint: Endpoint, name: Option<&str>) -> Self {
        Self {
            name: name.map_or_else(|| endpoint::nickname(&endpoint), server_slug),
            endpoint: Some(endpoint),
            settings: ServerSettings::default(),
            origin: Origin::CommandLine { named: name.is_some() },
            learner: None,
            on_catalog: None,
        }
    }

    pub(super) fn saved(name: &str, catalog: SavedCatalog) -> Self {
        Self {
            name: server_slug(name),
            endpoint: None,
            settings: ServerSettings::default(),
            origin: Origin::Catalog(catalog),
            learner: None,
            on_catalog: None,
        }
    }

    pub fn in_sdk(sdk: &Arc<Sdk>, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            endpoint: sdk.endpoint(name).cloned(),
            settings: sdk.settings(name).cloned().unwrap_or_default(),
            origin: Origin::Sdk(sdk.clone()),
            learner: None,
            on_catalog: None,
        }
    }

    pub(super) fn in_config(config: &Arc<HostConfig>, server: &HostServer) -> Self {
        Self {
            name: server.name.clone(),
            endpoint: server.endpoint.clone().ok(),
            settings: server.settings.clone(),
            origin: Origin::Config(config.clone()),
            learner: None,
            on_catalog: None,
        }
    }

    /// The policy that its source stores, and the names of all servers there.
    pub fn policy(&self) -> Option<(Policy, Vec<String>)> {
        match &self.origin {
            Origin::Sdk(sdk) => Some((enforced(sdk.policy()), sdk.servers().map(str::to_owned).collect())),
            Origin::Config(config) => Some((
                enforced(&config.rules.policy),
                config.servers.iter().map(|server| server.name.clone()).collect(),
            )),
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

    /// The SDK folder that it is from.
    pub fn sdk(&self) -> Option<&Arc<Sdk>> {
        match &self.origin {
            Origin::Sdk(sdk) => Some(sdk),
            _ => None,
        }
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
}

/// A file's policy, in the form that the sandbox enforces.
pub(super) fn enforced(
    toolbind_project::sdk::Policy { read_only, allow, deny }: &toolbind_project::sdk::Policy,
) -> Policy {
    let mut policy = Policy::default();
    (policy.read_only, policy.allow, policy.deny) = (*read_only, allow.clone(), deny.clone());
    policy
}
