//! `toolbind.lock`: the names already given, and which files are ours.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbind_codegen::model::{LAYOUT_FORMAT, ServerLock};

use super::merge::Given;
use super::{Error, config, stored};

pub(super) const FILE: &str = "toolbind.lock";
const HELP: &str = "restore it from version control; after a merge, take either side";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lock {
    pub servers: BTreeMap<String, ServerLock>,
    /// Relative to the folder, with `/` between the parts.
    pub files: BTreeSet<String>,
    /// For each server that came from a config file, fingerprints of the values that the file gave.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub given: BTreeMap<String, Given>,
}

#[derive(Serialize)]
struct Stored<'a> {
    format: u64,
    #[serde(flatten)]
    lock: &'a Lock,
}

/// The lock, with each server's part still as text.
#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow, default)]
    servers: BTreeMap<String, &'a RawValue>,
    format: Option<u64>,
}

impl Lock {
    /// One server's part. The others are skipped, since they can be megabytes.
    pub(super) fn read_server(dir: &Path, server: &str) -> Result<ServerLock, Error> {
        let path = dir.join(FILE);
        let Some(text) = stored::read(&path)? else { return Ok(ServerLock::default()) };
        let outline: Outline = parse(&path, &text)?;
        stored::check_format(&path, outline.format)?;
        let lock = outline.servers.get(server).map_or(Ok(ServerLock::default()), |part| parse(&path, part.get()))?;
        check_layout_format(&path, &lock).map(|()| lock)
    }

    pub(super) fn read(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE);
        let Some(text) = stored::read(&path)? else { return Ok(Self::default()) };
        stored::check_format(&path, parse::<stored::Header>(&path, &text)?.format)?;
        let lock: Self = parse(&path, &text)?;
        lock.servers.values().try_for_each(|server| check_layout_format(&path, server))?;
        if let Some(file) = lock.files.iter().find(|file| !could_be_generated(file)) {
            let problem = format!("lists {file:?}, which toolbind can't have written");
            return Err(Error::invalid(&path, problem, "take that entry out"));
        }
        Ok(lock)
    }

    pub(super) fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(&Stored { format: stored::FORMAT, lock: self })? + "\n")
    }
}

fn check_layout_format(path: &Path, lock: &ServerLock) -> Result<(), Error> {
    let Some(format) = lock.layout_format().filter(|format| *format > LAYOUT_FORMAT) else { return Ok(()) };
    let problem = format!("has layout format {format}, and this toolbind reads format {LAYOUT_FORMAT}");
    Err(Error::invalid(path, problem, "upgrade toolbind"))
}

fn parse<'a, T: Deserialize<'a>>(path: &Path, text: &'a str) -> Result<T, Error> {
    serde_json::from_str(text.trim_start_matches(stored::BOM))
        .map_err(|error| Error::invalid(path, format!("is not valid: {error}"), HELP))
}

/// Whether toolbind could have written `file`. This matters because a stale file that the lock lists gets deleted.
fn could_be_generated(file: &str) -> bool {
    stays_inside(file) && file != FILE && file != config::FILE
}

/// Whether a stored path stays in the folder on every system.
pub(super) fn stays_inside(file: &str) -> bool {
    file.split('/').all(|part| !matches!(part, "" | "." | ".." | ".git") && !part.contains(['\\', ':']))
}
