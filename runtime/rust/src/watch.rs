//! Follows a server's list of tools.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use futures::{FutureExt, Stream, stream};
use rmcp::service::Subscription;
use tokio::sync::watch;

use crate::{Error, Listing, Server, tenant::Lease};

/// The pause after a reported change, so that a burst of changes causes one listing.
const SETTLING: Duration = Duration::from_millis(50);
/// The longest pause between listings, for a server that keeps reporting changes although its tools stay the same.
const LONGEST_REST: Duration = Duration::from_secs(30);
/// The longest pause if its tools really do change. It is longer if listing them is slow.
const LONGEST_REST_AFTER_NEWS: Duration = Duration::from_secs(1);
/// After this long without a report, the pauses are reset, and the next report is acted on at once.
const CALM: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
const SUBSCRIBING: Duration = Duration::from_secs(5);

impl Server {
    /// Lists the tools now, and again whenever the server reports a change or the connection is made anew.
    ///
    /// The stream never ends. After an error it tries again, each time after a longer pause, of up to five minutes.
    /// A server that keeps reporting changes is also listed ever more rarely, down to once in 30 seconds.
    pub fn watch_tools(&self) -> impl Stream<Item = Result<Listing, Error>> + Send + use<> {
        let watcher = Watcher {
            server: self.clone(),
            session: None,
            subscription: None,
            failed: false,
            pause: FIRST_RETRY,
            pace: Pace::default(),
        };
        stream::unfold((watcher, true), |(mut watcher, is_first)| async move {
            if !is_first {
                watcher.wait().await;
            }
            Some((watcher.list().await, (watcher, false)))
        })
    }
}

struct Watcher {
    server: Server,
    /// The session that is watched, and the signal of its changes. `None` until the first listing has leased it.
    session: Option<(Lease, watch::Receiver<()>)>,
    subscription: Option<Subscription>,
    failed: bool,
    pause: Duration,
    pace: Pace,
}

/// Spaces out the listings of a server that never stops reporting changes.
#[derive(Default)]
struct Pace {
    /// The least time from one listing to the next.
    rest: Duration,
    /// A hash of the last listing's tools. `None` if that listing failed.
    digest: Option<u64>,
}

impl Pace {
    fn note(&mut self, digest: Option<u64>, took: Duration) {
        let is_news = std::mem::replace(&mut self.digest, digest) != digest;
        let longest = if is_news { (took * 4).clamp(LONGEST_REST_AFTER_NEWS, LONGEST_REST) } else { LONGEST_REST };
        self.rest = (self.rest * 2).clamp(SETTLING, longest);
    }
}

impl Watcher {
    async fn list(&mut self) -> Result<Listing, Error> {
        let started = tokio::time::Instant::now();
        let listing = self.subscribe_and_list().await;
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        self.pace.note(listing.as_ref().ok().map(|listing| hasher.hash_one(&listing.tools)), started.elapsed());
        self.failed = listing.is_err();
        if let (true, Some((_, changes))) = (self.failed, &mut self.session) {
            // The failed listing's own retries made new connections, and each of those signals a change. Ignore them,
            // or they would cut short the pause before the next try.
            changes.mark_unchanged();
        }
        listing
    }

    /// Subscribes first and then lists, so that no change is missed between the two.
    async fn subscribe_and_list(&mut self) -> Result<Listing, Error> {
        let (lease, changes) = match &mut self.session {
            Some(session) => session,
            none => {
                let lease = self.server.tenant().lease().map_err(|error| self.server.for_caller(error, None))?;
                let changes = lease.link().changes();
                none.insert((lease, changes))
            }
        };
        let link = lease.link();
        let connection = link.connection(Duration::ZERO, link.timeout).await;
        let connection = connection.map_err(|fault| self.server.for_caller(fault.error, None))?;
        if self.subscription.is_none() {
            self.subscription = tokio::time::timeout(SUBSCRIBING, connection.subscribe_to_tools()).await.ok().flatten();
        }
        changes.mark_unchanged();
        self.server.list_tools().await
    }

    async fn wait(&mut self) {
        let started = tokio::time::Instant::now();
        let Some((_, changes)) = &mut self.session else { return tokio::time::sleep(FIRST_RETRY).await };
        if !self.failed {
            let notified = async {
                match &mut self.subscription {
                    Some(subscription) => matches!(subscription.next().await, Ok(Some(_))),
                    None => std::future::pending().await,
                }
            };
            self.failed = tokio::select! {
                is_open = notified => !is_open,
                _ = changes.changed() => {
                    self.subscription = None;
                    false
                }
            };
        }
        if !self.failed || started.elapsed() > LONGEST_RETRY {
            self.pause = FIRST_RETRY;
        }
        if self.failed {
            self.subscription = None;
            // If another call manages to connect, that signals a change, which ends the pause early.
            if tokio::time::timeout(self.pause, changes.changed()).await.is_err() {
                self.pace.rest = Duration::ZERO;
            }
            self.pause = (self.pause * 2).min(LONGEST_RETRY);
        }
        if started.elapsed() > CALM.max(self.pace.rest) {
            self.pace.rest = Duration::ZERO;
        }
        tokio::time::sleep(self.pace.rest.saturating_sub(started.elapsed()).max(SETTLING)).await;
        // Discard the reports that arrived during the pause, since the next listing covers them.
        while let Some(report) = self.subscription.as_mut().and_then(|it| it.next().now_or_never()) {
            if !matches!(report, Ok(Some(_))) {
                self.subscription = None;
            }
        }
    }
}
