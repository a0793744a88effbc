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
    waiting: Mutex<VecDeque<Worker>>,
}

impl Spares {
    pub fn start(program: Option<PathBuf>, limits: Limits, count: usize) -> Arc<Self> {
        let spares = Self { program, limits, count, waiting: Mutex::default() };
        spares.refill(&mut spares.waiting.lock().unwrap_or_else(PoisonError::into_inner));
        Arc::new(spares)
    }

    /// The worker that has waited longest, if it suits `limits`. Another is started in its place.
    pub fn take(&self, limits: &Limits) -> Option<Worker> {
        if *limits != self.limits {
            return None;
        }
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.retain_mut(Worker::is_waiting);
        let worker = waiting.pop_front();
        self.refill(&mut waiting);
        worker
    }

    /// Starts workers until `count` are waiting. A failure is ignored here: a script that finds no spare starts its own
    /// worker, and reports the error.
    fn refill(&self, waiting: &mut VecDeque<Worker>) {
        while waiting.len() < self.count
            && let Ok(worker) = Worker::start(self.program.as_deref(), &self.limits)
        {
            waiting.push_back(worker);
        }
    }
}

impl fmt::Debug for Spares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spares").field("count", &self.count).finish_non_exhaustive()
    }
}
