//! When a running server's list of tools goes stale: at the end of its time to live, or when the server says that it
//! has changed. MCP asks clients not to poll, so a stale list is renewed at its next use.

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
/// Renewals after notices may take this long in a row, since some servers never stop sending notices.
const ALLOWANCE: Duration = Duration::from_secs(3);
/// A second of that allowance comes back in this many seconds.
const RECOVERY: u32 = 10;
/// A renewal that finds the same tools counts as taking at least this long.
const COST_OF_FALSE_NOTICE: Duration = Duration::from_secs(1);

/// Holds `None` while no watcher would renew the list, as when the server is not running.
#[derive(Default)]
pub(crate) struct Expiry(watch::Sender<Option<State>>);

struct State {
    fresh_until: Instant,
    renewing_since: Option<Instant>,
    /// How many times the server has said that its tools have changed.
    notices: watch::Receiver<u64>,
    /// How many of those notices had come when the list was asked for.
    covered_notices: u64,
    /// When the whole [`ALLOWANCE`] is back.
    recovered_at: Instant,
}

/// For how long a listing counts as fresh.
pub(crate) fn life_of(listing: &Listing) -> Duration {
    match (listing.ttl_ms, listing.announces_changes) {
        (None, _) | (Some(0), true) => DEFAULT_LIFE,
        (Some(milliseconds), _) => Duration::from_millis(milliseconds).clamp(SHORTEST_LIFE, LONGEST_LIFE),
    }
}

impl State {
    fn is_stale(&self) -> bool {
        let now = Instant::now();
        let has_allowance = self.recovered_at < now + ALLOWANCE * RECOVERY;
        self.fresh_until <= now || (has_allowance && *self.notices.borrow() > self.covered_notices)
    }
}

impl Expiry {
    /// For the watcher, as it asks for the first list.
    pub fn begin(&self, notices: watch::Receiver<u64>) {
        let (now, covered_notices) = (Instant::now(), *notices.borrow());
        let fresh_until = now + DEFAULT_LIFE;
        self.0.send_replace(Some(State {
            fresh_until,
            renewing_since: None,
            notices,
            covered_notices,
            recovered_at: now,
        }));
    }

    /// Starts the `life` of a list that has just come, and was asked for after this many `notices`. The life is `None`
    /// if the listing failed.
    pub fn start(&self, life: Option<Duration>, notices: u64, has_changed: bool) {
        self.0.send_modify(|state| {
            let (Some(state), now) = (state, Instant::now()) else { return };
            if let Some(start) = state.renewing_since.take().filter(|_| notices > state.covered_notices) {
                let least_cost = if has_changed { Duration::ZERO } else { COST_OF_FALSE_NOTICE };
                state.recovered_at = state.recovered_at.max(now) + (now - start).clamp(least_cost, PATIENCE) * RECOVERY;
            }
            (state.fresh_until, state.covered_notices) = (now + life.unwrap_or(SHORTEST_LIFE), notices);
        });
    }

    pub fn cancel(&self) {
        self.0.send_replace(None);
    }

    pub fn has_passed(&self) -> bool {
        self.0.borrow().as_ref().is_some_and(|state| state.renewing_since.is_some() || state.is_stale())
    }

    /// Has the watcher renew the list, if it is stale.
    pub fn ask_for_renewal(&self) {
        self.0.send_if_modified(|state| {
            let due = state.as_mut().filter(|state| state.renewing_since.is_none() && state.is_stale());
            due.map(|state| state.renewing_since = Some(Instant::now())).is_some()
        });
    }

    /// The same, and waits a little for the new list.
    pub async fn renew(&self) {
        let Some(notices) = self.0.borrow().as_ref().map(|state| *state.notices.borrow()) else { return };
        let (mut states, deadline) = (self.0.subscribe(), Instant::now() + PATIENCE);
        loop {
            self.ask_for_renewal();
            let Some(start) = renewing_since(&states.borrow()) else { return };
            let ended = states.wait_for(|state| renewing_since(state) != Some(start));
            let Ok(Ok(state)) = tokio::time::timeout_at(deadline.min(start + PATIENCE), ended).await else { return };
            // A listing that was already under way may be older than the last notice.
            if state.as_ref().is_none_or(|state| state.covered_notices >= notices) {
                return;
            }
        }
    }

    /// For the watcher: waits until somebody has asked for a renewal.
    pub async fn until_asked(&self) {
        let _ = self.0.subscribe().wait_for(|state| renewing_since(state).is_some()).await;
    }
}

fn renewing_since(state: &Option<State>) -> Option<Instant> {
    state.as_ref()?.renewing_since
}
