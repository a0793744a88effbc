//! The untrusted side: a process that gives up every right, then parses and runs one script.

mod channel;
mod heap;
mod intl;
mod modules;
mod natives;
mod restrictions;
mod script;
mod script_names;
mod web;

use std::sync::atomic::{AtomicBool, Ordering};

use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Object, Runtime, Value};
use serde_json::json;

use self::channel::Channel;
use self::natives::RunningScript;
use self::script_names::ScriptNames;
use crate::protocol::{Failure, FailureKind, FromWorker, Start, WORKER_ARGUMENT};

const THREAD_STACK: usize = 16 << 20;
/// The rest of the thread's stack is for the native code that a deep script calls.
const SCRIPT_STACK: usize = 12 << 20;

static OFFERED: AtomicBool = AtomicBool::new(false);

/// Turns this process into a worker if a [`Sandbox`](crate::Sandbox) started it as one, and then never returns.
///
/// Call it first in `main`, before anything opens a file or reads a secret.
pub fn run_worker_if_asked() {
    OFFERED.store(true, Ordering::Relaxed);
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != WORKER_ARGUMENT) {
        return;
    }
    let mut number = || arguments.next()?.to_str()?.parse::<u64>().ok();
    let (Some(memory), Some(seconds)) = (number(), number()) else { std::process::exit(2) };
    let work = move || {
        let worked = std::panic::catch_unwind(|| work(memory, seconds));
        let failure = worked.unwrap_or_else(|_| Err(broken("it panicked"))).err();
        channel::exit_with(&failure.map_or(FromWorker::Finished, FromWorker::Failed))
    };
    let _ = std::thread::Builder::new().stack_size(THREAD_STACK).spawn(work).map(std::thread::JoinHandle::<()>::join);
    std::process::exit(1)
}

pub(crate) fn is_offered() -> bool {
    OFFERED.load(Ordering::Relaxed)
}

fn work(memory: u64, seconds: u64) -> Result<(), Failure> {
    let runtime = Runtime::new_with_alloc(heap::Heap::new(memory)).map_err(broken)?;
    runtime.set_max_stack_size(SCRIPT_STACK);
    runtime.set_loader(modules::BuiltIn, modules::BuiltIn);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(natives::track_rejection)));
    let context = Context::full(&runtime).map_err(broken)?;
    let outcome = context.with(|ctx| {
        let main = prepare(&ctx).map_err(broken)?;
        // Confine the process now, before it reads anything untrusted.
        let channel = Channel::open().map_err(broken)?;
        restrictions::apply(memory, seconds).map_err(|cause| broken(format!("it can't be confined: {cause}")))?;
        run(&ctx, &main, channel)
    });
    // The process is about to end, which frees it all at once.
    std::mem::forget((context, runtime));
    outcome
}

/// Sets up the globals, and gives the exports of `main.js`.
fn prepare<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
    let main = modules::load(ctx, "main.js")?;
    let globals = ctx.json_parse(json!(web::GLOBALS).to_string())?;
    main.get::<_, Function<'_>>("defineGlobals")?.call::<_, ()>((globals,))?;
    Ok(main)
}

fn run<'js>(ctx: &Ctx<'js>, main: &Object<'js>, mut channel: Channel) -> Result<(), Failure> {
    let call = |name: &str| main.get::<_, Function<'_>>(name).map_err(broken);
    let to_js = |value: serde_json::Value| ctx.json_parse(value.to_string()).map_err(broken);
    let start = channel.start().ok_or_else(|| broken("its first message is malformed"))?;
    channel::send(&FromWorker::Started);
    let script = script::compile(&start.script)?;
    let mut names = ScriptNames::new(start.servers.clone());
    let is_global = |name: &str| natives::is_global(ctx, name);
    let servers = names.check(&script, &mut channel, is_global)?;
    let source = if start.checked { script.as_module() } else { String::new() };
    channel::send(&FromWorker::Parsed { source, servers });
    if start.checked {
        channel.answer();
    }

    intl::use_zone(ctx, &start.time_zone).map_err(broken)?;
    let (code, imports) = (script.code.clone(), to_js(json!(script.imports))?);
    let (entry, servers) = (to_js(json!(script.entry))?, to_js(json!(start.servers))?);
    let Start { longest_text, largest_value, stores_long_result, .. } = start;
    let running = RunningScript { channel, names, script, longest_text, largest_value, stores_long_result };
    natives::set_running_script(running);
    let mut options = EvalOptions::default();
    options.filename = Some("script".to_owned());
    let ran = match ctx.eval_with_options::<Value<'_>, _>(code, options) {
        Ok(function) => call("run")?.call::<_, ()>((function, entry, imports, servers, start.attaches)),
        Err(_) => call("failToCompile")?.call((ctx.catch(),)),
    };
    ran.catch(ctx).map_err(|escaped| match escaped {
        // A script can't catch this error in QuickJS. Report it as the memory limit.
        CaughtError::Exception(error) if error.message().as_deref() == Some("string too long") => {
            Failure::new(FailureKind::Memory, "")
        }
        _ => broken(format!("the script may have changed a built-in that the sandbox relies on: {escaped}")),
    })
}

fn broken(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Worker, format!("the worker failed: {cause}"))
}
