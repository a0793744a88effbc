//! `toolbind status`: says for each server whether it is up or why not.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use toolbind_codegen::model::server_slug;
use toolbind_gateway::status::{PROBE_TIME_LIMIT, Report};
use toolbind_project::hosts::HostConfig;
use toolbind_project::setup::Setups;
use toolbind_project::{ServerEntry, source};

use super::failure::{Failure, Status};
use super::script_flags::seconds;
use super::source::{DEFAULT_SDK, Source, open_sdk};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind status                        The servers that `setup` moved, and those of the SDK
  toolbind status --config .mcp.json     Those of one host
  toolbind status --server github --json

Exit status: 0 every server is up, 2 bad usage or config, 3 one is down or needs a login.";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print an object with `servers`, `stayed` and `warnings`
    #[arg(long)]
    json: bool,
    /// How long each server has to list its tools
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value_t = PROBE_TIME_LIMIT.as_secs_f64())]
    timeout: f64,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn run(Args { json, timeout, source }: Args) -> Result<Status, Failure> {
    let default_sdk = Path::new(DEFAULT_SDK);
    let moves = match toolbind_runtime::state_folder().filter(|_| source.is_default() || source.config.is_some()) {
        Some(state) => Setups::in_state_folder(&state)?.moves(source.config.as_deref())?,
        None => Vec::new(),
    };
    let (mut report, mut groups) = (Report::default(), Vec::new());
    for moved in &moves {
        let config = HostConfig::read(&moved.config)?;
        terminal::warn_once(config.rule_warnings());
        groups.push((Some(moved.config.as_path()), source::from_config(config, &[])?));
        for (name, reason) in moved.stayed.iter().filter(|_| source.server.is_empty()) {
            report.add_stayed(&moved.host_file, name, reason);
        }
    }
    if moves.is_empty() {
        groups.push((source.config.as_deref(), source.read_entries(default_sdk)?));
    } else {
        if source.is_default() && default_sdk.join("toolbind.lock").is_file() {
            groups.push((None, source::from_sdk(open_sdk(default_sdk)?, &[])?));
        }
        pick(&mut groups, &source.server)?;
    }
    let spinner = Spinner::start("asking the servers");
    for (config, entries) in &groups {
        report.add(*config, entries, Duration::from_secs_f64(timeout), &terminal::on_event()).await;
    }
    drop(spinner);
    terminal::print(if json { json!(report).to_string() } else { report.to_string().trim_end().to_owned() })?;
    Ok(if report.has_unusable() { Status::Unreachable } else { Status::Done })
}

/// Keeps only the servers with these `names`, if there are any. Each must be in one of the groups.
fn pick(groups: &mut [(Option<&Path>, Vec<ServerEntry>)], names: &[String]) -> Result<(), Failure> {
    let all = Vec::from_iter(groups.iter().flat_map(|(_, entries)| entries.clone()));
    let wanted = Vec::from_iter(names.iter().map(|name| server_slug(name)));
    if let Some(name) = wanted.iter().find(|name| all.iter().all(|entry| entry.name != **name)) {
        return Err(source::unknown_server(name, &all).into());
    }
    groups.iter_mut().for_each(|(_, entries)| entries.retain(|it| wanted.is_empty() || wanted.contains(&it.name)));
    Ok(())
}
