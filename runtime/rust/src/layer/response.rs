//! What comes back through the layers.

use std::{borrow::Cow, fmt};

use serde_json::{Value, json};

use super::{Form, Operation};
use crate::{folded, reply::Reply, result_text};

/// The whole result of an [`Operation`], before it is decoded. One that a layer makes is decoded like a server's.
///
/// Large structured content is held as text, which takes far less memory, until a layer asks for the JSON.
#[derive(Clone)]
pub struct Response(Value);

impl Response {
    /// Any result, as MCP writes it: `{"content": [...]}` for a tool, and `{"contents": [...]}` for a resource.
    pub fn new(result: Value) -> Self {
        Self(result)
    }

    /// The result of a tool that gives this value as its structured content.
    pub fn structured(value: Value) -> Self {
        Self(Value::from_iter([("content", json!([])), ("structuredContent", value)]))
    }

    /// Whether the tool reported a failure.
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// The start of the result's text, without secrets, if it reads as an error although `isError` is not set.
    pub fn error_text(&self, operation: &Operation) -> Option<String> {
        result_text::error_text(&self.0).map(|text| result_text::quote(&text, operation.server.secrets()))
    }

    /// The result as JSON. A large one is parsed anew each time, and can then take 40 times its size.
    pub fn json(&self) -> Cow<'_, Value> {
        match folded::text(&self.0["structuredContent"]) {
            Some(_) => Cow::Owned(self.clone().into_json()),
            None => Cow::Borrowed(&self.0),
        }
    }

    /// The result as JSON, to change it and pass it to [`Response::new`].
    pub fn into_json(mut self) -> Value {
        self.0.get_mut("structuredContent").into_iter().for_each(folded::unfold);
        self.0
    }

    /// The value that a plain call gets from this result of `operation`, for a layer that learns its shape.
    ///
    /// There is none for a failure, a raw call or a resource. In a script's call, a large value has only the start of
    /// each list. If a key holds one of the server's credentials, the credentials are hidden.
    pub fn sample(&self, operation: &Operation) -> Option<Value> {
        let Operation { server, name, decoding, .. } = operation;
        let mut decoding = (*decoding)?;
        // These forms ignore the declared type, but a plain call would not.
        decoding.as_declared |= matches!(decoding.form, Form::Data | Form::Text);
        let reply = Reply::of_tool(self.clone(), server, name, decoding).ok()?;
        let reply = reply.conform_as_declared(server, name, decoding).ok()?;
        let mut value = match folded::text(reply.value()) {
            Some(json) => folded::sample(json),
            None => reply.into_value(),
        };
        // Learning stores the keys of what it sees.
        let scrubber = server.secrets().scrubber();
        if scrubber.is_in_a_key(&value) {
            scrubber.scrub(&mut value);
        }
        Some(value)
    }

    /// The result as it is held, to be read with [`json_text`](crate::json_text). For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn folded_json(&self) -> &Value {
        &self.0
    }

    /// Whether the structured content only wraps text, or is too large to look into. For the sandbox; not a stable
    /// interface.
    #[doc(hidden)]
    pub fn may_wrap_text(&self) -> bool {
        let structured = &self.0["structuredContent"];
        folded::text(structured).is_some() || result_text::wrapper(structured, &self.0).is_some()
    }

    /// The result, with large structured content still [folded].
    pub(crate) fn into_folded_json(self) -> Value {
        self.0
    }
}

/// Leaves out the content, which may be of any size and may hold a secret.
impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response").field("is_error", &self.is_error()).finish_non_exhaustive()
    }
}
