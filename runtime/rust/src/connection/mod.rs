//! One live connection, and the link that replaces it when it fails.

mod callers;
mod handler;
mod handshake;
mod in_flight;
mod line;
mod link;
mod listing;
mod param_headers;
mod roots_feed;
mod tasks;
mod tracker;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

pub(crate) use handler::Changes;
pub(crate) use handshake::{Dial, OpenTransport, open_with};
pub(crate) use line::Place;
pub use link::LiveConnection;
pub(crate) use link::{Link, LinkSettings};
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{ClientRequest, ErrorCode, ErrorData, GetExtensions, RequestMetaObject, ServerResult, SubscriptionFilter},
    service::{PeerRequestOptions, RunningService, Subscription},
    transport::DynamicTransportError,
};
use serde_json::{Map, Value, json};
pub(crate) use tasks::{Cancellation, TaskCaller};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
pub(crate) use tracker::{Exchange, Probe};

use self::{
    handler::Handler, in_flight::InFlight, param_headers::ParamHeaders, roots_feed::RootsFeed, tasks::OpenTasks,
};
use crate::{
    Error, ErrorKind, QuestionKinds,
    deadline::Deadline,
    elicitation::Elicitor,
    fault::{Fault, Rejection},
    lock,
    needed_links::with_needed_links,
    respondent::Addressee,
    trace::CallSpan,
    transport::Process,
};

type Service = RunningService<RoleClient, Handler>;

struct Session {
    service: Service,
    /// Cancelled once no reply can come any more.
    ended: CancellationToken,
    elicitor: Arc<Elicitor>,
    declared: QuestionKinds,
    roots: Option<Arc<RootsFeed>>,
}

pub(crate) struct Connection {
    peer: Peer<RoleClient>,
    /// Dropping the service closes the transport, so calls in flight keep a replaced connection open.
    service: Mutex<Option<Service>>,
    ended: CancellationToken,
    origin: Origin,
    broken: AtomicBool,
    param_headers: Mutex<Option<ParamHeaders>>,
    elicitor: Arc<Elicitor>,
    /// The kinds of question that its handshake declared.
    declared: QuestionKinds,
    usage: Mutex<Usage>,
    open_tasks: OpenTasks,
    /// For a server from before MCP 2026-07-28, with the task that tells it of changes.
    roots: Option<(Arc<RootsFeed>, AbortOnDropHandle<()>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// It has carried no call, so nothing is lost if it is opened again.
    Unused,
    Used,
    /// It gives way to a connection that declares more kinds of question.
    Retired,
}

/// The URL or process at the other end, for error messages.
#[derive(Clone, Default)]
struct Origin {
    shown: Option<(&'static str, String)>,
    process: Option<Process>,
    is_http: bool,
}

impl Origin {
    fn describe(&self, fault: Fault) -> Fault {
        let endpoint = self.shown.clone();
        let stderr = self.process.as_ref().map(|process| ("stderr", process.stderr_tail()));
        endpoint
            .into_iter()
            .chain(stderr)
            .fold(fault, |fault, (label, text)| fault.map_error(|error| error.with_detail(label, text)))
    }

    /// Says how the connection ended, with the exit status if the server was a process.
    async fn ending(&self) -> String {
        let status = match &self.process {
            Some(process) => process.exit_status().await,
            None => None,
        };
        status.map_or_else(|| "the connection closed".to_owned(), |status| format!("the server exited ({status})"))
    }
}

impl Connection {
    fn new(Session { service, ended, elicitor, declared, roots }: Session, origin: Origin) -> Self {
        let mut connection = Self {
            peer: service.peer().clone(),
            service: Mutex::new(Some(service)),
            ended,
            origin,
            broken: AtomicBool::new(false),
            param_headers: Mutex::default(),
            elicitor,
            declared,
            usage: Mutex::new(Usage::Unused),
            open_tasks: OpenTasks::default(),
            roots: None,
        };
        if let Some(feed) = roots.filter(|_| connection.has_sessions()) {
            feed.note_handshake();
            let announcing = tokio::spawn(feed.clone().announce_changes(connection.peer.clone()));
            connection.roots = Some((feed, AbortOnDropHandle::new(announcing)));
        }
        connection
    }

    async fn until_roots_are_applied(&self) {
        if let Some((feed, _)) = &self.roots {
            feed.until_applied().await;
        }
    }

    /// Retires the connection if it is unused and has declared less than is offered now. Returns whether it is retired.
    fn retire_if_outdated(&self) -> bool {
        let mut usage = lock(&self.usage);
        if *usage == Usage::Unused && self.declared != self.elicitor.offered() && self.has_sessions() {
            *usage = Usage::Retired;
        }
        *usage == Usage::Retired
    }

    /// Keeps the connection from being retired, since a call is about to go over it. False if it is too late.
    fn reserve_for_call(&self) -> bool {
        self.retire_if_outdated();
        let mut usage = lock(&self.usage);
        if *usage == Usage::Unused {
            *usage = Usage::Used;
        }
        *usage == Usage::Used
    }

    /// Since MCP 2026-07-28, each request says for itself which kinds of question can be asked.
    fn request_options(&self, addressee: Option<&Addressee>) -> PeerRequestOptions {
        let kinds = addressee.map_or_else(|| self.elicitor.offered(), |addressee| addressee.respondent.kinds());
        if kinds == self.declared || self.has_sessions() {
            return PeerRequestOptions::no_options();
        }
        let mut meta = RequestMetaObject::new();
        meta.set_client_capabilities(self.elicitor.capabilities(kinds));
        PeerRequestOptions::no_options().with_meta(meta)
    }

    fn trace_request(&self, call: Option<CallSpan>, id: &rmcp::model::RequestId) {
        let Some(call) = call else { return };
        let info = self.peer.peer_info();
        let transport = if self.origin.is_http { Some("tcp") } else { self.origin.process.as_ref().map(|_| "pipe") };
        call.record_request(id, info.as_ref().map(|info| info.protocol_version.as_str()), transport);
    }

    fn is_usable(&self) -> bool {
        !self.broken.load(Ordering::Relaxed) && !self.peer.is_transport_closed()
    }

    /// Whether the revision in use is one from before 2026-07-28.
    fn has_sessions(&self) -> bool {
        self.peer.peer_info().is_none_or(|info| info.protocol_version.has_initialize())
    }

    async fn close(&self) {
        self.broken.store(true, Ordering::Relaxed);
        self.open_tasks.cancel_all().await;
        let service = lock(&self.service).take();
        if let Some(service) = service {
            // It fails only if the service's task panicked, which has ended it too.
            let _ = service.cancel().await;
        }
        if let Some(process) = &self.origin.process {
            process.stop().await;
        }
    }

    /// Sends one request, and returns its result as the server wrote it. `place` is released once the request is
    /// queued, which lets the next request go.
    pub async fn exchange(
        &self,
        mut request: ClientRequest,
        headers: Vec<(String, String)>,
        deadline: &Arc<Deadline>,
        addressee: Option<&Addressee>,
        place: Option<Place>,
    ) -> Result<Value, Fault> {
        let call_span = CallSpan::take_from(&mut request);
        let may_be_task = request.method() == "tools/call";
        let is_about_task = request.method().starts_with("tasks/");
        let exchange = Exchange::new(headers, deadline.clone(), addressee.cloned());
        request.extensions_mut().insert(exchange.clone());
        let queued = self.peer.send_request_with_option(request, self.request_options(addressee)).await;
        drop(place);
        let outcome = match queued {
            Ok(handle) => {
                self.trace_request(call_span, &handle.id);
                InFlight::new(handle, &self.ended).reply().await
            }
            Err(error) => Err(error),
        };
        let fault = match outcome {
            Ok(ServerResult::CustomResult(result)) => return of_known_type(result.0, may_be_task),
            Ok(typed) => return of_known_type(json!(typed), may_be_task),
            Err(ServiceError::McpError(error)) => return Err(rpc_fault(error).with_rejection(exchange.rejection())),
            Err(ServiceError::TransportSend(error)) => transport_fault(error),
            Err(ServiceError::TransportClosed) => {
                self.broken.store(true, Ordering::Relaxed);
                let ending = self.origin.ending().await;
                if exchange.withdraw() {
                    Fault::did_not_run(ending).broken()
                } else {
                    Fault::may_have_run(format!("{ending} before the reply came")).broken()
                }
            }
            Err(other) => Fault::fatal(ErrorKind::Protocol, other.to_string()),
        };
        // An outage that only a task has met must not cost the other calls their session.
        self.broken.fetch_or(if is_about_task { fault.ends_session() } else { fault.broken }, Ordering::Relaxed);
        Err(self.origin.describe(fault))
    }

    /// The changes of its lists that the server announces only to subscribers, as servers do since MCP 2026-07-28.
    /// `None` if it is older, or announces none.
    pub fn changes_to_subscribe_to(&self) -> Option<SubscriptionFilter> {
        let info = self.peer.peer_info().filter(|_| !self.has_sessions())?;
        let (offered, if_true) = (&info.capabilities, |flag: Option<bool>| flag.filter(|tells| *tells));
        let mut filter = SubscriptionFilter::new();
        filter.tools_list_changed = offered.tools.as_ref().and_then(|tools| if_true(tools.list_changed));
        filter.prompts_list_changed = offered.prompts.as_ref().and_then(|prompts| if_true(prompts.list_changed));
        filter.resources_list_changed = offered.resources.as_ref().and_then(|all| if_true(all.list_changed));
        (filter != SubscriptionFilter::new()).then_some(filter)
    }

    /// `None` if the server refuses.
    pub async fn subscribe(&self, changes: SubscriptionFilter) -> Option<Subscription> {
        self.peer.listen(changes).await.ok()
    }

    pub fn is_http(&self) -> bool {
        self.origin.is_http
    }

    /// Whether arguments marked `x-mcp-header` travel in headers too.
    pub fn mirrors_params(&self) -> bool {
        self.origin.is_http && !self.has_sessions()
    }

    /// The `Mcp-Param-*` headers of a call. Finding them needs the tools' schemas, so the tools are listed first: once
    /// if headers are `expected`, and again if the server has reported a `mismatch`.
    pub async fn param_headers(
        &self,
        tool: &str,
        arguments: &Map<String, Value>,
        expected: bool,
        mismatch: bool,
        deadline: &Arc<Deadline>,
    ) -> Result<Vec<(String, String)>, Fault> {
        if !self.mirrors_params() {
            return Ok(Vec::new());
        }
        if mismatch || (expected && lock(&self.param_headers).is_none()) {
            let tools = self.tools(deadline).await.map_err(Fault::before_the_call)?;
            *lock(&self.param_headers) = Some(ParamHeaders::from_tools(&tools));
        }
        lock(&self.param_headers).as_ref().map_or(Ok(Vec::new()), |known| known.of(tool, arguments))
    }
}

/// Refuses a result with an unknown `resultType`, which would otherwise look like an empty result.
fn of_known_type(mut result: Value, may_be_task: bool) -> Result<Value, Fault> {
    let message = match &result["resultType"] {
        _ if !result.is_object() => "the result is not an object".to_owned(),
        known if known.is_null() || known == "complete" || known == "input_required" => return Ok(result),
        known if may_be_task && known == "task" => return Ok(result),
        other => format!("the result is of the type {other}, which this client does not know"),
    };
    result.get_mut("structuredContent").into_iter().for_each(crate::folded::unfold);
    Err(Error::new(ErrorKind::Protocol, message).with_raw(result).into())
}

pub(crate) fn rpc_fault(error: ErrorData) -> Fault {
    let kind = if error.code == ErrorCode::INVALID_PARAMS { ErrorKind::InvalidArguments } else { ErrorKind::Protocol };
    let data = error.data.as_ref().map(Value::to_string).unwrap_or_default();
    let failure = Error::new(kind, error.message.clone()).with_detail("data", data);
    Fault::from(with_needed_links(failure, &error)).with_code(error.code.0).with_rejection(Rejection::of(&error))
}

/// Our own transports fail with a [`Fault`]. If a caller's transport fails, assume that the request may have run.
fn transport_fault(error: DynamicTransportError) -> Fault {
    match error.error.downcast::<Fault>() {
        Ok(fault) => *fault,
        Err(other) => Fault::may_have_run(format!("the transport failed: {other}")).broken(),
    }
}
