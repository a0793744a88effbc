//! Turns what happens in a run into the lines of its record.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;
use std::{fmt, io};

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use toolbind_project::ServerEntry;
use toolbind_runtime::Redactor;
use toolbind_sandbox::{Binding, CallRecord, Event, Job, Observer, Outcome};

use super::files::RunName;
use super::hiding::{Excerpt, RunSecrets, configured_secrets};
use super::lines::{Approval, Call, Ending, FORMAT, Failure, Line};
use super::writer::{RunFile, Writer, warn};
use crate::OnEvent;

const SCRIPT_BYTES: usize = 100_000;
const NAME_BYTES: usize = 200;
const ARGUMENT_BYTES: usize = 2_000;
/// For each of the output, the result and the error.
const OUTPUT_BYTES: usize = 10_000;
/// Steps are recorded until they add up to this. Read-only calls stop at half of it, so that they can't crowd out writes.
const STEP_BYTES: usize = 1_000_000;
/// About what a step's line has besides its names and arguments.
const STEP_OVERHEAD: usize = 130;

/// Records runs in the user's history. Whatever fails in that is a warning, and changes nothing for the run.
pub(crate) struct Recorder {
    writer: io::Result<Writer>,
    secrets: Arc<Redactor>,
    on_event: OnEvent,
}

/// The record of one run. Clones are the same record.
#[derive(Clone)]
pub(crate) struct Recording(Arc<Progress>);

struct Progress {
    recorder: Arc<Recorder>,
    script: Arc<Excerpt>,
    /// Set when the script starts, unless it can't be recorded.
    started: OnceLock<(Instant, Arc<Mutex<Desk>>)>,
    step_bytes: AtomicUsize,
    steps_left_out: AtomicUsize,
}

/// What the writer's thread works with for one run. Nothing else locks it.
struct Desk {
    file: Option<RunFile>,
    secrets: RunSecrets,
}

/// What was decided for a call that needs approval.
pub(crate) enum Verdict {
    Allowed,
    /// This call, and the tool for the rest of the run.
    AllowedTool,
    /// Nobody was asked, since the tool had been allowed for the rest of the run.
    AllowedEarlier,
    Denied(String),
}

impl Recorder {
    /// A recorder that hides the secrets of `servers`, and of the others in their config or SDK folder.
    pub fn new(servers: &[ServerEntry], on_event: OnEvent) -> Arc<Self> {
        Arc::new(Self { writer: Writer::start(), secrets: Arc::new(configured_secrets(servers)), on_event })
    }

    /// Prepares a record. Nothing is written until the job that it watches starts.
    pub fn begin(self: &Arc<Self>, script: &str) -> Recording {
        Recording(Arc::new(Progress {
            recorder: self.clone(),
            script: Arc::new(Excerpt::of_script(script, SCRIPT_BYTES)),
            started: OnceLock::new(),
            step_bytes: AtomicUsize::new(0),
            steps_left_out: AtomicUsize::new(0),
        }))
    }

    /// Waits, for a few seconds at most, until all that has happened is written.
    pub async fn flush(&self) {
        if let Ok(writer) = &self.writer
            && !writer.catch_up().await
        {
            warn(&self.on_event, "a record may be incomplete", &"it was not written in time");
        }
    }
}

impl Recording {
    /// Has the job's start, calls and outcome recorded.
    pub fn watch(&self, job: Job) -> Job {
        job.observe(self.clone())
    }

    pub fn approval(&self, server: &str, tool: &str, arguments: &Value, verdict: Verdict) {
        let (verdict, reason) = match verdict {
            Verdict::Allowed => ("allowed", None),
            Verdict::AllowedTool => ("allowed_for_run", None),
            Verdict::AllowedEarlier => ("allowed_earlier", None),
            Verdict::Denied(reason) => ("denied", Some(Excerpt::new(&reason, ARGUMENT_BYTES))),
        };
        let at = self.milliseconds();
        self.add_step(STEP_BYTES, [server, tool, &arguments.to_string()], move |[server, tool, arguments], secrets| {
            let reason = reason.map(|reason| secrets.hide(&reason));
            Line::Approval(Approval { at, server, tool, arguments, verdict: verdict.to_owned(), reason })
        });
    }

    /// Keeps what a user put into a server's form out of the rest of the record. Call it before the server has it.
    pub fn hide_answer(&self, answer: &Value) {
        let answer = answer.clone();
        self.at_desk(0, move |desk| desk.secrets.add_answer(&answer));
    }

    fn call(&self, record: &CallRecord, arguments: &str) {
        let (at, status) = (self.milliseconds(), record.status.to_string());
        let CallRecord { read_only, reads_as_error, unused, milliseconds, .. } = *record;
        let room = if read_only { STEP_BYTES / 2 } else { STEP_BYTES };
        self.add_step(room, [&record.server, &record.tool, arguments], move |[server, tool, arguments], _| {
            Line::Call(Call { at, server, tool, arguments, status, read_only, reads_as_error, unused, milliseconds })
        });
    }

    /// Records a step if the run's steps stay within `room`. `line` gets the three texts without their secrets.
    fn add_step(
        &self,
        room: usize,
        [server, tool, arguments]: [&str; 3],
        line: impl FnOnce([String; 3], &RunSecrets) -> Line + Send + 'static,
    ) {
        let texts =
            [Excerpt::new(server, NAME_BYTES), Excerpt::new(tool, NAME_BYTES), Excerpt::new(arguments, ARGUMENT_BYTES)];
        let bytes = STEP_OVERHEAD + texts.iter().map(Excerpt::recorded_bytes).sum::<usize>();
        if self.0.step_bytes.load(Ordering::Relaxed) + bytes > room {
            self.0.steps_left_out.fetch_add(1, Ordering::Relaxed);
            return;
        }
        self.0.step_bytes.fetch_add(bytes, Ordering::Relaxed);
        let held = texts.iter().map(Excerpt::held_bytes).sum();
        self.add(held, move |secrets| line(texts.map(|text| secrets.hide(&text)), secrets));
    }

    fn end(&self, outcome: &Outcome) {
        let excerpt = |text: &str, may_be_cut: bool| match may_be_cut && outcome.dropped_bytes > 0 {
            true => Excerpt::of_cut_text(text, OUTPUT_BYTES),
            false => Excerpt::new(text, OUTPUT_BYTES),
        };
        let output = excerpt(&outcome.output, outcome.error.is_some());
        let result = outcome.result.as_ref().map(|result| excerpt(&result.to_string(), true));
        // The error's quote of the script and the outcome's notes are left out. Both are cut at fixed lengths, where
        // half a secret could no longer be recognised, and the record has the script and the calls themselves.
        let error = outcome.error.as_ref().map(|error| {
            let kind = json!(error.kind)["kind"].as_str().unwrap_or_default().to_owned();
            // A message that met the output limit ends with `... (N bytes were dropped…)`.
            let cut = error.message.rsplit_once("... (").filter(|_| outcome.dropped_bytes > 0);
            let message = cut.map_or_else(|| excerpt(&error.message, false), |(start, _)| excerpt(start, true));
            (kind, message, error.location.as_ref().map(|place| place.line))
        });
        let (milliseconds, dropped_bytes, calls) = (self.milliseconds(), outcome.dropped_bytes, outcome.calls.len());
        let steps_left_out = self.0.steps_left_out.load(Ordering::Relaxed);
        self.add(output.held_bytes() + result.as_ref().map_or(0, Excerpt::held_bytes), move |secrets| {
            let (output, result) = (secrets.hide(&output), result.map(|result| secrets.hide(&result)));
            let error = error.map(|(kind, message, line)| Failure { kind, message: secrets.hide(&message), line });
            Line::End(Ending { milliseconds, output, result, error, dropped_bytes, calls, steps_left_out })
        });
    }

    fn add(&self, bytes: usize, line: impl FnOnce(&RunSecrets) -> Line + Send + 'static) {
        self.at_desk(bytes, |desk| {
            if let Some(file) = &mut desk.file {
                file.add(&line(&desk.secrets));
            }
        });
    }

    /// Queues `work` for the writer's thread, if the run is being recorded.
    fn at_desk(&self, bytes: usize, work: impl FnOnce(&mut Desk) + Send + 'static) {
        let (Ok(writer), Some((_, desk))) = (&self.0.recorder.writer, self.0.started.get()) else { return };
        let desk = desk.clone();
        writer.queue(bytes, move || work(&mut desk.lock().unwrap_or_else(PoisonError::into_inner)));
    }

    fn milliseconds(&self) -> u64 {
        self.0.started.get().map_or(0, |(started, _)| started.elapsed().as_millis() as u64)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}

impl Observer for Recording {
    fn started(&self, servers: &[Binding]) {
        let Recorder { writer, secrets, on_event } = &*self.0.recorder;
        match writer {
            Err(error) => return warn(on_event, "this run is not recorded", error),
            Ok(writer) if writer.is_far_behind() => {
                return warn(on_event, "this run is not recorded", &"earlier runs still wait to be written");
            }
            Ok(_) => {}
        }
        let desk = Desk { file: None, secrets: RunSecrets::new(secrets.clone(), servers.to_vec()) };
        self.0.started.get_or_init(|| (Instant::now(), Arc::new(Mutex::new(desk))));
        let (name, on_event, script) = (RunName::now(), on_event.clone(), self.0.script.clone());
        self.at_desk(script.held_bytes(), move |desk| {
            let start = Line::Start { format: FORMAT, script: desk.secrets.hide(&script) };
            let file = desk.file.insert(RunFile::create(&name, on_event));
            file.add(&start);
            file.trim_folder();
        });
    }

    fn event(&self, event: Event<'_>) {
        if let Event::Call { record, arguments, .. } = event {
            self.call(record, arguments);
        }
    }

    fn ended<'a>(&'a self, outcome: &'a Outcome) -> BoxFuture<'a, ()> {
        self.end(outcome);
        self.at_desk(0, |desk| desk.file = None);
        // Waiting means that a run is in the log by the time that its result is given.
        let is_recorded = self.0.started.get().is_some();
        if is_recorded { self.0.recorder.flush().boxed() } else { async {}.boxed() }
    }
}
