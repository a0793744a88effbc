//! One host runs every kind of runaway in turn, and a working script after each.
#![cfg(all(feature = "cli", unix))]

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, pending};
use toolbind_runtime::{Endpoint, Server};
use toolbind_sandbox::values::{Handle, MemoryStore, StoreError, ValueLimits, ValueStore};
use toolbind_sandbox::{Binding, Job, Limit, Limits, Sandbox, ScriptErrorKind as Kind};

const TOOLBIND: &str = env!("CARGO_BIN_EXE_toolbind");
const MANIFEST: &str = r#"{"name": "docs", "tools": [{"name": "search_docs", "function": "searchDocs"}]}"#;
const WORKING: &str = "(await docs.searchDocs({ query: 'matrix' })).hits.length";

async fn docs() -> Binding {
    let server = Server::builder(MANIFEST).endpoint(Endpoint::stdio(TOOLBIND, ["demo", "docs"])).build().unwrap();
    let tools = server.list_tools().await.unwrap().tools;
    Binding::new(server, tools)
}

/// Only a script that is meant to meet the time limit gets a short one.
fn limits(kind: Kind) -> Limits {
    let mut limits = Limits::default();
    limits.time = Duration::from_millis(if kind == Kind::Limit(Limit::Time) { 300 } else { 60_000 });
    (limits.memory, limits.calls) = (32_000_000, 50);
    limits
}

#[tokio::test]
async fn each_runaway_ends_with_its_own_message() {
    let [time, memory, size, calls, output] =
        [Limit::Time, Limit::Memory, Limit::ScriptSize, Limit::Calls, Limit::Output].map(Kind::Limit);
    let (brackets, long) = ("[".repeat(60_000) + &"]".repeat(60_000), " ".repeat(1_000_001));
    let cases = [
        ("for (;;) try { for (;;); } catch {}", time, "time limit of 300ms"),
        ("const next = () => { Promise.resolve().then(next) }; next()", time, "time limit"),
        ("/^(a+)+$/.test('a'.repeat(64) + '!')", time, "time limit"),
        ("setInterval(() => {}, 1)", time, "time limit"),
        ("await new Promise(() => {})", Kind::Stalled, "never settles"),
        ("const kept = []; for (;;) try { kept.push(new Array(1e5).fill(0)) } catch {}", memory, "limit of 32 MB"),
        ("let text = 'x'; for (;;) text += text", memory, "memory limit"),
        ("new ArrayBuffer(2 ** 30)", memory, "memory limit"),
        ("function again() { again() } again()", Kind::Thrown, "Maximum call stack size"),
        ("let a = []; for (let i = 0; i < 2e5; i++) a = [a]; a.flat(Infinity)", Kind::Thrown, "call stack"),
        (&brackets, Kind::Syntax, "nests too deeply"),
        (&long, size, "size limit of 1 MB"),
        ("for (;;) try { console.log('x'.repeat(999)) } catch {}", output, "dropped, and the script was stopped"),
        ("'x'.repeat(100_007)", output, "7 bytes of its result were dropped"),
        ("throw new Error('x'.repeat(200_000))", Kind::Thrown, "100007 bytes were dropped"),
        ("for (;;) await docs.searchDocs({ query: 'unit' }).catch(() => {})", calls, "limit of 50 calls"),
        ("for (;;) docs.searchDocs({ query: 'unit' })", calls, "limit of 50 calls"),
        ("import fs from 'node:fs'", Kind::Import, "`node:fs` can't be imported"),
        ("await import('node:' + 'fs')", Kind::Thrown, "`node:fs` can't be imported"),
    ];
    let (sandbox, docs) = (Sandbox::new().worker_program(TOOLBIND), docs().await);
    for (script, kind, words) in cases {
        let label = &script[..script.len().min(80)];
        let outcome = sandbox.run(Job::new(script, [docs.clone()]).limits(limits(kind))).await;
        let error = outcome.error.expect(label);
        assert_eq!(error.kind, kind, "{label}: {error}");
        assert!(error.message.contains(words), "{label}: {error}");
        let shown = outcome.output.len() + outcome.result.map_or(0, |it| it.to_string().len()) + error.message.len();
        assert!(shown < 100_200, "{label} showed {shown} bytes");

        let next = sandbox.run(Job::new(WORKING, [docs.clone()])).await;
        assert_eq!((next.result.map(|result| result.to_string()), next.error), (Some("4".to_owned()), None));
    }
}

#[tokio::test]
async fn a_worker_that_breaks_the_protocol_is_ended() {
    const READY: &str = r#"echo '"started"'; echo '{"parsed":{"source":"","servers":[]}}'"#;
    const REQUEST: &str = r#"echo '{"request":{"id":1,"operation":"call","server":"docs","tool":"x","input":"{}","wantsProgress":false}}'"#;
    let cases = [
        ("echo nonsense".to_owned(), "malformed"),
        ("cat /dev/zero".to_owned(), "too long"),
        (REQUEST.to_owned(), "out of turn"),
        (format!("{READY}; {REQUEST}; {REQUEST}"), "twice"),
        (format!(r#"{READY}; echo '{{"next":9}}'"#), "not due"),
        (format!(r#"{READY}; echo '{{"describe":"elsewhere"}}'"#), "out of turn"),
        (format!(r#"{READY}; echo '{{"returned":{{"text":{{"start":"{{","length":1}},"isJson":true}}}}'"#), "not JSON"),
        (format!(r#"{READY}; echo '{{"store":{{"id":1,"json":"1,2"}}}}'"#), "not JSON"),
        (format!("{READY}; kill -SEGV $$"), "crashed"),
    ];
    let (folder, docs) = (tempfile::tempdir().unwrap(), docs().await);
    let program = folder.path().join("worker");
    for (index, (commands, words)) in cases.iter().enumerate() {
        // Written by another process: a file that this one has open for writing can't be run while it forks.
        let program = program.with_extension(index.to_string());
        let text = format!("#!/bin/sh\nread -r start\n{commands}\nread -r never\n");
        let mut write = std::process::Command::new("sh");
        assert!(write.args(["-c", r#"printf %s "$0" > "$1""#, &text]).arg(&program).status().unwrap().success());
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();

        let outcome = Sandbox::new().worker_program(program).run(Job::new("", [docs.clone()])).await;
        let error = outcome.error.expect(commands);
        assert!(error.kind == Kind::Worker && error.message.contains(words), "{commands}: {error}");
    }
}

#[tokio::test]
async fn a_script_fills_at_most_half_of_its_store() {
    let mut limits = ValueLimits::default();
    (limits.size, limits.total, limits.count) = (100, 600, 10);
    let (sandbox, store) = (Sandbox::new().worker_program(TOOLBIND), Arc::new(MemoryStore::new(limits)));
    // The last value has few enough characters for the worker to send it, but too many bytes.
    for (value, stored, words) in
        [("1", 5, "5 values"), ("'x'.repeat(98)", 3, "300 bytes in all"), ("'é'.repeat(50)", 0, "limit of 100 bytes")]
    {
        let script = format!("for (;;) console.log(await toolbind.store({value}))");
        let outcome = sandbox.run(Job::new(script, []).values(store.clone())).await;
        assert_eq!(outcome.output.lines().filter_map(Handle::parse).count(), stored, "{value}");
        let error = outcome.error.expect(value);
        assert!(error.message.contains(words), "{value}: {error}");
    }
}

#[tokio::test]
async fn requests_do_not_pile_up_before_a_silent_store() {
    struct Silent;
    impl ValueStore for Silent {
        fn put(&self, _: Handle, _: String) -> BoxFuture<'_, Result<(), StoreError>> {
            Box::pin(pending())
        }
        fn get(&self, _: Handle) -> BoxFuture<'_, Result<Option<String>, StoreError>> {
            Box::pin(pending())
        }
    }
    let script = format!("for (;;) toolbind.load('{}')", Handle::new(Duration::from_secs(600)));
    let outcome = Sandbox::new().worker_program(TOOLBIND).run(Job::new(script, []).values(Arc::new(Silent))).await;
    let error = outcome.error.unwrap();
    assert!(error.message.contains("10000 unfinished calls"), "{error}");
}

#[tokio::test]
async fn a_program_that_is_no_worker_says_so() {
    let error = Sandbox::new().run(Job::new("1", [])).await.error.unwrap();
    assert!(error.to_string().contains("run_worker_if_asked"), "{error}");
}
