//! One list of one server. While the server runs, it is asked for the list. Otherwise the last list stands in.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{OnceCell, watch};
use tokio::task::spawn_blocking;
use tokio::time::Instant;
use toolbind_codegen::model::one_line;
use toolbind_runtime::Server;

use super::changes::Changes;
use super::kind::ListKind;
use crate::scripting::{PooledServer, Standing};
use crate::{Error, Event};

/// How long a host waits for a server's list, if there is an earlier one to give it.
const RENEWAL_PATIENCE: Duration = Duration::from_secs(2);
/// How long it waits if there is none. Some hosts hold up their own start for the answer.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
/// How long searches wait for the first list. It only adds a hint to their answer.
const SEARCH_PATIENCE: Duration = Duration::from_secs(1);
/// The least time between a listing and one that the server's report of a change causes.
const REST: Duration = Duration::from_secs(1);
/// That time doubles up to this while the reports bring nothing new. Some servers report a change after each listing.
const LONGEST_REST: Duration = Duration::from_secs(30);
const LONGEST_PROBLEM: usize = 400;

pub(super) struct FollowedList {
    pub server: Arc<PooledServer>,
    pub kind: ListKind,
    state: watch::Sender<State>,
    /// Counts the requests for a fresh list. One listing answers all those that came before it.
    requests: watch::Sender<u64>,
    /// Set once the cache has been read, which is left until a host or a search needs the list.
    recalled: OnceCell<()>,
    /// Set once a search has waited for a running server's first list.
    awaited: OnceCell<()>,
    /// What a host was last given, until it has been told that this is out of date.
    shown: Mutex<Option<Snapshot>>,
    /// Held while the list is fetched and saved.
    fetching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The last good list.
    items: Option<Arc<[Value]>>,
    /// Why the latest listing failed.
    problem: Option<String>,
    answered_requests: u64,
    /// Whether the latest listing took longer than a host waits.
    is_slow: bool,
}

/// A list as it is known at one moment.
#[derive(Clone, PartialEq)]
pub(super) struct Snapshot {
    pub items: Arc<[Value]>,
    /// Why items may be missing, as a sentence for the user.
    pub trouble: Option<String>,
}

impl FollowedList {
    pub fn new(server: Arc<PooledServer>, kind: ListKind) -> Self {
        Self {
            server,
            kind,
            state: watch::Sender::default(),
            requests: watch::Sender::default(),
            recalled: OnceCell::new(),
            awaited: OnceCell::new(),
            shown: Mutex::default(),
            fetching: tokio::sync::Mutex::default(),
        }
    }

    /// Waits a little for a running server's list. It starts the server only if no good list of it is known, or if it
    /// was last found to be down.
    pub async fn renew(&self) {
        self.recalled.get_or_init(|| self.recall()).await;
        let mut request = 0;
        self.requests.send_modify(|count| {
            *count += 1;
            request = *count;
        });
        let is_known = self.state.borrow().items.is_some();
        let is_down = self.server.listing.borrow().problem.is_some();
        if !is_known || is_down || self.state.borrow().problem.is_some() {
            self.server.want();
        }
        if is_down {
            // Only a good listing of its tools ends that, and nothing else may ever ask for one.
            self.server.expiry.ask_for_renewal();
        }
        if !self.server.demand.borrow().is_wanted {
            return;
        }
        let (mut states, mut listings) = (self.state.subscribe(), self.server.listing.subscribe());
        tokio::select! {
            _ = states.wait_for(|state| state.answered_requests >= request) => {}
            _ = listings.wait_for(|listing| listing.problem.is_some()) => {}
            () = tokio::time::sleep(if is_known { RENEWAL_PATIENCE } else { FIRST_PATIENCE }) => {}
        }
    }

    /// A slow list is not fetched for a host that responds to a notification. It would come too late for this listing,
    /// and if it differs each time, cause the next notification, without end.
    pub async fn renew_for_listing(&self, follows_notification: bool) {
        let is_slow = self.state.borrow().is_slow;
        if !(is_slow && follows_notification) {
            self.renew().await;
        }
    }

    pub async fn renew_if_unknown(&self) {
        if self.state.borrow().items.is_none() {
            self.renew().await;
        }
    }

    /// Reads the cache. If the server has only just started, it also waits a little for the list that is on its way.
    pub async fn learn_without_asking(&self) {
        self.recalled.get_or_init(|| self.recall()).await;
        if self.running_connection().is_some() && self.may_list_unasked(true) {
            let mut states = self.state.subscribe();
            let listed = states.wait_for(|state| state.items.is_some() || state.problem.is_some());
            self.awaited.get_or_init(|| async { drop(tokio::time::timeout(SEARCH_PATIENCE, listed).await) }).await;
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let (name, method) = (self.server.name(), self.kind.method());
        let down = self.server.listing.borrow().problem.clone();
        let state = self.state.borrow();
        let trouble = match (down, &state.problem, &state.items) {
            (Some(problem), _, _) => Some(format!("{name} is down: {problem}")),
            (None, Some(problem), _) => Some(format!("{name} failed at {method}: {problem}")),
            (None, None, None) => Some(format!("{name} has not answered {method} yet")),
            (None, None, Some(_)) => None,
        };
        Snapshot { items: state.items.clone().unwrap_or_default(), trouble }
    }

    /// For a host that is about to get the list anew, and so needs no notice of what that listing finds.
    pub fn forget_shown(&self) {
        *self.shown() = None;
    }

    /// The snapshot for a host, which is told when it no longer holds.
    pub fn show(&self) -> Snapshot {
        self.shown().insert(self.snapshot()).clone()
    }

    /// Waits for a listing that is under way.
    pub async fn until_saved(&self) {
        drop(self.fetching.lock().await);
    }

    /// Lists when a host asks. If the rules allow it, it also lists for the cache's sake: when the server has started,
    /// and when it reports a change.
    pub async fn follow(self: Arc<Self>, is_allowed: bool, changes: Changes) {
        let (mut listings, mut demands) = (self.server.listing.subscribe(), self.server.demand.subscribe());
        let mut requests = self.requests.subscribe();
        let (mut reports, mut is_fresh, mut rests_until) = (None, false, Instant::now());
        let mut rest = REST;
        loop {
            let request = *requests.borrow_and_update();
            let is_requested = request > self.state.borrow().answered_requests;
            let connection = self.running_connection();
            is_fresh &= connection.is_some();
            let may_list = self.may_list_unasked(is_allowed || request > 0);
            let is_due = |it: &Server| !is_fresh && may_list && it.live_connection().is_some();
            if let Some(connection) = connection.filter(|it| is_requested || is_due(it)) {
                reports.get_or_insert_with(|| connection.offering_changes()).mark_unchanged();
                let before = self.snapshot();
                is_fresh = tokio::select! {
                    biased;
                    // A listing must not start a server again that was stopped for being idle.
                    _ = demands.wait_for(|demand| !demand.is_wanted) => false,
                    () = self.fetch(&connection, request) => true,
                };
                let was_needless = !is_requested && self.snapshot() == before;
                rest = if was_needless { (rest * 2).min(LONGEST_REST) } else { REST };
                rests_until = Instant::now() + rest;
            }
            if self.shown().take_if(|shown| *shown != self.snapshot()).is_some() {
                changes.signal(self.kind);
            }
            tokio::select! {
                _ = listings.changed() => {}
                _ = demands.changed() => {}
                _ = requests.changed() => {}
                () = next_report(&mut reports, rests_until) => is_fresh = false,
            }
        }
    }

    /// Many servers lack the method for templates, and some say so in an error without an id, which fails every call
    /// that is under way. So only a server that is known to take that method is sent it unasked.
    fn may_list_unasked(&self, is_allowed: bool) -> bool {
        is_allowed && (self.kind != ListKind::Templates || self.state.borrow().items.is_some())
    }

    /// The connection, once the server has listed its tools, and until it is stopped or found to be down.
    fn running_connection(&self) -> Option<Server> {
        let is_wanted = self.server.demand.borrow().is_wanted;
        let listing = self.server.listing.borrow();
        // Another `toolbind serve` is given a blank catalog as it is left out.
        let is_listed = listing.indexed.as_ref().is_some_and(|indexed| indexed.about.protocol_version.is_some());
        let is_up = is_wanted && is_listed && listing.standing == Standing::Current && listing.problem.is_none();
        self.server.started().filter(|_| is_up)
    }

    async fn recall(&self) {
        let (Some(cache), kind) = (self.server.cache.clone(), self.kind) else { return };
        let cached = spawn_blocking(move || cache.list(kind)).await.unwrap_or_default();
        self.state.send_modify(|state| state.items = state.items.take().or(cached.map(Arc::from)));
    }

    async fn fetch(&self, connection: &Server, request: u64) {
        let _fetching = self.fetching.lock().await;
        let started = Instant::now();
        let (cache, kind) = (self.server.cache.clone(), self.kind);
        let outcome = match kind.fetch(connection).await {
            Ok(fetched) => {
                let save = move || {
                    cache.iter().for_each(|cache| cache.save_list(kind, &fetched));
                    fetched.items
                };
                spawn_blocking(save).await.map_err(|error| error.to_string())
            }
            Err(error) => Err(Error::of_server(&self.server.entry, &error).to_string()),
        };
        // Warn only of a list that a host wants, and only when it first fails.
        if let Err(problem) = &outcome
            && request > 0
            && self.state.borrow().problem.is_none()
        {
            self.server.connector.report(Event::Warning(&format!("{} failed: {problem}", kind.method())));
        }
        self.state.send_modify(|state| {
            state.answered_requests = request;
            state.is_slow = started.elapsed() >= RENEWAL_PATIENCE;
            match outcome {
                Ok(items) => (state.items, state.problem) = (Some(items.into()), None),
                Err(problem) => {
                    let line = one_line(&problem);
                    state.problem = Some(line[..line.floor_char_boundary(LONGEST_PROBLEM)].to_owned());
                }
            }
        });
    }

    fn shown(&self) -> MutexGuard<'_, Option<Snapshot>> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Waits for the server to report a change, but at least until `earliest`.
async fn next_report(reports: &mut Option<watch::Receiver<()>>, earliest: Instant) {
    tokio::time::sleep_until(earliest).await;
    if let Some(reports) = reports
        && reports.changed().await.is_ok()
    {
        return;
    }
    std::future::pending().await
}
