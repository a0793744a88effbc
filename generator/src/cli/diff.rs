//! `toolbind diff`: an SDK's stored catalogs against the servers as they are now.

use std::path::PathBuf;

use serde_json::json;
use toolbind_codegen::Catalog;
use toolbind_codegen::drift::{self, Change};
use toolbind_project::ServerEntry;
use toolbind_project::paths;
use toolbind_project::sdk::{Language, Sdk};

use super::failure::{Failure, Status};
use super::source::{DEFAULT_SDK, Source, refresh_all};
use super::{report, terminal};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind diff                          Compare generated/ with its live servers
  toolbind diff --sdk sdk --server docs --json
  toolbind diff --out sdk --name docs --url https://staging.example.com/mcp
  toolbind diff --out sdk --catalog docs.json";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The SDK folder to compare with the source [default: the --sdk folder, or generated]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the changes as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let dir = args.out.as_deref().or(args.source.sdk.as_deref()).unwrap_or(DEFAULT_SDK.as_ref());
    let sdk = Sdk::open(dir)?;
    if !sdk.exists() {
        return Err(Failure::usage(format!("{} is not an SDK folder", dir.display()))
            .help("name the SDK to compare with --sdk DIR or, beside another source, with --out DIR"));
    }
    terminal::warn_once(sdk.rule_warnings());
    let mut entries = comparable(&sdk, args.source.entries(dir)?)?;
    let catalogs = refresh_all(&mut entries).await;

    let (mut status, mut breaking, mut servers) = (Status::Done, false, Vec::new());
    for (ServerEntry { name, .. }, catalog) in entries.iter().zip(catalogs) {
        match catalog.and_then(|catalog| changes(&sdk, name, &catalog)) {
            Ok(changes) => {
                breaking |= changes.iter().any(|change| change.breaking);
                if !args.json {
                    report::drift(name, &changes)?;
                }
                servers.push(json!({ "server": name, "changes": changes }));
            }
            Err(failure) => {
                status = status.max(failure.report());
                servers.push(json!({ "server": name, "error": failure.to_string() }));
            }
        }
    }
    if args.json {
        terminal::print(format_args!("{:#}", json!({ "breaking": breaking, "servers": servers })))?;
    }
    Ok(status.max(if breaking { Status::Failed } else { Status::Done }))
}

/// The servers that have both a stored and a current version to compare. The others are not started.
fn comparable(sdk: &Sdk, entries: Vec<ServerEntry>) -> Result<Vec<ServerEntry>, Failure> {
    let mut kept = Vec::new();
    for mut entry in entries {
        let name = &entry.name;
        let is_own = match entry.sdk() {
            Some(source) => paths::resolve(source.dir())? == paths::resolve(sdk.dir())?,
            None => false,
        };
        if is_own && entry.endpoint.is_none() {
            terminal::remark("note", format!("server `{name}` has no endpoint, and is not compared"));
        } else if !entry.is_unnamed() && sdk.servers().all(|server| server != name) {
            terminal::remark("note", format!("server `{name}` is not in the SDK, and is not compared"));
        } else {
            if let Some(settings) = sdk.settings(name) {
                entry.settings = settings.clone();
            }
            kept.push(entry);
        }
    }
    if kept.is_empty() {
        return Err(Failure::usage("there is nothing to compare").help(how_to_name_a_server(sdk)));
    }
    Ok(kept)
}

fn changes(sdk: &Sdk, server: &str, live: &Catalog) -> Result<Vec<Change>, Failure> {
    let stored = sdk.catalog(server)?.ok_or_else(|| {
        Failure::usage(format!("{} has no catalog of a server `{server}`", sdk.dir().display()))
            .help(how_to_name_a_server(sdk))
    })?;
    between(sdk, server, &stored, live)
}

/// What differs between two catalogs of a server, for the callers of `sdk`.
pub(super) fn between(sdk: &Sdk, server: &str, stored: &Catalog, live: &Catalog) -> Result<Vec<Change>, Failure> {
    // Read the lock only if the tools differ, since it can be megabytes.
    let context = if stored.tools == live.tools {
        drift::Context::default()
    } else {
        drift::Context {
            settings: sdk.settings(server).cloned().unwrap_or_default(),
            lock: sdk.names(server)?,
            learned: sdk.learned(server)?,
            has_rust: sdk.languages().contains(&Language::Rust),
        }
    };
    Ok(drift::between(stored, live, &context))
}

fn how_to_name_a_server(sdk: &Sdk) -> String {
    let servers = Vec::from_iter(sdk.servers()).join(", ");
    format!("pass --url, a command or --catalog, and with --name which of the SDK's servers it is: {servers}")
}
