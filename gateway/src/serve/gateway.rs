//! The MCP server with its tools, and the state that lasts between scripts.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{OnceCell, Semaphore};
use tokio_util::sync::CancellationToken;
use toolbind_codegen::learn::Learner;
use toolbind_project::ServerEntry;
use toolbind_sandbox::{Event, Outcome, Policy};

use super::cancellations::Cancellations;
use super::exchange::Exchange;
use super::host::abilities_of;
use super::nesting;
use super::offerings::{Changes, ListKind, Offerings};
use super::reply_size::{limit_answer, limit_resources_in};
use super::searcher::Searcher;
use super::stdio::FromStdio;
use super::tools::{APPROVE, EXECUTE, EXECUTE_READ_ONLY, SEARCH, WAIT, instructions, tools_in};
use crate::cache::CacheFolder;
use crate::prompt::Abilities;
use crate::replicas::Replicas;
use crate::runs::{Action, Backlog, Host, HostResponse, RunReply, RunRequest, RunTools, Runs, Token};
use crate::scripting::{JobSettings, Scripting};
use crate::{Error, Options};

const MEDIA_BYTES: usize = 16_000_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long the first host that can ask its user waits for the servers to list the tools which that gives them.
const RELISTING_PATIENCE: Duration = Duration::from_secs(2);
/// The most requests for prompts and resources that are under way at once.
const MOST_OFFERING_REQUESTS: usize = 256;

/// An MCP server with three tools, which search the tools of other servers and run scripts against them.
///
/// It also lists `approve` if a call can need approval, and `wait` if a run can outlive its request. It offers the
/// servers' prompts and resources as its own.
///
/// Clones share the servers, their connections and the running scripts.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>, Option<Announcing>);

/// Marks a gateway that tells its host when a list has changed. Over HTTP, no connection lasts for that.
#[derive(Clone)]
struct Announcing {
    until: CancellationToken,
}

struct Servers {
    scripting: Scripting,
    searcher: Arc<Searcher>,
    offerings: Offerings,
}

struct Shared {
    settings: JobSettings,
    entries: Vec<ServerEntry>,
    /// Set by `start` or the first request. That may have to ask an unnamed server for its name.
    servers: OnceCell<Servers>,
    changes: Changes,
    offering_requests: Semaphore,
    runs: Runs,
    run_tools: RunTools,
    yield_after: Option<Duration>,
    script_size: usize,
    cancellations: Arc<Cancellations>,
}

#[derive(Deserialize)]
struct Script {
    code: String,
}

#[derive(Deserialize)]
struct Approval {
    run: Token,
    tool: String,
    arguments: Value,
}

#[derive(Deserialize)]
struct Waiting {
    run: Token,
    stop: Option<bool>,
}

impl Gateway {
    /// A gateway to `servers`, none of which is contacted yet. Call it inside a Tokio runtime.
    ///
    /// The servers must all come from one config file or SDK folder, or else all from none.
    /// A server that is itself `toolbind serve` is left out, so that a config can list the gateway that reads it.
    pub fn new(servers: Vec<ServerEntry>, mut options: Options) -> Result<Self, Error> {
        options.learner.get_or_insert_with(Learner::in_passing);
        let entries = nesting::without_toolbind(servers);
        let mut settings = JobSettings::new(&options, &entries)?.asking(Abilities::default());
        if options.cache && entries.iter().any(|entry| entry.endpoint.is_some()) {
            settings.cache = CacheFolder::open(options.on_event.clone());
        }
        let run_tools = RunTools { approve: settings.asks(), wait: settings.asks() || options.yield_after.is_some() };
        let runs = Runs::new(&options, run_tools, settings.replicas.clone());
        let cancellations = Arc::<Cancellations>::default();
        if let Some(replicas) = &settings.replicas {
            replicas.serve(runs.clone(), cancellations.clone());
        }
        let shared = Shared {
            settings,
            runs,
            run_tools,
            yield_after: options.yield_after,
            entries,
            servers: OnceCell::new(),
            changes: Changes::default(),
            offering_requests: Semaphore::new(MOST_OFFERING_REQUESTS),
            script_size: options.limits.script_size,
            cancellations,
        };
        Ok(Self(Arc::new(shared), None))
    }

    /// Starts to connect to the servers in the background, which the first request would otherwise do. One that
    /// the [cache](Options::cache) knows is left for its first call.
    ///
    /// It waits only for a server that was given no name. If that one is down, this fails, and the next request tries again.
    pub async fn start(&self) -> Result<(), Error> {
        self.servers().await.map(drop)
    }

    /// Runs a script when its turn comes, as the tool `execute` does. Dropping the future cancels it.
    ///
    /// It has no host to ask, so a call that needs approval is denied.
    ///
    /// An error means that there is no outcome, as when the gateway is busy. A script's own error is in its outcome.
    pub async fn run(&self, script: impl Into<String>) -> Result<Outcome, Error> {
        let Servers { scripting, .. } = self.servers().await?;
        self.0.runs.run_to_end(scripting.job(script.into(), |_| {})).await.map_err(Error::other)
    }

    /// Serves one host on standard input and output, until the host leaves or `stop` is cancelled.
    pub async fn serve_stdio(&self, stop: CancellationToken) -> Result<(), Error> {
        self.accept_stdio(stop).await.serve().await
    }

    /// Cancels every script, and waits for their outcomes. No script starts after this.
    pub async fn stop_scripts(&self) {
        self.0.runs.stop().await;
    }

    /// Stops the scripts and closes the servers. It fails if a call could not be written to the trace.
    pub async fn finish(&self) -> Result<(), Error> {
        self.stop_scripts().await;
        if let Some(replicas) = self.replicas() {
            replicas.stop().await;
        }
        let Some(Servers { scripting, searcher, offerings }) = self.0.servers.get() else { return Ok(()) };
        offerings.stop().await;
        searcher.stop().await;
        scripting.finish().await
    }

    /// The same gateway, for one host that stays connected.
    pub(super) fn announcing_changes_until(&self, until: CancellationToken) -> Self {
        Self(self.0.clone(), Some(Announcing { until }))
    }

    pub(super) fn cancellations(&self) -> Arc<Cancellations> {
        self.0.cancellations.clone()
    }

    pub(super) fn replicas(&self) -> Option<&Replicas> {
        self.0.settings.replicas.as_ref()
    }

    /// Ends each run that waits for a person, now or later. Call it when no answer can arrive any more.
    pub(super) fn end_waiting_runs(&self) {
        self.0.runs.end_waiting();
    }

    /// Takes a client's JSON-RPC response to an elicitation whose id was a token. It fails only if the response can't
    /// get to the process that holds the run; one that comes too late is ignored.
    pub(super) async fn deliver(&self, message: &Value) -> Result<(), String> {
        let run = message["id"].as_str().map(Token::from_host).filter(|run| run.ids().is_some());
        let Some(run) = run else { return Ok(()) };
        let response = match &message["error"] {
            Value::Null => HostResponse::Result(message["result"].clone()),
            error => HostResponse::Error {
                code: error["code"].as_i64().unwrap_or_default(),
                message: error["message"].as_str().unwrap_or_default().to_owned(),
            },
        };
        let request = RunRequest { run, action: Action::Deliver { response }, host: Host::default() };
        let RunReply::Result(failure) = self.0.runs.dispatch(request).await else { return Ok(()) };
        Err(failure.content.iter().filter_map(ContentBlock::as_text).map(|block| block.text.as_str()).collect())
    }

    pub(super) fn backlog(&self) -> Backlog {
        self.0.runs.backlog()
    }

    /// Offers these questions to the servers that start from now on.
    pub(super) fn offer_questions(&self, abilities: Abilities) {
        self.0.settings.offer_questions(abilities);
    }

    pub(super) fn settings(&self) -> &JobSettings {
        &self.0.settings
    }

    pub(super) fn script_size(&self) -> usize {
        self.0.script_size
    }

    async fn servers(&self) -> Result<&Servers, Error> {
        let start = async || {
            let scripting = Scripting::with_settings(self.0.settings.clone(), self.0.entries.clone()).await?;
            let searcher = Arc::new(Searcher::start(&scripting));
            let offerings = Offerings::start(&scripting, &self.0.changes);
            Ok(Servers { scripting, searcher, offerings })
        };
        self.0.servers.get_or_try_init(start).await
    }

    fn has_tool(&self, name: &str) -> bool {
        match name {
            APPROVE => self.0.run_tools.approve,
            WAIT => self.0.run_tools.wait,
            _ => [SEARCH, EXECUTE, EXECUTE_READ_ONLY].contains(&name),
        }
    }

    async fn answer(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        calls: Arc<AtomicUsize>,
    ) -> Result<CallToolResponse, String> {
        let (tool, arguments) = (&*request.name, Value::Object(request.arguments.unwrap_or_default()));
        let mut exchange = Exchange::new(self.0.runs.clone(), context, self.0.yield_after, tool != WAIT);
        let is_stdio = context.extensions.get::<FromStdio>().is_some();
        let reply = match (tool, request.request_state) {
            (SEARCH, _) => {
                let Servers { scripting, searcher, offerings } = self.servers_for_host(exchange.host()).await?;
                let query = read(arguments)?;
                let hinted = searcher.servers_to_hint_at(&query);
                let mut text = searcher.clone().search(query).await?;
                if let Some(servers) = hinted
                    && let Some(hint) = offerings.hint(scripting, servers).await
                {
                    text = format!("{text}\n{hint}");
                }
                return Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into());
            }
            // The host repeats its request with an answer. Whatever has become of the run, it must not start again.
            (_, Some(state)) => exchange.resume(&state, request.input_responses).await,
            (_, None) if request.input_responses.as_ref().is_some_and(|responses| !responses.is_empty()) => {
                return Err("inputResponses came without their requestState. Nothing was run or sent.".to_owned());
            }
            (APPROVE, None) => {
                let Approval { run, tool, arguments } = read(arguments)?;
                exchange.send(run, Action::Approve { tool, arguments }).await
            }
            (WAIT, None) => {
                let Waiting { run, stop } = read(arguments)?;
                exchange.send(run, if stop == Some(true) { Action::Stop } else { Action::Wait }).await
            }
            (_, None) => {
                let Servers { scripting, offerings, .. } = self.servers_for_host(exchange.host()).await?;
                let Script { code } = read(arguments)?;
                let mut policy = Policy::default();
                policy.read_only = tool == EXECUTE_READ_ONLY;
                let first_reply = self.0.runs.start(exchange.host(), |prompter, run| {
                    let prompter = if is_stdio { prompter.for_stdio_host() } else { prompter };
                    let job = scripting.job_with(code, prompter, move |event| {
                        calls.fetch_add(usize::from(matches!(event, Event::Call { .. })), Ordering::Relaxed);
                        run.observe(event);
                    });
                    job.layer(offerings.links.clone()).policy(policy).attachments(MEDIA_BYTES).store_long_result()
                });
                first_reply.await
            }
        };
        let mut response = exchange.respond(reply).await?;
        if is_stdio && let CallToolResponse::Complete(result) = &mut response {
            limit_resources_in(result);
        }
        Ok(response)
    }

    /// The servers, once they have been offered the questions that `host` can show.
    async fn servers_for_host(&self, host: Host) -> Result<&Servers, String> {
        self.offer_questions(host.abilities);
        let servers = self.servers().await.map_err(|error| format!("the server is down\nerror: {error}"))?;
        // Half of the host's time is kept for its request.
        let patience = host.time_left.map_or(RELISTING_PATIENCE, |left| RELISTING_PATIENCE.min(left / 2));
        servers.scripting.expect_questions(patience).await;
        Ok(servers)
    }

    /// The servers, for a request that may be the first to use one. An older server that has been used can't be offered
    /// questions any more, so it is offered those of this host first.
    async fn servers_to_fetch_from(&self, context: &RequestContext<RoleServer>) -> Result<&Servers, ErrorData> {
        let host = Host { abilities: abilities_of(context), ..Host::default() };
        self.servers_for_host(host).await.map_err(|text| ErrorData::internal_error(text, None))
    }

    async fn list<T: DeserializeOwned + Serialize>(
        &self,
        kind: ListKind,
        request: Option<PaginatedRequestParams>,
        context: &RequestContext<RoleServer>,
    ) -> Result<T, ErrorData> {
        let answer = async {
            let down = |error| ErrorData::internal_error(format!("the server is down\nerror: {error}"), None);
            let Servers { scripting, offerings, .. } = self.servers().await.map_err(down)?;
            offerings.list(scripting, kind, request.and_then(|request| request.cursor)).await
        };
        self.admit(context, answer).await
    }

    /// Waits for the `answer` to a request for prompts or resources, unless there are too many or the host cancels it.
    async fn admit<T: Serialize>(
        &self,
        context: &RequestContext<RoleServer>,
        answer: impl Future<Output = Result<T, ErrorData>>,
    ) -> Result<T, ErrorData> {
        let Ok(_place) = self.0.offering_requests.try_acquire() else {
            let busy = format!("the server is busy: {MOST_OFFERING_REQUESTS} such requests are under way");
            return Err(ErrorData::internal_error(busy, None));
        };
        let _registration = self.0.cancellations.register(context);
        let answer = context.ct.run_until_cancelled(answer).await;
        let answer = answer.unwrap_or_else(|| Err(ErrorData::internal_error("the request was cancelled", None)));
        if context.extensions.get::<FromStdio>().is_some() { limit_answer(answer) } else { answer }
    }
}

impl ServerHandler for Gateway {
    fn get_info(&self) -> ServerConfig {
        let servers = self.0.servers.get().into_iter().flat_map(|servers| servers.scripting.servers());
        // The host is answered before any server has said what it has.
        let mut capabilities = ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools();
        if self.1.is_some() {
            capabilities = capabilities.enable_prompts_list_changed().enable_resources_list_changed();
        }
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("toolbind", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(servers.map(|server| server.global.as_str())))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools_in(self.0.settings.time_zone.name(), self.0.run_tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.has_tool(&request.name) {
            let message = format!("Unknown tool: {}. Find it with {SEARCH}, and call it in {EXECUTE}.", request.name);
            return Err(ErrorData::invalid_params(message, None));
        }
        let _registration = self.0.cancellations.register(&context);
        let calls = Arc::new(AtomicUsize::new(0));
        // Only the request that starts a run sees its calls. A later one may be at another replica.
        let sees_calls = request.request_state.is_none() && ![APPROVE, WAIT].contains(&&*request.name);
        // Dropping the answer stops the run, unless the tool is `wait`.
        let answer = tokio::select! {
            answer = self.answer(request, &context, calls.clone()) => answer,
            () = context.ct.cancelled() => Err("the request was cancelled".to_owned()),
            never = report_progress(&context, sees_calls.then_some(&*calls)) => match never {},
        };
        Ok(answer.unwrap_or_else(|text| CallToolResult::error(vec![ContentBlock::text(text)]).into()))
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.list(ListKind::Prompts, request, &context).await
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.list(ListKind::Resources, request, &context).await
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        self.list(ListKind::Templates, request, &context).await
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let answer = async {
            let Servers { scripting, offerings, .. } = self.servers_to_fetch_from(&context).await?;
            offerings.get_prompt(scripting, &request.name, request.arguments.unwrap_or_default()).await
        };
        self.admit(&context, answer).await.map(GetPromptResponse::Complete)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let answer = async {
            let Servers { scripting, offerings, .. } = self.servers_to_fetch_from(&context).await?;
            offerings.read_resource(scripting, &request.uri).await
        };
        self.admit(&context, answer).await.map(ReadResourceResponse::Complete)
    }

    /// A host from before 2026-07-28 hears of changes without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Some(Announcing { until }) = self.1.clone() else { return };
        let (changes, host) = (self.0.changes.clone(), context.peer);
        tokio::spawn(async move {
            until.run_until_cancelled(changes.announce(|change| host.send_notification(change))).await
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to the capabilities.
        self.1.is_some().then(|| requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let Some(Announcing { until }) = &self.1 else { return Ok(()) };
        tokio::select! {
            () = self.0.changes.announce(|change| subscription.sink().send(change)) => {}
            () = subscription.cancelled() => {}
            () = until.cancelled() => {}
        }
        Ok(())
    }
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("invalid arguments: {error}"))
}

async fn report_progress(
    context: &RequestContext<RoleServer>,
    calls: Option<&AtomicUsize>,
) -> std::convert::Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for seconds in 1..u32::MAX {
            tokio::time::sleep(PROGRESS_INTERVAL).await;
            let mut progress = ProgressNotificationParam::new(token.clone(), seconds.into());
            progress.message = calls.map(|calls| format!("{} calls so far", calls.load(Ordering::Relaxed)));
            // Ignore a failure: if the host is gone, the request is cancelled anyway.
            let _ = context.peer.notify_progress(progress).await;
        }
    }
    std::future::pending().await
}
