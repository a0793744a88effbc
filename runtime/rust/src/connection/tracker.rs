//! Wraps any transport, to track what rmcp does not report: whether a request was sent, and which call's progress
//! or question arrives.

use std::{
    collections::{HashMap, VecDeque},
    pin::Pin,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicU8, Ordering},
    },
};

use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorCode, ErrorData, GetExtensions, GetMeta,
        JsonRpcMessage, ProgressToken, RequestId, ServerJsonRpcMessage, ServerNotification, ServerRequest,
        ServerResult,
    },
    service::InboundStreamOrigin,
    transport::Transport,
};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    callers::{Abandoned, Caller, Route},
    line::begin,
    tasks::TaskCaller,
};
use crate::{
    Elicitation, Progress,
    deadline::Deadline,
    elicitation::question_in,
    endpoint::Secrets,
    error::rewrite_json,
    fault::{NO_CODE, Rejection},
    lock,
    respondent::Addressee,
};

const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";

const UNSENT: u8 = 0;
const SENT: u8 = 1;
const WITHDRAWN: u8 = 2;

/// One try of one request. It travels to the transport in the request's extensions.
pub(crate) struct Exchange {
    /// Extra HTTP headers.
    pub headers: Vec<(String, String)>,
    deadline: Arc<Deadline>,
    addressee: Option<Addressee>,
    state: AtomicU8,
    rejection: OnceLock<Rejection>,
}

impl Exchange {
    pub(super) fn new(
        headers: Vec<(String, String)>,
        deadline: Arc<Deadline>,
        addressee: Option<Addressee>,
    ) -> Arc<Self> {
        Arc::new(Self { headers, deadline, addressee, state: AtomicU8::new(UNSENT), rejection: OnceLock::new() })
    }

    pub fn of(message: &ClientJsonRpcMessage) -> Option<Arc<Self>> {
        match message {
            JsonRpcMessage::Request(request) => request.request.extensions().get().cloned(),
            _ => None,
        }
    }

    /// Records that the request has provably not reached the server.
    pub fn mark_undelivered(&self) {
        self.state.store(WITHDRAWN, Ordering::SeqCst);
    }

    /// Keeps what the error that rmcp is about to deliver can't say, such as its HTTP status.
    pub fn note_rejection(&self, rejection: Rejection) {
        self.rejection.get_or_init(|| rejection);
    }

    pub(super) fn rejection(&self) -> Rejection {
        self.rejection.get().cloned().unwrap_or_default()
    }

    /// Prevents the request from being sent. Returns false if it has been sent already.
    pub(super) fn withdraw(&self) -> bool {
        self.leave_unsent(WITHDRAWN) != SENT
    }

    /// Changes the state to `next` if it is `UNSENT`, and returns the previous state.
    fn leave_unsent(&self, next: u8) -> u8 {
        self.state.compare_exchange(UNSENT, next, Ordering::SeqCst, Ordering::SeqCst).unwrap_or_else(|state| state)
    }
}

/// How HTTP refused the latest `server/discover`, since rmcp passes on no more than the JSON-RPC error. It travels to
/// the transport in that request's extensions.
#[derive(Clone, Default)]
pub(crate) struct Probe(Arc<Mutex<Rejection>>);

impl Probe {
    pub fn of(message: &ClientJsonRpcMessage) -> Option<&Self> {
        let JsonRpcMessage::Request(request) = message else { return None };
        request.request.extensions().get()
    }

    pub fn note_rejection(&self, rejection: Rejection) {
        *lock(&self.0) = rejection;
    }

    pub(super) fn rejection(&self) -> Rejection {
        lock(&self.0).clone()
    }

    fn attach_to(&self, message: &mut ClientJsonRpcMessage) {
        if let JsonRpcMessage::Request(request) = message
            && matches!(request.request, ClientRequest::DiscoverRequest(_))
        {
            self.note_rejection(Rejection::default());
            request.request.extensions_mut().insert(self.clone());
        }
    }
}

/// A request that waits for its reply.
struct Waiting {
    progress_token: Option<ProgressToken>,
    exchange: Arc<Exchange>,
    /// `None` for a request that causes no questions, such as a listing.
    caller: Option<Caller>,
    /// The task that the request starts or asks about.
    task: Weak<TaskCaller>,
}

/// A call that runs as a task. It is under way for as long as its `caller` lives.
struct RunningTask {
    caller: Weak<TaskCaller>,
    /// That of its first request on this connection, since a task goes on using the token of `tools/call`.
    progress_token: Option<ProgressToken>,
}

#[derive(Default)]
struct Requests {
    waiting: HashMap<RequestId, Waiting>,
    tasks: Vec<RunningTask>,
    abandoned: Abandoned,
}

impl Requests {
    /// Starts to track a request that is about to be sent, unless it has been withdrawn.
    fn start(&mut self, id: &RequestId, request: &mut ClientRequest, exchange: Arc<Exchange>, is_withdrawn: bool) {
        let new_caller = || Caller::new(exchange.addressee.clone(), exchange.deadline.clone());
        let is_call = matches!(request.method(), "tools/call" | "resources/read" | "prompts/get");
        let caller = (is_call && !is_withdrawn).then(new_caller);
        let progress_token = request.get_meta().get_progress_token();
        let task = TaskCaller::take_from(request);
        if request.method() == "tasks/cancel" {
            // The task may go on for a while, and ask. The reply to this request does not say that it has stopped.
            self.abandoned.add(&RequestId::String(format!("the task of {id}").into()), &new_caller());
        } else if let Some(caller) = task.clone() {
            self.tasks.retain(|task| task.caller.strong_count() > 0);
            if !self.tasks.iter().any(|task| task.caller.ptr_eq(&caller)) {
                self.tasks.push(RunningTask { caller, progress_token: progress_token.clone() });
            }
        }
        self.waiting.insert(id.clone(), Waiting { progress_token, exchange, caller, task: task.unwrap_or_default() });
    }

    /// Stops tracking a request that has had its reply, and returns whether it was still awaited. Some servers echo a
    /// numeric id as a string.
    fn finish(&mut self, id: &RequestId) -> bool {
        let waiting = &mut self.waiting;
        let finished = waiting.remove(id).or_else(|| waiting.remove(&RequestId::Number(id.to_string().parse().ok()?)));
        if finished.is_none() {
            self.abandoned.remove(id);
        }
        finished.is_some()
    }

    /// Stops waiting for a request that the server may still be working on.
    fn abandon(&mut self, id: &RequestId) {
        if let Some(Waiting { caller: Some(caller), exchange, .. }) = self.waiting.remove(id)
            && exchange.state.load(Ordering::SeqCst) == SENT
        {
            self.abandoned.add(id, &caller);
        }
    }

    /// A question belongs to the task that it names or, over HTTP, to the request on whose stream it comes.
    fn route(&mut self, question: Elicitation, task_id: Option<&str>, origin: Option<&InboundStreamOrigin>) -> Route {
        let tasks = Vec::from_iter(self.tasks.iter().filter_map(|task| task.caller.upgrade()));
        let carrier = match origin {
            Some(InboundStreamOrigin::OutboundRequest(id)) => Some(id),
            _ => None,
        };
        let named = tasks.iter().find(|task| task_id.is_some() && task.task_id() == task_id).cloned();
        if let Some(task) = named.or_else(|| self.waiting.get(carrier?)?.task.upgrade()) {
            return Route::choose(question, vec![&mut *lock(&task.caller)], &[]);
        }
        if let Some(id) = carrier {
            let caller = self.waiting.get_mut(id).and_then(|waiting| waiting.caller.as_mut());
            return Route::choose(question, Vec::from_iter(caller), &[]);
        }
        let mut of_tasks = Vec::from_iter(tasks.iter().map(|task| lock(&task.caller)));
        let callers = self.waiting.values_mut().filter_map(|waiting| waiting.caller.as_mut());
        let callers = callers.chain(of_tasks.iter_mut().map(|caller| &mut **caller));
        Route::choose(question, callers.collect(), &self.abandoned.people())
    }
}

pub(super) struct Tracker<T> {
    pub probe: Probe,
    transport: T,
    requests: Arc<Mutex<Requests>>,
    queued: VecDeque<ServerJsonRpcMessage>,
    secrets: Arc<Secrets>,
    tool_notices: watch::Sender<u64>,
    _ended: DropGuard,
}

impl<T> Tracker<T> {
    /// `ended` is cancelled when rmcp lets go of the transport.
    pub fn new(
        transport: T,
        secrets: Arc<Secrets>,
        tool_notices: watch::Sender<u64>,
        ended: CancellationToken,
    ) -> Self {
        Self {
            probe: Probe::default(),
            transport,
            requests: Arc::default(),
            queued: VecDeque::new(),
            secrets,
            tool_notices,
            _ended: ended.drop_guard(),
        }
    }

    fn finish(&self, id: &RequestId) -> bool {
        lock(&self.requests).finish(id)
    }

    /// Decides who answers a question. That is done here, since rmcp runs its handler later, when the calls under way
    /// may be others.
    fn address(&self, request: &mut ServerRequest) {
        let json = json!(request);
        let Some(params) = question_in(&json) else { return };
        let question = Elicitation::without_credentials(params, &self.secrets);
        let task_id = params["_meta"][RELATED_TASK]["taskId"].as_str();
        let route = lock(&self.requests).route(question, task_id, request.extensions().get::<InboundStreamOrigin>());
        request.extensions_mut().insert(route);
    }

    fn report_progress(&self, token: &ProgressToken, progress: Progress) {
        let requests = lock(&self.requests);
        let task = requests.tasks.iter().find(|task| task.progress_token.as_ref() == Some(token));
        let task = task.and_then(|task| task.caller.upgrade());
        let waiting = requests.waiting.values().find(|waiting| waiting.progress_token.as_ref() == Some(token));
        let exchange = waiting.map(|waiting| waiting.exchange.clone());
        // The caller's own code runs next, and may use the client.
        drop(requests);
        if let Some(task) = task {
            task.report_progress(progress);
        } else if let Some(exchange) = exchange {
            exchange.deadline.progress(progress);
        }
    }

    fn observe(&mut self, mut message: ServerJsonRpcMessage) -> ServerJsonRpcMessage {
        // Hide secrets before rmcp logs the error, since it may echo a credential. The data of an "unsupported version"
        // error stays as it is, because rmcp reads the supported versions from it.
        if let JsonRpcMessage::Error(failure) = &mut message {
            let ErrorData { code, message, data, .. } = &mut failure.error;
            *message = self.secrets.hide(message).into();
            if let Some(data) = data.as_mut().filter(|_| *code != ErrorCode::UNSUPPORTED_PROTOCOL_VERSION) {
                rewrite_json(data, &|text| self.secrets.hide(text));
            }
        }
        match &mut message {
            JsonRpcMessage::Response(response) => {
                // Leave the results of our own requests as raw JSON. rmcp's requests, such as the handshake, need
                // theirs typed.
                if let (false, ServerResult::CustomResult(raw)) = (self.finish(&response.id), &response.result)
                    && let Ok(typed) = ServerResult::deserialize(&raw.0)
                {
                    response.result = typed;
                }
            }
            JsonRpcMessage::Error(failure) => match &failure.id {
                Some(id) => drop(self.finish(id)),
                // An error without an id could answer any of the waiting requests, so fail them all.
                None => {
                    let text = format!("an error came for no particular call: {}", failure.error.message);
                    // Its code travels apart, so that it is not taken as proof that a call did not run.
                    let error = ErrorData::new(NO_CODE, text, None);
                    let mut requests = lock(&self.requests);
                    for waiting in requests.waiting.values() {
                        waiting.exchange.note_rejection(Rejection::of(&failure.error));
                    }
                    for id in Vec::from_iter(requests.waiting.keys().cloned()) {
                        requests.abandon(&id);
                        self.queued.push_back(JsonRpcMessage::error(error.clone(), Some(id)));
                    }
                }
            },
            // Act on these here, because rmcp might run its handler only after the call's result has been delivered.
            JsonRpcMessage::Notification(notification) => match &notification.notification {
                ServerNotification::ProgressNotification(notification) => {
                    let params = &notification.params;
                    let (progress, total, message) = (params.progress, params.total, params.message.clone());
                    self.report_progress(&params.progress_token, Progress { progress, total, message });
                }
                ServerNotification::ToolListChangedNotification(_) => {
                    self.tool_notices.send_modify(|count| *count += 1)
                }
                _ => {}
            },
            JsonRpcMessage::Request(request) => self.address(&mut request.request),
        }
        message
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tracker<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.probe.attach_to(&mut message);
        let mut tracked = None;
        let mut withdrawn = false;
        let exchange = Exchange::of(&message);
        match (&mut message, exchange) {
            (JsonRpcMessage::Request(request), Some(exchange)) => {
                withdrawn = exchange.leave_unsent(SENT) == WITHDRAWN;
                lock(&self.requests).start(&request.id, &mut request.request, exchange, withdrawn);
                tracked = Some((request.id.clone(), self.requests.clone()));
            }
            (JsonRpcMessage::Notification(notification), _) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notification.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    lock(&self.requests).abandon(id);
                }
            }
            _ => {}
        }
        // Start the send now, to keep messages in order. rmcp runs each send in its own task, and tasks start in any
        // order.
        let sending = (!withdrawn).then(|| begin(self.transport.send(message)));
        async move {
            let Some(mut sending) = sending else { return Ok(()) };
            (&mut sending).await;
            Pin::new(&mut sending).take_output().expect("it has just ended").inspect_err(|_| {
                if let Some((id, requests)) = tracked {
                    lock(&requests).abandon(&id);
                }
            })
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        if let Some(message) = self.queued.pop_front() {
            return Some(message);
        }
        let message = self.transport.receive().await?;
        Some(self.observe(message))
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}
