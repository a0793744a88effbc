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
use super::serve::check_settings;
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
    /// Print an object with `servers`, `stayed`, `warnings` and `errors`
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
    let records = match toolbind_runtime::state_folder().filter(|_| source.is_default() || source.config.is_some()) {
        Some(state) => Setups::in_state_folder(&state)?.each_move(source.config.as_deref()),
        None => Vec::new(),
    };
    // One bad file must not hide the servers of the others.
    let mut failures = Vec::from_iter(records.iter().filter_map(|it| it.as_ref().err().cloned()).map(Failure::from));
    let (mut report, mut groups) = (Report::default(), Vec::new());
    let mut add_group = |config, entries: Result<_, Failure>| match entries {
        Ok(entries) => groups.push((config, entries)),
        Err(failure) => failures.push(failure),
    };
    for moved in records.iter().flatten() {
        add_group(Some(moved.config.as_path()), entries_of(&moved.config));
        for (name, reason) in moved.stayed.iter().filter(|_| source.server.is_empty()) {
            report.add_stayed(&moved.host_file, name, reason);
        }
    }
    if records.is_empty() {
        if source.is_default() && !default_sdk.exists() {
            terminal::remark("note", "no host is set up; `toolbind setup` does that");
        }
        add_group(source.config.as_deref(), Ok(source.read_entries(default_sdk)?));
    } else {
        if source.is_default() && default_sdk.join("toolbind.lock").is_file() {
            add_group(None, open_sdk(default_sdk).and_then(|sdk| Ok(source::from_sdk(sdk, &[])?)));
        }
        failures.extend(pick(&mut groups, &source.server).err());
    }
    failures.extend(groups.iter().filter_map(|(_, entries)| check_settings(entries).err()));
    let spinner = Spinner::start("asking the servers");
    for (config, entries) in &groups {
        report.add(*config, entries, Duration::from_secs_f64(timeout), &terminal::on_event()).await;
    }
    drop(spinner);
    if json {
        let mut object = json!(report);
        object["errors"] = failures.iter().map(ToString::to_string).collect();
        terminal::print(object)?;
    } else if let Some(text) = report.to_string().strip_suffix('\n') {
        terminal::print(text)?;
    }
    failures.iter().for_each(terminal::tell);
    Ok(match (failures.is_empty(), report.has_unusable()) {
        (false, _) => Status::Usage,
        (true, true) => Status::Unreachable,
        (true, false) => Status::Done,
    })
}

fn entries_of(config: &Path) -> Result<Vec<ServerEntry>, Failure> {
    let config = HostConfig::read(config)?;
    terminal::warn_once(config.rule_warnings());
    Ok(source::from_config(config, &[])?)
}

/// Keeps only the servers with these `names`, if there are any. Each must be in one of the groups.
fn pick(groups: &mut [(Option<&Path>, Vec<ServerEntry>)], names: &[String]) -> Result<(), Failure> {
    let all = Vec::from_iter(groups.iter().flat_map(|(_, entries)| entries.clone()));
    let wanted = Vec::from_iter(names.iter().map(|name| server_slug(name)));
    groups.iter_mut().for_each(|(_, entries)| entries.retain(|it| wanted.is_empty() || wanted.contains(&it.name)));
    if let Some(name) = wanted.iter().find(|name| all.iter().all(|entry| entry.name != **name)) {
        return Err(source::unknown_server(name, &all).into());
    }
    Ok(())
}
