//! `toolbind learn`: calls tools, stores the shapes of their results, and regenerates.

use std::path::Path;

use futures::future::join_all;
use serde_json::{Map, Value};
use toolbind_codegen::model::Tool;
use toolbind_gateway::{BoundServer, Connector, Error, sandbox_policy};
use toolbind_project::ServerEntry;
use toolbind_runtime::ErrorKind;
use toolbind_runtime::layer::{Next, Operation, Response};

use super::call::{read_input, send};
use super::failure::{Failure, Status};
use super::lookup::{find_tool, pick_server, unknown_tool};
use super::report;
use super::sampling::Sampling;
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind learn                      Call every read-only tool that needs no argument
  toolbind learn github.get_issue '{"number": 1}' '{"number": 2}'
  toolbind run script.ts --learn      Learn from the calls that a script makes"#;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The tool to call [default: each read-only tool that needs no argument and declares no result]
    #[arg(value_name = "SERVER.TOOL")]
    tool: Option<String>,
    /// The arguments of each call, as a JSON object; `-` reads them from standard input [default: {}]
    #[arg(value_name = "JSON")]
    inputs: Vec<String>,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let mut inputs: Vec<_> = args.inputs.into_iter().map(read_input).collect::<Result<_, _>>()?;
    if inputs.is_empty() {
        inputs.push(Map::new());
    }
    let entries = args.source.entries(Path::new(DEFAULT_SDK))?;
    let sampling = Sampling::start(&entries)?;
    let connector = Connector::new(terminal::on_event(), Some(sampling.learner()));

    let spinner = Spinner::start("calling tools");
    let failures = match &args.tool {
        Some(name) => call_named(&connector, &pick_server(entries, name)?, name, &inputs).await?,
        None => {
            join_all(entries.iter().map(|entry| call_harmless(&connector, entry))).await.into_iter().flatten().collect()
        }
    };
    drop(spinner);
    let status = failures.into_iter().map(|failure| failure.report()).fold(Status::Done, Status::max);

    match sampling.store()? {
        Some((sdk, plan)) => {
            sampling.tools().iter().try_for_each(|tool| terminal::print(format_args!("learned from {tool}")))?;
            report::warnings(&plan);
            report::written(&sdk, &plan, &[])?;
        }
        None if status == Status::Done => terminal::print(
            "Nothing to learn: no allowed, read-only tool needs no argument and lacks a result type.\n\
             Name a tool and its arguments: toolbind learn SERVER.TOOL 'JSON'",
        )?,
        None => {}
    }
    Ok(status)
}

fn is_learnable(tool: &Tool) -> bool {
    tool.can_learn() || tool.can_learn_data()
}

async fn bind(connector: &Connector, entry: &ServerEntry) -> Result<BoundServer, Error> {
    let mut bound = connector.bind(entry).await?;
    bound.server = bound.server.with_layer(fail_on_error_text);
    Ok(bound)
}

/// Nothing is learned from text that reads as an error, so such a call must not pass for a success.
async fn fail_on_error_text(operation: Operation, next: Next) -> Result<Response, toolbind_runtime::Error> {
    let response = next.run(operation.clone()).await?;
    match response.error_text(&operation) {
        Some(text) => Err(toolbind_runtime::Error::new(ErrorKind::Tool, text)
            .with_help("the reply reads as an error, so nothing is learned from it")),
        None => Ok(response),
    }
}

async fn call_named(
    connector: &Connector,
    entry: &ServerEntry,
    name: &str,
    inputs: &[Map<String, Value>],
) -> Result<Vec<Failure>, Failure> {
    let bound = bind(connector, entry).await?;
    let failures = match find_tool(&bound, name) {
        None => vec![unknown_tool(entry, &bound, name)],
        Some(tool) if !is_learnable(tool) => vec![
            Failure::usage(format!("{}.{} declares its result, so it was not called", bound.name, tool.name))
                .help("to give it another type, set its `outputSchema` in toolbind.json"),
        ],
        Some(tool) => call_each(entry, &bound, inputs.iter().map(|input| (tool, input))).await,
    };
    bound.server.close().await;
    Ok(failures)
}

/// Calls the tools that can be called without asking the user.
async fn call_harmless(connector: &Connector, entry: &ServerEntry) -> Vec<Failure> {
    let bound = match bind(connector, entry).await {
        Ok(bound) => bound,
        Err(error) => return vec![error.into()],
    };
    let policy = sandbox_policy(entry.policy());
    let is_allowed = |tool: &Tool| policy.allows(&bound.name, &tool.name, tool.function_name(), tool.is_read_only());
    let tools = bound.tools.iter().filter(|tool| tool.is_read_only() && !tool.needs_arguments());
    let mut tools: Vec<&Tool> = tools.filter(|tool| is_learnable(tool) && is_allowed(tool)).collect();
    // Ask the server again which tools only read. A tool may have become a write since the catalog was saved.
    if !tools.is_empty() {
        match bound.server.list_tools().await {
            Ok(listing) => {
                let read_only = toolbind_sandbox::read_only_tools(&listing.tools);
                let is_marked = |tool: &Tool| read_only.contains(tool.name.as_str());
                tools.retain(|tool| entry.settings.read_only(&tool.name).unwrap_or(is_marked(tool)));
            }
            Err(error) => {
                bound.server.close().await;
                return vec![Error::of_server(entry, &error).into()];
            }
        }
    }
    let no_arguments = Map::new();
    let calls = tools.into_iter().map(|tool| (tool, &no_arguments));
    let failures = call_each(entry, &bound, calls).await;
    bound.server.close().await;
    failures
}

/// One call at a time, until the server can't be reached.
async fn call_each<'a>(
    entry: &ServerEntry,
    bound: &BoundServer,
    calls: impl Iterator<Item = (&'a Tool, &'a Map<String, Value>)>,
) -> Vec<Failure> {
    let mut failures: Vec<Failure> = Vec::new();
    for (tool, input) in calls {
        let mut notes = Vec::new();
        failures.extend(send(entry, bound, tool, input, &mut notes).await.err());
        notes.iter().for_each(|note| terminal::remark("note", note));
        if failures.last().is_some_and(|failure| failure.status == Status::Unreachable) {
            break;
        }
    }
    failures
}
