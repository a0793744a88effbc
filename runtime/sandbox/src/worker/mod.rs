//! The untrusted side: a process that gives up every right, then parses and runs one script.

mod channel;
mod directory;
mod heap;
mod modules;
mod natives;
mod restrictions;
mod script;
mod web;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;

use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Runtime, Value};
use serde_json::json;

use self::channel::Channel;
use self::directory::Directory;
use self::natives::World;
use crate::protocol::{Failure, FailureKind, FromWorker, WORKER_ARGUMENT};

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
    heap::share_one_arena();
    let (sender, lines) = std::sync::mpsc::channel();
    let work = move || {
        // Without this, a panic would end only this thread.
        let worked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(lines, memory, seconds)));
        let failure = worked.unwrap_or_else(|_| Err(broken("it panicked"))).err();
        channel::exit_with(&failure.map_or(FromWorker::Finished, FromWorker::Failed))
    };
    if std::thread::Builder::new().stack_size(THREAD_STACK).spawn(work).is_ok() {
        channel::forward_input(&sender);
    }
    // The host is gone, and a busy script would never notice.
    std::process::exit(1)
}

pub(crate) fn is_offered() -> bool {
    OFFERED.load(Ordering::Relaxed)
}

fn work(lines: Receiver<Vec<u8>>, memory: u64, seconds: u64) -> Result<(), Failure> {
    restrictions::apply(memory, seconds).map_err(|cause| broken(format!("it can't be confined: {cause}")))?;
    let runtime = Runtime::new_with_alloc(heap::Heap::new(memory)).map_err(broken)?;
    runtime.set_max_stack_size(SCRIPT_STACK);
    runtime.set_loader(modules::BuiltIn, modules::BuiltIn);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(natives::track_rejection)));
    let context = Context::full(&runtime).map_err(broken)?;
    let outcome = context.with(|ctx| run(&ctx, Channel::new(lines)));
    // The process is about to end, which frees it all at once.
    std::mem::forget((context, runtime));
    outcome
}

fn run(ctx: &Ctx<'_>, mut channel: Channel) -> Result<(), Failure> {
    let main = modules::load(ctx, "main.js").map_err(broken)?;
    let call = |name: &str| main.get::<_, Function<'_>>(name).map_err(broken);
    let to_js = |value: serde_json::Value| ctx.json_parse(value.to_string()).map_err(broken);
    call("defineGlobals")?.call::<_, ()>((to_js(json!(web::GLOBALS))?,)).map_err(broken)?;

    let start = channel.start().ok_or_else(|| broken("its first message is malformed"))?;
    channel::send(&FromWorker::Started);
    let script = script::compile(&start.script)?;
    let mut directory = Directory::new(start.servers.clone());
    let is_global = |name: &str| natives::is_global(ctx, name);
    let servers = directory.check(&script, &mut channel, is_global)?;
    let source = if start.checked { script.as_module() } else { String::new() };
    channel::send(&FromWorker::Parsed { source, servers });
    if start.checked {
        channel.answer();
    }

    let (code, imports) = (script.code.clone(), to_js(json!(script.imports))?);
    natives::set_world(World { channel, directory, script, longest_text: start.longest_text });
    let mut options = EvalOptions::default();
    options.filename = Some("script".to_owned());
    let ran = match ctx.eval_with_options::<Value<'_>, _>(code, options) {
        Ok(function) => call("run")?.call::<_, ()>((function, imports, to_js(json!(start.servers))?, start.attaches)),
        Err(_) => call("failToCompile")?.call((ctx.catch(),)),
    };
    ran.catch(ctx).map_err(|escaped| match escaped {
        // QuickJS lets no script catch this one.
        CaughtError::Exception(error) if error.message().as_deref() == Some("string too long") => {
            Failure::new(FailureKind::Memory, "")
        }
        _ => broken(format!("the script may have changed a built-in that the sandbox relies on: {escaped}")),
    })
}

fn broken(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Worker, format!("the worker failed: {cause}"))
}
