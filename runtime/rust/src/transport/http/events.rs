//! Splits a response into server-sent events, by the rules of the HTML standard. `events.ts` on Node has the same.
//!
//! The parser that rmcp uses gives up on a whole stream at a line that the standard skips, such as an unknown field.

use std::{collections::VecDeque, mem, time::Duration};

use reqwest::Response;

use crate::{
    ErrorKind,
    fault::Fault,
    transport::{MAX_MESSAGE_BYTES, TOO_LARGE},
};

pub(super) const EVENT_STREAM: &str = "text/event-stream";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub(super) struct Event {
    pub name: String,
    pub id: Option<String>,
    pub data: String,
}

/// The events of one response.
pub(super) struct Events {
    response: Response,
    parser: Parser,
}

impl Events {
    pub fn new(response: Response) -> Self {
        Self { response, parser: Parser::default() }
    }

    /// The next whole event, or `None` once the connection has ended or failed.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Fault> {
        while self.parser.complete.is_empty() {
            let Ok(Some(chunk)) = self.response.chunk().await else { return Ok(None) };
            if self.parser.pending_bytes() + chunk.len() > MAX_MESSAGE_BYTES {
                return Err(Fault::fatal(ErrorKind::Protocol, TOO_LARGE));
            }
            self.parser.read(&chunk);
        }
        Ok(self.parser.complete.pop_front())
    }

    /// How long the server wants us to wait before we connect again, if it has said so.
    pub fn retry(&self) -> Option<Duration> {
        self.parser.retry
    }
}

#[derive(Default)]
struct Parser {
    complete: VecDeque<Event>,
    event: Event,
    /// The line whose end has not come. It is kept as bytes, since a chunk may end inside a character.
    line: Vec<u8>,
    retry: Option<Duration>,
    is_past_first_line: bool,
    is_after_carriage_return: bool,
}

impl Parser {
    fn pending_bytes(&self) -> usize {
        self.line.len() + self.event.data.len()
    }

    fn read(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let was_after_carriage_return = mem::replace(&mut self.is_after_carriage_return, piece.ends_with(b"\r"));
            match piece {
                [b'\n'] if was_after_carriage_return => {}
                [rest @ .., b'\n' | b'\r'] => {
                    self.line.extend_from_slice(rest);
                    self.end_line();
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
    }

    fn end_line(&mut self) {
        let bytes = mem::take(&mut self.line);
        let is_first = !mem::replace(&mut self.is_past_first_line, true);
        let line = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).filter(|_| is_first).unwrap_or(&bytes));
        if line.is_empty() {
            // Each line of data was given a line feed, but the last one has none.
            self.event.data.pop();
            self.complete.push_back(mem::take(&mut self.event));
            return;
        }
        let (field, value) = line.split_once(':').unwrap_or((&*line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => self.event.name = value.to_owned(),
            "data" => {
                self.event.data.reserve(value.len() + 1);
                self.event.data.extend([value, "\n"]);
            }
            // In a browser, an empty id forgets the last one. Like the official client we keep it, so that the reply
            // can still be fetched.
            "id" if !value.is_empty() && !value.contains('\0') => self.event.id = Some(value.to_owned()),
            "retry" if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) => {
                self.retry = Some(Duration::from_millis(value.parse().unwrap_or(u32::MAX).into()));
            }
            _ => {}
        }
    }
}
