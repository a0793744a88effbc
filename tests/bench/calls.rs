//! Jobs for `rust.ts`: `calls SERVER_COMMAND...` reads the name of a job from each line of its input, and answers
//! with its result and the milliseconds that it took.

use std::error::Error;
use std::time::Instant;

use futures::TryStreamExt;
use records_mcp::{Client, Endpoint, ListRecordsInput, ListRecordsOutput};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Bare = RunningService<RoleClient, ()>;

#[derive(Default)]
struct Sum {
    count: usize,
    total: i64,
}

impl Sum {
    fn add(&mut self, value: i64) {
        self.count += 1;
        self.total += value;
    }

    fn of(page: &ListRecordsOutput) -> Self {
        Self { count: page.records.len(), total: page.records.iter().map(|record| record.value).sum() }
    }
}

async fn generated_paging(client: &Client) -> Result<Sum> {
    let mut sum = Sum::default();
    let mut records = client.list_records(ListRecordsInput::new()).items();
    while let Some(record) = records.try_next().await? {
        sum.add(record.value);
    }
    Ok(sum)
}

async fn bare_call(client: &Bare, input: ListRecordsInput) -> Result<ListRecordsOutput> {
    let arguments = serde_json::from_value(serde_json::to_value(input)?)?;
    let result = client.call_tool(CallToolRequestParams::new("list_records").with_arguments(arguments)).await?;
    Ok(serde_json::from_value(result.structured_content.ok_or("no structured content")?)?)
}

async fn bare_paging(client: &Bare) -> Result<Sum> {
    let (mut sum, mut input) = (Sum::default(), ListRecordsInput::new());
    loop {
        let page = bare_call(client, input).await?;
        page.records.iter().for_each(|record| sum.add(record.value));
        let Some(cursor) = page.next_cursor else { return Ok(sum) };
        input = ListRecordsInput::new().cursor(cursor);
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let command: Vec<String> = std::env::args().skip(1).collect();
    let (program, args) = command.split_first().ok_or("name the server's command")?;
    let generated = Client::builder().endpoint(Endpoint::stdio(program, args)).build()?;

    let piped = std::process::Stdio::piped;
    let mut server =
        tokio::process::Command::new(program).args(args).stdin(piped()).stdout(piped()).kill_on_drop(true).spawn()?;
    let bare = ().serve(server.stdout.take().zip(server.stdin.take()).ok_or("no pipes")?).await?;

    let mut jobs = BufReader::new(tokio::io::stdin()).lines();
    while let Some(job) = jobs.next_line().await? {
        let start = Instant::now();
        let Sum { count, total } = match job.as_str() {
            "generated call" => Sum::of(&generated.list_records(ListRecordsInput::new()).await?),
            "generated paging" => generated_paging(&generated).await?,
            "bare call" => Sum::of(&bare_call(&bare, ListRecordsInput::new()).await?),
            "bare paging" => bare_paging(&bare).await?,
            _ => return Err(format!("no job is named {job:?}").into()),
        };
        let ms = start.elapsed().as_secs_f64() * 1e3;
        println!("{}", json!({ "ms": ms, "line": format!("{count} records, total {total}") }));
    }
    Ok(())
}
