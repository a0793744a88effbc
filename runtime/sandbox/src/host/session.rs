//! Runs one script's conversation with its worker, from the first message to the outcome.

use std::collections::HashSet;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::admission::Admission;
use super::budget::OutputBudget;
use super::calls::{CallUpdate, Calls};
use super::notes::{Notes, Topic};
use super::process::Worker;
use super::replies::is_about_a_value;
use super::values::Values;
use super::{limit_error, long_result, worker_error};
use crate::job::{Check, OnEvent};
use crate::protocol::{
    Answer, Failure, FailureKind, FromWorker, Reply, ServerName, Start, Text, ToolName, WAITING_REPLY_BYTES,
};
use crate::{Event, Job, Limit, Limits, Outcome, Parsed, Returned, ScriptError, ScriptErrorKind, TimeZone};

/// How long the writes under way get to end once a script has been stopped at a limit.
const GRACE: Duration = Duration::from_secs(2);
/// For how long, and up to how many bytes, the logs past the output limit are counted.
const COUNTING_TIME: Duration = Duration::from_secs(2);
const COUNTED_BYTES: usize = 10_000_000;

pub(super) async fn run(worker: Worker, job: Job) -> Outcome {
    let notes = job.notebook.0.clone();
    let Job { script, servers, limits, policies, layers, clock, time_zone, on_event, check, cancelled, .. } = job;
    clock.start();
    let admission = Arc::new(Admission { servers, policies, layers, notes: notes.clone() });
    let mut session = Session {
        calls: Calls::new(admission.clone(), limits, &clock, &on_event),
        budget: OutputBudget::new(limits.output),
        values: Values::new(job.store),
        stores_long_result: job.stores_long_result,
        notes,
        outcome: Outcome::default(),
        stage: Stage::Starting,
        waiting_bytes: 0,
        described: HashSet::new(),
        descriptions: FuturesUnordered::new(),
        on_event: &on_event,
        script,
        admission,
        limits,
        time_zone,
        media_bytes: job.media_bytes,
        check,
    };
    let stopped = tokio::select! {
        biased;
        () = cancelled => Some(ScriptError::new(ScriptErrorKind::Cancelled, "the script was cancelled")),
        () = clock.reaches(limits.time) => Some(limit_error(Limit::Time, &limits)),
        () = session.run(worker) => None,
    };
    session.calls.cancel_all();
    let Session { script, outcome, calls, budget, notes, .. } = session;
    let error = outcome.error.or(stopped);
    let mut outcome = Outcome { error, calls: calls.records, dropped_bytes: budget.dropped, ..outcome };
    outcome.noticed = [calls.replies.notes(&script, &outcome), notes.to_vec()].concat();
    outcome
}

struct Session<'a> {
    script: String,
    admission: Arc<Admission>,
    limits: Limits,
    time_zone: TimeZone,
    /// What is left for attachments, if they are wanted.
    media_bytes: Option<usize>,
    on_event: &'a OnEvent,
    check: Option<Check>,
    stage: Stage,
    calls: Calls<'a>,
    values: Values,
    stores_long_result: bool,
    /// Bytes of the replies that were sent, and that the script has not taken.
    waiting_bytes: usize,
    described: HashSet<String>,
    descriptions: FuturesUnordered<BoxFuture<'static, Answer>>,
    budget: OutputBudget,
    notes: Notes,
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Parsing,
    Running,
    Finished,
}

impl Session<'_> {
    async fn run(&mut self, worker: Worker) {
        let Err(error) = self.converse(worker).await else { return };
        let kind = error.kind;
        self.outcome.error = Some(error);
        match kind {
            ScriptErrorKind::Limit(_) | ScriptErrorKind::Worker => {
                let _ = tokio::time::timeout(GRACE, self.calls.finish_writes(false)).await;
            }
            _ => self.calls.finish_writes(true).await,
        }
    }

    async fn converse(&mut self, mut worker: Worker) -> Result<(), ScriptError> {
        let names = self.admission.servers.iter();
        let start = Start {
            script: self.script.clone(),
            servers: names.map(|it| ServerName { name: it.name.clone(), global: it.global.clone() }).collect(),
            longest_text: self.limits.output,
            largest_value: self.values.largest(),
            stores_long_result: self.stores_long_result,
            checked: self.check.is_some(),
            attaches: self.media_bytes.is_some(),
            time_zone: self.time_zone.name().to_owned(),
        };
        worker.send(&start).await;
        while self.stage != Stage::Finished {
            tokio::select! {
                message = worker.receive() => match message? {
                    Some(message) => self.handle(message, &mut worker).await?,
                    None => return Err(self.death(&mut worker).await),
                },
                // Start no calls while the script is slow to take its replies. The host then holds only the replies of
                // calls already under way.
                (id, update) = self.calls.next_update(), if self.waiting_bytes < WAITING_REPLY_BYTES => {
                    self.waiting_bytes += worker.send(&reply(id, &update)).await;
                }
                Some((id, settled)) = self.values.next_settled(), if self.waiting_bytes < WAITING_REPLY_BYTES => {
                    let reply = Reply { id, value: settled.as_deref().ok(), error: settled.as_ref().err(), ..Reply::default() };
                    self.waiting_bytes += worker.send(&reply).await;
                }
                Some(description) = self.descriptions.next() => {
                    worker.send(&description).await;
                }
            }
        }
        Ok(())
    }

    async fn handle(&mut self, message: FromWorker, worker: &mut Worker) -> Result<(), ScriptError> {
        match (self.stage, message) {
            (_, FromWorker::Failed(failure)) => return Err(self.failure(failure)),
            (_, FromWorker::Describe(server)) => self.describe(server)?,
            (_, FromWorker::Note(text)) => self.notes.add(Topic::Worker, &text),
            (Stage::Starting, FromWorker::Started) => self.stage = Stage::Parsing,
            (Stage::Parsing, FromWorker::Parsed { source, mut servers }) => {
                if let Some(check) = self.check.take() {
                    servers.retain(|name| self.admission.server(name).is_some());
                    let checked = check(Parsed { source, servers }).await;
                    checked.map_err(|error| self.within_budget(error))?;
                    worker.send(&Answer::Proceed {}).await;
                }
                self.stage = Stage::Running;
            }
            (Stage::Running, FromWorker::Output { text, to_stderr }) => {
                self.log(text, to_stderr);
                if self.budget.dropped > 0 {
                    return self.stop_at_full_log(worker).await;
                }
            }
            (Stage::Running, FromWorker::Request(request)) => self.calls.request(request)?,
            (Stage::Running, FromWorker::Next(id)) => self.calls.next_page(id)?,
            (Stage::Running, FromWorker::Store { id, json }) => self.values.store(id, json)?,
            (Stage::Running, FromWorker::Load { id, handle }) => self.values.load(id, &handle)?,
            (Stage::Running, FromWorker::Taken(bytes)) => self.waiting_bytes = self.waiting_bytes.saturating_sub(bytes),
            (Stage::Running, FromWorker::Cancel(id)) => self.calls.cancel(id),
            (Stage::Running, FromWorker::Returned { text, is_json }) => {
                self.calls.returned = true;
                match text {
                    Some(text) if self.stores_long_result && text.length > self.budget.left() => {
                        self.store_result(text, is_json).await?;
                    }
                    Some(text) => self.keep_result(text, is_json)?,
                    None => {}
                }
            }
            (Stage::Running, FromWorker::Attachment(block)) => self.attach(block)?,
            (Stage::Running, FromWorker::Finished) => self.stage = Stage::Finished,
            _ => return Err(worker_error("the worker sent a message out of turn")),
        }
        Ok(())
    }

    fn describe(&mut self, server: String) -> Result<(), ScriptError> {
        let binding = self.admission.server(&server).filter(|_| self.described.insert(server.clone()));
        let binding = binding.ok_or_else(|| worker_error("the worker asked for a server out of turn"))?.clone();
        let description = async move {
            let tools = binding.load().await.ok().map(|loaded| {
                let tools = loaded.tools.iter();
                tools
                    .map(|(name, it)| ToolName { name: name.clone(), function: it.function.clone(), paged: it.paged })
                    .collect()
            });
            Answer::Described { server, tools }
        };
        self.descriptions.push(description.boxed());
        Ok(())
    }

    fn log(&mut self, text: Text, to_stderr: bool) {
        let mut text = self.budget.take(text);
        if !text.is_empty() {
            text.extend((!text.ends_with('\n')).then_some('\n'));
            (self.on_event)(Event::Output { text: &text, to_stderr });
            self.outcome.output.push_str(&text);
        }
    }

    /// Fails with the size of all that is missing. The line that met the limit is often the first of many in a loop,
    /// so the script runs on to have the rest counted, but only while it needs no call.
    async fn stop_at_full_log(&mut self, worker: &mut Worker) -> Result<(), ScriptError> {
        const STOPPED: &str = "were dropped, and the script was stopped there, so it may have had more to print";
        // The outcome names this limit even if the time runs out meanwhile.
        self.outcome.error = self.require_room(STOPPED).err();
        let counting = tokio::time::timeout(COUNTING_TIME, self.count_rest(worker));
        let has_finished = counting.await.unwrap_or(false);
        self.require_room(if has_finished { "were dropped, up to the script's end" } else { STOPPED })
    }

    /// Counts logs and the result as dropped. Returns whether the script has run to its end.
    async fn count_rest(&mut self, worker: &mut Worker) -> bool {
        while self.calls.is_idle() && self.budget.dropped < COUNTED_BYTES {
            match worker.receive().await {
                Ok(Some(FromWorker::Output { text, .. } | FromWorker::Returned { text: Some(text), .. })) => {
                    self.budget.take(text);
                }
                Ok(Some(FromWorker::Note(text))) => self.notes.add(Topic::Worker, &text),
                Ok(Some(FromWorker::Returned { .. } | FromWorker::Taken(_) | FromWorker::Attachment(_))) => {}
                Ok(Some(FromWorker::Finished)) => return true,
                _ => break,
            }
        }
        false
    }

    fn keep_result(&mut self, text: Text, is_json: bool) -> Result<(), ScriptError> {
        let text = self.budget.take(text);
        self.outcome.result = Some(if is_json && self.budget.dropped == 0 {
            let json = RawValue::from_string(text).map_err(|_| worker_error("the worker's result is not JSON"))?;
            Returned::json(json)
        } else {
            Returned::text(text)
        });
        self.require_room("of its result were dropped")
    }

    /// Stores a result that does not fit. The error says how to load it, or why it could not be stored.
    async fn store_result(&mut self, mut text: Text, is_json: bool) -> Result<(), ScriptError> {
        let stored = long_result::store(&self.values, &text, is_json).await;
        if stored.is_ok() {
            text.start.truncate(text.start.floor_char_boundary(long_result::SHOWN_BYTES));
        }
        self.keep_result(text, is_json).map_err(|error| long_result::explained(error, stored))
    }

    fn attach(&mut self, block: Map<String, Value>) -> Result<(), ScriptError> {
        let mut block = Value::Object(block);
        let place = if block["type"] == "resource" { "/resource/blob" } else { "/data" };
        let data = block.pointer_mut(place).filter(|data| data.is_string()).map(Value::take);
        let size = data.as_ref().and_then(Value::as_str).map_or(0, str::len);
        self.media_bytes = self.media_bytes.and_then(|left| left.checked_sub(size));
        if self.media_bytes.is_none() {
            let message = "the images, audio and binary resources in the result are past their size limit";
            return Err(ScriptError::new(ScriptErrorKind::Limit(Limit::Output), message));
        }
        self.budget.take(Text::new(block.to_string(), usize::MAX));
        self.require_room("of its result were dropped")?;
        if let Some((place, data)) = block.pointer_mut(place).zip(data) {
            *place = data;
        }
        self.outcome.attachments.push(block);
        Ok(())
    }

    fn require_room(&self, fate: &str) -> Result<(), ScriptError> {
        if self.budget.dropped == 0 {
            return Ok(());
        }
        let mut error = limit_error(Limit::Output, &self.limits);
        error.message += &format!(": {} bytes {fate}", self.budget.dropped);
        Err(error.with_help("filter, count or slice in the script, and print only that"))
    }

    fn failure(&mut self, Failure { kind, message, help, offset }: Failure) -> ScriptError {
        let kind = match kind {
            FailureKind::Syntax => ScriptErrorKind::Syntax,
            FailureKind::Import => ScriptErrorKind::Import,
            FailureKind::UnknownName => ScriptErrorKind::UnknownName,
            FailureKind::Thrown => ScriptErrorKind::Thrown,
            FailureKind::Call(kind) => ScriptErrorKind::Call(kind),
            FailureKind::Stalled => ScriptErrorKind::Stalled,
            FailureKind::Worker => ScriptErrorKind::Worker,
            FailureKind::Memory => return limit_error(Limit::Memory, &self.limits),
        };
        if kind == ScriptErrorKind::Thrown && is_about_a_value(&message.start) {
            self.calls.replies.explain_failure();
        }
        self.budget.dropped += message.length.saturating_sub(message.start.len()).min(usize::MAX / 2);
        let error = self.within_budget(ScriptError { help, ..ScriptError::new(kind, message.start) });
        match offset {
            Some(offset) => error.at_offset(&self.script, offset as usize),
            None => error,
        }
    }

    fn within_budget(&mut self, mut error: ScriptError) -> ScriptError {
        error.message = self.budget.take(Text::new(error.message, usize::MAX));
        error.help =
            error.help.map(|help| self.budget.take(Text::new(help, usize::MAX))).filter(|help| !help.is_empty());
        if self.budget.dropped > 0 {
            error.message += &format!("... ({} bytes were dropped at the output limit)", self.budget.dropped);
        }
        error
    }

    async fn death(&mut self, worker: &mut Worker) -> ScriptError {
        let status = worker.exit_status().await;
        let cause = status.map(|status| format!(" ({status})")).unwrap_or_default();
        match self.stage {
            // A script can compute while its clock is paused, until the system stops it.
            _ if status.is_some_and(has_used_up_cpu_time) => limit_error(Limit::Time, &self.limits),
            Stage::Starting => worker_error(format!("the worker ended before it was ready{cause}")),
            // The parser is recursive, so a crash while parsing is taken for a stack overflow.
            Stage::Parsing => ScriptError::new(ScriptErrorKind::Syntax, "the script nests too deeply to be parsed"),
            _ => worker_error(format!("the worker crashed{cause}")),
        }
    }
}

#[cfg(unix)]
fn has_used_up_cpu_time(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGXCPU)
}

#[cfg(not(unix))]
fn has_used_up_cpu_time(_: ExitStatus) -> bool {
    false
}

fn reply(id: u64, update: &CallUpdate) -> Reply<'_> {
    let reply = Reply { id, ..Reply::default() };
    match update {
        CallUpdate::Progress(progress) => Reply { progress: Some(progress), ..reply },
        CallUpdate::Settled(Ok(page)) => Reply { value: Some(&page.value), more: page.more, ..reply },
        CallUpdate::Settled(Err(error)) => Reply { error: Some(error), ..reply },
    }
}
