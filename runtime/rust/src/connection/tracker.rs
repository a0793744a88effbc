//! Wraps any transport, to track what rmcp does not report: whether a request was sent, and which call's progress
//! arrives.

use std::{
    collections::{HashMap, VecDeque},
    pin::Pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU8, Ordering},
    },
};

use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, ClientNotification, ErrorCode, ErrorData, GetExtensions, GetMeta, JsonRpcMessage,
        ProgressToken, RequestId, ServerJsonRpcMessage, ServerNotification, ServerResult,
    },
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::line::begin;
use crate::{Progress, deadline::Deadline, endpoint::Secrets, lock};

const UNSENT: u8 = 0;
const SENT: u8 = 1;
const WITHDRAWN: u8 = 2;

/// One try of one request. It travels to the transport in the request's extensions.
pub(crate) struct Exchange {
    /// Extra HTTP headers.
    pub headers: Vec<(String, String)>,
    deadline: Arc<Deadline>,
    state: AtomicU8,
}

impl Exchange {
    pub(super) fn new(headers: Vec<(String, String)>, deadline: Arc<Deadline>) -> Arc<Self> {
        Arc::new(Self { headers, deadline, state: AtomicU8::new(UNSENT) })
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

    /// Prevents the request from being sent. Returns false if it has been sent already.
    pub(super) fn withdraw(&self) -> bool {
        self.leave_unsent(WITHDRAWN) != SENT
    }

    /// Changes the state to `next` if it is `UNSENT`, and returns the previous state.
    fn leave_unsent(&self, next: u8) -> u8 {
        self.state.compare_exchange(UNSENT, next, Ordering::SeqCst, Ordering::SeqCst).unwrap_or_else(|state| state)
    }
}

type Waiting = HashMap<RequestId, (Option<ProgressToken>, Arc<Exchange>)>;

pub(super) struct Tracker<T> {
    transport: T,
    waiting: Arc<Mutex<Waiting>>,
    queued: VecDeque<ServerJsonRpcMessage>,
    secrets: Arc<Secrets>,
    _ended: DropGuard,
}

impl<T> Tracker<T> {
    /// `ended` is cancelled when rmcp lets go of the transport.
    pub fn new(transport: T, secrets: Arc<Secrets>, ended: CancellationToken) -> Self {
        Self { transport, waiting: Arc::default(), queued: VecDeque::new(), secrets, _ended: ended.drop_guard() }
    }

    /// Stops tracking a request, and returns whether it was tracked. Some servers echo a numeric id as a string.
    fn finish(&self, id: &RequestId) -> bool {
        let mut waiting = lock(&self.waiting);
        waiting.remove(id).or_else(|| waiting.remove(&RequestId::Number(id.to_string().parse().ok()?))).is_some()
    }

    fn observe(&mut self, mut message: ServerJsonRpcMessage) -> ServerJsonRpcMessage {
        // Hide secrets before rmcp logs the error, since it may echo a credential. The data of an "unsupported version"
        // error stays as it is, because rmcp reads the supported versions from it.
        if let JsonRpcMessage::Error(failure) = &mut message {
            let ErrorData { code, message, data, .. } = &mut failure.error;
            *message = self.secrets.hide(message).into();
            if let Some(data) = data.as_mut().filter(|_| *code != ErrorCode::UNSUPPORTED_PROTOCOL_VERSION) {
                hide_in(data, &self.secrets);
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
                    let error = ErrorData::internal_error(
                        format!("an error came for no particular call: {}", failure.error.message),
                        None,
                    );
                    self.queued.extend(
                        lock(&self.waiting).drain().map(|(id, _)| JsonRpcMessage::error(error.clone(), Some(id))),
                    );
                }
            },
            // Report progress here, because rmcp might run its handler only after the call's result has been delivered.
            JsonRpcMessage::Notification(notification) => {
                if let ServerNotification::ProgressNotification(notification) = &notification.notification {
                    let params = &notification.params;
                    let exchange = lock(&self.waiting)
                        .values()
                        .find(|(token, _)| token.as_ref() == Some(&params.progress_token))
                        .map(|(_, exchange)| exchange.clone());
                    if let Some(exchange) = exchange {
                        exchange.deadline.progress(Progress {
                            progress: params.progress,
                            total: params.total,
                            message: params.message.clone(),
                        });
                    }
                }
            }
            JsonRpcMessage::Request(_) => {}
        }
        message
    }
}

fn hide_in(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.hide(text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| hide_in(field, secrets)),
        _ => {}
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tracker<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let mut tracked = None;
        let mut withdrawn = false;
        match (&message, Exchange::of(&message)) {
            (JsonRpcMessage::Request(request), Some(exchange)) => {
                withdrawn = exchange.leave_unsent(SENT) == WITHDRAWN;
                lock(&self.waiting)
                    .insert(request.id.clone(), (request.request.get_meta().get_progress_token(), exchange));
                tracked = Some((request.id.clone(), self.waiting.clone()));
            }
            (JsonRpcMessage::Notification(notification), _) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notification.notification {
                    cancelled.params.request_id.as_ref().map(|id| self.finish(id));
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
                if let Some((id, waiting)) = tracked {
                    lock(&waiting).remove(&id);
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
