//! `serve`'s transport over standard input and output. rmcp's own drops a line that it can't parse, so the host
//! would wait for ever.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::messages::{self, Reading};
use crate::runs::Backlog;

/// Among the extensions of each request that came by standard input. All of those have the same user.
#[derive(Clone, Copy)]
pub(super) struct FromStdio;

pub(super) struct Stdio {
    /// Set when the host says that its roots have changed. rmcp's handlers run in any order, so they can't do that.
    pub roots_are_outdated: Arc<AtomicBool>,
    /// Cancelled when the input has ended, or is no longer read.
    pub ended: CancellationToken,
    /// The message that `peek` has read ahead.
    peeked: Option<ClientJsonRpcMessage>,
    readings: mpsc::Receiver<Reading>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
    /// An error reply that is being written. A task writes it, since rmcp may drop a `receive` future at any time.
    refusal: Option<JoinHandle<io::Result<()>>>,
    backlog: Backlog,
    /// Cancelling this ends the input. rmcp still sends the answers that are under way.
    stop: CancellationToken,
}

impl Stdio {
    pub fn open(backlog: Backlog, stop: CancellationToken) -> Self {
        let (sender, readings) = mpsc::channel(1);
        let ended = stop.child_token();
        let end_of_input = ended.clone().drop_guard();
        std::thread::spawn(move || {
            let _end_of_input = end_of_input;
            let mut input = io::stdin().lock();
            while let Ok(Some(reading)) = read_line(&mut input)
                && sender.blocking_send(reading).is_ok()
            {}
        });
        let output = AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout());
        Self { roots_are_outdated: Arc::default(), ended, peeked: None, readings, output, refusal: None, backlog, stop }
    }

    /// The next message, which `receive` will still give. Nothing is lost if the future is dropped.
    pub async fn peek(&mut self) -> Option<&ClientJsonRpcMessage> {
        self.peeked = self.receive().await;
        self.peeked.as_ref()
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (unwritten, write) = (self.backlog.add(), self.output.send(message));
        async move {
            let _unwritten = unwritten;
            write.await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if let Some(message) = self.peeked.take() {
            return Some(message);
        }
        loop {
            if let Some(refusal) = &mut self.refusal {
                let written = refusal.await;
                self.refusal = None;
                written.ok()?.ok()?;
            }
            let next = async {
                self.backlog.has_room().await;
                self.readings.recv().await
            };
            match self.stop.run_until_cancelled(next).await?? {
                Ok(mut message) => {
                    if let JsonRpcMessage::Request(request) = &mut message {
                        request.request.extensions_mut().insert(FromStdio);
                    }
                    if let JsonRpcMessage::Notification(notice) = &message
                        && matches!(notice.notification, ClientNotification::RootsListChangedNotification(_))
                    {
                        self.roots_are_outdated.store(true, Ordering::SeqCst);
                    }
                    return Some(message);
                }
                Err(reply) => self.refusal = reply.map(|it| tokio::spawn(self.output.send(JsonRpcMessage::Error(*it)))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

/// `None` at the end of the input.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Reading>> {
    let mut line = Vec::new();
    if input.by_ref().take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() < DEFAULT_MAX_LINE_LENGTH || line.ends_with(b"\n") {
        return Ok(Some(if line.trim_ascii().is_empty() { Err(None) } else { messages::read(&line) }));
    }
    // The line is too long. Its id may come last, so scan the rest of it for the id without storing it.
    let mut rest = RestOfLine { input, has_ended: false };
    let error = ErrorData::invalid_request(format!("the request is over {} MiB", DEFAULT_MAX_LINE_LENGTH >> 20), None);
    let whole = io::BufReader::new(line.as_slice().chain(&mut rest));
    let reply = messages::refusal(serde_json::Deserializer::from_reader(whole), error);
    io::copy(&mut rest, &mut io::sink())?;
    Ok(Some(Err(reply)))
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let mut piece = Vec::new();
        self.input.by_ref().take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        self.has_ended = piece.ends_with(b"\n");
        piece.as_slice().read(buffer)
    }
}
