//! `toolbind search`: finds tools by words.

use std::sync::Arc;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use futures::future::join_all;
use serde_json::json;
use toolbind_gateway::search::{Detail, IndexedServer, SearchIndex, declare_in_full};
use toolbind_gateway::{Connector, assign_globals, sandbox_policy};
use toolbind_project::ServerEntry;

use super::failure::{Failure, Status};
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind search                              List every tool of the SDK
  toolbind search open pull requests --limit 3 --detail types
  toolbind search rooms.setVolume --detail types
  toolbind search weather --config .mcp.json --json";

const DEFAULT_LIMIT: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// What the tool should do, or its name
    words: Vec<String>,
    /// Show at most this many [default: 10, or with no words all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// How much to show of each
    #[arg(long, default_value = "summary", value_parser = detail())]
    detail: Detail,
    /// Print an array of objects with `server`, `tool`, `function` and, by detail, `description` and `types`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

fn detail() -> impl TypedValueParser<Value = Detail> {
    let values = [
        PossibleValue::new("names").help("Function names"),
        PossibleValue::new("summary").help("Names with the start of their descriptions"),
        PossibleValue::new("types").help("TypeScript declarations"),
    ];
    PossibleValuesParser::new(values).map(|name| match name.as_str() {
        "names" => Detail::Names,
        "summary" => Detail::Summary,
        _ => Detail::Types,
    })
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let (servers, status) = index_servers(args.source.entries(DEFAULT_SDK.as_ref())?).await;
    let (index, query) = (SearchIndex::new(servers), args.words.join(" "));
    let mut hits = index.search(&query);
    hits.truncate(args.limit.unwrap_or(if query.trim().is_empty() { usize::MAX } else { DEFAULT_LIMIT }));
    if args.json {
        let objects = hits.iter().map(|hit| {
            let mut object =
                json!({ "server": hit.server.name(), "tool": hit.tool.name, "function": hit.tool.function });
            if args.detail != Detail::Names {
                object["description"] = hit.tool.definition()["description"].take();
            }
            if args.detail == Detail::Types {
                object["types"] = hit.show(Detail::Types).into();
            }
            object
        });
        terminal::print(json!(objects.collect::<Vec<_>>()))?;
    } else if hits.is_empty() {
        terminal::remark("note", "no tool matches; try other words, or none to list all");
    } else if args.detail == Detail::Types {
        terminal::print(declare_in_full(&hits))?;
    } else {
        terminal::print(hits.iter().map(|hit| hit.show(args.detail)).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(status)
}

/// Each server's saved tools or, failing those, its live ones. One that fails is reported, and shows in the status.
pub(super) async fn index_servers(mut entries: Vec<ServerEntry>) -> (Vec<Arc<IndexedServer>>, Status) {
    let policies = Vec::from_iter(entries.first().map(|entry| sandbox_policy(entry.policy())));
    let connector = Connector::new(terminal::on_event(), None);
    let spinner = Spinner::start("reading the tools");
    let catalogs = join_all(entries.iter_mut().map(|entry| connector.catalog(entry))).await;
    drop(spinner);
    let globals = assign_globals(&entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>());
    let (mut servers, mut status) = (Vec::new(), Status::Done);
    for ((entry, global), catalog) in entries.into_iter().zip(globals).zip(catalogs) {
        match catalog.and_then(|catalog| IndexedServer::new(&connector, Arc::new(entry), &global, catalog, &policies)) {
            Ok(server) => servers.push(Arc::new(server)),
            Err(error) => status = status.max(Failure::from(error).report()),
        }
    }
    (servers, status)
}
