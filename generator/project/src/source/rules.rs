//! Reads a source's policy and filters again, so that a long-running process sees edits to them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Origin, ServerEntry};
use crate::hosts::HostConfig;
use crate::sdk::FileRules;
use crate::{ApprovalRules, Error, Policy};

/// Where a source's policy and filters are written.
#[derive(Clone)]
pub enum RuleFile {
    /// A host's config file.
    Config(PathBuf),
    /// An SDK folder.
    Sdk(PathBuf),
}

/// What a [`RuleFile`] says now.
pub struct CurrentRules {
    /// What scripts may call.
    pub policy: Policy,
    /// Each server's filter. A server that is gone or disabled, or whose entry can't be read, is left out.
    pub filters: BTreeMap<String, Vec<String>>,
    /// Warnings about keys that look like rules but have no effect.
    pub warnings: Vec<String>,
}

impl RuleFile {
    /// The file that `entry` came from. A pipe does not count: it can be read only once, and nobody can edit it.
    pub fn of(entry: &ServerEntry) -> Option<Self> {
        match &entry.origin {
            Origin::Config(config) if config.file.is_file() => Some(Self::Config(config.file.clone())),
            Origin::Sdk(sdk) => Some(Self::Sdk(sdk.dir().to_owned())),
            _ => None,
        }
    }

    /// Reads the file again.
    pub fn read(&self) -> Result<CurrentRules, Error> {
        self.read_with_approval().map(|(rules, _)| rules)
    }

    /// Like [`read`](Self::read), and also gives the rules for approval from the same reading.
    pub fn read_with_approval(&self) -> Result<(CurrentRules, ApprovalRules), Error> {
        Ok(match self {
            Self::Config(file) => {
                let HostConfig { servers, rules, .. } = HostConfig::read(file)?;
                let usable = servers.into_iter().filter(|server| server.enabled && server.has_clear_rules);
                let filters = usable.map(|server| (server.name, server.settings.filter)).collect();
                (CurrentRules { policy: rules.policy, filters, warnings: rules.warnings }, rules.approval)
            }
            Self::Sdk(dir) => {
                let (FileRules { mut settings, policy, approval, warnings, .. }, servers) = FileRules::of_folder(dir)?;
                let filter = |name: String| (name.clone(), settings.remove(&name).unwrap_or_default().filter);
                (CurrentRules { policy, filters: servers.into_iter().map(filter).collect(), warnings }, approval)
            }
        })
    }
}
