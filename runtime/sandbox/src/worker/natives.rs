//! The module `toolbind:host`, which `js/host.d.ts` describes.

mod parse;
mod shared;

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use rquickjs::{Ctx, Exception, Function, Object, Persistent, Result, Value};
use serde::Deserialize;

use self::parse::parse as parse_text;
use self::shared::load as load_shared;
use super::channel::{self, Channel};
use super::modules::{self, native_module};
use super::script::Script;
use super::script_names::ScriptNames;
use crate::protocol::{Failure, FailureKind, FromWorker, Text};

/// Globals of Node and browsers that scripts often mention on paths that never run.
const FOREIGN_GLOBALS: [&str; 9] =
    ["Buffer", "Bun", "Deno", "Temporal", "crypto", "document", "navigator", "process", "window"];

/// The state that the native functions use while the script runs.
pub(super) struct RunningScript {
    pub channel: Channel,
    pub names: ScriptNames,
    pub script: Script,
    pub longest_text: usize,
    pub largest_value: usize,
    pub stores_long_result: bool,
}

impl RunningScript {
    fn offset_of(&self, (line, column): (u32, u32), kind: FailureKind) -> Option<u32> {
        let offset = self.script.offset_of(line, column)?;
        Some(match kind {
            FailureKind::Call(_) => self.script.call_around(offset, |name| self.names.has_global(name)),
            _ => offset,
        })
    }
}

thread_local! {
    static RUNNING: RefCell<Option<RunningScript>> = const { RefCell::new(None) };
    static ON_REJECTION: OnceCell<Persistent<Function<'static>>> = const { OnceCell::new() };
}

pub(super) fn set_running_script(running: RunningScript) {
    RUNNING.set(Some(running));
}

fn with_running_script<T>(act: impl FnOnce(&mut RunningScript) -> T) -> T {
    RUNNING.with_borrow_mut(|running| act(running.as_mut().expect("natives are called only once the script runs")))
}

/// Whether a name that the script does not declare may be something other than a server.
pub(super) fn is_global(ctx: &Ctx<'_>, name: &str) -> bool {
    FOREIGN_GLOBALS.contains(&name) || ctx.globals().contains_key(name).unwrap_or(true)
}

pub(super) fn track_rejection<'js>(ctx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let listener = ON_REJECTION.with(|listener| listener.get().cloned()).and_then(|saved| saved.restore(&ctx).ok());
    if listener.is_some_and(|listener| listener.call::<_, ()>((promise, reason, is_handled)).is_err()) {
        // After a stack overflow, calling the listener overflows too. Clear that exception.
        ctx.catch();
    }
}

native_module! {
    Natives:
    "describe" => describe,
    "fail" => fail,
    "finish" => finish,
    "largestValue" => largest_value,
    "load" => load,
    "loadShared" => load_shared,
    "onRejection" => on_rejection,
    "parse" => parse_text,
    "print" => print,
    "receive" => receive,
    "resolve" => resolve,
    "returned" => returned,
    "runJobs" => run_jobs,
    "send" => send,
}

fn describe(ctx: Ctx<'_>, server: String) -> Result<Value<'_>> {
    let json = with_running_script(|running| serde_json::json!(running.names.tools(&server, &mut running.channel)));
    ctx.json_parse(json.to_string())
}

fn resolve(ctx: Ctx<'_>, specifier: String) -> Result<Value<'_>> {
    match with_running_script(|running| running.names.resolve(&specifier, &mut running.channel)) {
        Ok(module) => ctx.json_parse(serde_json::json!(module).to_string()),
        Err(Failure { message, help, .. }) => {
            Err(Exception::throw_message(&ctx, &format!("{}; {}", message.start, help.unwrap_or_default())))
        }
    }
}

fn load(ctx: Ctx<'_>, name: String) -> Result<Object<'_>> {
    modules::load(&ctx, &name)
}

fn on_rejection<'js>(ctx: Ctx<'js>, listener: Function<'js>) {
    ON_REJECTION.with(|saved| drop(saved.set(Persistent::save(&ctx, listener))));
}

fn run_jobs(ctx: Ctx<'_>) -> Result<()> {
    ctx.drain_jobs().map_err(|error| error.into_value(&ctx).map_or_else(|error| error, |thrown| ctx.throw(thrown)))
}

fn send(json: String) {
    channel::write((json + "\n").as_bytes());
}

fn receive(ctx: Ctx<'_>, milliseconds: f64) -> Result<Option<Value<'_>>> {
    let patience = Duration::try_from_secs_f64(milliseconds.max(0.0) / 1000.0).unwrap_or(Duration::MAX);
    let Some(line) = with_running_script(|running| running.channel.reply(patience)) else { return Ok(None) };
    read_reply(&ctx, line).map(Some)
}

fn read_reply<'js>(ctx: &Ctx<'js>, line: Vec<u8>) -> Result<Value<'js>> {
    let json = shared::may_have_big_integer(&line).then(|| String::from_utf8_lossy(&line).into_owned());
    let reply = ctx.json_parse(line)?;
    if let (Some(json), Some(fields)) = (json, reply.as_object()) {
        fields.set("json", json)?;
    }
    Ok(reply)
}

fn shortened(text: String) -> Text {
    Text::new(text, with_running_script(|running| running.longest_text))
}

fn print(text: String, to_stderr: bool) {
    channel::send(&FromWorker::Output { text: shortened(text), to_stderr });
}

fn returned(text: Option<String>, is_json: bool) {
    let for_host =
        |text: String| if can_be_stored(&text, is_json) { Text::new(text, usize::MAX) } else { shortened(text) };
    channel::send(&FromWorker::Returned { text: text.map(for_host), is_json });
}

fn can_be_stored(result: &str, is_json: bool) -> bool {
    let (is_wanted, largest) = with_running_script(|running| (running.stores_long_result, running.largest_value));
    let fits_when_escaped = || serde_json::to_vec(result).is_ok_and(|json| json.len() <= largest);
    is_wanted && result.len() <= largest && (is_json || fits_when_escaped())
}

fn largest_value() -> usize {
    with_running_script(|running| running.largest_value)
}

fn finish() {
    channel::exit_with(&FromWorker::Finished)
}

fn fail(json: String) {
    #[derive(Deserialize)]
    struct Report {
        kind: FailureKind,
        message: String,
        help: Option<String>,
        /// Line and column in the compiled code.
        frame: Option<(u32, u32)>,
        offset: Option<u32>,
    }
    let failure = match serde_json::from_str(&json) {
        Ok(Report { kind, message, help, frame, offset }) => Failure {
            kind,
            message: shortened(message),
            help: help.map(|help| shortened(help).start),
            offset: frame.and_then(|frame| with_running_script(|running| running.offset_of(frame, kind))).or(offset),
        },
        Err(_) => Failure::new(FailureKind::Thrown, "the script threw a value that can't be shown"),
    };
    channel::exit_with(&FromWorker::Failed(failure))
}
