//! A request's deadline. Progress notifications extend it, up to a hard maximum, and it can be paused.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;

use crate::{elicitation::Elicitor, lock};

/// However much progress is reported, a request ends after this many timeouts.
const HARD_MAXIMUM: u32 = 10;
/// Keeps "no timeout", written as `Duration::MAX`, from overflowing the clock.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
/// A paused deadline is looked at no more often than this, however little time it has left.
const PAUSED_CHECK: Duration = Duration::from_millis(100);

/// A progress notification for a call that is still running.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// How much is done. It grows with each notification.
    pub progress: f64,
    /// How much there is in all, if the server knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<f64>,
    /// What the server is doing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

pub(crate) type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

pub(crate) struct Deadline {
    pub timeout: Duration,
    time: Mutex<Time>,
    on_progress: Option<OnProgress>,
}

/// The time that a request has used, which leaves out its pauses.
#[derive(Clone, Copy)]
struct Time {
    /// What was used up to `counted_until`.
    counted: Duration,
    counted_until: Instant,
    open_pauses: usize,
    /// What had been used at the last progress notification.
    at_last_progress: Duration,
}

/// Keeps a deadline from coming nearer until it is dropped.
pub(crate) struct Pause(Arc<Deadline>);

impl Time {
    fn used(&self) -> Duration {
        if self.open_pauses > 0 { self.counted } else { self.counted + self.counted_until.elapsed() }
    }

    fn change_pauses(&mut self, change: fn(usize) -> usize) {
        (self.counted, self.counted_until) = (self.used(), Instant::now());
        self.open_pauses = change(self.open_pauses);
    }
}

impl Deadline {
    pub fn start(timeout: Duration, on_progress: Option<OnProgress>) -> Arc<Self> {
        let zero = Duration::ZERO;
        let time = Time { counted: zero, counted_until: Instant::now(), open_pauses: 0, at_last_progress: zero };
        Arc::new(Self { timeout: timeout.min(LONGEST), time: Mutex::new(time), on_progress })
    }

    pub fn progress(&self, progress: Progress) {
        {
            let mut time = lock(&self.time);
            time.at_last_progress = time.used();
        }
        if let Some(report) = &self.on_progress {
            report(progress);
        }
    }

    /// Stops the time, also that towards the hard maximum, while the call's own respondent is asked.
    pub fn pause(self: &Arc<Self>) -> Pause {
        lock(&self.time).change_pauses(|count| count + 1);
        Pause(self.clone())
    }

    pub fn remaining(&self) -> Duration {
        let time = *lock(&self.time);
        self.after(time.at_last_progress).saturating_sub(time.used())
    }

    /// Resolves when time is up. Waiting for the client's own handler to answer a question extends the deadline, as
    /// progress does.
    pub async fn expired(&self, elicitor: &Elicitor) {
        loop {
            let time = *lock(&self.time);
            let used = time.used();
            let at_last_question = elicitor.last_busy().map(|busy| used.saturating_sub(busy.elapsed()));
            let left = self.after(time.at_last_progress.max(at_last_question.unwrap_or_default())).saturating_sub(used);
            let wait = if time.open_pauses > 0 { left.max(PAUSED_CHECK) } else { left };
            if wait.is_zero() {
                return;
            }
            tokio::time::sleep(wait).await;
        }
    }

    fn after(&self, last_sign: Duration) -> Duration {
        (last_sign + self.timeout).min(self.timeout * HARD_MAXIMUM)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        lock(&self.0.time).change_pauses(|count| count - 1);
    }
}
