//! `toolbind budget`: what tool definitions cost a model, called directly and through `serve`.

use serde::Serialize;
use serde_json::{Map, Value, json};
use tiktoken_rs::CoreBPE;
use toolbind_gateway::search::IndexedServer;

use super::failure::{Failure, Status};
use super::search::index_servers;
use super::source::{DEFAULT_SDK, Source};
use super::terminal;

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind budget --config .mcp.json
  toolbind budget --catalog github.json --json";

const BAR_WIDTH: usize = 24;
const CHARACTERS_A_TOKEN: usize = 4;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

/// The o200k tokens of one tool, one server or all.
#[derive(Default, Serialize)]
struct Cost {
    #[serde(skip_serializing_if = "String::is_empty")]
    server: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// The tokens of the name and description.
    description: usize,
    schemas: usize,
    tokens: usize,
    characters: usize,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let (indexed, status) = index_servers(args.source.entries(DEFAULT_SDK.as_ref())?).await;
    let tokenizer = tiktoken_rs::o200k_base().map_err(|error| Failure::failed(format!("no tokenizer: {error}")))?;
    let (mut tools, mut servers) = (Vec::new(), Vec::new());
    for server in &indexed {
        let own = tool_costs(server, &tokenizer);
        servers.push(Cost { server: server.name().to_owned(), ..sum(&own) });
        tools.extend(own);
    }
    for costs in [&mut tools, &mut servers] {
        costs.sort_by_key(|cost| std::cmp::Reverse(cost.tokens));
    }
    let total = sum(&servers);
    let estimate = total.characters.div_ceil(CHARACTERS_A_TOKEN);
    let instructions = toolbind_gateway::instructions(indexed.iter().map(|server| server.global.as_str()));
    let served = count(&tokenizer, &json!(toolbind_gateway::tools()).to_string()) + count(&tokenizer, &instructions);

    if args.json {
        let report =
            json!({ "tools": tools, "servers": servers, "total": total, "estimate": estimate, "serve": served });
        return terminal::print(report).map(|()| status);
    }
    terminal::print(format_args!("{}\n{}", table("tool", &tools), table("server", &servers)))?;
    terminal::print(format_args!(
        "{:>9}  tokens (o200k) for {} tools, called directly\n\
         {served:>9}  through `toolbind serve`\n\
         {estimate:>9}  for the same tools by the rule of thumb, four characters a token",
        total.tokens,
        tools.len(),
    ))?;
    Ok(status)
}

/// Each part is counted as the compact JSON that a host would send.
fn tool_costs(server: &IndexedServer, tokenizer: &CoreBPE) -> Vec<Cost> {
    let costs = server.tools().map(|tool| {
        let definition = tool.definition();
        let texts = [["name", "description"], ["inputSchema", "outputSchema"]].map(|keys| {
            let fields = keys.into_iter().filter_map(|key| Some((key.to_owned(), definition.get(key)?.clone())));
            Value::Object(fields.collect::<Map<_, _>>()).to_string()
        });
        let [description, schemas] = texts.each_ref().map(|text| count(tokenizer, text));
        let (server, tool) = (server.name().to_owned(), Some(tool.name.clone()));
        let characters = texts.iter().map(|text| text.chars().count()).sum();
        Cost { server, tool, description, schemas, tokens: description + schemas, characters }
    });
    costs.collect()
}

/// Counts the tokens in pieces, since the tokenizer takes quadratic time on one very long word.
fn count(tokenizer: &CoreBPE, text: &str) -> usize {
    const PIECE: usize = 8_000;
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(PIECE).map(|piece| tokenizer.encode_ordinary(&String::from_iter(piece)).len()).sum()
}

fn sum(costs: &[Cost]) -> Cost {
    costs.iter().fold(Cost::default(), |sum, cost| Cost {
        description: sum.description + cost.description,
        schemas: sum.schemas + cost.schemas,
        tokens: sum.tokens + cost.tokens,
        characters: sum.characters + cost.characters,
        ..sum
    })
}

/// `costs` come largest first.
fn table(heading: &str, costs: &[Cost]) -> String {
    let largest = costs.first().map_or(1, |cost| cost.tokens.max(1));
    let mut table = format!("{:>9} {:>12} {:>9}  {:BAR_WIDTH$}  {heading}\n", "tokens", "description", "schemas", "");
    for Cost { server, tool, description, schemas, tokens, .. } in costs {
        let (whole, solid) = ((tokens * BAR_WIDTH).div_ceil(largest), description * BAR_WIDTH / largest);
        let bar = "█".repeat(solid) + &"▒".repeat(whole - solid);
        let name = tool.as_ref().map_or(server.clone(), |tool| format!("{server}.{}", tool.replace(['\n', '\t'], " ")));
        table += &format!("{tokens:>9} {description:>12} {schemas:>9}  {bar:BAR_WIDTH$}  {name}\n");
    }
    table
}
