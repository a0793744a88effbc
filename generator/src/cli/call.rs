//! `toolbind call`: one call, with its result as JSON.

use serde_json::{Map, Value};
use toolbind_runtime::call_mcp_tool;

use super::failure::{Failure, Status};
use super::lookup::{find_tool, pick_server, unknown_tool};
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind call docs.search_docs '{"query": "matrix"}'
  toolbind call docs.searchDocs - < arguments.json
  toolbind call list_rooms -- toolbind demo rooms
  toolbind call get_page '{"id": "algebra/matrices"}' --url http://localhost:8080/mcp"#;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The tool, by its wire name or function name; `SERVER.` is optional with a single server
    #[arg(value_name = "SERVER.TOOL")]
    tool: String,
    /// The arguments, as a JSON object; `-` reads them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    input: String,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let mut target = pick_server(args.source.targets(DEFAULT_SDK.as_ref())?, &args.tool)?;
    let input = read_input(args.input)?;
    let spinner = Spinner::start(&format!("calling {}", args.tool));
    let bound = target.bind().await?;
    target.name.clone_from(&bound.name);
    let result = match find_tool(&bound, &args.tool) {
        Some(tool) => {
            call_mcp_tool::<Value>(&bound.server, &tool.name, input).await.map_err(|error| target.failure(&error))
        }
        None => Err(unknown_tool(&target, &bound, &args.tool)),
    };
    drop(spinner);
    let printed = result.and_then(|value| terminal::print(format_args!("{value:#}")));
    bound.server.close().await;
    printed.map(|()| Status::Done)
}

pub(super) fn read_input(mut text: String) -> Result<Map<String, Value>, Failure> {
    let failure = |problem: String| {
        Failure::usage(format!("the arguments {problem}"))
            .help(r#"pass one JSON object, quoted for the shell: '{"query": "matrix"}'"#)
    };
    if text == "-" {
        text = std::io::read_to_string(std::io::stdin()).map_err(|error| failure(format!("can't be read: {error}")))?;
    }
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Object(input)) => Ok(input),
        Ok(_) => Err(failure("are not an object".to_owned())),
        Err(error) => Err(failure(format!("are not JSON: {error}"))),
    }
}
