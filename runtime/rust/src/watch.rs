//! Follows a server's list of tools.

use std::time::Duration;

use futures::{Stream, stream};
use rmcp::service::Subscription;
use tokio::sync::watch;

use crate::{Error, Listing, Server};

/// Gathers a burst of changes into one listing, and paces a server that never stops reporting them.
const SETTLING: Duration = Duration::from_millis(50);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(300);
const SUBSCRIBING: Duration = Duration::from_secs(5);

impl Server {
    /// Lists the tools now, and again whenever the server reports a change or the connection is made anew.
    ///
    /// The stream never ends. After an error it tries again, each time after a longer pause, of up to five minutes.
    pub fn watch_tools(&self) -> impl Stream<Item = Result<Listing, Error>> + Send + use<> {
        let changes = self.link().changes();
        let watcher = Watcher { server: self.clone(), changes, subscription: None, failed: false, pause: FIRST_RETRY };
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
    changes: watch::Receiver<()>,
    subscription: Option<Subscription>,
    failed: bool,
    pause: Duration,
}

impl Watcher {
    async fn list(&mut self) -> Result<Listing, Error> {
        let listing = self.subscribe_and_list().await;
        self.failed = listing.is_err();
        if self.failed {
            // Its own tries made connections, and those are no news.
            self.changes.mark_unchanged();
        }
        listing
    }

    /// In that order, so that no change falls between the two.
    async fn subscribe_and_list(&mut self) -> Result<Listing, Error> {
        let link = self.server.link();
        let connection = link.connection(Duration::ZERO, link.timeout).await;
        let connection = connection.map_err(|fault| self.server.own(fault.error, None))?;
        if self.subscription.is_none() {
            self.subscription = tokio::time::timeout(SUBSCRIBING, connection.subscribe_to_tools()).await.ok().flatten();
        }
        self.changes.mark_unchanged();
        self.server.list_tools().await
    }

    async fn wait(&mut self) {
        let started = tokio::time::Instant::now();
        if !self.failed {
            let notified = async {
                match &mut self.subscription {
                    Some(subscription) => matches!(subscription.next().await, Ok(Some(_))),
                    None => std::future::pending().await,
                }
            };
            self.failed = tokio::select! {
                is_open = notified => !is_open,
                _ = self.changes.changed() => {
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
            // A call that gets through ends the pause early.
            let _ = tokio::time::timeout(self.pause, self.changes.changed()).await;
            self.pause = (self.pause * 2).min(LONGEST_RETRY);
        }
        tokio::time::sleep(SETTLING).await;
    }
}
