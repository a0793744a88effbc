//! Calls that race with a closing connection, or with each other for a new one.

use std::future::ready;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures::{FutureExt, future::join_all};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use toolbind_runtime::{ErrorKind, Server, call_mcp_tool};

/// The moment is microseconds long: on two cores, about one round in 200 meets it.
const ROUNDS: usize = 1000;
const CALLS: usize = 24;

const MANIFEST: &str = r#"{ "name": "brief", "protocolVersion": "2025-11-25" }"#;

/// The client's end of a server that answers each call with the number of those before it, and hangs up at the call
/// after its last answer.
fn server_that_answers(calls: usize) -> DuplexStream {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(answer(theirs, calls));
    ours
}

async fn answer(stream: DuplexStream, calls: usize) {
    let (input, mut output) = tokio::io::split(stream);
    let mut lines = BufReader::new(input).lines();
    let handshake =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": { "name": "", "version": "" } });
    let mut results = [handshake].into_iter().chain((0..calls).map(|arrival| json!({ "structuredContent": arrival })));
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
        let server = Server::builder(MANIFEST)
            .transport(server_that_answers(1))
            .timeout(Duration::from_secs(30))
            .build()
            .unwrap();
        call_mcp_tool::<Value>(&server, "write", ()).await.unwrap();
        for _ in 0..CALLS {
            let call = call_mcp_tool::<Value>(&server, "write", ()).into_future().shared();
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

#[tokio::test]
async fn newer_calls_do_not_use_up_the_tries_of_an_older_one() {
    let up_at = Instant::now() + Duration::from_millis(1200);
    let open = move || ready(if Instant::now() < up_at { Err("it is down") } else { Ok(server_that_answers(1000)) });
    let server = Server::builder(MANIFEST).transport_with(open).build().unwrap();
    let call = || call_mcp_tool::<Value>(&server, "write", ()).into_future();
    // Each is dropped for another as soon as it would wait, so one is always ready to connect at once.
    let impatient = async {
        loop {
            let _ = call().now_or_never();
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        biased;
        () = impatient => unreachable!(),
        outcome = call() => assert!(outcome.unwrap().is_number()),
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn calls_arrive_in_the_order_in_which_they_were_started() {
    // More than fit in rmcp's queue.
    const STARTED: usize = 1500;
    let attempts = AtomicUsize::new(0);
    let open = move || {
        let is_first = attempts.fetch_add(1, Ordering::SeqCst) == 0;
        ready(if is_first { Err("it is down") } else { Ok(server_that_answers(2 * STARTED)) })
    };
    let server = Server::builder(MANIFEST).transport_with(open).build().unwrap();
    // The first ones wait for a connection, whose first attempt fails. The others find it open.
    for first in [0, STARTED] {
        let mut calls = Vec::new();
        for _ in 0..STARTED {
            let call = call_mcp_tool::<usize>(&server, "write", ()).into_future().shared();
            let _ = tokio::task::coop::unconstrained(call.clone()).now_or_never();
            calls.push(tokio::spawn(call));
        }
        let arrivals: Vec<usize> = join_all(calls).await.into_iter().map(|outcome| outcome.unwrap().unwrap()).collect();
        assert_eq!(arrivals, Vec::from_iter(first..first + STARTED));
    }
}

#[tokio::test]
async fn a_call_that_is_set_aside_or_dropped_does_not_hold_up_later_ones() {
    let server = Server::builder(MANIFEST).transport(server_that_answers(2)).build().unwrap();
    let call = || call_mcp_tool::<usize>(&server, "write", ()).into_future();
    let mut set_aside = call();
    assert!(futures::poll!(&mut set_aside).is_pending());
    assert!(call().now_or_never().is_none());
    assert_eq!(call().await.unwrap(), 1);
    assert_eq!(set_aside.await.unwrap(), 0);
}
