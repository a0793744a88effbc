//! The MCP server with its three tools, and the state that lasts between scripts.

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
use tokio_util::sync::CancellationToken;
use toolbind_codegen::learn::Learner;
use toolbind_project::ServerEntry;
use toolbind_sandbox::{Event, Outcome, Policy};

use super::cancellations::Cancellations;
use super::nesting;
use super::runner::Runner;
use super::searcher::Searcher;
use super::stdio::Stdio;
use super::tools::{EXECUTE, EXECUTE_READ_ONLY, SEARCH, instructions, tools_in};
use crate::listener::serve_one;
use crate::scripting::{JobSettings, Scripting};
use crate::{Error, Options};

const MEDIA_BYTES: usize = 16_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// An MCP server with three tools, which search the tools of other servers and run scripts against them.
///
/// Clones share the servers, their connections and the running scripts.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

struct Shared {
    settings: JobSettings,
    entries: Vec<ServerEntry>,
    /// Set by `start` or the first request. That may have to ask an unnamed server for its name.
    servers: OnceCell<(Scripting, Arc<Searcher>)>,
    runner: Runner,
    script_size: usize,
    cancellations: Arc<Cancellations>,
}

#[derive(Deserialize)]
struct Script {
    code: String,
}

impl Gateway {
    /// A gateway to `servers`, none of which is contacted yet. Call it inside a Tokio runtime.
    ///
    /// The servers must all come from one config file or SDK folder, or else all from none.
    /// A server that is itself `toolbind serve` is left out, so that a config can list the gateway that reads it.
    pub fn new(servers: Vec<ServerEntry>, mut options: Options) -> Result<Self, Error> {
        options.learner.get_or_insert_with(Learner::in_passing);
        let entries = nesting::without_toolbind(servers);
        Ok(Self(Arc::new(Shared {
            runner: Runner::new(&options),
            settings: JobSettings::new(&options, &entries)?,
            entries,
            servers: OnceCell::new(),
            script_size: options.limits.script_size,
            cancellations: Arc::default(),
        })))
    }

    /// Starts to connect to the servers in the background, which the first request would otherwise do.
    ///
    /// It waits only for a server that was given no name. If that one is down, this fails, and the next request tries again.
    pub async fn start(&self) -> Result<(), Error> {
        self.servers().await.map(drop)
    }

    /// Runs a script when its turn comes, as the tool `execute` does. Dropping the future cancels it.
    ///
    /// An error means that there is no outcome, as when the gateway is busy. A script's own error is in its outcome.
    pub async fn run(&self, script: impl Into<String>) -> Result<Outcome, Error> {
        let (scripting, _) = self.servers().await?;
        self.0.runner.run(scripting.job(script.into(), |_| {})).await.map_err(Error::other)
    }

    /// Serves one host on standard input and output, until the host leaves or `stop` is cancelled.
    pub async fn serve_stdio(&self, stop: CancellationToken) -> Result<(), Error> {
        serve_one(self.clone(), Stdio::open(self.0.runner.backlog.clone(), stop)).await
    }

    /// Cancels every script, and waits for their outcomes. No script starts after this.
    pub async fn stop_scripts(&self) {
        self.0.runner.stop().await;
    }

    /// Stops the scripts and closes the servers. It fails if a call could not be written to the trace.
    pub async fn finish(&self) -> Result<(), Error> {
        self.stop_scripts().await;
        let Some((scripting, searcher)) = self.0.servers.get() else { return Ok(()) };
        searcher.stop();
        scripting.finish().await
    }

    pub(super) fn cancellations(&self) -> Arc<Cancellations> {
        self.0.cancellations.clone()
    }

    pub(super) fn script_size(&self) -> usize {
        self.0.script_size
    }

    async fn servers(&self) -> Result<&(Scripting, Arc<Searcher>), Error> {
        let start = async || {
            let scripting = Scripting::with_settings(self.0.settings.clone(), self.0.entries.clone()).await?;
            let searcher = Arc::new(Searcher::start(&scripting));
            Ok((scripting, searcher))
        };
        self.0.servers.get_or_try_init(start).await
    }

    async fn answer(&self, tool: &str, arguments: Value, calls: Arc<AtomicUsize>) -> Result<CallToolResult, String> {
        let (scripting, searcher) =
            self.servers().await.map_err(|error| format!("the server is down\nerror: {error}"))?;
        if tool == SEARCH {
            let text = searcher.clone().search(read(arguments)?).await?;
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
        let servers = self.0.servers.get().into_iter().flat_map(|(scripting, _)| scripting.servers());
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("toolbind", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(servers.map(|server| server.global.as_str())))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools_in(self.0.settings.time_zone.name())))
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
            // Ignore a failure: if the host is gone, the request is cancelled anyway.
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
    // MCP requires a link to have a name, which a script that builds one may leave out.
    if block["type"] == "resource_link" && !block["name"].is_string() {
        block["name"] = block["uri"].clone();
    }
    serde_json::from_value(block).unwrap_or_else(|error| ContentBlock::text(format!("a block was left out: {error}")))
}
