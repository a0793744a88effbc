//! `toolbind call`: one call, with its result as JSON.

use serde_json::{Map, Value};
use toolbind_runtime::call_mcp_tool;

use super::failure::{Failure, Status};
use super::source::{self, Binding, DEFAULT_SDK, Origin, Source, Target};
use super::terminal::{self, Spinner};
use crate::model::{ServerModel, Tool, server_slug};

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
    let input = read_input(args.input)?;
    let mut target = pick_server(args.source.targets(DEFAULT_SDK.as_ref())?, &args.tool)?;
    let spinner = Spinner::start(&format!("calling {}", args.tool));
    let Binding { model, server } = target.bind().await?;
    let tool = find_tool(&model, &args.tool).ok_or_else(|| unknown_tool(&target, &model, &args.tool))?;
    let result = call_mcp_tool::<Value>(&server, &tool.name, input).await;
    drop(spinner);
    let printed = match result {
        Ok(value) => terminal::print(format_args!("{value:#}")),
        Err(error) => Err(target.failure(&error)),
    };
    server.close().await;
    printed.map(|()| Status::Done)
}

fn read_input(mut text: String) -> Result<Map<String, Value>, Failure> {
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

fn pick_server(mut targets: Vec<Target>, name: &str) -> Result<Target, Failure> {
    let named = targets.iter().position(|target| without_server(name, &target.name).is_some());
    match (named.or((targets.len() == 1).then_some(0)), name.split_once('.')) {
        (Some(index), _) => Ok(targets.swap_remove(index)),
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
fn find_tool<'a>(model: &'a ServerModel, name: &str) -> Option<&'a Tool> {
    without_server(name, &model.name).into_iter().chain([name]).find_map(|name| {
        let by_wire_name = model.tools.iter().find(|tool| tool.name == name);
        by_wire_name.or_else(|| model.tools.iter().find(|tool| tool.function_name() == name || tool.method == name))
    })
}

fn unknown_tool(target: &Target, model: &ServerModel, name: &str) -> Failure {
    let server = &model.name;
    let name = without_server(name, server).unwrap_or(name);
    let wanted = name.to_lowercase();
    let likeness = |tool: &&Tool| strsim::sorensen_dice(&wanted, &tool.name.to_lowercase());
    let mut tools: Vec<(f64, &Tool)> = model.tools.iter().map(|it| (likeness(&it), it)).collect();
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
