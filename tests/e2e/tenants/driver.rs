//! Drives the Rust runtime through the tenant cases. See ../tenants.test.ts.

use std::{collections::HashMap, time::Duration};

use futures::TryStreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use toolbind_runtime::{Error, Server, call_mcp_tool, reqwest};

#[tokio::main]
async fn main() {
    let mut clients = HashMap::<String, Server>::new();
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await.unwrap() {
        let request: Value = serde_json::from_str(&line).unwrap();
        let name = text(&request["client"]).to_owned();
        let client = match text(&request["op"]) {
            "open" => open(&request),
            "tenant" => {
                let parent = clients[text(&request["from"])].clone();
                fields(&request["headers"]).fold(parent, |server, (name, value)| server.with_header(name, text(value)))
            }
            _ => {
                tokio::spawn(answer(clients[&name].clone(), request));
                continue;
            }
        };
        clients.insert(name, client);
        println!("{}", json!({ "id": request["id"], "value": null }));
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn open(request: &Value) -> Server {
    let mut builder = Server::builder(&request["manifest"].to_string());
    if let Some(count) = request["maxSessions"].as_u64() {
        builder = builder.max_sessions(count as usize);
    }
    if let Some(idle) = request["idleSessionMs"].as_u64() {
        builder = builder.idle_session_timeout(Duration::from_millis(idle));
    }
    if let Some(info) = request.get("clientInfo") {
        builder = builder.client_info(text(&info["name"]), text(&info["version"]));
    }
    if let Some(agent) = request["ownClientAgent"].as_str() {
        let own = reqwest::Client::builder().user_agent(agent).no_proxy().tls_certs_only([]);
        builder = builder.http_client(own.build().unwrap());
    }
    if let Some(token) = request["providedToken"].as_str().map(str::to_owned) {
        builder = builder.token_provider(move |_| std::future::ready(Ok::<_, Error>(token.clone())));
    }
    builder.build().unwrap()
}

async fn answer(server: Server, request: Value) {
    let mut reply = match perform(&server, &request).await {
        Ok(value) => json!({ "value": value }),
        Err(error) => json!({ "error": { "kind": error.kind(), "message": format!("{error:?}"), "raw": error.raw() } }),
    };
    reply["id"] = request["id"].clone();
    println!("{reply}");
}

async fn perform(server: &Server, request: &Value) -> Result<Value, Error> {
    if request["op"] == "close" {
        server.close().await;
        return Ok(Value::Null);
    }
    let call = call_mcp_tool::<Value>(server, text(&request["tool"]), &request["input"]);
    let call = fields(&request["headers"]).fold(call, |call, (name, value)| call.header(name, text(value)));
    let call = fields(&request["meta"]).fold(call, |call, (key, value)| call.meta(key, value.clone()));
    let call = request["timeoutMs"].as_u64().into_iter().fold(call, |call, ms| call.timeout(Duration::from_millis(ms)));
    match text(&request["op"]) {
        "call" => call.await,
        "items" => call.paged::<Value>().items().try_collect().await.map(Value::Array),
        op => panic!("unknown op {op}"),
    }
}
