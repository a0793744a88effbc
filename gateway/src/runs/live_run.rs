//! One run, as its driver and the host's requests share it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;
use toolbind_sandbox::Event;

use super::state::RunState;
use super::unfinished::UnfinishedWrites;
use crate::replicas::Journal;

pub(crate) struct LiveRun {
    pub(super) id: String,
    pub(super) unfinished: UnfinishedWrites,
    pub(super) journal: Option<Journal>,
    state: Mutex<RunState>,
    changed: Notify,
}

impl LiveRun {
    pub(super) fn new(id: String, state: RunState, journal: Option<Journal>) -> Self {
        Self { id, unfinished: UnfinishedWrites::default(), journal, state: Mutex::new(state), changed: Notify::new() }
    }

    /// Keeps what the script has just done for the next reply. No request returns early because of it.
    pub fn observe(&self, event: Event<'_>) {
        self.state().observe(event);
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&RunState) -> T) -> T {
        read(&self.state())
    }

    /// Changes the state, and wakes all who wait in [`until`](Self::until).
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut RunState) -> T) -> T {
        let result = change(&mut self.state());
        self.changed.notify_waiters();
        result
    }

    /// Tries `check` now and after each update, until it gives a value.
    pub(super) async fn until<T>(&self, mut check: impl FnMut(&mut RunState) -> Option<T>) -> T {
        loop {
            // Made before the check, so that it also hears of an update that comes between the check and the wait.
            let changed = self.changed.notified();
            let found = check(&mut self.state());
            match found {
                Some(value) => return value,
                None => changed.await,
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, RunState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
