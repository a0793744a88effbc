//! What a caller adds to one request beside its arguments: HTTP headers and `_meta`.

use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetExtensions, GetMeta, JsonRpcMessage};
use serde_json::{Map, Value};

use crate::{Error, ErrorKind, fault::Fault, layer::Operation, trace::CallSpan};

/// The client sets these keys of `_meta` itself.
const RESERVED_META: [&str; 4] = [
    "progressToken",
    "io.modelcontextprotocol/clientCapabilities",
    "io.modelcontextprotocol/clientInfo",
    "io.modelcontextprotocol/protocolVersion",
];

#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// The headers that are not the session's.
    pub headers: Vec<(String, String)>,
    pub meta: Map<String, Value>,
    /// Where the connection records how it sent the request.
    pub span: Option<CallSpan>,
    /// Called for each try that gets HTTP 429, even if a later try succeeds.
    pub on_rate_limit: Option<Arc<dyn Fn() + Send + Sync>>,
}

/// Carries a request's own headers to the HTTP transport, in the request's extensions.
#[derive(Clone)]
pub(crate) struct RequestHeaders(Vec<(String, String)>);

impl RequestHeaders {
    pub fn of(message: &ClientJsonRpcMessage) -> &[(String, String)] {
        let JsonRpcMessage::Request(request) = message else { return &[] };
        request.request.extensions().get::<Self>().map_or(&[], |headers| &headers.0)
    }
}

impl Extras {
    pub fn check(&self) -> Result<(), Error> {
        let Some(key) = RESERVED_META.iter().find(|key| self.meta.contains_key(**key)) else { return Ok(()) };
        let message = format!("the key `{key}` of `_meta` belongs to the protocol, and can't be set");
        Err(Error::new(ErrorKind::InvalidArguments, message))
    }

    /// Takes note of a try that has failed.
    pub fn note_fault(&self, fault: &Fault) {
        if let (Some(429), Some(report)) = (fault.error.status(), &self.on_rate_limit) {
            report();
        }
    }

    pub fn added_to(&self, mut request: ClientRequest) -> ClientRequest {
        if let Some(span) = &self.span {
            span.attach_to(&mut request);
        }
        if !self.meta.is_empty() {
            request.get_meta_mut().extend(self.meta.clone().into());
        }
        if !self.headers.is_empty() {
            request.extensions_mut().insert(RequestHeaders(self.headers.clone()));
        }
        request
    }
}

impl Operation {
    /// A header that the [tenant](crate::Server::with_header) or the [call](crate::Call::header) adds. Those of the
    /// endpoint are not shown.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.server.tenant().header(name)
    }

    /// What the caller and earlier layers have [added](crate::Call::meta) to the request's `_meta`.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.options.extras.meta
    }

    /// Changes the `_meta` that later layers see and the server gets, for example to add a `traceparent`.
    pub fn meta_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.options.extras.meta
    }
}
