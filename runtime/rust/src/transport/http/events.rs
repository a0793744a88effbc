//! Reads server-sent events, and resumes a stream that was cut.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use futures::StreamExt;
use reqwest::{Method, Response, header};
use sse_stream::SseStream;

use super::{Asked, Channel, client::Client, content_type};
use crate::{
    ErrorKind,
    fault::Fault,
    transport::{MAX_MESSAGE_BYTES, TOO_LARGE},
};

/// How many times in a row a stream is opened again without bringing a new event.
const MAX_FRUITLESS_RESUMES: u32 = 3;
const DEFAULT_RETRY: Duration = Duration::from_millis(250);
/// How long to keep reading a stream after its reply. Its TCP connection can be reused only if it is read to the end.
const DRAIN: Duration = Duration::from_millis(50);

pub(super) struct EventStream<'a> {
    channel: &'a Channel,
    last_event_id: Option<String>,
    retry: Duration,
    fruitless_resumes: u32,
}

impl<'a> EventStream<'a> {
    pub fn new(channel: &'a Channel) -> Self {
        Self { channel, last_event_id: None, retry: DEFAULT_RETRY, fruitless_resumes: 0 }
    }

    /// Delivers the events on a request's stream until its reply comes. A stream that is cut is resumed if it can be.
    pub async fn until_reply(mut self, mut response: Response, asked: &Asked<'_>) -> Result<(), Fault> {
        while !self.read(response, Some(asked)).await? {
            let can_resume = self.last_event_id.is_some() && self.channel.client.was_initialized();
            let resumed = if can_resume { self.resume().await } else { None };
            response =
                resumed.ok_or_else(|| Fault::may_have_run("the reply's stream was cut before the reply came"))?;
        }
        Ok(())
    }

    /// Keeps the session's GET stream open, and delivers what the server sends on it, such as a notice that its tools
    /// have changed. Returns once the server no longer offers that stream.
    pub async fn listen(mut self) {
        let mut stream = open(&self.channel.client, None).await;
        while let Some(response) = stream {
            let opened = tokio::time::Instant::now();
            let _ = self.read(response, None).await;
            // Proxies cut a quiet stream now and then. A stream that stayed open for a while is not a failed attempt.
            if opened.elapsed() > self.retry * 4 {
                self.fruitless_resumes = 0;
            }
            stream = self.resume().await;
        }
    }

    async fn resume(&mut self) -> Option<Response> {
        self.fruitless_resumes += 1;
        if self.fruitless_resumes > MAX_FRUITLESS_RESUMES {
            return None;
        }
        tokio::time::sleep(self.retry).await;
        open(&self.channel.client, self.last_event_id.as_deref()).await
    }

    /// Delivers the events of one response. Returns true if the reply to `asked` was among them.
    async fn read(&mut self, response: Response, asked: Option<&Asked<'_>>) -> Result<bool, Fault> {
        let unparsed = AtomicUsize::new(0);
        let mut unfinished_line = Vec::new();
        let chunks = response.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(io::Error::other)?;
            let within_limit = unparsed.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() <= MAX_MESSAGE_BYTES;
            within_limit.then(|| whole_lines(&mut unfinished_line, &chunk)).ok_or_else(|| io::Error::other(TOO_LARGE))
        });
        let mut events = std::pin::pin!(SseStream::from_bytes_stream(chunks));
        while let Some(Ok(event)) = events.next().await {
            unparsed.store(0, Ordering::Relaxed);
            if event.id.is_some() && event.id != self.last_event_id {
                (self.last_event_id, self.fruitless_resumes) = (event.id, 0);
            }
            self.retry = event.retry.map_or(self.retry, Duration::from_millis);
            if event.data.is_some_and(|data| self.channel.deliver_all(&data, asked)) {
                let _ = tokio::time::timeout(DRAIN, async { while let Some(Ok(_)) = events.next().await {} }).await;
                return Ok(true);
            }
        }
        if unparsed.load(Ordering::Relaxed) > MAX_MESSAGE_BYTES {
            return Err(Fault::fatal(ErrorKind::Protocol, TOO_LARGE));
        }
        Ok(false)
    }
}

/// The lines that `chunk` completes, with invalid UTF-8 replaced, because the event parser gives up on the whole stream
/// at one invalid byte. The last, unfinished line waits in `unfinished`, since a chunk may end inside a character.
fn whole_lines(unfinished: &mut Vec<u8>, chunk: &[u8]) -> io::Cursor<String> {
    let Some(last) = chunk.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')) else {
        unfinished.extend_from_slice(chunk);
        return io::Cursor::default();
    };
    let mut lines = std::mem::replace(unfinished, chunk[last + 1..].to_vec());
    lines.extend_from_slice(&chunk[..=last]);
    io::Cursor::new(String::from_utf8_lossy(&lines).into_owned())
}

async fn open(client: &Client, last_event_id: Option<&str>) -> Option<Response> {
    let mut request = client.request(Method::GET).header(header::ACCEPT, "text/event-stream");
    if let Some(id) = last_event_id {
        request = request.header("last-event-id", id);
    }
    client
        .send(request)
        .await
        .ok()
        .filter(|response| response.status().is_success() && content_type(response) == "text/event-stream")
}

/// Whether the server uses the retired HTTP+SSE transport of 2024-11-05, which answers a GET with an `endpoint` event.
pub(super) async fn is_retired_sse(client: &Client) -> bool {
    let greeting = async {
        let events = SseStream::from_bytes_stream(open(client, None).await?.bytes_stream());
        std::pin::pin!(events).next().await?.ok()?.event
    };
    tokio::time::timeout(Duration::from_secs(2), greeting).await.ok().flatten().is_some_and(|event| event == "endpoint")
}
