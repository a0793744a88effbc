//! Decides whether a request may be sent, and turns it into calls of the runtime.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, FusedStream};
use futures::{FutureExt, StreamExt, stream};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use toolbind_runtime::{CallStream, Error, ErrorKind, Progress, call_mcp_tool, json_text, parse_json};

use super::notes::{Notes, Topic};
use crate::arguments::{LargeIntegers, find_rounded_integer};
use crate::binding::{BoundTool, Loaded, detailed};
use crate::names::nearest;
use crate::protocol::{CallError, Operation, Request};
use crate::{Binding, Policy};

/// What one call gave.
pub(super) struct Page {
    pub value: Box<RawValue>,
    pub more: bool,
    /// A raw result with `isError`.
    pub is_error: bool,
    /// What `value` was written from. It is freed after the page is sent, while the worker is busy with that.
    _source: Value,
}

/// Each item is one call, which is made when it is polled.
pub(super) type Pages = BoxStream<'static, Result<Page, CallError>>;

pub(super) struct Admitted {
    pub tool: String,
    pub read_only: bool,
    pub pages: Pages,
}

pub(super) struct Rules {
    pub servers: Vec<Binding>,
    pub policies: Vec<Policy>,
    pub notes: Notes,
}

impl Rules {
    pub fn server(&self, name: &str) -> Option<&Binding> {
        self.servers.iter().find(|server| server.name == name)
    }

    pub async fn admit(
        &self,
        request: &Request,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Admitted, CallError> {
        let loaded = self.load(&request.server).await?;
        let input = parse_json(&request.input)
            .map_err(|error| invalid(format!("the input is not JSON that can be sent: {error}")))?;
        self.notes.follow_session(&request.server, &loaded.server);
        if request.operation == Operation::ReadResource {
            return self.admit_read(request, loaded, &input);
        }
        let (name, tool) = find_tool(&loaded, &request.tool)?;
        self.authorise(&request.server, [name, &tool.function], tool.read_only)?;
        if let Some(fault) = find_rounded_integer(&request.input, LargeIntegers::FromScript) {
            return Err(not_sent(&fault));
        }
        let (input, unknown_keys) = validated(tool, input).await?;
        for note in unknown_keys {
            self.notes.add(Topic::Arguments, &format!("{}.{name}: {note}", request.server));
        }

        let notes = self.notes.clone();
        let mut call = call_mcp_tool::<Value>(&loaded.server, name, input)
            .keep_text()
            .on_warning(move |warning| notes.add(Topic::Calls, warning));
        if let Some(milliseconds) = request.timeout_ms {
            call = call.timeout(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX));
        }
        if request.wants_progress {
            call = call.on_progress(on_progress);
        }
        let pages = match request.operation {
            Operation::Pages => paged(call.paged::<Value>().pages()),
            Operation::Items => paged(call.paged::<Value>().batches()),
            Operation::Raw => {
                let raw = call
                    .raw()
                    .map(|raw| raw.map(|raw| Page { is_error: raw.is_error(), ..page(raw.into_json(), false) }));
                stream::once(raw.map(|raw| raw.map_err(call_error))).boxed()
            }
            _ => once(call.into_future()),
        };
        Ok(Admitted { tool: name.to_owned(), read_only: tool.read_only, pages })
    }

    fn admit_read(&self, request: &Request, loaded: Arc<Loaded>, input: &Value) -> Result<Admitted, CallError> {
        const TOOL: &str = "resources/read";
        self.authorise(&request.server, [TOOL; 2], true)?;
        let uri = input["uri"].as_str().ok_or_else(|| invalid("expected a URI or a resource link"))?.to_owned();
        let pages = once(async move { loaded.server.read_resource(&uri).await.map(|parts| json!(parts)) });
        Ok(Admitted { tool: TOOL.to_owned(), read_only: true, pages })
    }

    async fn load(&self, name: &str) -> Result<Arc<Loaded>, CallError> {
        let binding = self.server(name).ok_or_else(|| {
            let help = nearest(name, self.servers.iter().map(|server| server.name.as_str()));
            CallError::new(ErrorKind::Unreachable, "there is no such server", Some(help))
        })?;
        binding.load().await.map_err(|down| CallError::new(down.kind, down.message, down.help))
    }

    fn authorise(&self, server: &str, names: [&str; 2], read_only: bool) -> Result<(), CallError> {
        match self.policies.iter().find_map(|policy| policy.objection(server, names, read_only)) {
            Some(objection) => Err(CallError::new(ErrorKind::Denied, format!("not called: {objection}"), None)),
            None => Ok(()),
        }
    }
}

/// A name that is not listed is never sent: the server might take it for a tool that a policy denies.
fn find_tool<'a>(loaded: &'a Loaded, name: &str) -> Result<(&'a str, &'a BoundTool), CallError> {
    let found =
        loaded.tools.get_key_value(name).or_else(|| loaded.tools.iter().find(|(_, tool)| tool.function == name));
    found.map(|(name, tool)| (name.as_str(), tool)).ok_or_else(|| {
        let help = nearest(name, loaded.tools.keys().map(String::as_str));
        CallError::new(ErrorKind::InvalidArguments, "there is no such tool", Some(help))
    })
}

/// The input, and notes on the keys that its schema does not know.
async fn validated(tool: &BoundTool, input: Value) -> Result<(Value, Vec<String>), CallError> {
    tool.schema.clone().check(input, tool.read_only).await.map_err(|faults| not_sent(&faults))
}

fn once(call: impl Future<Output = Result<Value, Error>> + Send + 'static) -> Pages {
    stream::once(call.map(|result| result.map(|value| page(value, false)).map_err(call_error))).boxed()
}

fn paged<T: Into<Value> + Send + 'static>(pages: CallStream<T>) -> Pages {
    let next = |mut pages: CallStream<T>| async {
        let result = pages.next().await?.map(|value| page(value.into(), !pages.is_terminated()));
        Some((result.map_err(call_error), pages))
    };
    stream::unfold(pages, next).boxed()
}

fn page(source: Value, more: bool) -> Page {
    let value = RawValue::from_string(json_text(&source)).expect("it was read from JSON");
    Page { value, more, is_error: false, _source: source }
}

fn invalid(text: impl Into<String>) -> CallError {
    CallError::new(ErrorKind::InvalidArguments, text, None)
}

fn not_sent(faults: &str) -> CallError {
    invalid(format!("invalid arguments, not sent: {faults}"))
}

fn call_error(error: Error) -> CallError {
    CallError {
        path: error.path().map(str::to_owned),
        raw: error.raw().and_then(|raw| RawValue::from_string(json_text(raw)).ok()),
        ..CallError::new(error.kind(), detailed(&error), error.help().map(str::to_owned))
    }
}
