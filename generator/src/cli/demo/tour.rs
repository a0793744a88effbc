//! `toolbind demo` alone: generates from both example servers, and runs a script against them.

use std::fmt::Display;
use std::path::Path;

use toolbind_gateway::{Options, Scripting};
use toolbind_project::sdk::{Endpoint, Sdk};
use toolbind_project::source::{self, ServerEntry};
use toolbind_sandbox::{Outcome, Sandbox};

use crate::cli::failure::{Failure, Status};
use crate::cli::generate;
use crate::cli::report::for_shell;
use crate::cli::terminal::{hang, on_event, print};

const SAMPLE: &str = "typescript/servers/docs/searchDocs.ts";
const SCRIPT: &str = include_str!("script.txt");

pub(super) async fn run() -> Result<Status, Failure> {
    let program = std::env::current_exe().map_err(cannot("find the toolbind program"))?;
    let folder = tempfile::Builder::new().prefix("toolbind-demo-").tempdir();
    let folder = folder.map_err(cannot("make a temporary folder"))?;
    let entries = ["docs", "rooms"].map(|name| {
        let command = program.to_string_lossy().into_owned();
        let args = vec!["demo".to_owned(), name.to_owned()];
        ServerEntry::at(Endpoint::Stdio { command, args, env: Default::default(), cwd: None }, Some(name))
    });

    print("1. Start two MCP servers, `docs` and `rooms`, and generate an SDK from their tools.\n")?;
    let status = generate::update(Sdk::open(folder.path())?, entries.into(), false).await?;
    if status != Status::Done {
        return Ok(status);
    }
    let dir = folder.keep();

    let sample = std::fs::read_to_string(dir.join(SAMPLE)).map_err(cannot("read the SDK"))?;
    print(format_args!("\n2. Each tool is now a typed function. This is {SAMPLE}:\n"))?;
    print(format_args!("    {}", hang(&sample, 4)))?;

    let script = dir.join("script.ts");
    std::fs::write(&script, SCRIPT).map_err(cannot("save the script"))?;
    print("\n3. An agent writes a script that pages and filters:\n")?;
    print(format_args!("    {}", hang(SCRIPT, 4)))?;

    let outcome = run_script(&dir).await?;
    if let Some(error) = outcome.error {
        return Err(Failure::failed(error.to_string()));
    }
    let summary = outcome.result.map(|result| result.to_string()).unwrap_or_default();
    print(format_args!("\n4. The sandbox runs it, and only this reaches the model:\n\n    {summary}\n"))?;
    let replies: usize = outcome.calls.iter().map(|call| call.bytes).sum();
    print(format_args!(
        "That is {} bytes. The {} calls behind it brought {replies} bytes, which stayed out of the model's context.",
        summary.len(),
        outcome.calls.len(),
    ))?;
    print("\nThe folder stays. Change the script, and run it again:\n")?;
    print(format_args!("    toolbind run --sdk {} {}", for_shell(&dir), for_shell(&script)))?;
    Ok(Status::Done)
}

async fn run_script(dir: &Path) -> Result<Outcome, Failure> {
    let mut options = Options::default();
    options.on_event = on_event();
    let scripting = Scripting::start(source::from_sdk(Sdk::open(dir)?, &[])?, &options).await?;
    let outcome = Sandbox::new().run(scripting.job(SCRIPT.to_owned(), |_| {})).await;
    scripting.finish().await?;
    Ok(outcome)
}

fn cannot<E: Display>(action: &str) -> impl FnOnce(E) -> Failure {
    move |error| Failure::failed(format!("can't {action}: {error}"))
}
