//! The time that counts against a script's limit.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// A run's clock, from [`Job::clock`](crate::Job::clock). Clones are the same clock.
///
/// While it is paused, the time limit comes no nearer and no further call is sent. Calls that were sent go on, and so
/// does the script until it needs another.
#[derive(Debug, Clone)]
pub struct Clock(watch::Sender<ClockState>);

#[derive(Debug, Clone, Copy)]
pub(super) struct ClockState {
    open_pauses: usize,
    /// The time that was used up to `counted_until`.
    used: Duration,
    counted_until: Instant,
    script_has_failed: bool,
}

/// Keeps a clock paused until it is dropped.
#[derive(Debug)]
pub(super) struct Pause(Clock);

impl ClockState {
    pub fn is_paused(&self) -> bool {
        self.open_pauses > 0
    }

    fn used_by(&self, now: Instant) -> Duration {
        if self.is_paused() { self.used } else { self.used + (now - self.counted_until) }
    }
}

impl Clock {
    pub(crate) fn new() -> Self {
        let counted_until = Instant::now();
        let state = ClockState { open_pauses: 0, used: Duration::ZERO, counted_until, script_has_failed: false };
        Self(watch::Sender::new(state))
    }

    /// Pauses the run until `wait` ends or is dropped. A layer waits for a person's answer in this way.
    ///
    /// Pass the call on afterwards. Inside `wait` it would never be sent, since the run is paused.
    pub async fn pause_during<F: IntoFuture>(&self, wait: F) -> F::Output {
        let _pause = self.pause();
        wait.await
    }

    /// Like [`pause_during`](Self::pause_during), but gives `None` as soon as the script has failed.
    ///
    /// The writes that a script made before it threw still pass the layers. With this, nobody is asked about them.
    pub async fn pause_unless_failed<F: Future>(&self, wait: F) -> Option<F::Output> {
        let mut changes = self.subscribe();
        let failure = async move { changes.wait_for(|state| state.script_has_failed).await.is_ok() };
        tokio::select! {
            biased;
            _ = failure => None,
            output = self.pause_during(wait) => Some(output),
        }
    }

    pub(super) fn note_failure(&self) {
        self.0.send_modify(|state| state.script_has_failed = true);
    }

    pub(super) fn pause(&self) -> Pause {
        self.change_pauses(|count| count + 1);
        Pause(self.clone())
    }

    /// Sets the time used to zero, since a job may have waited long before it runs.
    pub(super) fn start(&self) {
        self.0.send_modify(|state| (state.used, state.counted_until) = (Duration::ZERO, Instant::now()));
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<ClockState> {
        self.0.subscribe()
    }

    /// Resolves once the clock is paused, or with `false` once it runs.
    pub(super) async fn until_paused_is(&self, paused: bool) {
        // This can't fail, since `self` is a sender.
        let _ = self.subscribe().wait_for(|state| state.is_paused() == paused).await.is_ok();
    }

    /// Resolves once the clock has run for `limit`.
    pub(super) async fn reaches(&self, limit: Duration) {
        let mut changes = self.subscribe();
        loop {
            let state = *changes.borrow_and_update();
            let left = limit.saturating_sub(state.used_by(Instant::now()));
            if left.is_zero() {
                return;
            }
            tokio::select! {
                () = tokio::time::sleep(left), if !state.is_paused() => {}
                _ = changes.changed() => {}
            }
        }
    }

    fn change_pauses(&self, change: fn(usize) -> usize) {
        self.0.send_modify(|state| {
            let now = Instant::now();
            (state.used, state.counted_until) = (state.used_by(now), now);
            state.open_pauses = change(state.open_pauses);
        });
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.change_pauses(|count| count - 1);
    }
}
