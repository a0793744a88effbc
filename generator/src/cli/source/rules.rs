//! The rules of a source as its files have them now, for a process that outlasts an edit.

use std::collections::BTreeMap;
use std::path::PathBuf;

use toolbind_project::hosts::HostConfig;
use toolbind_project::sdk::Rules;
use toolbind_sandbox::Policy;

use super::target::enforced;
use super::{Origin, Target};
use crate::cli::failure::Failure;

#[derive(Clone)]
pub(in crate::cli) enum RuleFile {
    Config(PathBuf),
    Sdk(PathBuf),
}

pub(in crate::cli) struct CurrentRules {
    pub policy: Policy,
    /// By server. One that is gone or disabled, or whose entry can't be read, has none.
    pub filters: BTreeMap<String, Vec<String>>,
}

impl RuleFile {
    /// A pipe can be read only once, and nobody can edit it.
    pub fn of(target: &Target) -> Option<Self> {
        match &target.origin {
            Origin::Config(config) if config.file.is_file() => Some(Self::Config(config.file.clone())),
            Origin::Sdk(sdk) => Some(Self::Sdk(sdk.dir().to_owned())),
            _ => None,
        }
    }

    pub fn read(&self) -> Result<CurrentRules, Failure> {
        Ok(match self {
            Self::Config(file) => {
                let HostConfig { servers, rules, .. } = HostConfig::read(file)?;
                let usable = servers.into_iter().filter(|server| server.enabled && server.has_clear_rules);
                let filters = usable.map(|server| (server.name, server.settings.filter)).collect();
                CurrentRules { policy: enforced(&rules.policy), filters }
            }
            Self::Sdk(dir) => {
                let (Rules { mut settings, policy, .. }, servers) = Rules::of_folder(dir)?;
                let filter = |name: String| (name.clone(), settings.remove(&name).unwrap_or_default().filter);
                CurrentRules { policy: enforced(&policy), filters: servers.into_iter().map(filter).collect() }
            }
        })
    }
}
