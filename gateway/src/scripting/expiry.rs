//! When a running server's list of tools goes stale. MCP asks clients not to poll, so it is renewed at its next use.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;
use toolbind_runtime::Listing;

/// Most servers give a time to live of zero. A burst of searches and scripts should still cause only one listing.
const SHORTEST_LIFE: Duration = Duration::from_secs(1);
/// For a server that gives no time to live, or gives zero and announces its changes.
const DEFAULT_LIFE: Duration = Duration::from_secs(300);
/// A server may give any number, and not every number can be added to the clock.
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
/// How long searches and scripts wait for a renewal, from its start. After that they use the stale list.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Expiry(watch::Sender<State>);

#[derive(Clone, Copy, Default)]
enum State {
    /// No watcher would renew the list, as when the server is not running.
    #[default]
    Unwatched,
    FreshUntil(Instant),
    RenewingSince(Instant),
}

/// For how long a listing counts as fresh.
pub(crate) fn life_of(listing: &Listing) -> Duration {
    match (listing.ttl_ms, listing.announces_changes) {
        (None, _) | (Some(0), true) => DEFAULT_LIFE,
        (Some(milliseconds), _) => Duration::from_millis(milliseconds).clamp(SHORTEST_LIFE, LONGEST_LIFE),
    }
}

impl Expiry {
    /// Starts the `life` of a list that has just come. It is `None` if the listing failed.
    pub fn start(&self, life: Option<Duration>) {
        self.0.send_replace(State::FreshUntil(Instant::now() + life.unwrap_or(SHORTEST_LIFE)));
    }

    pub fn cancel(&self) {
        self.0.send_replace(State::Unwatched);
    }

    pub fn has_passed(&self) -> bool {
        match *self.0.borrow() {
            State::Unwatched => false,
            State::FreshUntil(end) => end <= Instant::now(),
            State::RenewingSince(_) => true,
        }
    }

    /// Has the watcher renew the list, if it is stale.
    pub fn ask_for_renewal(&self) {
        self.0.send_if_modified(|state| {
            let is_due = matches!(*state, State::FreshUntil(end) if end <= Instant::now());
            if is_due {
                *state = State::RenewingSince(Instant::now());
            }
            is_due
        });
    }

    /// The same, and waits a little for the new list.
    pub async fn renew(&self) {
        self.ask_for_renewal();
        let mut states = self.0.subscribe();
        let State::RenewingSince(start) = *states.borrow() else { return };
        let renewed = states.wait_for(|state| !matches!(state, State::RenewingSince(_)));
        let _ = tokio::time::timeout_at(start + PATIENCE, renewed).await;
    }

    /// For the watcher: waits until somebody has asked for a renewal.
    pub async fn until_asked(&self) {
        let mut states = self.0.subscribe();
        let _ = states.wait_for(|state| matches!(state, State::RenewingSince(_))).await;
    }
}
