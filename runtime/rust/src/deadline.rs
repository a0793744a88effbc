//! A request's deadline. Progress notifications extend it, up to a hard maximum.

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
    started: Instant,
    last_progress: Mutex<Instant>,
    on_progress: Option<OnProgress>,
}

impl Deadline {
    pub fn start(timeout: Duration, on_progress: Option<OnProgress>) -> Arc<Self> {
        let started = Instant::now();
        Arc::new(Self { timeout: timeout.min(LONGEST), started, last_progress: Mutex::new(started), on_progress })
    }

    pub fn progress(&self, progress: Progress) {
        *lock(&self.last_progress) = Instant::now();
        if let Some(report) = &self.on_progress {
            report(progress);
        }
    }

    pub fn remaining(&self) -> Duration {
        self.after(*lock(&self.last_progress)).saturating_duration_since(Instant::now())
    }

    /// Resolves when time is up. Waiting for a person to answer the server's question extends the deadline, as progress
    /// does.
    pub async fn expired(&self, elicitor: &Elicitor) {
        loop {
            let last_sign = elicitor.last_busy().into_iter().fold(*lock(&self.last_progress), Instant::max);
            let end = self.after(last_sign);
            if end <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(end).await;
        }
    }

    fn after(&self, last_sign: Instant) -> Instant {
        (last_sign + self.timeout).min(self.started + self.timeout * HARD_MAXIMUM)
    }
}
