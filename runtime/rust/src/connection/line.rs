//! Keeps requests in the order in which they were started, until each is handed to a connection.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll},
};

use futures::{
    FutureExt,
    future::{BoxFuture, MaybeDone, maybe_done},
};
use tokio::{sync::OwnedMutexGuard, task::coop::unconstrained};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::AbortOnDropHandle,
};
use tracing::Instrument;

use crate::lock;

/// A queue of requests. It relies on tokio's mutex being fair: waiters get the lock in the order in which they asked.
#[derive(Default)]
pub(crate) struct Line(Arc<tokio::sync::Mutex<()>>);

/// A request's place in the line. Dropping it lets the next request go.
pub(crate) struct Place {
    turn: MaybeDone<BoxFuture<'static, OwnedMutexGuard<()>>>,
    _left: DropGuard,
}

impl Place {
    /// Resolves when all earlier requests have left the line.
    pub async fn turn(&mut self) {
        (&mut self.turn).await;
    }
}

impl Line {
    /// Puts a request at the end of the line, and runs it.
    ///
    /// A caller may poll one request, set it aside and await another, as a buffered stream does. The second would then
    /// wait for the first for ever. To prevent that, a spawned task drives any request that has to wait, until it
    /// leaves the line.
    pub async fn join<F>(&self, request: impl FnOnce(Place) -> F) -> F::Output
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let left = CancellationToken::new();
        let place = Place { turn: begin(self.0.clone().lock_owned()), _left: left.clone().drop_guard() };
        // The task holds it weakly, so that dropping this future still drops the request at once.
        let request = Arc::new(Mutex::new(maybe_done(request(place).boxed())));
        let is_done = poll_fn(|context| Poll::Ready(advance(&request, context).is_ready())).await;
        if !is_done && !left.is_cancelled() {
            let weak = Arc::downgrade(&request);
            let advancing =
                poll_fn(move |context| weak.upgrade().map_or(Poll::Ready(()), |request| advance(&request, context)));
            let task = tokio::spawn(left.run_until_cancelled_owned(advancing).in_current_span());
            if let Err(error) = AbortOnDropHandle::new(task).await
                && let Ok(panic) = error.try_into_panic()
            {
                std::panic::resume_unwind(panic);
            }
        }
        poll_fn(|context| advance(&request, context)).await;
        Pin::new(&mut *lock(&request)).take_output().expect("it has just ended")
    }
}

fn advance(request: &Mutex<impl Future<Output = ()> + Unpin>, context: &mut Context<'_>) -> Poll<()> {
    lock(request).poll_unpin(context)
}

/// Polls a future once, so that it joins a lock's queue now, not when its task happens to run.
pub(super) fn begin<F: Future + Send + 'static>(future: F) -> MaybeDone<BoxFuture<'static, F::Output>> {
    let mut begun = maybe_done(future.boxed());
    // Without `unconstrained`, a task that has used up tokio's cooperative budget would yield before it joins the
    // queue.
    unconstrained(&mut begun).now_or_never();
    begun
}
