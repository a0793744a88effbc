//! `toolbind demo` alone: generates from both example servers, and shows the outcome.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use futures::TryStreamExt;
use serde_json::{Value, json};
use toolbind_runtime::call_mcp_tool;

use crate::cli::failure::{Failure, Status};
use crate::cli::generate;
use crate::cli::source::{Binding, Target};
use crate::cli::terminal::{hang, print};
use crate::sdk::{Endpoint, Sdk};

const SAMPLE: &str = "typescript/servers/docs/searchDocs.ts";

pub(super) async fn run() -> Result<Status, Failure> {
    let program = std::env::current_exe().map_err(cannot("find the toolbind program"))?;
    let folder = tempfile::Builder::new().prefix("toolbind-demo-").tempdir();
    let folder = folder.map_err(cannot("make a temporary folder"))?;
    let targets = ["docs", "rooms"].map(|name| {
        let command = program.to_string_lossy().into_owned();
        let args = vec!["demo".to_owned(), name.to_owned()];
        Target::at(Endpoint::Stdio { command, args, env: Default::default(), cwd: None }, Some(name))
    });

    print("1. Start two MCP servers, `docs` and `rooms`, and generate an SDK from their tools.\n")?;
    let status = generate::update(Sdk::open(folder.path())?, targets.into(), false).await?;
    if status != Status::Done {
        return Ok(status);
    }
    let dir = folder.keep();

    let sample = std::fs::read_to_string(dir.join(SAMPLE)).map_err(cannot("read the SDK"))?;
    print(format_args!("\n2. Each tool is now a typed function. This is {SAMPLE}:\n"))?;
    print(format_args!("    {}", hang(&sample, 4)))?;

    print("\n3. The runtime follows the cursor, so only a summary has to reach a model.\n")?;
    print(format_args!("    {}", search(&dir).await?))?;
    print(format_args!("\nThe SDK stays in {} for you to try.", dir.display()))?;
    Ok(Status::Done)
}

/// Pages through a search on the SDK's `docs` server, and sums it up.
async fn search(dir: &Path) -> Result<String, Failure> {
    let mut docs = Target::in_sdk(&Arc::new(Sdk::open(dir)?), "docs");
    let Binding { server, .. } = docs.bind().await?;
    let input = json!({ "query": "matrix", "detail": "full" });
    let call = call_mcp_tool::<Value>(&server, "search_docs", input).paged::<Value>();
    let pages = call.pages().try_collect::<Vec<Value>>().await;
    server.close().await;

    let pages = pages.map_err(|error| docs.failure(&error))?;
    let hits = pages.iter().filter_map(|page| page["hits"].as_array()).flatten().count();
    let bytes: usize = pages.iter().map(|page| page.to_string().len()).sum();
    Ok(format!("search_docs(\"matrix\"): {hits} hits in {} replies, {bytes} bytes of JSON", pages.len()))
}

fn cannot<E: Display>(action: &str) -> impl FnOnce(E) -> Failure {
    move |error| Failure::failed(format!("can't {action}: {error}"))
}
