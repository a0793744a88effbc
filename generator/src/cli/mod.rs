//! The `toolbind` command line.

mod demo;
mod failure;
mod listener;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::{Failure, Status};

/// Typed Rust and TypeScript clients from a running MCP server.
#[derive(Parser)]
#[command(name = "toolbind", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve an example server
    Demo(demo::Args),
}

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn main() -> ExitCode {
    let status = run(Cli::parse().command).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Result<Status, Failure> {
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|error| Failure::failed(format!("can't start worker threads: {error}")))?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Demo(args) => demo::run(args).await,
        }
    });
    // A pending read of standard input can't be cancelled, so don't wait for it.
    runtime.shutdown_background();
    outcome
}
