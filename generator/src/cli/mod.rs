//! The `toolbind` command line.

mod asking;
mod budget;
mod call;
mod completions;
mod demo;
mod diff;
mod failure;
mod generate;
mod learn;
mod log;
mod login;
mod lookup;
mod report;
mod run;
mod sampling;
mod script_flags;
mod search;
mod serve;
mod setting;
mod setup;
mod signals;
mod source;
mod status;
mod terminal;
mod tips;
mod writing;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::runtime::Builder;

use failure::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  toolbind demo                                  See it work on two example servers
  toolbind setup                                 Put toolbind between your MCP hosts and their servers
  toolbind --url http://localhost:8080/mcp       Generate from an HTTP server
  toolbind --name files -- npx -y @modelcontextprotocol/server-filesystem .
                                                 Add a stdio server to the same SDK
  toolbind                                       Refresh every server of the SDK
  toolbind --check                               Exit 1 if the SDK is out of date
  toolbind run script.ts                         Run a script against the SDK, in the sandbox
  toolbind serve --config .mcp.json              Give an MCP host all those servers as three tools
  toolbind call docs.search_docs '{\"query\": \"matrix\"}'

Exit status: 0 done, 1 the job failed, 2 bad usage or config, 3 a server can't be reached,
5 the tool answered with an error.";

/// Typed Rust and TypeScript clients from a running MCP server.
///
/// With no command, toolbind generates.
#[derive(Parser)]
#[command(name = "toolbind", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    generate: generate::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Write an SDK folder, or add to or refresh one (the default)
    #[command(after_help = generate::EXAMPLES)]
    Generate(generate::Args),
    /// Run a TypeScript or JavaScript script in the sandbox, with the servers' tools as functions
    #[command(after_help = run::EXAMPLES)]
    Run(run::Args),
    /// Be an MCP server whose three tools search the source's tools and run scripts against them
    #[command(after_help = serve::EXAMPLES)]
    Serve(serve::Args),
    /// Move the servers of your MCP hosts behind one entry, `toolbind`, with their rules
    #[command(after_help = setup::EXAMPLES)]
    Setup(setup::Args),
    /// Say for each server whether it is up or why not, and which rules hold
    #[command(after_help = status::EXAMPLES)]
    Status(status::Args),
    /// List the runs that were recorded with --history, or show one with its script, calls and outcome
    #[command(after_help = log::EXAMPLES)]
    Log(log::Args),
    /// Find tools by words, or list them all
    #[command(after_help = search::EXAMPLES)]
    Search(search::Args),
    /// Show what the tools cost in tokens, called directly and through `serve`
    #[command(after_help = budget::EXAMPLES)]
    Budget(budget::Args),
    /// Call one tool, and print its result as JSON
    #[command(after_help = call::EXAMPLES)]
    Call(call::Args),
    /// Infer result types from real replies, and regenerate
    #[command(after_help = learn::EXAMPLES)]
    Learn(learn::Args),
    /// Show what changed on the servers since generation, and exit 1 if it breaks callers
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Args),
    /// Log in to a server with OAuth, and keep the tokens for later calls
    #[command(after_help = login::EXAMPLES)]
    Login(login::Args),
    /// Revoke and delete a server's stored tokens
    #[command(after_help = login::LOGOUT_EXAMPLES)]
    Logout(login::Which),
    /// Show toolbind at work on two example servers, or serve one of them
    #[command(after_help = demo::EXAMPLES)]
    Demo(demo::Args),
    /// Print the script that completes toolbind's commands and flags in a shell
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Args),
}

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| tips::added_to(error).exit());
    let command = cli.command.unwrap_or(Command::Generate(cli.generate));
    let status = run(command).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Result<Status, Failure> {
    // With a single client, passing calls between threads costs more than the extra threads gain.
    let mut builder = match &command {
        Command::Serve(args) if !args.is_http() => Builder::new_current_thread(),
        Command::Run(_) => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let runtime = builder
        .enable_all()
        .build()
        .map_err(|error| Failure::failed(format!("can't start worker threads: {error}")))?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Generate(args) => generate::run(args).await,
            Command::Run(args) => run::run(args).await,
            Command::Serve(args) => serve::run(args).await,
            Command::Setup(args) => setup::run(args).await,
            Command::Status(args) => status::run(args).await,
            Command::Log(args) => log::run(&args),
            Command::Search(args) => search::run(args).await,
            Command::Budget(args) => budget::run(args).await,
            Command::Call(args) => call::run(args).await,
            Command::Learn(args) => learn::run(args).await,
            Command::Diff(args) => diff::run(args).await,
            Command::Login(args) => login::log_in(args).await,
            Command::Logout(server) => login::log_out(server).await,
            Command::Demo(args) => demo::run(args).await,
            Command::Completions(args) => completions::run(&args),
        }
    });
    // A pending read of standard input can't be cancelled, so don't wait for it.
    runtime.shutdown_background();
    outcome
}
