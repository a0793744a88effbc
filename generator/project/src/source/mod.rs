//! The servers of a source: a host's config file, an SDK folder, or saved catalogs.
//!
//! Each function takes `only`, the names of the servers to pick. If that is empty, it gives them all.

mod entry;
mod rules;
mod saved;

use std::path::PathBuf;
use std::sync::Arc;

use toolbind_codegen::model::server_slug;

pub use self::entry::{Origin, ServerEntry, TypeHistory};
pub use self::rules::{CurrentRules, RuleFile};
pub use self::saved::SavedCatalog;
use crate::Error;
use crate::hosts::HostConfig;
use crate::sdk::Sdk;

/// The servers that are enabled in a host's config file, such as `.mcp.json`.
pub fn from_config(config: HostConfig, only: &[String]) -> Result<Vec<ServerEntry>, Error> {
    let config = Arc::new(config);
    let file = &config.file;
    let enabled = config.servers.iter().filter(|server| server.enabled);
    let mut entries: Vec<_> = enabled.map(|server| ServerEntry::in_config(&config, server)).collect();
    if entries.is_empty() {
        let place = config.servers.iter().find_map(|server| server.disabled_in.as_ref()).filter(|place| *place != file);
        let help = place.map_or("enable one there".to_owned(), |place| format!("enable one in {}", place.display()));
        return Err(Error::input(format!("every server of {} is disabled", file.display())).with_help(help));
    }
    let mut wanted = Vec::new();
    for name in only {
        let server = config.find(name).ok_or_else(|| unknown_server(name, &entries))?;
        if let Some(file) = &server.disabled_in {
            let message = format!("server `{}` is disabled in {}", server.key, file.display());
            return Err(Error::input(message).with_help("enable it there"));
        }
        wanted.push(&server.name);
    }
    entries.retain(|entry| wanted.is_empty() || wanted.contains(&&entry.name));
    Ok(entries)
}

/// The servers of an SDK folder.
pub fn from_sdk(sdk: Sdk, only: &[String]) -> Result<Vec<ServerEntry>, Error> {
    let sdk = Arc::new(sdk);
    select(sdk.servers().map(|name| ServerEntry::in_sdk(&sdk, name)).collect(), only)
}

/// A server for each saved `tools/list` reply, named by its file's stem. A single one can be given a `name` instead.
pub fn from_catalogs(files: &[PathBuf], name: Option<&str>, only: &[String]) -> Result<Vec<ServerEntry>, Error> {
    let mut entries: Vec<ServerEntry> = Vec::new();
    for file in files {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let entry = ServerEntry::saved(name.unwrap_or(&stem), SavedCatalog::at(file)?);
        if let Some(twin) = entries.iter().position(|other| other.name == entry.name) {
            let (first, second) = (files[twin].display(), file.display());
            let message = format!("{first} and {second} both name a server `{}`", entry.name);
            return Err(Error::input(message).with_help("rename one, or add it apart with --name"));
        }
        entries.push(entry);
    }
    select(entries, only)
}

/// The error for a `name` that none of `entries` has.
pub fn unknown_server(name: &str, entries: &[ServerEntry]) -> Error {
    let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    Error::input(format!("there is no server `{name}`")).with_help(match names[..] {
        [] => "the SDK has no servers; add one with `toolbind generate`".to_owned(),
        _ => format!("the servers are {}", names.join(", ")),
    })
}

fn select(mut entries: Vec<ServerEntry>, only: &[String]) -> Result<Vec<ServerEntry>, Error> {
    let wanted: Vec<String> = only.iter().map(|name| server_slug(name)).collect();
    if let Some(name) = wanted.iter().find(|name| entries.iter().all(|entry| entry.name != **name)) {
        return Err(unknown_server(name, &entries));
    }
    entries.retain(|entry| wanted.is_empty() || wanted.contains(&entry.name));
    Ok(entries)
}
