//! Runs a [`Lookahead`] on a task of its own, so that pages are fetched even while the caller does not poll its stream.

use std::collections::HashMap;

use futures::{
    FutureExt, StreamExt, TryFutureExt,
    future::{BoxFuture, OptionFuture, abortable},
    stream::{self, FuturesUnordered},
};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, instrument::WithSubscriber};

use super::{
    CallStream,
    ahead::{Lookahead, TakenPage},
};
use crate::{Error, ErrorKind};

/// The caller's request for its next page.
type Demand<T> = oneshot::Sender<TakenPage<T>>;
/// A page, whether it is the last, and the way to the others.
type Step<T> = ((T, bool), Background<T>);

/// Dropping it cancels the pages that are under way.
struct Background<T> {
    demands: mpsc::UnboundedSender<Demand<T>>,
    task: AbortOnDropHandle<()>,
}

/// The task starts when the stream is first polled.
pub(super) fn in_background<T: Send + 'static>(lookahead: Result<Lookahead<T>, Error>) -> CallStream<T> {
    let started = async move {
        let (demands, demanded) = mpsc::unbounded_channel();
        let task = tokio::spawn(drive(lookahead?, demanded).in_current_span().with_current_subscriber());
        let background = Background { demands, task: AbortOnDropHandle::new(task) };
        Ok::<_, Error>(stream::try_unfold(background, next_page))
    };
    CallStream::new(started.try_flatten_stream())
}

async fn next_page<T>(background: Background<T>) -> Result<Option<Step<T>>, Error> {
    let (demand, answer) = oneshot::channel();
    // If the task has ended, this drops `demand`.
    drop(background.demands.send(demand));
    if let Ok(page) = answer.await {
        return Ok(Some((page?, background)));
    }
    // The panic of a layer or a callback belongs to the caller, as it does in a lazy loop.
    if let Err(error) = background.task.await
        && let Ok(panic) = error.try_into_panic()
    {
        std::panic::resume_unwind(panic);
    }
    let message = "the tokio runtime that was fetching pages ahead has shut down";
    Err(Error::new(ErrorKind::Unreachable, message).with_source("toolbind", None))
}

async fn drive<T>(mut lookahead: Lookahead<T>, mut demands: mpsc::UnboundedReceiver<Demand<T>>) {
    let mut under_way = FuturesUnordered::new();
    let mut cancellers = HashMap::new();
    let mut next_id = 0;
    let mut pause: Option<BoxFuture<'static, ()>> = None;
    let mut waiting = demands.recv().await;
    loop {
        if let Some(demand) = waiting.take() {
            match lookahead.take_page() {
                Some((_, page)) => {
                    let goes_on = matches!(page, Ok((_, false)));
                    if demand.send(page).is_err() || !goes_on {
                        return;
                    }
                }
                None => waiting = Some(demand),
            }
        }
        loop {
            let id = next_id;
            let due = if waiting.is_some() { lookahead.fetch_due(id) } else { None };
            let Some(fetch) = due.or_else(|| lookahead.fetch_ahead(id)) else { break };
            let (outcome, canceller) = abortable(fetch.send(lookahead.server()));
            under_way.push(outcome.map(move |outcome| (id, outcome)));
            cancellers.insert(id, canceller);
            next_id += 1;
        }
        tokio::select! {
            Some((id, outcome)) = under_way.next() => {
                cancellers.remove(&id);
                if let Ok(outcome) = outcome
                    && let Some((_, wait)) = lookahead.arrive(id, outcome)
                {
                    pause = Some(wait);
                }
            }
            Some(()) = OptionFuture::from(pause.as_mut()) => {
                pause = None;
                lookahead.resume(None);
            }
            demand = demands.recv() => match demand {
                Some(demand) => waiting = Some(demand),
                None => return,
            },
        }
        for id in lookahead.take_dropped() {
            cancellers.remove(&id).into_iter().for_each(|canceller| canceller.abort());
        }
    }
}
