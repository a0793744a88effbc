//! The source: the flags with which every command names its servers.

mod endpoint;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use futures::future::join_all;
use toolbind_codegen::Catalog;
use toolbind_gateway::Connector;
use toolbind_project::hosts::HostConfig;
use toolbind_project::sdk::Sdk;
use toolbind_project::source::{self, Origin, ServerEntry};

use super::failure::Failure;
use super::report::for_shell;
use super::terminal::{self, Spinner};

/// The SDK folder of a command that names none.
pub(super) const DEFAULT_SDK: &str = "generated";

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
#[command(group(clap::ArgGroup::new("source").args(["url", "config", "catalog", "sdk", "program"])))]
pub(super) struct Source {
    /// A Streamable HTTP server
    #[arg(long)]
    url: Option<String>,
    /// A header to send to --url
    #[arg(long, short = 'H', value_name = "'K: V'")]
    header: Vec<String>,
    /// An environment variable for the command
    #[arg(long, value_name = "K=V")]
    env: Vec<String>,
    /// An MCP host's config file, such as .mcp.json, .vscode/mcp.json or ~/.codex/config.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Saved tools/list replies, each named by its file's stem
    #[arg(long, value_name = "FILE", num_args = 1..)]
    catalog: Vec<PathBuf>,
    /// A folder that toolbind generated
    #[arg(long, value_name = "DIR")]
    pub sdk: Option<PathBuf>,
    /// The name of a single server [default: what the server calls itself]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Use only this server of the source
    #[arg(long, value_name = "NAME")]
    pub server: Vec<String>,
    /// A stdio server: its command and arguments
    #[arg(last = true, value_name = "COMMAND")]
    program: Vec<String>,
}

impl Source {
    /// Like [`Self::read_entries`], for a command that may start all of them at once.
    pub(super) fn entries(&self, default_sdk: &Path) -> Result<Vec<ServerEntry>, Failure> {
        self.read_entries(default_sdk).inspect(|entries| toolbind_runtime::open_files::make_room_for(entries.len()))
    }

    /// Whether no flag says where the servers come from.
    pub(super) fn is_default(&self) -> bool {
        let files = [&self.config, &self.sdk];
        self.url.is_none() && self.program.is_empty() && self.catalog.is_empty() && files.iter().all(|it| it.is_none())
    }

    /// The servers that the flags name; with no source, those of `default_sdk`. None is contacted,
    /// and no catalog is read.
    pub(super) fn read_entries(&self, default_sdk: &Path) -> Result<Vec<ServerEntry>, Failure> {
        if let Some(endpoint) = endpoint::from_flags(self)? {
            if !self.server.is_empty() {
                return Err(Failure::usage("--server picks among several servers, and there is one")
                    .help("to name it, use --name"));
            }
            return Ok(vec![ServerEntry::at(endpoint, self.name.as_deref())]);
        }
        if self.name.is_some() && self.catalog.len() != 1 {
            return Err(Failure::usage("--name needs a single server: --url, a command or one --catalog")
                .help("to pick one of several servers, use --server"));
        }
        if let Some(file) = &self.config {
            let config = HostConfig::read(file)?;
            terminal::warn_once(config.rule_warnings());
            let entries = source::from_config(config, &self.server)?;
            if let Some(Origin::Config(config)) = entries.first().map(|entry| &entry.origin) {
                config.notes_on_names().for_each(|note| terminal::remark("note", note));
            }
            return Ok(entries);
        }
        Ok(if self.catalog.is_empty() {
            source::from_sdk(open_sdk(self.sdk.as_deref().unwrap_or(default_sdk))?, &self.server)?
        } else {
            source::from_catalogs(&self.catalog, self.name.as_deref(), &self.server)?
        })
    }
}

/// Asks all servers for their tools at once. One without an endpoint gives its saved catalog.
pub(super) async fn refresh_all(entries: &mut [ServerEntry]) -> Vec<Result<Catalog, Failure>> {
    let waiting = |names: &[String]| format!("waiting for {}", names.join(", "));
    let pending: Vec<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    let spinner = Spinner::start(&waiting(&pending));
    let pending = RefCell::new(pending);
    let connector = Connector::new(terminal::on_event(), None);
    join_all(entries.iter_mut().map(async |entry| {
        let name = entry.name.clone();
        let catalog = connector.fresh_catalog(entry).await;
        pending.borrow_mut().retain(|other| *other != name);
        spinner.say(&waiting(&pending.borrow()));
        Ok(catalog?)
    }))
    .await
}

pub(super) fn open_sdk(dir: &Path) -> Result<Sdk, Failure> {
    let sdk = Sdk::open(dir)?;
    if !sdk.exists() {
        let help = match enclosing_sdk(dir) {
            Some(above) => format!("there is one above it: pass --sdk {}", for_shell(&above)),
            None => {
                "pass --url URL, -- COMMAND, --config FILE, --catalog FILE or --sdk DIR; or try `toolbind demo`".into()
            }
        };
        return Err(
            Failure::usage(format!("no server is named, and {} is not an SDK folder", dir.display())).help(help)
        );
    }
    terminal::warn_once(sdk.rule_warnings());
    Ok(sdk)
}

/// The SDK folder that contains `dir`, for a user who is in a subfolder such as `typescript/`, or names one.
fn enclosing_sdk(dir: &Path) -> Option<PathBuf> {
    let dir = std::path::absolute(dir).ok()?;
    dir.ancestors()
        .find(|above| above.join("toolbind.lock").is_file())
        .filter(|above| *above != dir)
        .map(Path::to_owned)
}
