//! Follows a stream of events over as many connections as it takes. `event-stream.ts` on Node has the same rules.
//!
//! A server may close a stream's connection at any time. The client then polls: it waits, and asks with a GET for what
//! came after the last event that it saw.

use std::time::Duration;

use reqwest::{Method, Response, header};
use rmcp::model::{JsonRpcMessage, ServerNotification};
use tokio::time::Instant;

use super::{
    Asked, Channel,
    client::Client,
    content_type,
    events::{EVENT_STREAM, Events},
    status::retry_after,
};
use crate::fault::{Fault, Verdict};

/// The first pause before a poll, if the server names none. It doubles while connections fail or end at once.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Keeps `retry: 0` from making a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
/// After a connection that lasted this long, the pauses start anew.
const STEADY: Duration = Duration::from_secs(1);
/// How long to keep reading a stream after its reply. Its TCP connection can be reused only if it is read to the end.
const DRAIN: Duration = Duration::from_millis(50);
const GREETING_TIMEOUT: Duration = Duration::from_secs(2);

struct Patience {
    longest_pause: Duration,
    /// How many polls in a row may fail. A poll that only brings nothing new has not failed.
    most_failures: u32,
}

const FOR_A_REPLY: Patience = Patience { longest_pause: Duration::from_secs(2), most_failures: 5 };
const FOR_NOTICES: Patience = Patience { longest_pause: Duration::from_secs(30), most_failures: u32::MAX };

/// Why a GET gave no stream.
enum NoStream {
    ForNow { retry_after: Option<Duration> },
    ForGood,
}

pub(super) struct EventStream<'a> {
    channel: &'a Channel,
    patience: Patience,
    last_event_id: Option<String>,
    /// The pause that the server has asked for.
    retry: Option<Duration>,
    /// How many connections in a row have ended at once.
    short_connections: u32,
    /// How many polls in a row failed before the present connection was made.
    failures: u32,
}

impl<'a> EventStream<'a> {
    fn new(channel: &'a Channel, patience: Patience) -> Self {
        Self { channel, patience, last_event_id: None, retry: None, short_connections: 0, failures: 0 }
    }

    /// Delivers the events on a request's stream until its reply comes. Only the call's deadline limits the polls.
    pub async fn until_reply(channel: &'a Channel, mut response: Response, asked: &Asked<'_>) -> Result<(), Fault> {
        let mut stream = Self::new(channel, FOR_A_REPLY);
        // Since 2026-07-28, which has no `initialize`, a stream can't be resumed.
        let is_resumable = asked.is_initialize || channel.client.was_initialized();
        while !stream.read(response, Some(asked)).await? {
            let can_resume = is_resumable && stream.last_event_id.is_some();
            let resumed = if can_resume { stream.connect(stream.pause()).await } else { None };
            response =
                resumed.ok_or_else(|| Fault::may_have_run("the reply's stream was cut before the reply came"))?;
        }
        Ok(())
    }

    /// Keeps the server's own stream open, and delivers what comes on it, such as a notice that its tools have changed.
    /// Returns once the server no longer offers that stream.
    pub async fn listen(channel: &'a Channel) {
        let mut stream = Self::new(channel, FOR_NOTICES);
        let mut pause = Duration::ZERO;
        while let Some(response) = stream.connect(pause).await {
            if stream.failures > 0 {
                // Such a notice may have been lost while the stream was down.
                let changed = ServerNotification::ToolListChangedNotification(Default::default());
                channel.deliver(JsonRpcMessage::notification(changed), None);
            }
            if stream.read(response, None).await.is_err() {
                // An event was too large, and resuming would fetch it again.
                stream.last_event_id = None;
            }
            pause = stream.pause();
        }
    }

    /// Opens the stream after `pause`, and tries again while it fails for a cause that may pass.
    async fn connect(&mut self, mut pause: Duration) -> Option<Response> {
        self.failures = 0;
        while self.failures < self.patience.most_failures {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            match open(&self.channel.client, self.last_event_id.as_deref()).await {
                Ok(response) => return Some(response),
                Err(NoStream::ForGood) => return None,
                Err(NoStream::ForNow { retry_after }) => {
                    self.failures += 1;
                    pause = self.backoff(self.failures).max(self.retry.max(retry_after).unwrap_or_default());
                }
            }
        }
        None
    }

    fn pause(&self) -> Duration {
        self.retry.map_or_else(|| self.backoff(self.short_connections), |retry| retry.max(SHORTEST_PAUSE))
    }

    fn backoff(&self, setbacks: u32) -> Duration {
        FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(setbacks.saturating_sub(1))).min(self.patience.longest_pause)
    }

    /// Delivers the events of one connection. Returns true if the reply to `asked` was among them.
    async fn read(&mut self, response: Response, asked: Option<&Asked<'_>>) -> Result<bool, Fault> {
        let opened = Instant::now();
        let mut events = Events::new(response);
        while let Some(event) = events.next_event().await? {
            self.last_event_id = event.id.or(self.last_event_id.take());
            if self.channel.deliver_all(&event.data, asked).await? {
                let rest = async { while let Ok(Some(_)) = events.next_event().await {} };
                let _ = tokio::time::timeout(DRAIN, rest).await;
                return Ok(true);
            }
        }
        self.retry = events.retry().or(self.retry);
        self.short_connections = if opened.elapsed() < STEADY { self.short_connections.saturating_add(1) } else { 0 };
        Ok(false)
    }
}

async fn open(client: &Client, last_event_id: Option<&str>) -> Result<Response, NoStream> {
    let mut request = client.request(Method::GET).header(header::ACCEPT, EVENT_STREAM);
    if let Some(id) = last_event_id {
        // As text, a header may hold only ASCII, and an id may hold any character.
        request = request.header("last-event-id", id.as_bytes());
    }
    let response = client.send(request).await.map_err(|fault| match fault.verdict {
        Verdict::Final => NoStream::ForGood,
        Verdict::DidNotRun | Verdict::MayHaveRun => NoStream::ForNow { retry_after: None },
    })?;
    match response.status().as_u16() {
        200..300 if content_type(&response) == EVENT_STREAM => Ok(response),
        501 | 505 => Err(NoStream::ForGood),
        // The official servers answer 409 until they notice that the stream's last connection is gone.
        408 | 409 | 429 | 500.. => Err(NoStream::ForNow { retry_after: retry_after(&response) }),
        _ => Err(NoStream::ForGood),
    }
}

/// Whether the server uses the retired HTTP+SSE transport of 2024-11-05, which answers a GET with an `endpoint` event.
pub(super) async fn is_retired_sse(client: &Client) -> bool {
    let greeting = async {
        let mut events = Events::new(open(client, None).await.ok()?);
        loop {
            let event = events.next_event().await.ok()??;
            if !event.data.is_empty() {
                break Some(event.name);
            }
        }
    };
    tokio::time::timeout(GREETING_TIMEOUT, greeting).await.ok().flatten().is_some_and(|name| name == "endpoint")
}
