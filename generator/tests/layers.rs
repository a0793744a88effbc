//! Layers on a script's calls, and runs that are watched, paused and picked up later.
#![cfg(feature = "cli")]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::channel::oneshot;
use tokio::sync::mpsc;
use toolbind_gateway::project::{self, ServerEntry};
use toolbind_gateway::prompt::{Abilities, Decision, Prompt, Prompter};
use toolbind_gateway::{Options, Scripting};
use toolbind_runtime::layer::{Layer, Layers, Next, Operation, Response};
use toolbind_runtime::serde_json::{Value, json};
use toolbind_runtime::{Endpoint, Error, ErrorKind, Server, call_mcp_tool};
use toolbind_sandbox::{Binding, Job, Limit, Limits, Outcome, Policy, Sandbox, ScriptErrorKind};

const TOOLBIND: &str = env!("CARGO_BIN_EXE_toolbind");

fn sandbox() -> Sandbox {
    Sandbox::new().worker_program(TOOLBIND)
}

/// The docs demo under another name. Its search is not marked read-only here, so it counts as a write.
fn server(name: &str) -> Server {
    let manifest = json!({ "name": name, "tools": [{ "name": "search_docs", "function": "search" }] });
    Server::builder(&manifest.to_string()).endpoint(Endpoint::stdio(TOOLBIND, ["demo", "docs"])).build().unwrap()
}

async fn bind(server: Server) -> Binding {
    let tools = server.list_tools().await.unwrap().tools;
    Binding::new(server, tools)
}

fn query(operation: &Operation) -> String {
    operation.arguments()["query"].as_str().unwrap().to_owned()
}

fn statuses(outcome: &Outcome) -> Vec<String> {
    outcome.calls.iter().map(|call| call.status.to_string()).collect()
}

fn result(outcome: &Outcome) -> Value {
    assert_eq!(outcome.error, None);
    outcome.result.as_ref().unwrap().to_value().unwrap()
}

/// Keeps the query of each call that the server has answered.
#[derive(Clone, Default)]
struct Ledger(Arc<Mutex<Vec<String>>>);

impl Ledger {
    fn queries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

impl Layer for Ledger {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let response = next.run(operation.clone()).await?;
        self.0.lock().unwrap().push(query(&operation));
        Ok(response)
    }
}

/// Holds a call whose query is `held` until the test sends the signal that it gets.
struct Hold(mpsc::UnboundedSender<oneshot::Sender<()>>);

fn hold() -> (Hold, mpsc::UnboundedReceiver<oneshot::Sender<()>>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (Hold(sender), receiver)
}

impl Layer for Hold {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        if query(&operation) == "held" {
            let (release, released) = oneshot::channel();
            self.0.send(release).unwrap();
            released.await.unwrap();
        }
        next.run(operation).await
    }
}

fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

fn deny_all() -> Policy {
    let mut policy = Policy::default();
    policy.deny.push("a.search".to_owned());
    policy
}

#[tokio::test]
async fn a_layer_answers_for_one_script_and_not_for_another() {
    let a = bind(server("a")).await;
    let script = "await Promise.all(['matrix', 'no'].map((query) => a.search({ query }).then((it) => it.hits.length, (e) => [e.kind, e.message, e.help])))";
    let fake = |operation: Operation, _: Next| async move {
        match query(&operation).as_str() {
            "no" => Err(Error::new(ErrorKind::Denied, "not today").with_help("ask again")),
            _ => Ok(Response::structured(json!({ "hits": [1] }))),
        }
    };
    let faked = sandbox().run(Job::new(script, [a.clone()]).layer(fake)).await;
    assert_eq!(result(&faked), json!([1, ["denied", "a.search_docs: not today", "ask again"]]));
    assert_eq!(result(&sandbox().run(Job::new(script, [a])).await)[0], 4);
}

#[tokio::test]
async fn a_layer_sees_no_call_that_is_forbidden_or_invalid() {
    let a = bind(server("a")).await;
    let script = "for (const query of [7, 'matrix']) await a.search({ query }).catch(() => {})";
    let unreachable = |_: Operation, _: Next| async { Err(Error::new(ErrorKind::Unreachable, "the layer saw it")) };
    let job = || Job::new(script, [a.clone()]).layer(unreachable);
    assert_eq!(statuses(&sandbox().run(job()).await), ["invalid_arguments", "unreachable"]);
    assert_eq!(statuses(&sandbox().run(job().policy(deny_all())).await), ["denied", "denied"]);
}

#[tokio::test]
async fn a_policy_is_a_layer_on_any_client() {
    let call = |server: &Server| call_mcp_tool::<Value>(server, "search_docs", json!({ "query": "matrix" }));
    let open = server("a");
    assert_eq!(call(&open.with_layer(deny_all())).await.unwrap_err().kind(), ErrorKind::Denied);
    call(&open).await.unwrap();
}

#[tokio::test]
async fn a_call_that_waits_holds_no_slot_and_keeps_its_place() {
    let (ledger, (hold, mut held)) = (Ledger::default(), hold());
    let servers = [bind(server("a").with_layer(hold)).await, bind(server("b")).await];
    let script =
        "await Promise.all([a.search({ query: 'held' }), a.search({ query: 'later' }), b.search({ query: 'other' })])";
    let job = Job::new(script, servers).layer(ledger.clone()).limits(limits(|it| it.concurrency = 1));
    let mut run = sandbox().start(job);
    let release = held.recv().await.unwrap();
    assert!(run.changed().await);
    assert_eq!(run.snapshot().calls[0].server, "b");
    release.send(()).unwrap();
    assert_eq!(run.outcome().await.error, None);
    assert_eq!(ledger.queries(), ["other", "held", "later"]);
}

#[tokio::test]
async fn a_call_that_waits_does_not_count_as_sent() {
    let (hold, mut held) = hold();
    let run = sandbox().start(Job::new("await a.search({ query: 'held' })", [bind(server("a")).await]).layer(hold));
    let _release = held.recv().await.unwrap();
    run.cancel();
    let outcome = run.outcome().await;
    assert_eq!((statuses(&outcome), outcome.notes()), (vec!["not_sent".to_owned()], vec![]));
    assert_eq!(outcome.error.unwrap().kind, ScriptErrorKind::Cancelled);
}

#[tokio::test]
async fn a_write_whose_result_a_layer_withholds_is_reported() {
    let ledger = Ledger::default();
    let withhold = |operation: Operation, next: Next| async move {
        next.run(operation.clone()).await?;
        next.run(operation).await?;
        Err(Error::new(ErrorKind::Denied, "withheld"))
    };
    let job = Job::new("await a.search({ query: 'x' })", [bind(server("a")).await]);
    let outcome =
        sandbox().run(job.layer(withhold).layer(ledger.clone()).limits(limits(|it| it.concurrency = 1))).await;
    assert_eq!(ledger.queries(), ["x", "x"]);
    assert_eq!(outcome.notes(), ["these calls may have run:\n  a.search_docs({\"query\":\"x\"}): denied"]);
}

#[tokio::test]
async fn a_paused_run_outlasts_its_limit_and_is_picked_up_by_another_task() {
    const LIMIT: Duration = Duration::from_millis(300);
    let ledger = Ledger::default();
    let script = "console.log('started'); await a.search({ query: 'x' }); setInterval(() => {}, 50)";
    let job = Job::new(script, [bind(server("a")).await]).layer(ledger.clone()).limits(limits(|it| it.time = LIMIT));
    // This runtime has one thread, so the run has not begun when it is paused.
    let mut run = sandbox().start(job);
    run.pause();
    assert!(run.changed().await);
    assert_eq!(run.snapshot().output, "started\n");
    assert!(tokio::time::timeout(LIMIT * 2, run.ended()).await.is_err());
    assert!(ledger.queries().is_empty());

    let outcome = tokio::spawn(run.outcome()).await.unwrap();
    assert_eq!(outcome.error.unwrap().kind, ScriptErrorKind::Limit(Limit::Time));
}

#[tokio::test]
async fn a_layer_pauses_its_run_and_then_lets_the_call_go() {
    let script = "(await Promise.all([a.search({ query: 'matrix' }), b.search({ query: 'other' })]))[0].hits.length";
    let ledger = Ledger::default();
    let job = Job::new(script, [bind(server("a")).await, bind(server("b")).await]).layer(ledger.clone());
    let job = job.limits(limits(|it| it.concurrency = 1));
    let (clock, (asks, mut asked)) = (job.clock(), mpsc::unbounded_channel());
    let job = job.layer(move |operation: Operation, next: Next| {
        let (clock, asks) = (clock.clone(), asks.clone());
        async move {
            if operation.server() == "a" {
                let (answer, answered) = oneshot::channel::<()>();
                asks.send(answer).unwrap();
                clock.pause_during(answered).await.unwrap();
            }
            next.run(operation).await
        }
    });
    let mut run = sandbox().start(job);
    let answer = asked.recv().await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(300), run.changed()).await.is_err());
    assert!(ledger.queries().is_empty());
    answer.send(()).unwrap();
    assert_eq!(result(&run.outcome().await), 4);
}

#[tokio::test]
async fn a_layer_that_asks_gets_a_large_result_whole() {
    // Past the size from which the transport leaves structured content as text.
    let rows = json!({ "rows": vec!["0123456789"; 30_000] });
    let folder = tempfile::tempdir().unwrap();
    let reply = folder.path().join("reply");
    std::fs::write(&reply, json!({ "content": [], "structuredContent": rows }).to_string()).unwrap();
    let program = r#"require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        const answer = (key, json) => console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"${key}":${json}}`);
        if (method === 'initialize') answer('result', JSON.stringify({ protocolVersion: params.protocolVersion, capabilities: {}, serverInfo: { name: 'a', version: '1' } }));
        else if (method === 'tools/call') answer('result', require('fs').readFileSync(process.argv[1]));
        else if (id !== undefined) answer('error', '{"code":-32601,"message":"Method not found"}');
    })"#;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (by_layer, by_observer) = (seen.clone(), seen.clone());
    let look = move |operation: Operation, next: Next| {
        let seen = by_layer.clone();
        async move {
            let response = next.run(operation).await?;
            seen.lock().unwrap().push(response.json()["structuredContent"].clone());
            Ok(response)
        }
    };
    let endpoint = Endpoint::stdio("node", ["-e", program, reply.to_str().unwrap()]);
    let server = Server::builder(r#"{"name": "a"}"#).endpoint(endpoint).layer(look).build().unwrap();
    let server = server.observed(|_, _| panic!("it was replaced"));
    let server = server.observed(move |_, value| by_observer.lock().unwrap().push(value.clone()));
    assert!(call_mcp_tool::<Value>(&server, "rows", ()).await.unwrap() == rows);
    assert!(*seen.lock().unwrap() == [rows.clone(), rows]);
}

#[tokio::test]
async fn an_approval_shows_the_arguments_as_the_layers_left_them() {
    let lower = |mut operation: Operation, next: Next| async move {
        operation.arguments_mut().insert("level".to_owned(), json!(10));
        next.run(operation).await
    };
    let mut options = Options::default();
    options.layers = Layers::new().layer(lower);
    options.approval.ask_writes = true;
    let args = vec!["demo".into(), "rooms".into()];
    let endpoint = project::Endpoint::Stdio { command: TOOLBIND.into(), args, env: Default::default(), cwd: None };
    let scripting = Scripting::start(vec![ServerEntry::at(endpoint, Some("rooms"))], &options).await.unwrap();
    let script = "const set = () => rooms.setVolume({ roomId: 'room-01', level: 99 });
        return [(await set()).level, await set().catch((error) => error.kind)];";

    let (prompter, mut prompts) = Prompter::new(Abilities::default());
    let run = sandbox().start(scripting.job_with(script.to_owned(), prompter, |_| {}));
    let Some(Prompt::Approval(prompt)) = prompts.recv().await else { panic!("no approval was asked for") };
    assert_eq!(prompt.arguments, json!({ "roomId": "room-01", "level": 10 }));
    prompt.reply.send(Decision::Allow).unwrap();
    // A prompt that is dropped denies its call.
    assert!(prompts.recv().await.is_some());
    assert_eq!(result(&run.outcome().await), json!([10, "denied"]));
    scripting.finish().await.unwrap();
}
