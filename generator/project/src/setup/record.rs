//! The record of what `setup` did to one host's file.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hosts::facts::KeyPath;

pub(super) const FORMAT: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub format: u64,
    /// Without links, so that it is the file that gets replaced.
    pub host_file: PathBuf,
    #[serde(flatten)]
    pub state: State,
    /// A change that was begun. Whether it counts depends on whether the host's file was replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<Pending>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct State {
    /// How often the host's file was changed. Each change has a backup from before it, and one from after.
    pub steps: usize,
    pub entries: Vec<Entry>,
}

/// An entry that `setup` wrote into the host's file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    pub host: String,
    pub table: KeyPath,
    pub project: Option<PathBuf>,
    pub name: String,
    /// The name of the file that it serves, which lies beside the record.
    pub config: String,
    /// The fingerprint of that file as `setup` last wrote it. There is none once the user has edited the file.
    pub unedited: Option<String>,
    /// The entry as it was last written, to tell the user's edits from ours.
    pub written: Value,
    pub env: IndexMap<String, String>,
    pub passed_variables: Vec<String>,
    /// The names of the servers that moved.
    pub moved: Vec<String>,
    /// For each of those names, the key that the server had in the host's file.
    #[serde(default)]
    pub keys: IndexMap<String, String>,
    /// The keys of those that stayed, with the reasons.
    pub stayed: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pending {
    /// The fingerprint of the host's file before the change.
    pub host_was: String,
    pub outcome: Outcome,
}

/// What holds once the host's file has been replaced.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Outcome {
    Moved {
        state: State,
        configs: Vec<ConfigChange>,
    },
    /// The folder is removed, or moved to `keep` if it holds something that the user has nowhere else.
    Undone {
        keep: Option<PathBuf>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ConfigChange {
    pub name: String,
    pub old: Option<String>,
    pub new: String,
}
