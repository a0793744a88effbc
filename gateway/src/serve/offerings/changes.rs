//! Tells a host that a list which it was given is out of date.

use std::time::{Duration, Instant};

use rmcp::model::{PromptListChangedNotification, ResourceListChangedNotification, ServerNotification};
use tokio::sync::watch;

use super::kind::ListKind;

/// A listing that comes this soon after a notification is taken to be the host's response to it.
const RESPONSE_TIME: Duration = Duration::from_secs(10);

/// Clones share the signals. Each holds the time at which it was last given.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    prompts: watch::Sender<Option<Instant>>,
    /// MCP has one notification for resources and their templates.
    resources: watch::Sender<Option<Instant>>,
}

impl Changes {
    pub(super) fn signal(&self, kind: ListKind) {
        self.signal_of(kind).send_replace(Some(Instant::now()));
    }

    pub(super) fn was_just_signalled(&self, kind: ListKind) -> bool {
        let signalled_at = *self.signal_of(kind).borrow();
        signalled_at.is_some_and(|at| at.elapsed() < RESPONSE_TIME)
    }

    fn signal_of(&self, kind: ListKind) -> &watch::Sender<Option<Instant>> {
        if kind == ListKind::Prompts { &self.prompts } else { &self.resources }
    }

    /// Passes `send` a notification for each change, until the future is dropped.
    pub async fn announce<F: Future>(&self, send: impl Fn(ServerNotification) -> F) {
        let (mut prompts, mut resources) = (self.prompts.subscribe(), self.resources.subscribe());
        loop {
            let notification = tokio::select! {
                _ = prompts.changed() => PromptListChangedNotification::default().into(),
                _ = resources.changed() => ResourceListChangedNotification::default().into(),
            };
            // It fails if the host has left, or has not subscribed to this kind of change.
            let _ = send(notification).await;
        }
    }
}
