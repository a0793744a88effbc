//! What an SDK folder takes over from a source: endpoints, settings, learned shapes and policy.

use std::path::Path;

use toolbind_codegen::Catalog;

use crate::hosts::HostConfig;
use crate::sdk::{Endpoint, IncomingServer, Sdk};
use crate::source::{Origin, ServerEntry};
use crate::{Error, paths};

/// Whether the source of `entry` is the folder itself.
pub fn is_own(sdk: &Sdk, entry: &ServerEntry) -> Result<bool, Error> {
    Ok(match &entry.origin {
        Origin::Sdk(other) => paths::resolve(other.dir())? == paths::resolve(sdk.dir())?,
        Origin::Config(config) => paths::resolve(&config.file)? == paths::resolve(&sdk.dir().join("toolbind.json"))?,
        _ => false,
    })
}

/// Merges into `sdk` what the source knows about a server, and gives notes for the user.
pub fn server(sdk: &mut Sdk, entry: &ServerEntry, catalog: &Catalog) -> Result<Vec<String>, Error> {
    if is_own(sdk, entry)? {
        return Ok(Vec::new());
    }
    let (name, mut endpoint, mut notes) = (&entry.name, entry.endpoint.clone(), Vec::new());
    if let Origin::Sdk(other) = &entry.origin {
        let learned = other.learned(&entry.name)?;
        if learned.tools().next().is_some() {
            sdk.add_learned(&entry.name, learned);
        }
        rebase(&mut endpoint, other.dir(), sdk.dir())?;
    } else if let Origin::Config(config) = &entry.origin {
        rebase(&mut endpoint, &config.workspace, sdk.dir())?;
    } else if let Some(Endpoint::Stdio { command, args, cwd, .. }) = &mut endpoint {
        let here = paths::resolve(".".as_ref())?;
        if paths::resolve(sdk.dir())?.starts_with(&here) || names_relative_path(command, args) {
            *cwd = Some(paths::relative(&here, sdk.dir())?);
        }
    }
    if matches!(entry.origin, Origin::Catalog(_)) {
        return Ok(notes);
    }
    let filter = |sdk: &Sdk| sdk.settings(name).map(|settings| settings.filter.clone()).unwrap_or_default();
    let (previous, previous_filter) = (sdk.endpoint(name).cloned(), filter(sdk));
    let is_from_config = matches!(entry.origin, Origin::Config(_));
    let source = IncomingServer { endpoint: endpoint.as_ref(), settings: &entry.settings, catalog, is_from_config };
    let merged = sdk.merge_server(name, source)?;
    if let Origin::Config(config) = &entry.origin
        && filter(sdk) != previous_filter
    {
        let file = config.file.display();
        notes.push(format!("the tools that {file} disables are left out, by `settings.{name}.filter`"));
    }
    // Hosts start a server in their workspace by default, so the user may never have written this `cwd`.
    let is_implied = is_from_config && cwd(entry.endpoint.as_ref()) == Some(".");
    if let (None, Some(folder)) = (cwd(previous.as_ref()), cwd(sdk.endpoint(name)))
        && (is_implied || previous.is_some())
    {
        notes.push(format!(
            "server `{name}` gets \"cwd\": {folder:?} in toolbind.json, so that it starts in the same folder from anywhere"
        ));
    }
    for secret in merged.secrets {
        let variable = secret.variable();
        notes.push(format!("{secret} is stored as ${{{variable}}}; set {variable} to its whole value"));
    }
    if previous.is_some() && previous.as_ref() != sdk.endpoint(&entry.name) {
        notes.push(format!("server `{}` has a new endpoint; to keep two servers apart, use --name", entry.name));
    }
    if !merged.replaced.is_empty() {
        notes
            .push(format!("server `{name}` no longer has what toolbind.json said for: {}", merged.replaced.join(", ")));
    }
    if !merged.kept.is_empty() {
        notes.push(format!("server `{name}` keeps your edits in toolbind.json to: {}", merged.kept.join(", ")));
    }
    Ok(notes)
}

/// Copies a config's policy into `sdk`, and gives notes on what scripts may still call that the config forbids.
pub fn rules(sdk: &mut Sdk, config: &HostConfig) -> Vec<String> {
    let file = config.file.display();
    let kept = config.servers.iter().filter(|server| !server.enabled && sdk.servers().any(|name| name == server.name));
    let mut notes: Vec<String> = kept
        .map(|server| {
            format!("server `{}` is disabled in {file}; to remove it, take it out of toolbind.json", server.name)
        })
        .collect();
    if !sdk.adopt_policy(&config.rules) {
        notes.push(format!("the SDK keeps its own policy, which differs from that of {file}"));
    }
    notes
}

fn cwd(endpoint: Option<&Endpoint>) -> Option<&str> {
    match endpoint? {
        Endpoint::Stdio { cwd, .. } => cwd.as_deref(),
        Endpoint::Http { .. } => None,
    }
}

/// Makes a `cwd` that is relative to `from` relative to `to`.
fn rebase(endpoint: &mut Option<Endpoint>, from: &Path, to: &Path) -> Result<(), Error> {
    if let Some(Endpoint::Stdio { cwd: Some(cwd), .. }) = endpoint
        && Path::new(cwd).is_relative()
        && !cwd.starts_with("${")
    {
        *cwd = paths::relative(&from.join(&cwd), to)?;
    }
    Ok(())
}

/// Whether the command line works only from the current folder.
fn names_relative_path(command: &str, args: &[String]) -> bool {
    let command = Some(command).filter(|command| command.contains(std::path::is_separator));
    let values = args.iter().map(|arg| arg.split_once('=').map_or(arg.as_str(), |(_, value)| value));
    command
        .into_iter()
        .chain(values)
        .map(Path::new)
        .any(|path| path.is_relative() && (path.starts_with(".") || path.starts_with("..") || path.exists()))
}
