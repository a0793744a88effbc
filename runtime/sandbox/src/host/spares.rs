//! Workers that have started, and wait for their one script.

use std::collections::VecDeque;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::process::Worker;
use crate::Limits;

pub(super) struct Spares {
    program: Option<PathBuf>,
    limits: Limits,
    count: usize,
    ready: Mutex<ReadyWorkers>,
}

#[derive(Default)]
struct ReadyWorkers {
    waiting: VecDeque<Worker>,
    #[cfg(target_os = "linux")]
    nursery: Option<Arc<super::nursery::Nursery>>,
}

impl Spares {
    pub fn start(program: Option<PathBuf>, limits: Limits, count: usize) -> Arc<Self> {
        let spares = Self { program, limits, count, ready: Mutex::default() };
        spares.refill(&mut spares.ready.lock().unwrap_or_else(PoisonError::into_inner));
        Arc::new(spares)
    }

    /// The worker that has waited longest, if it suits `limits`. Another is started in its place.
    pub fn take(&self, limits: &Limits) -> Option<Worker> {
        if *limits != self.limits {
            return None;
        }
        let mut ready = self.ready.lock().unwrap_or_else(PoisonError::into_inner);
        ready.waiting.retain_mut(Worker::is_waiting);
        let worker = ready.waiting.pop_front();
        self.refill(&mut ready);
        worker
    }

    /// Starts workers until `count` are waiting. A failure is ignored here: a script that finds no spare starts its own
    /// worker, and reports the error.
    fn refill(&self, ready: &mut ReadyWorkers) {
        while ready.waiting.len() < self.count
            && let Some(worker) = self.start_one(ready)
        {
            ready.waiting.push_back(worker);
        }
    }

    #[cfg(target_os = "linux")]
    fn start_one(&self, ready: &mut ReadyWorkers) -> Option<Worker> {
        ready.nursery.as_ref().and_then(|nursery| nursery.fork(&self.limits).ok()).or_else(|| {
            ready.nursery = super::nursery::Nursery::start(self.program.as_deref(), &self.limits);
            ready.nursery.as_ref()?.fork(&self.limits).ok()
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn start_one(&self, _: &mut ReadyWorkers) -> Option<Worker> {
        Worker::start(self.program.as_deref(), &self.limits).ok()
    }
}

impl fmt::Debug for Spares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spares").field("count", &self.count).finish_non_exhaustive()
    }
}
