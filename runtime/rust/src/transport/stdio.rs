//! JSON-RPC as lines, over a child's standard input and output.

use std::{collections::VecDeque, sync::Arc};

use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ErrorData, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::ChildStdout,
};

use super::{
    MAX_MESSAGE_BYTES, Process, TOO_LARGE,
    message::{parse_messages, parse_with},
    process::Input,
};
use crate::{connection::Exchange, endpoint::StdioEndpoint, fault::Fault, folded};

const READ_BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct StdioTransport {
    input: Arc<Input>,
    output: BufReader<ChildStdout>,
    /// The line read so far. It is kept here because `receive` may be dropped at any await.
    line: Vec<u8>,
    /// The current line is past the limit, and is being skipped.
    skipping: bool,
    /// The rest of a batch.
    received: VecDeque<ServerJsonRpcMessage>,
    process: Process,
}

impl StdioTransport {
    pub const INPUT_CLOSED: &str = "the server has closed its input";

    pub fn spawn(endpoint: &StdioEndpoint) -> Result<(Self, Process), Fault> {
        let (process, input, output) = Process::spawn(endpoint)?;
        let output = BufReader::with_capacity(READ_BUFFER_BYTES, output);
        Ok((
            Self {
                input,
                output,
                line: Vec::new(),
                skipping: false,
                received: VecDeque::new(),
                process: process.clone(),
            },
            process,
        ))
    }
}

impl Transport<RoleClient> for StdioTransport {
    type Error = Fault;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        let input = self.input.clone();
        async move {
            let written = async {
                let mut line = serde_json::to_vec(&message).ok()?;
                line.push(b'\n');
                input.lock().await.as_mut()?.write_all(&line).await.ok()
            };
            written.await.ok_or_else(|| {
                // The line's end was never written, so the server can't have acted on it.
                if let Some(exchange) = Exchange::of(&message) {
                    exchange.mark_undelivered();
                }
                Fault::did_not_run(Self::INPUT_CLOSED).broken()
            })
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Some(message) = self.received.pop_front() {
                return Some(message);
            }
            let room = (MAX_MESSAGE_BYTES + 1 - self.line.len()) as u64;
            let read = (&mut self.output).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            let was_skipping =
                std::mem::replace(&mut self.skipping, line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n"));
            match (was_skipping, self.skipping) {
                _ if read == 0 && line.is_empty() => return None,
                (true, _) => {}
                (false, true) => return Some(JsonRpcMessage::error(ErrorData::internal_error(TOO_LARGE, None), None)),
                (false, false) => {
                    let text = String::from_utf8_lossy(&line);
                    // Half a line at the end of the output is the server's death, not a reply that can't be read.
                    if line.ends_with(b"\n") || parse_with(&text, folded::read_value).is_ok() {
                        self.received.extend(parse_messages(&text));
                    }
                }
            }
        }
    }

    async fn close(&mut self) -> Result<(), Fault> {
        self.process.stop().await;
        Ok(())
    }
}

impl Drop for StdioTransport {
    fn drop(&mut self) {
        self.process.begin_to_stop();
    }
}
