//! A script that runs by itself, so that it can outlive the request that started it.

use futures::FutureExt;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::clock::{Clock, Pause};
use super::{Sandbox, worker_error};
use crate::{CallRecord, Event, Job, Outcome};

/// A script under way, from [`Sandbox::start`]. It can be kept, and picked up later by another task.
///
/// Dropping it stops the script and its calls, and gives no outcome.
#[derive(Debug)]
#[must_use = "dropping a run stops its script"]
pub struct Run {
    task: AbortOnDropHandle<Outcome>,
    so_far: watch::Receiver<Snapshot>,
    clock: Clock,
    pause: Option<Pause>,
    cancellation: CancellationToken,
}

/// What a script has done up to some moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Snapshot {
    /// All that it has logged.
    pub output: String,
    /// The calls that have ended, in the order of their ends.
    pub calls: Vec<CallRecord>,
}

impl Run {
    pub(super) fn start(sandbox: Sandbox, job: Job) -> Self {
        let (updates, so_far) = watch::channel(Snapshot::default());
        let cancellation = CancellationToken::new();
        let (clock, report) = (job.clock.clone(), job.on_event);
        let job = Job {
            // The task drops `updates` when it ends, which is how `changed` learns of the end.
            on_event: Box::new(move |event| {
                updates.send_modify(|snapshot| snapshot.add(event));
                report(event);
            }),
            cancelled: cancellation.clone().run_until_cancelled_owned(job.cancelled).map(drop).boxed(),
            ..job
        };
        let task = AbortOnDropHandle::new(tokio::spawn(async move { sandbox.run(job).await }));
        Self { task, so_far, clock, pause: None, cancellation }
    }

    /// What the script has done so far.
    pub fn snapshot(&self) -> Snapshot {
        self.so_far.borrow().clone()
    }

    /// Waits until there is more in the [`snapshot`](Self::snapshot) than when this last returned.
    /// It gives `false` if the run has ended instead. The run goes on if the future is dropped.
    pub async fn changed(&mut self) -> bool {
        self.so_far.changed().await.is_ok()
    }

    /// Waits until the run has ended. The run goes on if the future is dropped, so this can be given a timeout.
    pub async fn ended(&mut self) {
        while self.changed().await {}
    }

    /// Stops its [`Clock`], and sends no further call, until [`resume`](Self::resume).
    pub fn pause(&mut self) {
        self.pause.get_or_insert_with(|| self.clock.pause());
    }

    /// Ends the pause that [`pause`](Self::pause) began. A layer's own pause goes on.
    pub fn resume(&mut self) {
        self.pause = None;
    }

    /// Stops the script and its calls, even while it is paused. The outcome says what had run.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Resumes the run if it was paused, and waits for its end.
    ///
    /// # Panics
    ///
    /// If one of the job's layers or callbacks panicked.
    pub async fn outcome(mut self) -> Outcome {
        self.resume();
        self.task.await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Outcome { error: Some(worker_error("its tokio runtime was shut down")), ..Outcome::default() },
        })
    }
}

impl Snapshot {
    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Output { text, .. } => self.output.push_str(text),
            Event::Call { record, .. } => self.calls.push(record.clone()),
        }
    }
}
