//! Queues scripts and runs them. Each run continues to its outcome, even if its caller has stopped waiting.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolbind_sandbox::{Job, Outcome, Sandbox};

use super::backlog::Backlog;
use crate::{Event, OnEvent, Options};

const READY_WORKERS: usize = 1;

#[derive(Clone, Copy)]
struct Capacity {
    running: usize,
    waiting: usize,
}

pub(super) struct Runner {
    pub backlog: Backlog,
    sandbox: Arc<Sandbox>,
    capacity: Capacity,
    longest_wait: Duration,
    /// One permit for each script that is running or waiting. `turns` has one for each that is running.
    places: Semaphore,
    turns: Arc<Semaphore>,
    runs: TaskTracker,
    stopping: CancellationToken,
    on_event: OnEvent,
}

impl Runner {
    pub fn new(options: &Options) -> Self {
        let (capacity, limits) =
            (Capacity { running: options.max_scripts, waiting: options.max_queue }, options.limits);
        Self {
            backlog: Backlog::default(),
            capacity,
            longest_wait: limits.time,
            sandbox: Arc::new(Sandbox::new().keep_ready(READY_WORKERS, limits)),
            places: Semaphore::new(capacity.running + capacity.waiting),
            turns: Arc::new(Semaphore::new(capacity.running)),
            runs: TaskTracker::new(),
            stopping: CancellationToken::new(),
            on_event: options.on_event.clone(),
        }
    }

    /// An error says why the script was not started. Dropping the future cancels the script and its calls.
    pub async fn run(&self, job: Job) -> Result<Outcome, String> {
        let Capacity { running, waiting } = self.capacity;
        let busy = |why: String| format!("the server is busy, and the script did not run: {why}. Try again later.");
        let _place = (self.places.try_acquire())
            .map_err(|_| busy(format!("{running} scripts are running and {waiting} are waiting (--max-queue)")))?;
        let turn = tokio::time::timeout(self.longest_wait, async {
            let turn = self.turns.clone().acquire_owned().await;
            self.backlog.has_room().await;
            turn
        });
        let turn = tokio::select! {
            biased;
            () = self.stopping.cancelled() => return Err("the server is stopping, and the script did not run".into()),
            turn = turn => turn.map_err(|_| busy(format!("it had no turn within {:?}", self.longest_wait)))?,
        };
        let cancelled = self.stopping.child_token();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let (sandbox, on_event) = (self.sandbox.clone(), self.on_event.clone());
        let run = self.runs.spawn(async move {
            let outcome = sandbox.run(job.cancel_on(cancelled.clone().cancelled_owned())).await;
            drop(turn);
            if cancelled.is_cancelled() {
                on_event(Event::RunCutShort(&outcome));
            }
            outcome
        });
        run.await.map_err(|error| format!("the run broke off, and its calls may have run: {error}"))
    }

    /// Cancels every script, and waits for their outcomes. No script starts after it.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.runs.close();
        self.runs.wait().await;
    }
}
