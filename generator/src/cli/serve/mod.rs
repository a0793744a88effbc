//! `toolbind serve`: code mode for any MCP host.

mod cancellations;
mod directory;
mod follower;
mod gateway;
mod http;
mod messages;
mod nesting;
mod stdio;
mod tools;

use clap::builder::RangedU64ValueParser;

use self::gateway::Gateway;
use self::stdio::Stdio;
pub(super) use self::tools::{instructions, tools};
use super::failure::{Failure, Status};
use super::listener::serve_one;
use super::scripting;
use super::signals::Interrupts;
use super::source::{DEFAULT_SDK, Origin, Source};
use crate::learn::Learner;

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind serve --config servers.json               For a host's config, over stdio
  toolbind serve --sdk generated --deny '*.delete_*'
  toolbind serve --config servers.json --http 8000   Serve http://127.0.0.1:8000/mcp
  TOOLBIND_TOKEN=... toolbind serve --http 0.0.0.0:8000 --allow-host mcp.example.com";

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many scripts run at once; more wait their turn
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=u64::from(u16::MAX)))]
    max_scripts: usize,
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

pub(super) async fn run(Args { max_scripts, http, options, source }: Args) -> Result<Status, Failure> {
    share_one_arena();
    let mut targets = source.targets(DEFAULT_SDK.as_ref())?;
    targets.iter_mut().for_each(|target| target.learner = Some(Learner::in_passing()));
    let is_unnamed = targets.iter().any(|target| matches!(target.origin, Origin::CommandLine { named: false }));
    let (http, script_size) = (http.bind().await?, options.limits().script_size);
    let stop = Interrupts::listen()?.into_token();
    let gateway = Gateway::new(&options, max_scripts, nesting::without_toolbind(targets))?;
    if is_unnamed {
        let gateway = gateway.clone();
        tokio::spawn(async move { gateway.servers().await.map(drop).map_err(|failure| failure.report()) });
    } else {
        gateway.servers().await?;
    }
    let served = match http {
        Some(http) => http.serve(gateway.clone(), script_size, stop.cancelled_owned()).await,
        None => stop.run_until_cancelled(serve_one(gateway.clone(), Stdio::open())).await.unwrap_or(Ok(())),
    };
    served.and(gateway.finish().await).map(|()| Status::Done)
}

/// Otherwise each thread that has once parsed a catalog keeps that much memory to itself.
fn share_one_arena() {
    // SAFETY: this only sets an option of the allocator.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
