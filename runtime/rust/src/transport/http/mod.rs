//! Streamable HTTP: each message is a POST, answered by JSON or by a stream of events.

mod client;
mod events;
mod pool;
mod status;
mod stream;

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use reqwest::{Method, Response, StatusCode, header};
use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, ClientNotification, ErrorCode, GetExtensions, JsonRpcMessage, RequestId,
        ServerJsonRpcMessage, ServerResult,
    },
    service::InboundStreamOrigin,
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::{runtime::Handle, sync::mpsc};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub(crate) use self::pool::Pool;
use self::{client::Client, events::EVENT_STREAM, stream::EventStream};
use super::message::parse_messages;
use crate::{
    ErrorKind,
    connection::{Exchange, Probe},
    endpoint::HttpEndpoint,
    extras::RequestHeaders,
    fault::Fault,
    lock,
};

/// How long to wait for the server to accept a cancellation, or the DELETE that ends a session.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(1);
/// How long to wait for the id of a session whose handshake has been given up, so that it can be ended.
const LATE_SESSION_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct HttpTransport {
    channel: Arc<Channel>,
    inbox: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
}

struct Channel {
    client: Client,
    inbox: mpsc::UnboundedSender<ServerJsonRpcMessage>,
    /// For each request that still waits for its reply, a token that aborts its POST.
    open_requests: Mutex<HashMap<RequestId, CancellationToken>>,
    /// The server said in its handshake that it tells when one of its lists changes.
    announces_changes: AtomicBool,
    closed: CancellationToken,
}

impl HttpTransport {
    pub fn new(server: &str, endpoint: &HttpEndpoint) -> Result<Self, Fault> {
        let (sender, inbox) = mpsc::unbounded_channel();
        let channel = Channel {
            client: Client::new(server, endpoint)?,
            inbox: sender,
            open_requests: Mutex::default(),
            announces_changes: AtomicBool::new(false),
            closed: CancellationToken::new(),
        };
        Ok(Self { channel: Arc::new(channel), inbox })
    }
}

impl Transport<RoleClient> for HttpTransport {
    type Error = Fault;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        let channel = self.channel.clone();
        let stop = channel.closed.child_token();
        if let JsonRpcMessage::Request(request) = &message {
            lock(&channel.open_requests).insert(request.id.clone(), stop.clone());
        }
        async move {
            match &message {
                JsonRpcMessage::Request(request) => {
                    let outcome = stop.run_until_cancelled(channel.request(&message, &request.id)).await;
                    lock(&channel.open_requests).remove(&request.id);
                    outcome.unwrap_or(Ok(()))
                }
                _ => channel.notify(&message).await,
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> Result<(), Fault> {
        self.channel.closed.cancel();
        self.channel.end_session().await;
        Ok(())
    }
}

impl Drop for HttpTransport {
    fn drop(&mut self) {
        let was_closed = self.channel.closed.is_cancelled();
        self.channel.closed.cancel();
        // A handshake that is given up halfway drops its transport unclosed, though the server has opened a session.
        if !was_closed
            && self.channel.client.has_session()
            && let Ok(runtime) = Handle::try_current()
        {
            let channel = self.channel.clone();
            runtime.spawn(async move { channel.end_session().await });
        }
    }
}

impl Channel {
    async fn end_session(&self) {
        let client = &self.client;
        if client.has_session() {
            // A failure does no harm: the server lets the session expire by itself.
            let _ = tokio::time::timeout(CLOSING_TIMEOUT, client.send(client.request(Method::DELETE))).await;
        }
    }

    /// Posts `initialize` in a task that outlives the transport. The server opens a session even if we stop waiting, and
    /// only its response tells which one to end.
    async fn open_session(self: Arc<Self>, body: Value) -> Result<Response, Fault> {
        let given_up = || Fault::did_not_run("the handshake was given up");
        let posting = async move {
            let too_late = async {
                self.closed.cancelled().await;
                tokio::time::sleep(LATE_SESSION_TIMEOUT).await;
            };
            let response = tokio::select! {
                response = self.client.post(&body, &[]) => response?,
                () = too_late => return Err(given_up()),
            };
            if response.status().is_success() {
                self.client.start_session(&response);
                if self.closed.is_cancelled() {
                    self.end_session().await;
                }
            }
            Ok(response)
        };
        tokio::spawn(posting.in_current_span()).await.unwrap_or_else(|_| Err(given_up()))
    }

    /// Posts a request, and returns only once its reply is in the inbox. rmcp reports an error from `send` to that one
    /// call, so a failure while the reply is read leaves the other calls alone.
    async fn request(self: &Arc<Self>, message: &ClientJsonRpcMessage, id: &RequestId) -> Result<(), Fault> {
        let body = json!(message);
        let extra = Exchange::of(message);
        let param_headers = extra.as_ref().map_or(&[][..], |exchange| &exchange.headers);
        let asked = Asked { id, is_initialize: body["method"] == "initialize" };
        let response = if asked.is_initialize {
            self.clone().open_session(body).await?
        } else {
            self.client.post_with(&body, param_headers, RequestHeaders::of(message)).await?
        };
        if !response.status().is_success() {
            let (error, rejection) = status::refusal(&self.client, response, asked.is_initialize).await?;
            if let Some(exchange) = &extra {
                exchange.note_rejection(rejection);
            } else if let Some(probe) = Probe::of(message) {
                probe.note_rejection(rejection);
            }
            self.deliver(JsonRpcMessage::error(error, None), Some(&asked));
            return Ok(());
        }
        match content_type(&response).as_str() {
            // The reply will come on the session's GET stream, which `EventStream::listen` reads.
            _ if response.status() == StatusCode::ACCEPTED && self.client.has_session() => Ok(()),
            EVENT_STREAM => EventStream::until_reply(self, response, &asked).await,
            content_type => {
                let text = client::read_body(response).await?;
                let is_answered = self.deliver_all(&text, Some(&asked)).await?;
                if is_answered { Ok(()) } else { Err(status::not_mcp(content_type, &text)) }
            }
        }
    }

    async fn notify(self: Arc<Self>, message: &ClientJsonRpcMessage) -> Result<(), Fault> {
        let notification = match message {
            JsonRpcMessage::Notification(notification) => Some(&notification.notification),
            _ => None,
        };
        if let Some(ClientNotification::CancelledNotification(cancelled)) = notification {
            // Only older revisions, which begin with `initialize`, get the notification. Since 2026-07-28, a request is
            // cancelled by closing its stream.
            if self.client.was_initialized() {
                let _ = tokio::time::timeout(CLOSING_TIMEOUT, self.client.post(&json!(message), &[])).await;
            }
            if let Some(stop) = cancelled.params.request_id.as_ref().and_then(|id| lock(&self.open_requests).remove(id))
            {
                stop.cancel();
            }
            return Ok(());
        }
        let is_initialized = matches!(notification, Some(ClientNotification::InitializedNotification(_)));
        let response = self.client.post(&json!(message), &[]).await?;
        if !response.status().is_success()
            && let Err(fault) = status::refusal(&self.client, response, false).await
            && !(is_initialized && is_unknown_method(&fault))
        {
            return Err(fault);
        }
        if is_initialized && (self.client.has_session() || self.announces_changes.load(Ordering::Relaxed)) {
            tokio::spawn(async move { self.closed.run_until_cancelled(EventStream::listen(&self)).await });
        }
        Ok(())
    }

    /// Hands each message of a text to rmcp. True if one is the reply to `asked`.
    async fn deliver_all(&self, text: &str, asked: Option<&Asked<'_>>) -> Result<bool, Fault> {
        let mut messages = parse_messages(text);
        let reply = asked.and_then(|asked| asked.find_reply(&messages)).map(|at| messages.remove(at));
        for message in messages {
            match answered_id(&message) {
                // A request that is answered on another stream must not go on polling its own.
                Some(id) => lock(&self.open_requests).remove(id).iter().for_each(CancellationToken::cancel),
                // The request has its reply, so an error beside that is not about it, nor about every call.
                None if reply.is_some() && matches!(message, JsonRpcMessage::Error(_)) => continue,
                None => {}
            }
            let is_question = matches!(message, JsonRpcMessage::Request(_));
            self.deliver(message, asked.filter(|_| is_question));
        }
        let Some(reply) = reply else { return Ok(false) };
        if let JsonRpcMessage::Error(failure) = &reply
            && asked.is_some_and(|asked| !asked.is_initialize)
            && let Some(fault) = status::session_lost_behind_success(&self.client, &failure.error).await
        {
            return Err(fault);
        }
        self.deliver(reply, asked);
        Ok(true)
    }

    /// Hands rmcp a message that came in the response to `asked`.
    fn deliver(&self, mut message: ServerJsonRpcMessage, asked: Option<&Asked<'_>>) {
        match (&mut message, asked) {
            (JsonRpcMessage::Response(response), Some(asked)) if asked.is_initialize => {
                if let ServerResult::CustomResult(result) = &response.result {
                    self.note_handshake(&result.0);
                }
            }
            (JsonRpcMessage::Error(failure), Some(asked)) => failure.id = Some(asked.id.clone()),
            // The stream is all that tells which call a server's question belongs to.
            (JsonRpcMessage::Request(request), Some(asked)) => {
                request.request.extensions_mut().insert(InboundStreamOrigin::OutboundRequest(asked.id.clone()));
            }
            _ => {}
        }
        // This fails only after the transport is dropped, and then no call is waiting for the message.
        let _ = self.inbox.send(message);
    }

    fn note_handshake(&self, result: &Value) {
        self.client.set_version(result["protocolVersion"].as_str());
        let announces = ["tools", "prompts", "resources"]
            .into_iter()
            .any(|list| result["capabilities"][list]["listChanged"] == true);
        self.announces_changes.store(announces, Ordering::Relaxed);
    }
}

/// The request that a response belongs to.
struct Asked<'a> {
    id: &'a RequestId,
    is_initialize: bool,
}

impl Asked<'_> {
    /// The place of its reply. If no message has its id, an error is its reply, since servers often give an error a
    /// wrong id or none.
    fn find_reply(&self, messages: &[ServerJsonRpcMessage]) -> Option<usize> {
        let is_ours = |id: &RequestId| id.to_string() == self.id.to_string();
        let by_id = messages.iter().position(|message| answered_id(message).is_some_and(is_ours));
        by_id.or_else(|| messages.iter().position(|message| matches!(message, JsonRpcMessage::Error(_))))
    }
}

fn answered_id(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(failure) => failure.id.as_ref(),
        _ => None,
    }
}

/// Whether the server has only said that it does not know a method. Servers send that error with any status.
fn is_unknown_method(fault: &Fault) -> bool {
    fault.error.code() == Some(ErrorCode::METHOD_NOT_FOUND.0) && fault.error.kind() != ErrorKind::Auth
}

fn content_type(response: &Response) -> String {
    let value = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
