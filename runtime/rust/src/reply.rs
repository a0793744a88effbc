//! From an MCP result to the value that the caller gets.

use std::{
    any::{Any, TypeId},
    borrow::Cow,
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Data, Error, ErrorKind, Format, Server,
    data::DataReader,
    endpoint::Secrets,
    folded,
    layer::{Form, Response},
    manifest::ToolSpec,
    result_text,
    shape::{self, Shape, ShapeMismatch},
};

/// A whole `tools/call` result, as the server sent it. One that came without `content` has an empty one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub struct RawResult {
    json: Value,
    #[serde(skip)]
    came_without_content: bool,
}

const KNOWN_FIELDS: [&str; 5] = ["content", "structuredContent", "isError", "resultType", "_meta"];

impl RawResult {
    /// A result from its JSON, as MCP writes it. It must be an object, and its `content`, if any, an array.
    pub fn new(mut json: Value) -> Result<Self, Error> {
        let fault = match &json["content"] {
            _ if !json.is_object() => "the result is not an object",
            Value::Array(_) => return Ok(Self { json, came_without_content: false }),
            Value::Null => {
                json["content"] = Value::Array(Vec::new());
                return Ok(Self { json, came_without_content: true });
            }
            _ => "the result's `content` is not an array",
        };
        Err(Error::new(ErrorKind::Protocol, fault))
    }

    /// Makes a tree of large `structuredContent`, unless the caller [keeps it as text](Decoding::keeps_text).
    pub(crate) fn of(response: Response, decoding: Decoding) -> Result<Self, Error> {
        Self::new(if decoding.keeps_text { response.into_folded_json() } else { response.into_json() })
    }

    /// Fails unless the result clearly says that the tool succeeded.
    fn successful(self, fails_on_error_text: bool) -> Result<Self, Error> {
        if let Some(message) = self.unclear_part() {
            return Err(Error::new(ErrorKind::Protocol, message)
                .with_help("the tool may have run; read the whole result from `.raw()`")
                .with_raw(self.json));
        }
        if self.is_error() {
            return Err(tool_error(self));
        }
        match fails_on_error_text.then(|| self.error_text()).flatten() {
            Some(text) => Err(Error::new(ErrorKind::Tool, text).with_raw(self.json)),
            None => Ok(self),
        }
    }

    /// A message about any part of the result that is not understood. Ignoring it could make the result look empty or
    /// successful.
    fn unclear_part(&self) -> Option<String> {
        let flag = &self.json["isError"];
        // Accept 0 and `"false"` too, which some servers write.
        if !(flag.is_boolean() || flag.is_null() || flag.as_f64() == Some(0.0) || flag == "false") {
            let said: String = self.blocks("text", "text").flat_map(|text| [": ", text]).collect();
            return Some(format!("the result's `isError` is {flag}, not a boolean{said}"));
        }
        if !self.came_without_content || self.structured_content().is_some() || self.is_error() {
            return None;
        }
        let unknown = self.json.as_object()?.keys().find(|field| !KNOWN_FIELDS.contains(&field.as_str()))?;
        Some(format!("the result has no `content`, but a field `{unknown}` that this client does not know"))
    }

    /// The content blocks, kinds that MCP does not define included.
    pub fn content(&self) -> &[Value] {
        self.json["content"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The `structuredContent`, if there is any.
    pub fn structured_content(&self) -> Option<&Value> {
        self.json.get("structuredContent").filter(|value| !value.is_null())
    }

    /// Whether the tool reported a failure.
    pub fn is_error(&self) -> bool {
        self.json["isError"] == true
    }

    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> String {
        self.blocks("text", "text").collect::<Vec<_>>().join("\n")
    }

    /// The text blocks and the text of embedded resources, joined by line breaks, as [`Call::text`](crate::Call::text)
    /// gives them.
    pub fn all_text(&self) -> String {
        result_text::all_text(&self.json)
    }

    /// The data, as [`Call::data`](crate::Call::data) finds it for a tool that has no schema and no settings. It does
    /// not look at `isError`, and its error hides no secrets.
    pub fn data(&self, format: Option<Format>) -> Result<Data, Error> {
        DataReader { format, wrapped: false, keeps_text: false, secrets: &Secrets::default() }.read(&self.json)
    }

    /// The text, if it reads as an error although `isError` is not set.
    pub fn error_text(&self) -> Option<String> {
        result_text::error_text(&self.json)
    }

    /// The URI of each `resource_link`, for [`Server::read_resource`](crate::Server::read_resource).
    pub fn resource_links(&self) -> impl Iterator<Item = &str> {
        self.blocks("resource_link", "uri")
    }

    /// The result as JSON.
    pub fn into_json(self) -> Value {
        self.json
    }

    fn blocks(&self, kind: &'static str, field: &'static str) -> impl Iterator<Item = &str> {
        self.content().iter().filter(move |block| block["type"] == kind).filter_map(move |block| block[field].as_str())
    }
}

/// How a caller wants the value of a result.
#[derive(Clone, Copy)]
pub(crate) struct Decoding {
    pub form: Form,
    /// The format that the caller stated. It wins over the tool's setting.
    pub format: Option<Format>,
    /// The value is held to the tool's declared type.
    pub as_declared: bool,
    /// A large value stays [folded].
    pub keeps_text: bool,
}

impl Decoding {
    pub fn with_format(self, format: Option<Format>) -> Self {
        Self { format, ..self }
    }
}

/// A successful result, and the value in it. The value stays in place, so errors can carry the whole result.
pub(crate) struct Reply {
    raw: Value,
    /// Where the value is: in `parsed` if that is set, else in `raw`.
    pointer: String,
    parsed: Option<Value>,
    /// A large value is [folded].
    keeps_text: bool,
    /// The value is the result's data or text, and not what a plain call gives.
    is_replaced: bool,
}

const BLOCKS: &str = "/content";
const LONE_TEXT: &str = "/content/0/text";

impl Reply {
    /// Finds the plain value in what a tool of `server` gave. It fails if the tool did.
    pub fn of_tool(response: Response, server: &Server, tool: &str, decoding: Decoding) -> Result<Self, Error> {
        let raw = RawResult::of(response, decoding)?.successful(server.fails_on_error_text(tool))?;
        Ok(Self::new(raw, server.tool(tool), decoding.keeps_text))
    }

    /// Like [`of_tool`](Self::of_tool), but the value is in the form that the caller asked for.
    pub fn in_form(response: Response, server: &Server, tool: &str, decoding: Decoding) -> Result<Self, Error> {
        if !matches!(decoding.form, Form::Data | Form::Text) {
            return Self::of_tool(response, server, tool, decoding);
        }
        let raw = RawResult::of(response, decoding)?.successful(server.fails_on_error_text(tool))?.json;
        let Decoding { form, keeps_text, .. } = decoding;
        let reply = Self { raw, pointer: String::new(), parsed: None, keeps_text, is_replaced: false };
        let value = match form {
            Form::Text => Ok(result_text::all_text(&reply.raw).into()),
            _ => reply.data(server, tool, decoding).map(|data| data.value),
        };
        match value {
            Ok(value) => Ok(reply.with_value(value)),
            Err(error) => Err(error.with_raw(reply.raw)),
        }
    }

    /// The result's data, in the format that the call or else the tool's setting states, if either does.
    pub fn data(&self, server: &Server, tool: &str, decoding: Decoding) -> Result<Data, Error> {
        let ToolSpec { format, wrapped, .. } = *server.tool(tool);
        let (format, keeps_text) = (decoding.format.or(format), decoding.keeps_text);
        DataReader { format, wrapped, keeps_text, secrets: server.secrets() }.read(&self.raw)
    }

    pub fn with_value(self, value: Value) -> Self {
        Self { pointer: String::new(), parsed: Some(value), is_replaced: true, ..self }
    }

    /// Holds the value to the tool's output schema, if it has one and the caller has not chosen another type.
    pub fn conform_as_declared(mut self, server: &Server, tool: &str, decoding: Decoding) -> Result<Self, Error> {
        let ToolSpec { output, format, .. } = server.tool(tool);
        let Some(shape) = output.as_ref().filter(|_| decoding.as_declared) else { return Ok(self) };
        let Err(mut mismatch) = self.conform(shape, server.shapes()) else { return Ok(self) };
        if format.is_none() {
            if let Some(text) = result_text::error_text(&self.raw) {
                let quoted = result_text::quote(&text, server.secrets());
                mismatch.message += &format!("; the reply reads as an error: {quoted}");
            }
            return Err(self.decode_error(mismatch));
        }
        // Beside a `format` setting, the schema may describe the data in the text.
        let mut reply = match self.data(server, tool, decoding.with_format(None)) {
            Ok(data) => self.with_value(data.value),
            Err(error) => return Err(error.with_raw(self.raw)),
        };
        match reply.conform(shape, server.shapes()) {
            Ok(()) => Ok(reply),
            Err(mismatch) => Err(reply.decode_error(mismatch)),
        }
    }

    fn new(raw: RawResult, tool: &ToolSpec, keeps_text: bool) -> Self {
        let (pointer, parsed) = match (raw.structured_content(), raw.content()) {
            (Some(_), _) => ("/structuredContent", None),
            (None, []) => ("", Some(Value::Null)),
            // Many servers write `structuredContent: null` when they have none. So null is the value only if the text
            // says `null` too.
            (None, [_]) if raw.json.get("structuredContent").is_some() && raw.text() == "null" => {
                ("", Some(Value::Null))
            }
            (None, [block]) if block["type"] == "text" && block["text"].is_string() => {
                json_in(&block["text"], keeps_text).map_or((LONE_TEXT, None), |parsed| ("", Some(parsed)))
            }
            (None, _) => (BLOCKS, None),
        };
        let mut reply = Self { raw: raw.json, pointer: pointer.to_owned(), parsed, keeps_text, is_replaced: false };
        if tool.wrapped
            && let Some(result) = folded::only_field(reply.value(), "result")
        {
            (reply.parsed, reply.pointer) = (Some(result), String::new());
        } else if tool.wrapped
            && reply.value().as_object().is_some_and(|fields| fields.len() == 1 && fields.contains_key("result"))
        {
            reply.pointer.push_str("/result");
        }
        if tool.json_text { reply.parse_text() } else { reply }
    }

    /// The value as a page, parsed if it is JSON in a string. `None` if it is a list of content blocks, which must not
    /// be taken for items.
    pub fn page(&self) -> Option<Cow<'_, Value>> {
        (self.pointer != BLOCKS).then(|| json_in(self.value(), false).map_or(Cow::Borrowed(self.value()), Cow::Owned))
    }

    /// Where the value is a string that holds JSON, makes that JSON the value.
    pub fn parse_text(self) -> Self {
        match json_in(self.value(), self.keeps_text) {
            Some(parsed) => Self { pointer: String::new(), parsed: Some(parsed), ..self },
            None => self,
        }
    }

    pub fn raw(&self) -> &Value {
        &self.raw
    }

    pub fn value(&self) -> &Value {
        self.parsed.as_ref().unwrap_or(&self.raw).pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    fn value_mut(&mut self) -> Option<&mut Value> {
        self.parsed.as_mut().unwrap_or(&mut self.raw).pointer_mut(&self.pointer)
    }

    /// Checks the value against its declared shape.
    fn conform(&mut self, shape: &Shape, named: &[Shape]) -> Result<(), ShapeMismatch> {
        let Some(Err(mismatch)) = self.value_mut().map(|value| folded::conform(value, shape, named)) else {
            return Ok(());
        };
        // We parsed the text as JSON, but the tool may declare a string. If the text itself fits, use that.
        if self.parsed.is_some()
            && self.raw.pointer_mut(LONE_TEXT).is_some_and(|text| shape::conform(text, shape, named).is_ok())
        {
            (self.pointer, self.parsed) = (LONE_TEXT.to_owned(), None);
            return Ok(());
        }
        Err(mismatch)
    }

    /// Decodes the part of the value at `pointer`.
    pub fn decode<T: DeserializeOwned + 'static>(mut self, pointer: &str) -> Result<T, Error> {
        if let Some(taken) = self.value_mut().and_then(|value| value.pointer_mut(pointer)).and_then(take_json) {
            return Ok(taken);
        }
        // A caller that asks for a `String` gets the text itself, even if it happens to be JSON.
        let wants_text = TypeId::of::<T>() == TypeId::of::<String>() && pointer.is_empty() && self.pointer.is_empty();
        let text = self.raw.pointer(LONE_TEXT).filter(|_| wants_text && !self.is_replaced);
        let part = text.or(self.value().pointer(pointer)).unwrap_or(&Value::Null);
        // Tracking the path costs time, so it is done only once decoding has failed.
        let decoded = T::deserialize(part).or_else(|_| serde_path_to_error::deserialize(part));
        decoded.map_err(|error| {
            let within = if error.path().iter().next().is_some() { error.path().to_string() } else { String::new() };
            let path = pointer.trim_start_matches('/').replace('/', ".") + &within;
            self.decode_error(ShapeMismatch { path, message: error.into_inner().to_string() })
        })
    }

    pub fn into_value(mut self) -> Value {
        self.value_mut().map(Value::take).unwrap_or_default()
    }

    pub fn into_raw(self) -> Value {
        self.raw
    }

    fn decode_error(self, ShapeMismatch { path, message }: ShapeMismatch) -> Error {
        let place = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
        Error::new(ErrorKind::Decode, format!("the result does not fit its type{place}: {message}"))
            .with_help("the tool ran; regenerate the bindings if the server has changed, or read the raw result")
            .with_path(path)
            .with_raw(self.raw)
    }
}

/// If `T` is untyped JSON, moves the value out instead of copying it.
fn take_json<T: 'static>(value: &mut Value) -> Option<T> {
    let taken: Box<dyn Any> = match value {
        _ if TypeId::of::<T>() == TypeId::of::<Value>() => Box::new(value.take()),
        Value::Array(items) if TypeId::of::<T>() == TypeId::of::<Vec<Value>>() => Box::new(std::mem::take(items)),
        _ => return None,
    };
    taken.downcast().ok().map(|taken| *taken)
}

/// The JSON object or array that a string holds.
fn json_in(value: &Value, keeps_text: bool) -> Option<Value> {
    parse_container(value.as_str()?, keeps_text)
}

/// The JSON object or array that is the whole of `text`.
pub(crate) fn parse_container(text: &str, keeps_text: bool) -> Option<Value> {
    let text = text.trim_start();
    let read = if keeps_text { folded::read_value } else { |text: &str| serde_json::from_str(text) };
    text.starts_with(['{', '[']).then(|| crate::transport::parse_reply_json(text, read).ok())?
}

fn tool_error(raw: RawResult) -> Error {
    let text = match (raw.text(), raw.structured_content()) {
        (text, _) if !text.is_empty() => text,
        (_, Some(structured)) => folded::json_text(structured),
        (_, None) => "the tool failed, and did not say why".to_owned(),
    };
    Error::new(ErrorKind::Tool, text).with_raw(raw.json)
}
