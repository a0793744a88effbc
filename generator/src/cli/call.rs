//! `toolbind call`: one call, with its result as JSON.

use serde_json::{Map, Value};
use toolbind_runtime::call_mcp_tool;

use super::failure::{Failure, Status};
use super::source::{self, Bound, DEFAULT_SDK, Origin, Source, Target};
use super::terminal::{self, Spinner};
use crate::model::{Tool, server_slug};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind call docs.search_docs '{"query": "matrix"}'
  toolbind call docs.searchDocs - < arguments.json
  toolbind call list_rooms -- toolbind demo rooms
  toolbind call get_page '{"id": "algebra/matrices"}' --url http://localhost:8080/mcp"#;

const SUGGESTIONS: usize = 3;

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

pub(super) fn pick_server(mut targets: Vec<Target>, name: &str) -> Result<Target, Failure> {
    let named = targets.iter().position(|target| without_server(name, &target.name).is_some());
    match (named.or((targets.len() == 1).then_some(0)), name.split_once('.')) {
        (Some(index), _) => Ok(targets.swap_remove(index)),
        (None, None) if targets.iter().any(|target| target.name == name) => {
            Err(Failure::usage(format!("`{name}` is a server, not a tool"))
                .help(format!("write {name}.TOOL; `toolbind search --server {name}` lists its tools")))
        }
        (None, None) if !targets.is_empty() => {
            Err(Failure::usage(format!("`{name}` does not say which server it is on"))
                .help(format!("write SERVER.TOOL, such as {}.{name}", targets[0].name)))
        }
        (None, parts) => Err(source::unknown_server(parts.map_or(name, |parts| parts.0), &targets)),
    }
}

/// The tool's part of `name`, if `name` starts with this server.
fn without_server<'a>(name: &'a str, server: &str) -> Option<&'a str> {
    name.split_once('.').filter(|(head, _)| server_slug(head) == server).map(|(_, tool)| tool)
}

/// A wire name wins over a function name. It may itself have dots.
pub(super) fn find_tool<'a>(bound: &'a Bound, name: &str) -> Option<&'a Tool> {
    without_server(name, &bound.name).into_iter().chain([name]).find_map(|name| {
        let by_wire_name = bound.tools.iter().find(|tool| tool.name == name);
        by_wire_name.or_else(|| bound.tools.iter().find(|tool| tool.function_name() == name || tool.method == name))
    })
}

pub(super) fn unknown_tool(target: &Target, bound: &Bound, name: &str) -> Failure {
    let server = &bound.name;
    let name = without_server(name, server).unwrap_or(name);
    let wanted = name.to_lowercase();
    let likeness = |tool: &&Tool| strsim::sorensen_dice(&wanted, &tool.name.to_lowercase());
    let mut tools: Vec<(f64, &Tool)> = bound.tools.iter().map(|it| (likeness(&it), it)).collect();
    tools.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest = tools.iter().take(SUGGESTIONS).map(|(_, tool)| format!("{server}.{}", tool.name));

    let mut failure = Failure::usage(format!("server `{server}` has no tool `{name}`"));
    if !tools.is_empty() {
        failure = failure.detail("nearest", nearest.collect::<Vec<_>>().join(", "));
    }
    match target.origin {
        Origin::Sdk(_) => failure.help("if the tool is new, run `toolbind generate` first"),
        _ => failure,
    }
}
