//! The source: the flags with which every command names its servers.

mod binding;
mod catalogs;
mod endpoint;
mod rules;
mod saved;
mod target;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolbind_codegen::model::server_slug;
use toolbind_project::hosts::HostConfig;
use toolbind_project::sdk::Sdk;

use self::saved::SavedCatalog;
use super::failure::Failure;
use super::report::for_shell;
use super::terminal;
pub(super) use binding::{Bound, Known};
pub(super) use catalogs::catalog_of;
pub(super) use rules::RuleFile;
pub(super) use target::{Origin, Target};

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
    config: Option<PathBuf>,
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
    server: Vec<String>,
    /// A stdio server: its command and arguments
    #[arg(last = true, value_name = "COMMAND")]
    program: Vec<String>,
}

impl Source {
    /// The servers that the flags name; with no source, those of `default_sdk`. None is contacted,
    /// and no catalog is read.
    pub(super) fn targets(&self, default_sdk: &Path) -> Result<Vec<Target>, Failure> {
        if let Some(endpoint) = endpoint::from_flags(self)? {
            if !self.server.is_empty() {
                return Err(Failure::usage("--server picks among several servers, and there is one")
                    .help("to name it, use --name"));
            }
            return Ok(vec![Target::at(endpoint, self.name.as_deref())]);
        }
        if self.name.is_some() && self.catalog.len() != 1 {
            return Err(Failure::usage("--name needs a single server: --url, a command or one --catalog")
                .help("to pick one of several servers, use --server"));
        }
        if let Some(file) = &self.config {
            return self.config_targets(file);
        }
        let targets = if self.catalog.is_empty() {
            sdk_targets(self.sdk.as_deref().unwrap_or(default_sdk))?
        } else {
            self.catalog_targets()?
        };
        self.select(targets)
    }

    fn config_targets(&self, file: &Path) -> Result<Vec<Target>, Failure> {
        let config = Arc::new(HostConfig::read(file)?);
        terminal::warn_once(&config.rules.warnings);
        let enabled = || config.servers.iter().filter(|server| server.enabled);
        let mut targets: Vec<Target> = enabled().map(|server| Target::in_config(&config, server)).collect();
        if targets.is_empty() {
            return Err(
                Failure::usage(format!("every server of {} is disabled", file.display())).help("enable one there")
            );
        }
        let mut wanted = Vec::new();
        for name in &self.server {
            let server = config.find(name).ok_or_else(|| unknown_server(name, &targets))?;
            if !server.enabled {
                let message = format!("server `{}` is disabled in {}", server.key, file.display());
                return Err(Failure::usage(message).help("enable it there"));
            }
            wanted.push(&server.name);
        }
        targets.retain(|target| wanted.is_empty() || wanted.contains(&&target.name));
        for server in enabled().filter(|server| server.name != server_slug(&server.key)) {
            terminal::remark(
                "note",
                format!("server {:?} is `{}` here, since another has its name", server.key, server.name),
            );
        }
        Ok(targets)
    }

    fn catalog_targets(&self) -> Result<Vec<Target>, Failure> {
        let mut targets: Vec<Target> = Vec::new();
        for file in &self.catalog {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let target = Target::saved(self.name.as_deref().unwrap_or(&stem), SavedCatalog::at(file)?);
            if let Some(twin) = targets.iter().position(|other| other.name == target.name) {
                let (first, second) = (self.catalog[twin].display(), file.display());
                let message = format!("{first} and {second} both name a server `{}`", target.name);
                return Err(Failure::usage(message).help("rename one, or add it apart with --name"));
            }
            targets.push(target);
        }
        Ok(targets)
    }

    fn select(&self, mut targets: Vec<Target>) -> Result<Vec<Target>, Failure> {
        let wanted: Vec<String> = self.server.iter().map(|name| server_slug(name)).collect();
        if let Some(name) = wanted.iter().find(|name| targets.iter().all(|it| it.name != **name)) {
            return Err(unknown_server(name, &targets));
        }
        targets.retain(|target| wanted.is_empty() || wanted.contains(&target.name));
        Ok(targets)
    }
}

pub(super) fn unknown_server(name: &str, targets: &[Target]) -> Failure {
    let names: Vec<&str> = targets.iter().map(|target| target.name.as_str()).collect();
    Failure::usage(format!("there is no server `{name}`")).help(match names[..] {
        [] => "the SDK has no servers; add one with `toolbind generate`".to_owned(),
        _ => format!("the servers are {}", names.join(", ")),
    })
}

fn sdk_targets(dir: &Path) -> Result<Vec<Target>, Failure> {
    let sdk = Arc::new(Sdk::open(dir)?);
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
    Ok(sdk.servers().map(|name| Target::in_sdk(&sdk, name)).collect())
}

/// The SDK folder that `dir` is inside of, for a user who stands in its `typescript/`, or names that.
fn enclosing_sdk(dir: &Path) -> Option<PathBuf> {
    let dir = std::path::absolute(dir).ok()?;
    dir.ancestors()
        .find(|above| above.join("toolbind.lock").is_file())
        .filter(|above| *above != dir)
        .map(Path::to_owned)
}
