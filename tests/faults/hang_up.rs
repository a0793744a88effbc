//! Calls that start at the very moment when their connection closes.

use std::time::Duration;

use futures::{FutureExt, future::join_all};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use toolbind_runtime::{ErrorKind, Server, call_mcp_tool};

/// The moment is microseconds long: on two cores, about one round in 200 meets it.
const ROUNDS: usize = 1000;
const CALLS: usize = 24;

async fn hang_up_at_the_second_call(stream: DuplexStream) {
    let (input, mut output) = tokio::io::split(stream);
    let mut lines = BufReader::new(input).lines();
    let handshake =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": { "name": "", "version": "" } });
    let mut results = [handshake, json!({ "content": [] })].into_iter();
    while let Some(line) = lines.next_line().await.unwrap() {
        let request: Value = serde_json::from_str(&line).unwrap();
        let Some(id) = request.get("id") else { continue };
        let Some(result) = results.next() else { return };
        let reply = json!({ "jsonrpc": "2.0", "id": id, "result": result });
        output.write_all(format!("{reply}\n").as_bytes()).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_call_is_left_waiting_on_a_closed_connection() {
    let mut calls = Vec::new();
    for _ in 0..ROUNDS {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        tokio::spawn(hang_up_at_the_second_call(theirs));
        let builder = Server::builder(r#"{ "name": "brief", "protocolVersion": "2025-11-25" }"#);
        let server = builder.transport(ours).timeout(Duration::from_secs(30)).build().unwrap();
        call_mcp_tool::<Value>(&server, "write", ()).await.unwrap();
        for _ in 0..CALLS {
            let mut call = call_mcp_tool::<Value>(&server, "write", ()).into_future().shared();
            // The first poll sends it from this thread, while another one closes the connection.
            let _ = futures::poll!(call.clone());
            calls.push(tokio::spawn(call));
        }
    }
    for outcome in join_all(calls).await {
        let error = outcome.unwrap().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::OutcomeUnknown | ErrorKind::Unreachable), "{error}");
    }
}
