//! The trusted side: it starts a worker, decides each of its calls, and holds it to the limits.

mod admission;
mod budget;
mod calls;
mod clock;
mod input_schema;
mod layers;
mod long_result;
mod memory;
mod notes;
mod offers;
mod process;
mod queue;
mod replies;
mod run;
mod session;
mod spares;
mod values;
mod write_limit;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::clock::Clock;
pub(crate) use self::input_schema::InputSchema;
pub use self::layers::{names_in_rules, on_sent};
pub use self::notes::Notebook;
use self::process::Worker;
pub use self::run::{Run, Snapshot};
use self::spares::Spares;
pub use self::write_limit::WriteLimit;
use crate::{Job, Limit, Limits, Outcome, ScriptError, ScriptErrorKind};

/// Runs scripts, each in a worker process of its own. Clones share the workers that are kept ready.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    program: Option<PathBuf>,
    spares: Option<Arc<Spares>>,
}

impl Sandbox {
    /// A sandbox whose workers are this program, which must call [`run_worker_if_asked`](crate::run_worker_if_asked).
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses another program as the worker, such as a `toolbind` of the same version. A test needs this.
    pub fn worker_program(mut self, program: impl Into<PathBuf>) -> Self {
        self.program = Some(program.into());
        self
    }

    /// Keeps `count` workers started, for jobs that have these limits. Call it last, within a tokio runtime.
    pub fn keep_ready(mut self, count: usize, limits: Limits) -> Self {
        self.spares = Some(Spares::start(self.program.clone(), limits, count));
        self
    }

    /// Starts a script in a task of its own, to be watched, paused or awaited later. Call it within a tokio runtime.
    pub fn start(&self, job: Job) -> Run {
        Run::start(self.clone(), job)
    }

    /// Runs a script to its end. Whatever it does, this returns within its time limit, plus any pause of its [`Clock`].
    pub async fn run(&self, mut job: Job) -> Outcome {
        let Some(observer) = job.observer.take() else { return self.run_in_worker(job).await };
        observer.started(&job.servers);
        let (report, told) = (job.on_event, observer.clone());
        job.on_event = Box::new(move |event| {
            told.event(event);
            report(event);
        });
        let outcome = self.run_in_worker(job).await;
        observer.ended(&outcome).await;
        outcome
    }

    async fn run_in_worker(&self, job: Job) -> Outcome {
        let _memory = memory::GiveBack;
        let worker = match job.script.len() > job.limits.script_size {
            true => Err(limit_error(Limit::ScriptSize, &job.limits)),
            false => match self.spares.as_ref().and_then(|spares| spares.take(&job.limits)) {
                Some(worker) => Ok(worker),
                None => Worker::start(self.program.as_deref(), &job.limits),
            },
        };
        match worker {
            Ok(worker) => session::run(worker, job).await,
            Err(error) => Outcome { error: Some(error), ..Outcome::default() },
        }
    }
}

fn limit_error(limit: Limit, limits: &Limits) -> ScriptError {
    let size = |bytes: usize| match bytes {
        _ if bytes.is_multiple_of(1_000_000) => format!("{} MB", bytes / 1_000_000),
        _ => format!("{bytes} bytes"),
    };
    let message = match limit {
        Limit::Time => format!("the script met its time limit of {:?}", limits.time),
        Limit::Memory => format!("the script met its memory limit of {}", size(limits.memory)),
        Limit::ScriptSize => format!("the script is longer than the size limit of {}", size(limits.script_size)),
        Limit::Calls => format!("the script met its limit of {} calls", limits.calls),
        Limit::Output => format!("the script met its output limit of {}", size(limits.output)),
    };
    ScriptError::new(ScriptErrorKind::Limit(limit), message)
}

fn worker_error(message: impl Into<String>) -> ScriptError {
    ScriptError::new(ScriptErrorKind::Worker, message)
}
