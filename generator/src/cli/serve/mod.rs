//! `toolbind serve`: code mode for any MCP host.

mod backlog;
mod cancellations;
mod directory;
mod follower;
mod gateway;
mod http;
mod messages;
mod nesting;
mod runner;
mod stdio;
mod tools;

use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use toolbind_codegen::learn::Learner;
use toolbind_sandbox::Outcome;

use self::gateway::Gateway;
use self::runner::{Capacity, Runner};
use self::stdio::Stdio;
pub(super) use self::tools::{instructions, tools};
use super::failure::{Failure, Status};
use super::listener::serve_one;
use super::scripting;
use super::signals::Interrupts;
use super::source::{DEFAULT_SDK, Origin, Source};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind serve --config servers.json               For a host's config, over stdio
  toolbind serve --sdk generated --deny '*.delete_*'
  toolbind serve --config servers.json --http 8000   Serve http://127.0.0.1:8000/mcp
  TOOLBIND_TOKEN=... toolbind serve --http 0.0.0.0:8000 --allow-host mcp.example.com";

/// After a signal, how long a stdio host has to read the last answers.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many scripts run at once; more wait their turn
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=u64::from(u16::MAX)))]
    max_scripts: usize,
    /// How many may wait, each for at most --timeout; more are refused
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_queue: u16,
    #[command(flatten)]
    http: http::Options,
    #[command(flatten)]
    options: scripting::Options,
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub(super) fn is_http(&self) -> bool {
        self.http.address.is_some()
    }
}

pub(super) async fn run(Args { max_scripts, max_queue, http, options, source }: Args) -> Result<Status, Failure> {
    share_one_arena();
    let mut targets = source.targets(DEFAULT_SDK.as_ref())?;
    targets.iter_mut().for_each(|target| target.learner = Some(Learner::in_passing()));
    let is_unnamed = targets.iter().any(|target| matches!(target.origin, Origin::CommandLine { named: false }));
    let (http, script_size) = (http.bind().await?, options.limits().script_size);
    let [stop, hurry] = Interrupts::listen()?.into_tokens();
    let capacity = Capacity { running: max_scripts, waiting: max_queue.into() };
    let runner = Runner::new(capacity, options.limits(), tell_cut_short);
    let gateway = Gateway::new(&options, runner, nesting::without_toolbind(targets))?;
    if is_unnamed {
        let gateway = gateway.clone();
        tokio::spawn(async move { gateway.servers().await.map(drop).map_err(|failure| failure.report()) });
    } else {
        gateway.servers().await?;
    }
    // Over HTTP, the first signal lets the scripts under way finish.
    let cut_short = if http.is_some() { &hurry } else { &stop };
    let serving = async {
        match http {
            Some(http) => http.serve(gateway.clone(), script_size, stop.clone().cancelled_owned()).await,
            None => serve_one(gateway.clone(), Stdio::open(gateway.runner().backlog.clone(), stop.clone())).await,
        }
    };
    let stopping = async {
        cut_short.cancelled().await;
        gateway.runner().stop().await;
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = stopping => Ok(()),
    };
    served.and(gateway.finish().await).map(|()| if hurry.is_cancelled() { Status::Failed } else { Status::Done })
}

/// The log is the one place where the writes of a script that was cut short are sure to be found.
fn tell_cut_short(outcome: &Outcome) {
    if !outcome.notes().is_empty() {
        super::run::tell_ending(outcome);
    }
}

/// Otherwise each thread that has once parsed a catalog keeps that much memory to itself.
fn share_one_arena() {
    // SAFETY: this only sets an option of the allocator.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
