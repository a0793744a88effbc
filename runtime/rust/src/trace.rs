//! The `tracing` spans of calls and connections.
//!
//! A call's fields have the names of OpenTelemetry's semantic conventions for MCP. Those that start with `otel.` are
//! how `tracing-opentelemetry` is told a span's name, kind and status.

use std::fmt::Display;

use rmcp::model::{ClientRequest, GetExtensions};
use serde_json::Value;
use tracing::{
    Instrument, Span,
    field::{Empty, display},
};

use crate::{
    Error, ErrorKind,
    layer::{Layer, Next, Operation, OperationKind, Response},
};

/// Takes an operation along its whole path, inside a span of its own.
pub(crate) async fn run(path: Next, mut operation: Operation) -> Result<Response, Error> {
    let span = call_span(&operation);
    operation.options.extras.span = (!span.is_disabled()).then(|| CallSpan(span.clone()));
    let mut ending = Ending { span: &span, is_recorded: false };
    let outcome = path.run(operation).instrument(span.clone()).await;
    ending.record(&outcome);
    outcome
}

fn call_span(operation: &Operation) -> Span {
    let method = operation.method();
    let name_of = |kind: OperationKind| (operation.kind() == kind && !operation.is_list()).then(|| operation.name());
    let (tool, prompt) = (name_of(OperationKind::Tool), name_of(OperationKind::Prompt));
    tracing::info_span!(
        "mcp.call",
        "otel.name" = tool.or(prompt).map_or_else(|| method.to_owned(), |name| format!("{method} {name}")),
        "otel.kind" = "client",
        "otel.status_code" = Empty,
        "toolbind.server" = operation.server(),
        "mcp.method.name" = method,
        "gen_ai.operation.name" = tool.map(|_| "execute_tool"),
        "gen_ai.tool.name" = tool,
        "gen_ai.prompt.name" = prompt,
        "gen_ai.tool.call.arguments" = Empty,
        "mcp.resource.uri" = Empty,
        "jsonrpc.request.id" = Empty,
        "mcp.protocol.version" = Empty,
        "network.transport" = Empty,
        "error.type" = Empty,
        "rpc.response.status_code" = Empty,
    )
}

/// Records how a call ended. If it is dropped before that, the caller has cancelled the call.
struct Ending<'a> {
    span: &'a Span,
    is_recorded: bool,
}

impl Ending<'_> {
    /// An error's message is left out, since servers often quote the arguments in it.
    fn record(&mut self, outcome: &Result<Response, Error>) {
        self.is_recorded = true;
        match outcome {
            Ok(response) if response.is_error() => self.fail("tool_error"),
            Ok(_) => {}
            Err(error) => match error.code().map(|code| code.to_string()) {
                Some(code) => {
                    self.span.record("rpc.response.status_code", code.as_str());
                    self.fail(&code);
                }
                None if error.kind() == ErrorKind::Tool => self.fail("tool_error"),
                None => self.fail(error.kind().as_str()),
            },
        }
    }

    fn fail(&self, error_type: &str) {
        self.span.record("error.type", error_type).record("otel.status_code", "ERROR");
    }
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        if !self.is_recorded {
            self.fail("cancelled");
        }
    }
}

/// A call's span, on its way to the connection. The current span will not do there, since it may be a layer's own.
#[derive(Clone)]
pub(crate) struct CallSpan(Span);

impl CallSpan {
    pub fn attach_to(&self, request: &mut ClientRequest) {
        request.extensions_mut().insert(self.clone());
    }

    /// Takes the span out of a request, so that the connection's tasks can't keep it open.
    pub fn take_from(request: &mut ClientRequest) -> Option<Self> {
        request.extensions_mut().remove()
    }

    /// Records what is known only once a request is on a connection. Each try records it anew.
    pub fn record_request(&self, id: &impl Display, protocol_version: Option<&str>, transport: Option<&str>) {
        self.0
            .record("jsonrpc.request.id", display(id))
            .record("mcp.protocol.version", protocol_version)
            .record("network.transport", transport);
    }
}

/// The span for a connection and its tasks. It has no parent: the connection serves other calls too, and would keep the
/// span of the call that happened to open it from ever closing.
pub(crate) fn connection_span(server: &str) -> Span {
    let span = tracing::debug_span!(parent: None, "mcp.connection", "toolbind.server" = server);
    span.follows_from(Span::current());
    span
}

/// A layer that adds a tool's arguments, or a resource's URI, to the call's span.
///
/// The client's own credentials are hidden. Whatever else the arguments hold reaches your logs and traces.
#[derive(Debug, Clone, Copy, Default)]
pub struct TraceArguments;

impl Layer for TraceArguments {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        if let Some(CallSpan(span)) = &operation.options.extras.span {
            record_arguments(span, &operation);
        }
        next.run(operation).await
    }
}

fn record_arguments(span: &Span, operation: &Operation) {
    let secrets = operation.server.secrets();
    let (field, text) = match operation.kind() {
        OperationKind::Tool => {
            let mut arguments = Value::Object(operation.arguments().clone());
            secrets.scrubber().scrub(&mut arguments);
            ("gen_ai.tool.call.arguments", arguments.to_string())
        }
        OperationKind::Resource if !operation.is_list() => ("mcp.resource.uri", secrets.hide(operation.name())),
        OperationKind::Resource | OperationKind::Prompt => return,
    };
    span.record(field, text.as_str());
}
