//! Drives the Rust runtime over JSON lines, directly or with `--sandbox`. See ../README.md.

mod formats;
mod layers;
mod offers;
mod sandbox;
// The runtime compiles this only for Windows.
#[path = "../../../runtime/rust/src/transport/process/windows_program.rs"]
mod windows_program;

use std::{
    collections::HashMap,
    fs::File,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{
    StreamExt, TryStreamExt,
    future::{AbortHandle, abortable},
};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use toolbind_runtime::{Answer, Elicitation, Endpoint, Error, Root, Roots, Server, call_mcp_tool};
use tracing::{Event, Instrument, Level, Span, Subscriber, span::Id};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*, registry::LookupSpan};

/// Each client's calls run in a span of its own, and the runtime reports a reconnect inside that span.
static RECONNECTS: LazyLock<Mutex<HashMap<Id, u64>>> = LazyLock::new(Mutex::default);

struct CountReconnects;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for CountReconnects {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let client = context.event_scope(event).and_then(|scope| scope.from_root().next());
        if let Some(span) = client.filter(|_| format!("{event:?}").contains("reconnected")) {
            *RECONNECTS.lock().unwrap().entry(span.id()).or_default() += 1;
        }
    }
}

fn main() {
    toolbind_sandbox::run_worker_if_asked();
    drive();
}

#[tokio::main]
async fn drive() {
    let ours = Targets::new().with_target("toolbind_runtime", Level::INFO).with_target("fault_driver", Level::INFO);
    match std::env::var_os("FAULT_DRIVER_LOG") {
        Some(log) => tracing_subscriber::fmt()
            .with_max_level(Level::TRACE)
            .with_ansi(false)
            .with_writer(File::create(log).unwrap())
            .init(),
        None => tracing_subscriber::registry().with(ours).with(CountReconnects).init(),
    }
    let mut clients = HashMap::new();
    let running = Arc::new(Mutex::new(HashMap::<String, AbortHandle>::new()));
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await.unwrap() {
        let request: Value = serde_json::from_str(&line).unwrap();
        let id = request["id"].clone();
        match request["op"].as_str().unwrap() {
            "parse" => {
                println!("{}", formats::answer(&request));
                continue;
            }
            "findProgram" => {
                let [command, path, path_ext, cwd] =
                    ["command", "path", "pathExt", "cwd"].map(|field| request[field].as_str().unwrap());
                let found = windows_program::find_program(command, path, path_ext, cwd.as_ref());
                println!("{}", json!({ "id": id, "value": found }));
                continue;
            }
            "open" => {
                drop(clients.insert(request["client"].to_string(), (open(&request), tracing::info_span!("client"))))
            }
            "drop" => drop(clients.remove(&request["client"].to_string())),
            "abort" => running.lock().unwrap().get(&request["target"].to_string()).map_or((), AbortHandle::abort),
            _ => {
                let (server, span) = clients[&request["client"].to_string()].clone();
                let (work, handle) = abortable(answer(server, request).instrument(span));
                running.lock().unwrap().insert(id.to_string(), handle);
                let running = running.clone();
                tokio::spawn(async move {
                    let mut reply = work.await.unwrap_or_else(|_| json!({ "aborted": true }));
                    running.lock().unwrap().remove(&id.to_string());
                    reply["id"] = id;
                    println!("{reply}");
                });
                continue;
            }
        }
        println!("{}", json!({ "id": id, "value": null }));
    }
}

fn open(request: &Value) -> Server {
    let builder = Server::builder(&request["manifest"].to_string()).sdk_dir(request["sdkDir"].as_str().unwrap());
    let mut builder = builder.layer(layers::of(request));
    if let Some(uris) = request["roots"].as_array() {
        builder = builder.roots(Roots::new(uris.iter().map(|uri| Root::new(uri.as_str().unwrap()).unwrap())));
    }
    let Some(elicit) = request.get("elicit") else { return builder.build().unwrap() };
    if elicit["action"] == "echo" {
        let echo = |question: Elicitation| Answer::Accept(json!({ "message": question.message, "url": question.url }));
        return builder.on_elicit(move |question| std::future::ready(echo(question))).build().unwrap();
    }
    let answer = if elicit["action"] == "accept" { Answer::Accept(elicit["content"].clone()) } else { Answer::Decline };
    builder.on_elicit(move |_| std::future::ready(answer.clone())).build().unwrap()
}

/// The `Debug` output of what a program would make to reach this endpoint.
fn inspect_settings(stored: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let entries = |field: &str| stored[field].as_object().into_iter().flatten();
    let endpoint = match stored["url"].as_str() {
        Some(url) => Endpoint::http(url),
        None => Endpoint::stdio(text(&stored["command"]), stored["args"].as_array().unwrap().iter().map(text)),
    };
    let endpoint = entries("env").fold(endpoint, |endpoint, (name, value)| endpoint.env(name, text(value)));
    let shown = format!("{endpoint:?}");
    let builder = Server::builder(&json!({ "name": "inspected", "endpoint": stored }).to_string()).endpoint(endpoint);
    let builder = entries("headers").fold(builder, |builder, (name, value)| builder.header(name, text(value)));
    format!("{shown} {builder:?}")
}

async fn answer(server: Server, request: Value) -> Value {
    let is_call = !matches!(request["op"].as_str(), Some("reconnects" | "close" | "memory" | "inspect"));
    if is_call && std::env::args().any(|argument| argument == "--sandbox") {
        return sandbox::answer(server, request).await;
    }
    let progress = Arc::new(AtomicU64::new(0));
    let mut reply = json!({ "value": null });
    if let Err(error) = perform(&server, &request, progress.clone(), &mut reply["value"]).await {
        reply["error"] = json!({
            "kind": error.kind().as_str(),
            "server": error.server(),
            "tool": error.tool(),
            "message": format!("{error:?}"),
            "path": error.path(),
            "raw": error.raw(),
            "code": error.code(),
            "data": error.data(),
            "status": error.status(),
            "retryAfterMs": error.retry_after().map(|wait| wait.as_millis() as u64),
            "retryable": error.is_retryable(),
        });
    }
    reply["progress"] = progress.load(Ordering::SeqCst).into();
    reply
}

async fn perform(server: &Server, request: &Value, progress: Arc<AtomicU64>, value: &mut Value) -> Result<(), Error> {
    let mut call = call_mcp_tool::<Value>(server, request["tool"].as_str().unwrap_or_default(), &request["input"])
        .paged::<Value>()
        .layer(layers::of(request))
        .on_progress(move |_| {
            progress.fetch_add(1, Ordering::SeqCst);
        });
    if let Some(timeout) = request["timeoutMs"].as_u64() {
        call = call.timeout(Duration::from_millis(timeout));
    }
    if let Some(tries) = request["maxTries"].as_u64() {
        call = call.max_tries(tries as u32);
    }
    if let Some(pages) = request["ahead"].as_u64() {
        call = call.ahead(pages as usize);
    }
    if let Some(format) = request["format"].as_str() {
        call = call.format(format.parse().unwrap());
    }
    match request["op"].as_str().unwrap() {
        "call" => *value = call.await?,
        "data" => *value = call.data().await?,
        "text" => *value = call.text().await?.into(),
        "raw" => *value = call.raw().await?.into_json(),
        op @ ("pages" | "items") => {
            let stream = if op == "pages" { call.pages() } else { call.items() };
            let mut stream = stream.take(request["take"].as_u64().map_or(usize::MAX, |take| take as usize));
            *value = json!([]);
            while let Some(each) = stream.try_next().await? {
                value.as_array_mut().unwrap().push(each);
            }
        }
        "read" | "list" | "prompt" => *value = offers::fetch(server, request).await?,
        "reconnects" => {
            *value = RECONNECTS.lock().unwrap().get(&Span::current().id().unwrap()).copied().unwrap_or(0).into()
        }
        "memory" => *value = memory_stats::memory_stats().unwrap().physical_mem.into(),
        "inspect" => *value = format!("{server:?} {call:?} {}", inspect_settings(&request["input"])).into(),
        "close" => server.close().await,
        op => panic!("unknown op {op}"),
    }
    Ok(())
}
