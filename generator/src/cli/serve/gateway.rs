//! The MCP server: its three tools, over all that lasts between scripts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use toolbind_sandbox::{Event, Outcome, Policy};

use super::cancellations::Cancellations;
use super::directory::Directory;
use super::runner::Runner;
use super::tools::{EXECUTE, EXECUTE_READ_ONLY, SEARCH, instructions, tools};
use crate::cli::failure::Failure;
use crate::cli::scripting::{Options, Rules, Scripting};
use crate::cli::source::Target;

const MEDIA_BYTES: usize = 16_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Gateway(Arc<Shared>);

struct Shared {
    rules: Rules,
    targets: Vec<Target>,
    /// Empty until a server that was typed without a name has told its own.
    servers: OnceCell<(Scripting, Arc<Directory>)>,
    runner: Runner,
    cancellations: Arc<Cancellations>,
}

#[derive(Deserialize)]
struct Script {
    code: String,
}

impl Gateway {
    pub fn new(options: &Options, runner: Runner, targets: Vec<Target>) -> Result<Self, Failure> {
        Ok(Self(Arc::new(Shared {
            rules: Rules::new(options, &targets)?,
            targets,
            servers: OnceCell::new(),
            runner,
            cancellations: Arc::default(),
        })))
    }

    /// Starts following the servers. After a failure, the next request tries again.
    pub async fn servers(&self) -> Result<&(Scripting, Arc<Directory>), Failure> {
        let start = async || {
            let scripting = Scripting::with_rules(self.0.rules.clone(), self.0.targets.clone()).await?;
            let directory = Arc::new(Directory::start(&scripting));
            Ok((scripting, directory))
        };
        self.0.servers.get_or_try_init(start).await
    }

    pub fn cancellations(&self) -> Arc<Cancellations> {
        self.0.cancellations.clone()
    }

    pub fn runner(&self) -> &Runner {
        &self.0.runner
    }

    pub async fn finish(&self) -> Result<(), Failure> {
        self.0.runner.stop().await;
        let Some((scripting, directory)) = self.0.servers.get() else { return Ok(()) };
        directory.stop();
        scripting.finish().await
    }

    async fn answer(&self, tool: &str, arguments: Value, calls: Arc<AtomicUsize>) -> Result<CallToolResult, String> {
        let (scripting, directory) =
            self.servers().await.map_err(|failure| format!("the server is down\n{failure}"))?;
        if tool == SEARCH {
            let text = directory.clone().search(read(arguments)?).await?;
            return Ok(CallToolResult::success(vec![ContentBlock::text(text)]));
        }
        let Script { code } = read(arguments)?;
        let mut policy = Policy::default();
        policy.read_only = tool == EXECUTE_READ_ONLY;
        let job = scripting.job(code, move |event| {
            calls.fetch_add(usize::from(matches!(event, Event::Call { .. })), Ordering::Relaxed);
        });
        self.0.runner.run(job.policy(policy).attachments(MEDIA_BYTES)).await.map(to_result)
    }
}

impl ServerHandler for Gateway {
    fn get_info(&self) -> ServerConfig {
        let members = self.0.servers.get().into_iter().flat_map(|(scripting, _)| scripting.members());
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("toolbind", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(members.map(|member| member.global.as_str())))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if ![SEARCH, EXECUTE, EXECUTE_READ_ONLY].contains(&&*request.name) {
            let message = format!("Unknown tool: {}. Find it with {SEARCH}, and call it in {EXECUTE}.", request.name);
            return Err(ErrorData::invalid_params(message, None));
        }
        let _registration = self.0.cancellations.register(&context);
        let calls = Arc::new(AtomicUsize::new(0));
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        // Dropping a run kills its worker, and cancels its calls.
        let answer = tokio::select! {
            answer = self.answer(&request.name, arguments, calls.clone()) => answer,
            () = context.ct.cancelled() => Err("the request was cancelled".to_owned()),
            never = report_progress(&context, &calls) => match never {},
        };
        Ok(answer.unwrap_or_else(|text| CallToolResult::error(vec![ContentBlock::text(text)])).into())
    }
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("invalid arguments: {error}"))
}

async fn report_progress(context: &RequestContext<RoleServer>, calls: &AtomicUsize) -> std::convert::Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for seconds in 1..u32::MAX {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            let mut progress = ProgressNotificationParam::new(token.clone(), seconds.into());
            progress.message = Some(format!("{} calls so far", calls.load(Ordering::Relaxed)));
            // A host that is gone shows as a cancellation.
            let _ = context.peer.notify_progress(progress).await;
        }
    }
    std::future::pending().await
}

fn to_result(outcome: Outcome) -> CallToolResult {
    let mut parts = vec![outcome.output.trim_end_matches('\n').to_owned()];
    parts.extend(outcome.result.iter().map(ToString::to_string));
    parts.extend(outcome.error.iter().map(|error| format!("error: {error}")));
    parts.extend(outcome.notes().iter().map(|note| format!("note: {note}")));
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() && outcome.attachments.is_empty() {
        parts.push("The script finished with no output. Return or console.log what you need.".to_owned());
    }
    let text = (!parts.is_empty()).then(|| ContentBlock::text(parts.join("\n")));
    let content = text.into_iter().chain(outcome.attachments.into_iter().map(to_block)).collect();
    if outcome.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

fn to_block(mut block: Value) -> ContentBlock {
    // MCP wants a link to have a name, and a script that makes one may not know.
    if block["type"] == "resource_link" && !block["name"].is_string() {
        block["name"] = block["uri"].clone();
    }
    serde_json::from_value(block).unwrap_or_else(|error| ContentBlock::text(format!("a block was left out: {error}")))
}
