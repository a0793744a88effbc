//! Workers that have started, and wait for their one script.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::process::Worker;
use crate::Limits;

#[derive(Debug)]
pub(super) struct Spares {
    program: Option<PathBuf>,
    limits: Limits,
    waiting: Mutex<VecDeque<Worker>>,
}

impl Spares {
    pub fn start(program: Option<PathBuf>, limits: Limits, count: usize) -> Arc<Self> {
        let spares = Arc::new(Self { program, limits, waiting: Mutex::default() });
        (0..count).for_each(|_| spares.add_one());
        spares
    }

    /// The worker that has waited longest, if it suits `limits`. Another is started in its place.
    pub fn take(self: &Arc<Self>, limits: &Limits) -> Option<Worker> {
        if *limits != self.limits {
            return None;
        }
        let mut worker = self.waiting().pop_front()?;
        self.add_one();
        worker.is_running().then_some(worker)
    }

    /// Starting a process blocks, and a script should not wait for its successor.
    fn add_one(self: &Arc<Self>) {
        let spares = self.clone();
        tokio::task::spawn_blocking(move || {
            // A script that finds no spare starts its own worker, and reports what fails.
            if let Ok(worker) = Worker::start(spares.program.as_deref(), &spares.limits) {
                spares.waiting().push_back(worker);
            }
        });
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<Worker>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
