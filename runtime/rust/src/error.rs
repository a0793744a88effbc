//! The one error type of every generated client.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What went wrong, in the terms that decide what a caller can do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The tool ran and answered `isError` or, with the setting `errorText`, text that reads as an error.
    Tool,
    /// The arguments were refused.
    InvalidArguments,
    /// The server could not be reached. The call did not run.
    Unreachable,
    /// The connection failed after the call was sent. It may have run.
    OutcomeUnknown,
    /// No reply came in time, and the call was cancelled. It may have run.
    Timeout,
    /// The server wants credentials, or refused the ones that it got.
    Auth,
    /// A policy forbids the call.
    Denied,
    /// The server broke the protocol, or answered with a JSON-RPC error.
    Protocol,
    /// The tool ran, but its result does not fit the declared type, or is not the data that was asked for.
    Decode,
    /// A reply does not show its items, or how to get the next page.
    Paging,
}

impl ErrorKind {
    /// The name that TypeScript's `kind` has too, such as `outcome_unknown`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::InvalidArguments => "invalid_arguments",
            Self::Unreachable => "unreachable",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::Timeout => "timeout",
            Self::Auth => "auth",
            Self::Denied => "denied",
            Self::Protocol => "protocol",
            Self::Decode => "decode",
            Self::Paging => "paging",
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A failed call. `{}` gives server, tool and message; `{:#}` adds the details and the help.
#[derive(Clone)]
pub struct Error(Box<Parts>);

#[derive(Clone)]
struct Parts {
    kind: ErrorKind,
    server: String,
    tool: Option<String>,
    message: String,
    details: Vec<(&'static str, String)>,
    help: Option<String>,
    path: Option<String>,
    raw: Option<Value>,
    links: Vec<String>,
    code: Option<i32>,
    data: Option<Value>,
    status: Option<u16>,
    retry_after: Option<Duration>,
    is_retryable: bool,
    is_unknown_list: bool,
    /// Its texts have been cleared of its server's secrets.
    is_scrubbed: bool,
}

impl Error {
    /// An error for a [layer](crate::layer), a fake or a test. It gets its server and tool when it leaves a layer.
    ///
    /// ```
    /// use std::time::Duration;
    /// use toolbind_runtime::{Error, ErrorKind};
    ///
    /// let busy = Error::new(ErrorKind::Unreachable, "too many requests")
    ///     .with_status(429)
    ///     .with_retry_after(Duration::from_secs(30))
    ///     .with_retryable(true);
    /// assert!(busy.is_retryable());
    /// ```
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            kind,
            server: String::new(),
            tool: None,
            message: message.into(),
            details: Vec::new(),
            help: None,
            path: None,
            raw: None,
            links: Vec::new(),
            code: None,
            data: None,
            status: None,
            retry_after: None,
            is_retryable: false,
            is_unknown_list: false,
            is_scrubbed: false,
        }))
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the server.
    pub fn server(&self) -> &str {
        &self.0.server
    }

    /// The wire name of the tool, if the request was a tool call.
    pub fn tool(&self) -> Option<&str> {
        self.0.tool.as_deref()
    }

    /// What happened. For [`ErrorKind::Tool`], this is the server's text.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Labelled facts, such as `command`, `url` and `stderr`.
    pub fn details(&self) -> &[(&'static str, String)] {
        &self.0.details
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where a result differs from its type, such as `hits[0].id`.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The whole MCP result, if one came, without the credentials that it repeats.
    pub fn raw(&self) -> Option<&Value> {
        self.0.raw.as_ref()
    }

    /// The links that the user must visit before the call can succeed. The message has them too.
    pub fn links(&self) -> &[String] {
        &self.0.links
    }

    /// The code of the server's JSON-RPC error, such as -32602.
    pub fn code(&self) -> Option<i32> {
        self.0.code
    }

    /// The `data` of the server's JSON-RPC error, without the secrets that it repeats.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    /// The status of the HTTP response, if that was not a success.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// How long the server asked us to wait, in `Retry-After`.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Whether sending the call again is safe and may help: the cause may pass, and the call either did not run or
    /// is repeatable. The client's own tries are over by now.
    pub fn is_retryable(&self) -> bool {
        self.0.is_retryable
    }

    /// Whether the server answered this very request for a list with "method not found". The [code](Self::code) can't
    /// tell, since it may come from a failure of HTTP, or from an error without an id. For the gateway; not a stable
    /// interface.
    #[doc(hidden)]
    pub fn is_unknown_list(&self) -> bool {
        self.0.is_unknown_list
    }

    pub(crate) fn with_unknown_list(mut self) -> Self {
        self.0.is_unknown_list = true;
        self
    }

    /// Sets the [JSON-RPC code](Self::code).
    #[must_use]
    pub fn with_code(mut self, code: i32) -> Self {
        self.0.code = Some(code);
        self
    }

    /// Sets the [JSON-RPC data](Self::data). `null` is the same as none.
    #[must_use]
    pub fn with_data(mut self, data: Value) -> Self {
        self.0.data = Some(data).filter(|data| !data.is_null());
        self.0.is_scrubbed = false;
        self
    }

    /// Sets the [HTTP status](Self::status).
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.0.status = Some(status);
        self
    }

    /// Sets the [time to wait](Self::retry_after).
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// Says whether the call [can be sent again](Self::is_retryable). Without this, a new error says no.
    #[must_use]
    pub fn with_retryable(mut self, is_retryable: bool) -> Self {
        self.0.is_retryable = is_retryable;
        self
    }

    /// Sets the [links](Self::links) that the user must visit.
    #[must_use]
    pub fn with_links(mut self, links: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.links = links.into_iter().map(Into::into).collect();
        self.0.is_scrubbed = false;
        self
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Adds a [labelled fact](Self::details), unless `text` is empty.
    #[must_use]
    pub fn with_detail(mut self, label: &'static str, text: impl Into<String>) -> Self {
        let text = text.into();
        if !text.is_empty() {
            self.0.details.push((label, text));
            self.0.is_scrubbed = false;
        }
        self
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Sets [where a result differs](Self::path) from its type.
    #[must_use]
    pub fn with_path(mut self, path: impl Into<String>) -> Self {
        self.0.path = Some(path.into());
        self.0.is_scrubbed = false;
        self
    }

    /// Adds the MCP result that it came from.
    #[must_use]
    pub fn with_raw(mut self, raw: Value) -> Self {
        self.0.raw = Some(raw);
        self.0.is_scrubbed = false;
        self
    }

    /// Names the server and the tool. Only an error that passes through no client needs this.
    #[must_use]
    pub fn with_source(mut self, server: &str, tool: Option<&str>) -> Self {
        self.0.server = server.to_owned();
        self.0.tool = tool.map(str::to_owned);
        self
    }

    /// Has `scrub` hide the secrets of `server`, unless that has been done.
    ///
    /// An error passes through here after each layer, and its raw result may be large.
    pub(crate) fn scrubbed_once(self, server: &str, scrub: impl FnOnce(Self) -> Self) -> Self {
        let mut error = if self.0.is_scrubbed && self.0.server == server { self } else { scrub(self) };
        error.0.is_scrubbed = true;
        error
    }

    /// Rewrites every text that may contain something that a server sent.
    pub(crate) fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        self.0.message = rewrite(&self.0.message);
        for (_, text) in &mut self.0.details {
            *text = rewrite(text);
        }
        for link in &mut self.0.links {
            *link = rewrite(link);
        }
        if let Some(data) = &mut self.0.data {
            rewrite_json(data, &rewrite);
        }
        self.0.path = self.0.path.as_deref().map(rewrite);
        self
    }

    pub(crate) fn map_raw(mut self, change: impl FnOnce(&mut Value)) -> Self {
        if let Some(raw) = &mut self.0.raw {
            change(raw);
        }
        self
    }
}

/// Rewrites each string, key and number in `value`. A number that changes becomes a string.
pub(crate) fn rewrite_json(value: &mut Value, rewrite: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Number(number) => {
            let digits = number.to_string();
            let rewritten = rewrite(&digits);
            if rewritten != digits {
                *value = Value::String(rewritten);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_json(item, rewrite)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                rewrite_json(&mut field, rewrite);
                fields.insert(rewrite(&key), field);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tool() {
            Some(tool) => write!(f, "{}.{tool}: {}", self.server(), self.message())?,
            None => write!(f, "{}: {}", self.server(), self.message())?,
        }
        if f.alternate() {
            for (label, text) in self.details() {
                write!(f, "\n  {label}: {text}")?;
            }
            if let Some(help) = self.help() {
                write!(f, "\n  help: {help}")?;
            }
        }
        Ok(())
    }
}

// `main` and `unwrap` print this, so make it readable, and leave out the raw result, which can be any size.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {self:#}", self.kind())
    }
}

impl std::error::Error for Error {}
