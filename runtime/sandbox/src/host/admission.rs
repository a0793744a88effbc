//! Checks a script's request, and turns it into calls of the runtime that pass through the job's layers.

use std::sync::Arc;

use futures::stream::{BoxStream, FusedStream};
use futures::{FutureExt, StreamExt, stream};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use toolbind_runtime::layer::Layers;
use toolbind_runtime::{
    CallStream, Error, ErrorKind, Format, Lookahead, Progress, Server, call_mcp_tool, has_folded_part, json_text,
    parse_json,
};

use super::layers::{ArgumentVerdict, Gate};
use super::notes::{Notes, Topic};
use super::offers::CallOptions;
use super::replies::Inspector;
use crate::Binding;
use crate::arguments::{LargeIntegers, find_rounded_integer};
use crate::binding::{BoundTool, LoadedServer, detailed};
use crate::names::nearest;
use crate::protocol::{CallError, ErrorFacts, Operation, Request};

/// What one call gave.
pub(super) struct Page {
    pub value: Box<RawValue>,
    pub more: bool,
    /// A raw result with `isError`.
    pub is_error: bool,
}

/// Each item is one call, which is made when it is polled.
pub(super) type Pages = BoxStream<'static, Result<Page, CallError>>;

pub(super) struct Admitted {
    pub tool: String,
    pub read_only: bool,
    pub pages: Source,
}

pub(super) enum Source {
    InTurn(Pages),
    Ahead(Box<PagesAhead>),
}

/// A loop that pages ahead, with what it takes to give each page its own [layers](Admission::with_layers).
pub(super) struct PagesAhead {
    pub lookahead: Lookahead<Value>,
    pub server: Server,
    pub verdict: Result<Vec<String>, String>,
}

/// What all calls of one script go by.
pub(super) struct Admission {
    pub servers: Vec<Binding>,
    pub policies: Layers,
    pub layers: Layers,
    pub notes: Notes,
}

impl Admission {
    pub fn server(&self, name: &str) -> Option<&Binding> {
        self.servers.iter().find(|server| server.name == name)
    }

    /// Fails only if there is nothing to call. Every other refusal comes from a layer, when a page is asked for.
    pub async fn admit(
        &self,
        request: &Request,
        inspector: Inspector,
        gate: Gate,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Admitted, CallError> {
        let loaded = self.load(&request.server).await?;
        let (input, format) = (parse_input(request)?, parse_format(request)?);
        self.notes.follow_session(&request.server, &loaded.server);
        if let Operation::Offer(offer) = request.operation {
            let verdict = offer.refusal(&input).map_or(Ok(Vec::new()), |refusal| Err(refusal.to_owned()));
            let server = self.with_layers(&loaded.server, verdict, inspector, gate);
            let pages = once(offer.fetch(server.with_first_layer(CallOptions::of(request, on_progress)), input));
            return Ok(Admitted { tool: offer.method().to_owned(), read_only: true, pages: Source::InTurn(pages) });
        }
        let (name, tool) = find_tool(&loaded, &request.tool)?;
        let (input, verdict) = match check_arguments(tool, &request.input, input).await {
            Ok((input, remarks)) => (input, Ok(remarks)),
            // The check has used up the input, and the policies still have to see the call.
            Err(faults) => (parse_input(request)?, Err(format!("invalid arguments, not sent: {faults}"))),
        };
        let server = self.with_layers(&loaded.server, verdict.clone(), inspector, gate);

        let notes = self.notes.clone();
        let mut call = call_mcp_tool::<Value>(&server, name, input)
            .keep_text()
            .on_warning(move |warning| notes.add(Topic::Calls, warning));
        if let Some(timeout) = request.timeout() {
            call = call.timeout(timeout);
        }
        if let Some(tries) = request.max_tries {
            call = call.max_tries(tries);
        }
        if let Some(format) = format {
            call = call.format(format);
        }
        if request.wants_progress {
            call = call.on_progress(on_progress);
        }
        let admitted = |pages| Admitted { tool: name.to_owned(), read_only: tool.read_only, pages };
        if let (Operation::Pages | Operation::Items, Some(ahead @ 1..)) = (request.operation, request.ahead) {
            let lookahead = call.ahead(ahead).paged::<Value>().lookahead(request.operation == Operation::Items);
            let pages =
                PagesAhead { lookahead: lookahead.map_err(call_error)?, server: loaded.server.clone(), verdict };
            return Ok(admitted(Source::Ahead(Box::new(pages))));
        }
        let pages = match request.operation {
            Operation::Pages => paged(call.paged::<Value>().pages()),
            Operation::Items => paged(call.paged::<Value>().batches()),
            Operation::Raw => {
                let raw = call
                    .raw()
                    .map(|raw| raw.map(|raw| Page { is_error: raw.is_error(), ..page(&raw.into_json(), false) }));
                stream::once(raw.map(|raw| raw.map_err(call_error))).boxed()
            }
            Operation::Data => once(call.data::<Value>().into_future()),
            Operation::Text => once(call.text().into_future().map(|text| text.map(Value::String))),
            _ => once(call.into_future()),
        };
        Ok(admitted(Source::InTurn(pages)))
    }

    /// A handle for one request, on the connection that all scripts share.
    pub fn with_layers(
        &self,
        server: &Server,
        verdict: Result<Vec<String>, String>,
        inspector: Inspector,
        gate: Gate,
    ) -> Server {
        let arguments = ArgumentVerdict { verdict, notes: self.notes.clone() };
        let first = Layers::new().layer(inspector.into_layer(server.clone())).layer(self.policies.clone());
        server.with_first_layer(first.layer(arguments).layer(self.layers.clone())).with_layer(gate)
    }

    async fn load(&self, name: &str) -> Result<Arc<LoadedServer>, CallError> {
        let binding = self.server(name).ok_or_else(|| {
            let help = nearest(name, self.servers.iter().map(|server| server.name.as_str()));
            CallError::new(ErrorKind::Unreachable, "there is no such server", Some(help))
        })?;
        binding
            .load()
            .await
            .map_err(|down| CallError { facts: down.facts, ..CallError::new(down.kind, down.message, down.help) })
    }
}

/// A name that is not listed is never sent: the server might take it for a tool that a policy denies.
fn find_tool<'a>(loaded: &'a LoadedServer, name: &str) -> Result<(&'a str, &'a BoundTool), CallError> {
    let found =
        loaded.tools.get_key_value(name).or_else(|| loaded.tools.iter().find(|(_, tool)| tool.function == name));
    found.map(|(name, tool)| (name.as_str(), tool)).ok_or_else(|| {
        let help = nearest(name, loaded.tools.keys().map(String::as_str));
        CallError::new(ErrorKind::InvalidArguments, "there is no such tool", Some(help))
    })
}

fn parse_input(request: &Request) -> Result<Value, CallError> {
    parse_json(&request.input).map_err(|error| {
        CallError::new(ErrorKind::InvalidArguments, format!("the input is not JSON that can be sent: {error}"), None)
    })
}

fn parse_format(request: &Request) -> Result<Option<Format>, CallError> {
    let format = request.format.as_deref().map(str::parse::<Format>).transpose();
    format.map_err(|error| CallError::new(ErrorKind::InvalidArguments, format!("not sent: {error}"), None))
}

/// The input, which was read from `json`, with remarks on the keys that its schema does not know. Or else its faults.
async fn check_arguments(tool: &BoundTool, json: &str, input: Value) -> Result<(Value, Vec<String>), String> {
    match find_rounded_integer(json, LargeIntegers::FromScript) {
        Some(fault) => Err(fault),
        None => tool.schema.clone().check(input, tool.read_only).await,
    }
}

fn once(call: impl Future<Output = Result<Value, Error>> + Send + 'static) -> Pages {
    stream::once(call.map(|result| result.map(|value| page(&value, false)).map_err(call_error))).boxed()
}

fn paged<T: Into<Value> + Send + 'static>(pages: CallStream<T>) -> Pages {
    let next = |mut pages: CallStream<T>| async {
        let result = pages.next().await?.map(|value| page(&value.into(), !pages.is_terminated()));
        Some((result.map_err(call_error), pages))
    };
    stream::unfold(pages, next).boxed()
}

pub(super) fn page(source: &Value, more: bool) -> Page {
    Page { value: raw_json(source).expect("it was read from JSON"), more, is_error: false }
}

/// `from_string` reads its text once more to check it, so it is used only where `to_raw_value` would be wrong.
fn raw_json(value: &Value) -> serde_json::Result<Box<RawValue>> {
    if has_folded_part(value) { RawValue::from_string(json_text(value)) } else { to_raw_value(value) }
}

pub(super) fn call_error(error: Error) -> CallError {
    CallError {
        path: error.path().map(str::to_owned),
        raw: error.raw().and_then(|raw| raw_json(raw).ok()),
        facts: ErrorFacts::of(&error),
        ..CallError::new(error.kind(), detailed(&error), error.help().map(str::to_owned))
    }
}
