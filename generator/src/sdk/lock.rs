//! `toolbind.lock`: the names already given, and which files are ours.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::{Error, config, stored};
use crate::model::ServerLock;

pub(super) const FILE: &str = "toolbind.lock";
const HELP: &str = "restore it from version control; after a merge, take either side";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Lock {
    pub servers: BTreeMap<String, ServerLock>,
    /// Relative to the folder, with `/` between the parts.
    pub files: BTreeSet<String>,
}

impl Lock {
    pub(super) fn read(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE);
        let Some(text) = stored::read(&path)? else { return Ok(Self::default()) };
        let lock: Self = stored::parse(&path, &text, HELP)?;
        if let Some(file) = lock.files.iter().find(|file| !could_be_generated(file)) {
            let problem = format!("lists {file:?}, which toolbind can't have written");
            return Err(Error::invalid(&path, problem, "take that entry out"));
        }
        Ok(lock)
    }

    pub(super) fn to_json(&self) -> String {
        let lock = json!({ "format": stored::FORMAT, "servers": self.servers, "files": self.files });
        format!("{lock:#}\n")
    }
}

/// Files in the lock get deleted, so an entry must not lead out of the folder on any system.
fn could_be_generated(file: &str) -> bool {
    let plain = |part: &str| !matches!(part, "" | "." | ".." | ".git") && !part.contains(['\\', ':']);
    file.split('/').all(plain) && file != FILE && file != config::FILE
}
