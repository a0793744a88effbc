//! Queues scripts and runs them. Each run continues to its outcome, even if its caller has stopped waiting.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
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

/// A run's share of the capacity. Clones are the same share.
#[derive(Clone)]
pub(super) struct Slot(Arc<Mutex<Vec<OwnedSemaphorePermit>>>);

impl Slot {
    /// Lets another script run in this one's place.
    pub fn give_back(&self) {
        self.hold(Vec::new());
    }

    fn hold(&self, permits: Vec<OwnedSemaphorePermit>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = permits;
    }
}

pub(super) struct Runner {
    pub backlog: Backlog,
    sandbox: Arc<Sandbox>,
    capacity: Capacity,
    longest_wait: Duration,
    /// One permit for each script that is running or waiting. `turns` has one for each that is running.
    places: Arc<Semaphore>,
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
            places: Arc::new(Semaphore::new(capacity.running + capacity.waiting)),
            turns: Arc::new(Semaphore::new(capacity.running)),
            runs: TaskTracker::new(),
            stopping: CancellationToken::new(),
            on_event: options.on_event.clone(),
        }
    }

    /// Waits for a script's first turn. An error says why the script must not start.
    pub async fn admit(&self) -> Result<Slot, String> {
        let Capacity { running, waiting } = self.capacity;
        let busy = |why: String| format!("the server is busy, and the script did not run: {why}. Try again later.");
        let place = (self.places.clone().try_acquire_owned())
            .map_err(|_| busy(format!("{running} scripts are running and {waiting} are waiting (--max-queue)")))?;
        let turn = tokio::time::timeout(self.longest_wait, async {
            let turn = self.next_turn().await;
            self.backlog.has_room().await;
            turn
        });
        let turn = tokio::select! {
            biased;
            () = self.stopping.cancelled() => return Err("the server is stopping, and the script did not run".into()),
            turn = turn => turn.map_err(|_| busy(format!("it had no turn within {:?}", self.longest_wait)))?,
        };
        Ok(Slot(Arc::new(Mutex::new(vec![place, turn]))))
    }

    /// Waits for another turn, for a script that gave its slot back. It is half done, so even a full queue takes it.
    pub async fn readmit(&self, slot: &Slot) {
        let place = self.places.clone().try_acquire_owned().ok();
        let turn = self.next_turn().await;
        slot.hold(place.into_iter().chain([turn]).collect());
    }

    async fn next_turn(&self) -> OwnedSemaphorePermit {
        self.turns.clone().acquire_owned().await.expect("the semaphore is never closed")
    }

    /// A token that cancels one script, and is also cancelled by `stop`.
    pub fn cancellation(&self) -> CancellationToken {
        self.stopping.child_token()
    }

    /// Runs a script that has been admitted. Only `cancelled` stops it; dropping the future does not.
    pub async fn run(&self, job: Job, slot: Slot, cancelled: CancellationToken) -> Result<Outcome, String> {
        let (sandbox, on_event) = (self.sandbox.clone(), self.on_event.clone());
        let run = self.runs.spawn(async move {
            let outcome = sandbox.run(job.cancel_on(cancelled.clone().cancelled_owned())).await;
            slot.give_back();
            if cancelled.is_cancelled() {
                on_event(Event::RunCutShort(&outcome));
            }
            outcome
        });
        run.await.map_err(|error| format!("the run broke off, and its calls may have run: {error}"))
    }

    /// Starts a task that `stop` waits for.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runs.spawn(task);
    }

    /// Cancels every script, and waits for their outcomes. No script starts after it.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.runs.close();
        self.runs.wait().await;
    }
}
