//! Bounds the writes that are under way on a server, for one that loses data when two overlap.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use toolbind_runtime::layer::{Next, Operation, Response};
use toolbind_runtime::{Error, ErrorKind};

use super::notes::{Notes, Topic};

/// How long a write that was given up keeps its turn. A server need not stop a cancelled call, and should not answer it,
/// so nothing tells when it is over.
const GRACE: Duration = Duration::from_secs(2);
/// For how long such a write is taken to be possibly still running.
const DOUBT: Duration = Duration::from_secs(300);

/// A limit for [`Binding::limit_writes`](crate::Binding::limit_writes). Clones share it, so it holds across scripts.
#[derive(Debug, Clone)]
pub struct WriteLimit {
    /// Tokio's semaphore is fair, so turns are given in the order in which they were asked for.
    turns: Arc<Semaphore>,
    /// The tool of the last write that was given up, and when. The next write's script is told of it.
    given_up: Arc<Mutex<Option<(String, Instant)>>>,
}

/// The right to send one write. Dropping it lets the next one go.
pub(super) struct Turn {
    limit: WriteLimit,
    permit: Option<OwnedSemaphorePermit>,
    /// The tool of the write, from when it is sent until it is known to be over.
    unfinished: Option<String>,
}

impl WriteLimit {
    /// Lets that many calls to tools which are not read-only be under way at once.
    pub fn new(writes_at_once: NonZeroU32) -> Self {
        let turns = usize::try_from(writes_at_once.get()).unwrap_or(usize::MAX).min(Semaphore::MAX_PERMITS);
        Self { turns: Arc::new(Semaphore::new(turns)), given_up: Arc::default() }
    }

    pub(super) async fn turn(&self) -> Turn {
        // Acquiring fails only on a closed semaphore, and nothing closes this one.
        let permit = self.turns.clone().acquire_owned().await.ok();
        Turn { limit: self.clone(), permit, unfinished: None }
    }

    fn replace_given_up(&self, write: Option<(String, Instant)>) -> Option<(String, Instant)> {
        std::mem::replace(&mut self.given_up.lock().unwrap_or_else(PoisonError::into_inner), write)
    }
}

impl Turn {
    pub async fn send(mut self, operation: Operation, next: Next, notes: &Notes) -> Result<Response, Error> {
        if let Some((tool, _)) = self.limit.replace_given_up(None).filter(|(_, since)| since.elapsed() < DOUBT) {
            let (server, own) = (operation.server(), operation.name());
            let note = format!(
                "{server}: an earlier call to {tool} was cancelled or got no reply, and may still have been running \
                 when {own} was sent; check the effect of both"
            );
            notes.add(Topic::Calls, &note);
        }
        self.unfinished = Some(operation.name().to_owned());
        let result = next.run(operation).await;
        if !result.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Timeout | ErrorKind::OutcomeUnknown)) {
            self.unfinished = None;
        }
        result
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (Some(tool), Ok(runtime)) = (self.unfinished.take(), Handle::try_current()) else { return };
        self.limit.replace_given_up(Some((tool, Instant::now())));
        let permit = self.permit.take();
        runtime.spawn(async move {
            tokio::time::sleep(GRACE).await;
            drop(permit);
        });
    }
}
