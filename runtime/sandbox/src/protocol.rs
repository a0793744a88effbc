//! The messages between host and worker: one line of JSON each. The JavaScript in `js/` speaks them too.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use toolbind_runtime::ErrorKind;

/// The first argument of a worker. Its bytes of memory and its seconds follow.
pub(crate) const WORKER_ARGUMENT: &str = "--toolbind-worker";

/// The host sends no further reply while this many bytes of replies wait for the script, outside its heap.
pub(crate) const WAITING_REPLY_BYTES: usize = 8 << 20;

/// The first message to a worker.
#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    pub script: String,
    pub servers: Vec<ServerName>,
    /// The worker cuts each text to this length, since the host would drop the rest.
    pub longest_text: usize,
    /// How many bytes of JSON a stored value may have.
    pub largest_value: usize,
    /// If true, the worker does not cut a result that the host could store.
    pub stores_long_result: bool,
    /// If true, the worker sends its parsed source to be checked, and waits for `Proceed`.
    pub checked: bool,
    pub attaches: bool,
    /// The name of the script's local zone.
    pub time_zone: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ServerName {
    pub name: String,
    pub global: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ToolName {
    pub name: String,
    pub function: String,
    pub paged: bool,
}

/// A message from the host for which the worker blocks, with the script stopped.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Answer {
    /// `tools` is `None` if the server is unavailable.
    Described {
        server: String,
        tools: Option<Vec<ToolName>>,
    },
    Proceed {},
}

/// A message from the host for the script's event loop. Its JSON starts with [`Reply::START`], which tells it from an
/// [`Answer`].
#[derive(Default, Serialize)]
pub(crate) struct Reply<'a> {
    pub id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a CallError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<&'a toolbind_runtime::Progress>,
    /// Another page follows.
    pub more: bool,
}

impl Reply<'_> {
    pub const START: &'static [u8] = br#"{"id":"#;
}

/// The fields of a script's `McpError`.
#[derive(Serialize)]
pub(crate) struct CallError {
    pub kind: ErrorKind,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<Box<RawValue>>,
    #[serde(flatten)]
    pub facts: Box<ErrorFacts>,
}

/// The fields of an error that a script decides by: what the server answered with, and whether to try again.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ErrorFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
    retryable: bool,
}

impl ErrorFacts {
    pub fn of(error: &toolbind_runtime::Error) -> Box<Self> {
        Box::new(Self {
            code: error.code(),
            data: error.data().cloned(),
            status: error.status(),
            retry_after_ms: error.retry_after().map(|wait| wait.as_millis().try_into().unwrap_or(u64::MAX)),
            retryable: error.is_retryable(),
        })
    }
}

impl CallError {
    pub fn new(kind: ErrorKind, text: impl Into<String>, help: Option<String>) -> Self {
        Self { kind, text: text.into(), help, path: None, raw: None, facts: Box::default() }
    }
}

/// None of this is trusted: a script may have taken over its worker.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum FromWorker {
    /// The worker is about to parse.
    Started,
    Describe(String),
    Parsed {
        source: String,
        servers: Vec<String>,
    },
    Output {
        text: Text,
        to_stderr: bool,
    },
    /// Something that the reader of the outcome must know.
    Note(String),
    Request(Request),
    /// Asks for the next page of a request.
    Next(u64),
    Cancel(u64),
    /// `toolbind.store`. The reply's value is the handle.
    Store {
        id: u64,
        json: String,
    },
    /// `toolbind.load`.
    Load {
        id: u64,
        handle: String,
    },
    /// The script has taken this many more bytes of replies.
    Taken(usize),
    /// A content block of the result that follows.
    Attachment(serde_json::Map<String, Value>),
    /// The script has returned. Calls and timers may be left.
    Returned {
        text: Option<Text>,
        is_json: bool,
    },
    Failed(Failure),
    Finished,
}

/// The start of a text, and how many bytes it has in all.
#[derive(Serialize, Deserialize)]
pub(crate) struct Text {
    pub start: String,
    pub length: usize,
}

impl Text {
    pub fn new(mut text: String, longest: usize) -> Self {
        let length = text.len();
        text.truncate(text.floor_char_boundary(longest));
        Self { start: text, length }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub id: u64,
    pub operation: Operation,
    pub server: String,
    /// A wire name or, for a server that was unavailable when it was described, a function name.
    pub tool: String,
    /// The arguments, as JSON.
    pub input: String,
    /// The name of a [`Format`](toolbind_runtime::Format), as the script gave it.
    pub format: Option<String>,
    pub timeout_ms: Option<f64>,
    pub max_tries: Option<u32>,
    /// How many pages may be fetched before the script asks for them.
    pub ahead: Option<usize>,
    pub wants_progress: bool,
}

impl Request {
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout_ms.map(|milliseconds| Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Operation {
    Call,
    Data,
    Text,
    Raw,
    Pages,
    Items,
    Offer(Offer),
}

/// What a script can ask of a server beside its tools.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Offer {
    ReadResource,
    ListResources,
    ListResourceTemplates,
    ListPrompts,
    GetPrompt,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    pub message: Text,
    pub help: Option<String>,
    /// In bytes, from the start of the script.
    pub offset: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FailureKind {
    Syntax,
    Import,
    UnknownName,
    Thrown,
    Call(ErrorKind),
    Stalled,
    Memory,
    Worker,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: Text::new(message.into(), usize::MAX), help: None, offset: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn at(self, offset: u32) -> Self {
        Self { offset: Some(offset), ..self }
    }
}

pub(crate) fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages have only string keys");
    line.push(b'\n');
    line
}
