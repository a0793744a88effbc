//! JSON-RPC as lines, over a child's standard input and output.

use std::{collections::VecDeque, io, sync::Arc};

use futures::StreamExt;
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ErrorData, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{io::AsyncWriteExt, process::ChildStdout};
use tokio_util::{
    bytes::BytesMut,
    codec::{AnyDelimiterCodec, Decoder, FramedRead},
};

use super::{
    MAX_MESSAGE_BYTES, Process, TOO_LARGE,
    message::{parse_messages, parse_with},
    notification_errors::NotificationErrors,
    process::Input,
};
use crate::{connection::Exchange, endpoint::StdioEndpoint, fault::Fault, folded};

const READ_BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct StdioTransport {
    input: Arc<Input>,
    output: FramedRead<ChildStdout, MessageLines>,
    /// Messages that `receive` has yet to return. One line may hold a batch of several.
    received: VecDeque<ServerJsonRpcMessage>,
    notification_errors: NotificationErrors,
    process: Process,
}

impl StdioTransport {
    pub const INPUT_CLOSED: &str = "the server has closed its input";

    pub fn spawn(endpoint: &StdioEndpoint) -> Result<(Self, Process), Fault> {
        let (process, input, output) = Process::spawn(endpoint)?;
        let output = FramedRead::with_capacity(output, MessageLines::new(), READ_BUFFER_BYTES);
        let notification_errors = NotificationErrors::default();
        Ok((Self { input, output, received: VecDeque::new(), notification_errors, process: process.clone() }, process))
    }
}

impl Transport<RoleClient> for StdioTransport {
    type Error = Fault;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        self.notification_errors.note_sent(&message);
        let input = self.input.clone();
        async move {
            let written = async {
                let mut line = serde_json::to_vec(&message).ok()?;
                line.push(b'\n');
                input.lock().await.as_mut()?.write_all(&line).await.ok()
            };
            written.await.ok_or_else(|| {
                // The newline was never written, so the server can't have acted on the request.
                if let Some(exchange) = Exchange::of(&message) {
                    exchange.mark_undelivered();
                }
                Fault::did_not_run(Self::INPUT_CLOSED).broken()
            })
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.received.is_empty() {
            self.received = self.output.next().await?.ok()?.into();
            self.received.retain(|message| !self.notification_errors.absorbs(message));
        }
        self.received.pop_front()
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

/// Decodes each line of a server's output into the messages that it holds.
///
/// It splits bytes, because `LinesCodec` would lose a whole reply for one byte that is not UTF-8.
struct MessageLines(AnyDelimiterCodec);

impl MessageLines {
    fn new() -> Self {
        Self(AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MAX_MESSAGE_BYTES))
    }
}

impl Decoder for MessageLines {
    type Item = Vec<ServerJsonRpcMessage>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        let had_grown = buffer.len() > READ_BUFFER_BYTES;
        let line = self.0.decode(buffer);
        // A buffer never shrinks by itself, so one large reply would hold its memory until the connection closed.
        if had_grown && buffer.len() <= READ_BUFFER_BYTES {
            let rest = std::mem::replace(buffer, BytesMut::with_capacity(READ_BUFFER_BYTES));
            buffer.extend_from_slice(&rest);
        }
        Ok(match line {
            Ok(line) => line.map(|line| parse_messages(&String::from_utf8_lossy(&line))),
            // The line is past the limit. The codec skips the rest of it, so the connection stays usable.
            Err(_) => Some(vec![JsonRpcMessage::error(ErrorData::internal_error(TOO_LARGE, None), None)]),
        })
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        if let Some(messages) = self.decode(buffer)? {
            return Ok(Some(messages));
        }
        // The last line has no newline. Unless it is whole JSON, the server died while writing it, and the waiting
        // call must report that, not a reply that can't be read.
        let Ok(Some(line)) = self.0.decode_eof(buffer) else { return Ok(None) };
        let text = String::from_utf8_lossy(&line);
        Ok(parse_with(&text, folded::read_value).is_ok().then(|| parse_messages(&text)))
    }
}

#[cfg(test)]
mod tests {
    use rmcp::model::ServerResult;

    use super::*;

    async fn texts_of_replies(output: &[u8]) -> Vec<String> {
        let lines: Vec<_> = FramedRead::new(output, MessageLines::new()).collect().await;
        let text = |message: ServerJsonRpcMessage| match message.into_response() {
            Some((ServerResult::CustomResult(result), _)) => result.0["text"].as_str().unwrap().to_owned(),
            other => panic!("expected a result, found {other:?}"),
        };
        lines.into_iter().flat_map(Result::unwrap).map(text).collect()
    }

    fn reply(text: &[u8]) -> Vec<u8> {
        [br#"{"jsonrpc":"2.0","id":1,"result":{"text":""#, text, br#""}}"#].concat()
    }

    #[tokio::test]
    async fn a_last_line_without_a_newline_counts_only_if_it_is_whole() {
        let output = [reply(b"first"), reply(b"last")].join(&b'\n');
        assert_eq!(texts_of_replies(&output).await, ["first", "last"]);
        assert_eq!(texts_of_replies(&output[..output.len() - 1]).await, ["first"]);
    }

    #[test]
    fn the_buffer_shrinks_after_a_long_line_and_keeps_what_follows() {
        let mut buffer = BytesMut::with_capacity(8 * READ_BUFFER_BYTES);
        buffer.extend_from_slice(&reply(&[b'x'; 2 * READ_BUFFER_BYTES]));
        buffer.extend_from_slice(b"\nnext");
        assert_eq!(MessageLines::new().decode(&mut buffer).unwrap().unwrap().len(), 1);
        assert_eq!((&buffer[..], buffer.capacity()), (&b"next"[..], READ_BUFFER_BYTES));
    }
}
