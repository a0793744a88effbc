//! Follows a server's list of tools.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt, stream};
use rmcp::{model::ServerNotification, service::Subscription};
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
/// Proxies cut a quiet stream now and then. A subscription that has lasted this long was no failed attempt.
const STEADY: Duration = Duration::from_secs(20);
const SUBSCRIBING: Duration = Duration::from_secs(5);

impl Server {
    /// Lists the tools now, and again whenever the server reports a change or the connection is made anew.
    ///
    /// The stream never ends. After an error it tries again, each time after a longer pause, of up to five minutes.
    /// A server that keeps reporting changes is also listed ever more rarely, down to once in 30 seconds.
    pub fn watch_tools(&self) -> impl Stream<Item = Result<Listing, Error>> + Send + use<> {
        self.watch_tools_and_notices().map(|(listing, _)| listing)
    }

    /// Like [`watch_tools`](Self::watch_tools). Each listing comes with the count of [notices](Self::tool_notices) at
    /// its start. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn watch_tools_and_notices(&self) -> impl Stream<Item = (Result<Listing, Error>, u64)> + Send + use<> {
        let watcher = Watcher {
            server: self.clone(),
            session: None,
            subscription: None,
            lacks_subscription: false,
            failed: false,
            pause: FIRST_RETRY,
            pace: Pace::default(),
        };
        stream::unfold((watcher, true), |(mut watcher, is_first)| async move {
            if !is_first {
                watcher.wait().await;
            }
            let notices = *watcher.server.tool_notices().borrow();
            Some(((watcher.list().await, notices), (watcher, false)))
        })
    }

    /// How many times the server has said that its tools have changed. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn tool_notices(&self) -> watch::Receiver<u64> {
        match self.tenant().lease() {
            Ok(lease) => lease.link().changes().tool_notices.subscribe(),
            Err(_) => watch::channel(0).1,
        }
    }

    /// Signalled when the server says that its prompts or resources have changed. A server of MCP 2026-07-28 says so
    /// only while [`watch_tools`](Self::watch_tools) is polled. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn offering_changes(&self) -> watch::Receiver<()> {
        match self.tenant().lease() {
            Ok(lease) => lease.link().changes().offerings.subscribe(),
            // This handle can't connect, so nothing will ever be heard.
            Err(_) => watch::channel(()).1,
        }
    }
}

struct Watcher {
    server: Server,
    /// The session that is watched, and the signal of its changes. `None` until the first listing has leased it.
    session: Option<(Lease, watch::Receiver<()>)>,
    subscription: Option<Subscription>,
    /// The server announces changes to subscribers, but the last attempt to subscribe has failed.
    lacks_subscription: bool,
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
                let changes = lease.link().changes().tools.subscribe();
                none.insert((lease, changes))
            }
        };
        let link = lease.link();
        let connection = link.connection(Duration::ZERO, link.timeout).await;
        let connection = connection.map_err(|fault| self.server.for_caller(fault.error, None))?;
        self.lacks_subscription = false;
        if let Some(wanted) = connection.changes_to_subscribe_to().filter(|_| self.subscription.is_none()) {
            self.subscription = tokio::time::timeout(SUBSCRIBING, connection.subscribe(wanted)).await.ok().flatten();
            self.lacks_subscription = self.subscription.is_none();
            if self.failed && !self.lacks_subscription {
                // What was announced without a subscription is lost.
                link.changes().offerings.send_replace(());
            }
        }
        changes.mark_unchanged();
        self.server.list_tools().await
    }

    async fn wait(&mut self) {
        let started = tokio::time::Instant::now();
        let Some((lease, changes)) = &mut self.session else { return tokio::time::sleep(FIRST_RETRY).await };
        let offerings = &lease.link().changes().offerings;
        self.failed |= self.lacks_subscription;
        if !self.failed {
            let notified = async {
                match &mut self.subscription {
                    Some(subscription) => tools_change(subscription, offerings).await,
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
        if !self.failed || started.elapsed() > STEADY {
            self.pause = FIRST_RETRY;
        }
        if self.failed {
            self.subscription = None;
            // If another call manages to connect, that signals a change, which ends the pause early.
            let with_jitter = self.pause.mul_f32(1.0 - fastrand::f32() / 4.0);
            if tokio::time::timeout(with_jitter, changes.changed()).await.is_err() {
                self.pace.rest = Duration::ZERO;
            }
            self.pause = (self.pause * 2).min(LONGEST_RETRY);
        }
        if started.elapsed() > CALM.max(self.pace.rest) {
            self.pace.rest = Duration::ZERO;
        }
        tokio::time::sleep(self.pace.rest.saturating_sub(started.elapsed()).max(SETTLING)).await;
        // Discard the reports that arrived during the pause, since the next listing covers them.
        while let Some(is_open) = self.subscription.as_mut().and_then(|it| tools_change(it, offerings).now_or_never()) {
            if !is_open {
                self.subscription = None;
            }
        }
    }
}

/// Waits for a report that the tools have changed, and passes other reports to `offerings`. False if the subscription
/// ends first.
async fn tools_change(subscription: &mut Subscription, offerings: &watch::Sender<()>) -> bool {
    loop {
        match subscription.next().await {
            Ok(Some(ServerNotification::ToolListChangedNotification(_))) => return true,
            Ok(Some(_)) => offerings.send_replace(()),
            Ok(None) | Err(_) => return false,
        }
    }
}
