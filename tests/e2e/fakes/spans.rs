//! Makes the calls that it is given, each inside a span `request`, and prints the spans that they gave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use docs_mcp::runtime::layer::{Next, Operation, TraceArguments};
use docs_mcp::runtime::{call_mcp_tool, serde_json};
use docs_mcp::{Error, ErrorKind, Server, Value, json};
use futures::StreamExt;
use tracing::span::{Attributes, Id, Record};
use tracing::{Instrument, field::Field, field::Visit};
use tracing_subscriber::{Layer, Registry, layer::Context, prelude::*};

struct Fields(Value);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0[field.name()] = value.into();
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

/// Keeps each span once it has closed, as an exporter does.
struct Closed(Arc<Mutex<Vec<Value>>>);

impl Layer<Registry> for Closed {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let mut fields = Fields(json!({}));
        attributes.record(&mut fields);
        context.span(id).unwrap().extensions_mut().insert(fields);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, Registry>) {
        values.record(context.span(id).unwrap().extensions_mut().get_mut::<Fields>().unwrap());
    }

    fn on_close(&self, id: Id, context: Context<'_, Registry>) {
        let span = context.span(&id).unwrap();
        let Fields(fields) = span.extensions_mut().remove().unwrap();
        let parent = span.parent().map(|parent| parent.name());
        self.0.lock().unwrap().push(json!({ "name": span.name(), "parent": parent, "fields": fields }));
    }
}

pub async fn print(manifest: &str, calls: &str) {
    let closed = Arc::new(Mutex::new(Vec::new()));
    tracing_subscriber::registry().with(Closed(closed.clone())).init();
    // A layer's own span must not get what belongs to the call's.
    let inner =
        |operation, next: Next| async move { next.run(operation).instrument(tracing::info_span!("inner")).await };
    let server = Server::builder(manifest).layer(inner).build().unwrap();
    for call in serde_json::from_str::<Vec<Value>>(calls).unwrap() {
        make(&server, &call).instrument(tracing::info_span!("request")).await;
        // The connection is still open here, so a span that it keeps alive is missing.
        println!("{}", Value::Array(std::mem::take(&mut closed.lock().unwrap())));
    }
    server.close().await;
}

async fn make(server: &Server, call: &Value) {
    let server = if call["arguments"] == true { server.with_layer(TraceArguments) } else { server.clone() };
    if let Some(uri) = call["uri"].as_str() {
        return drop(server.read_resource(uri).await);
    }
    if let Some(prompt) = call["prompt"].as_str() {
        return drop(server.get_prompt(prompt, &call["input"]).await);
    }
    match call["list"].as_str() {
        Some("resources") => return drop(server.list_resources().await),
        Some(_) => return drop(server.list_prompts().await),
        None => {}
    }
    let request = call_mcp_tool::<Value>(&server, call["tool"].as_str().unwrap(), &call["input"]);
    let deny = |_: Operation, _: Next| async { Err(Error::new(ErrorKind::Denied, "no")) };
    match call["how"].as_str() {
        Some("paged") => drop(request.paged::<Value>().items().collect::<Vec<_>>().await),
        Some("denied") => drop(request.layer(deny).await),
        Some("cancelled") => {
            let waiting = request.layer(|_: Operation, _: Next| std::future::pending());
            drop(tokio::time::timeout(Duration::from_millis(1), waiting).await);
        }
        _ => drop(request.await),
    }
}
