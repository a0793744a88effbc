//! `toolbind setup`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolbind_gateway::status::{Health, probe_all};
use toolbind_project::setup::{self, Change, Planner, Probed, Setups};

use super::failure::{Failure, Status};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind setup                       Find your hosts' configs, show what would change, and ask
  toolbind setup --dry-run             Only show it
  toolbind setup --config .mcp.json    Set up this one file
  toolbind setup --undo                Give the hosts their servers back";

/// Only remote servers are probed, and those need no time to start.
const PROBE_TIME_LIMIT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A host's config file [default: those of your hosts, and of the project in this folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Don't ask
    #[arg(long, short)]
    yes: bool,
    /// Put the servers back, and take toolbind's entry out
    #[arg(long)]
    undo: bool,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let homeless = || Failure::usage("there is no home folder").help("set TOOLBIND_HOME to a folder of your own");
    let setups = Setups::in_state_folder(&toolbind_runtime::state_folder().ok_or_else(homeless)?)?;
    let files = args.config.clone().map_or_else(setup::host_files, |file| Ok(vec![file]))?;
    let may_write = !args.dry_run && !files.is_empty() && (args.yes || io::stdin().is_terminal());
    let on_wait = |_: &Path| terminal::remark("note", "waiting for another toolbind setup");
    let _lock = may_write.then(|| setups.lock(on_wait)).transpose()?;

    let mut planner = Planner::new(&setups)?;
    let (mut changes, mut status) = (Vec::new(), Status::Done);
    for file in &files {
        match if args.undo { setups.plan_undo(file) } else { plan(&mut planner, file).await } {
            Ok(change) => changes.push(change),
            Err(error) => status = status.max(Failure::from(error).report()),
        }
    }
    for change in changes.iter().filter(|change| !change.is_silent()) {
        terminal::print(format_args!("{change}\n"))?;
    }
    if !args.undo && status == Status::Done && changes.iter().all(Change::is_silent) {
        let place = args.config.map_or("your hosts' configs".to_owned(), |file| file.display().to_string());
        return Err(Failure::usage(format!("there is no MCP server to move in {place}"))
            .help("run setup in the folder of a project that has some, or name a host's file with --config"));
    }
    let is_needed = changes.iter().any(Change::is_needed);
    if is_needed && args.dry_run {
        terminal::print("Nothing was changed, since this is a dry run.")?;
        return Ok(status);
    }
    if is_needed && !args.yes {
        confirm()?;
    }
    let mut has_changed = false;
    // A change that is not needed still clears up after a setup that was killed.
    for change in changes.into_iter().filter(|_| may_write) {
        let is_needed = change.is_needed();
        match change.apply() {
            Ok(()) => has_changed |= is_needed,
            Err(error) => status = status.max(Failure::from(error).report()),
        }
    }
    terminal::print(last_words(&args, has_changed, status, &planner.program()))?;
    Ok(status)
}

async fn plan(planner: &mut Planner<'_>, file: &Path) -> Result<Change, toolbind_project::Error> {
    let mut survey = planner.survey(file)?;
    let spinner = Spinner::start(&format!("checking the remote servers of {}", file.display()));
    let answers = probe_all(&survey.servers_to_probe(), PROBE_TIME_LIMIT).await;
    drop(spinner);
    survey.learn(answers.into_iter().map(|health| match health {
        Health::Up(_) => Probed::Up,
        Health::NeedsLogin(_) => Probed::NeedsLogin,
        Health::RetiredTransport(_) => Probed::RetiredTransport,
        Health::Toolbind => Probed::Toolbind,
        Health::Down(error) => Probed::Down(error.message().to_owned()),
    }));
    planner.plan(survey)
}

fn confirm() -> Result<(), Failure> {
    if !io::stdin().is_terminal() {
        return Err(Failure::usage("nothing was changed, since there is no terminal to ask on")
            .help("pass --yes to make these changes"));
    }
    terminal::tell_without_line_end("Make these changes? [y/N] ");
    let mut answer = String::new();
    let is_yes = io::stdin().read_line(&mut answer).is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes");
    if is_yes { Ok(()) } else { Err(Failure::failed("nothing was changed, since you did not say yes")) }
}

fn last_words(args: &Args, has_changed: bool, status: Status, program: &str) -> String {
    let done = if status == Status::Done { "Done." } else { "Done, except for the errors above." };
    match (has_changed, args.undo) {
        (false, _) if status != Status::Done => "Nothing was changed.".to_owned(),
        (false, false) => "Nothing to change.".to_owned(),
        (false, true) => "Nothing to undo here. For a project's servers, run this in its folder.".to_owned(),
        (true, true) => format!("{done} Restart the host."),
        (true, false) => {
            let file = args.config.as_ref().map(|file| format!(" --config {}", super::report::for_shell(file)));
            let file = file.unwrap_or_default();
            format!(
                "{done} Restart the host. When it asks about the tools `search`, `execute` and `wait`, you can allow them\n\
                 for good, but never `approve`: that question is how a write reaches you.\n  \
                 To check the servers:  {program} status{file}\n  To go back:            {program} setup --undo{file}"
            )
        }
    }
}
