//! Follows the writes of a run that need no more approval and have not ended. Each is about to be sent, or under way.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::watch;
use toolbind_runtime::Error;
use toolbind_runtime::layer::{Layer, Next, Operation, Response};

use crate::prompt::visible_line;

/// A layer that counts them by `server.tool`. Clones share the counts.
#[derive(Clone, Default)]
pub(super) struct UnfinishedWrites(watch::Sender<BTreeMap<String, usize>>);

/// A write that counts until this is dropped.
struct Counted<'a>(&'a UnfinishedWrites, String);

impl UnfinishedWrites {
    /// Waits until there is none, but no longer than `patience`.
    pub async fn settle(&self, patience: Duration) {
        let mut counts = self.0.subscribe();
        let _ = tokio::time::timeout(patience, counts.wait_for(BTreeMap::is_empty)).await;
    }

    pub fn note(&self) -> Option<String> {
        let counts: Vec<_> =
            self.0.borrow().iter().map(|(name, count)| format!("{count} of {}", visible_line(name))).collect();
        (!counts.is_empty()).then(|| format!("these writes have not ended yet: {}", counts.join(", ")))
    }

    fn count(&self, name: String) -> Counted<'_> {
        self.0.send_modify(|counts| *counts.entry(name.clone()).or_default() += 1);
        Counted(self, name)
    }
}

impl Layer for UnfinishedWrites {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let is_write = !operation.is_read_only();
        let _counted = is_write.then(|| self.count(format!("{}.{}", operation.server(), operation.name())));
        next.run(operation).await
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        let Self(writes, name) = self;
        writes.0.send_modify(|counts| match counts.get_mut(name) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = counts.remove(name),
        });
    }
}
