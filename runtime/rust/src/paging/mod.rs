//! Fetches a tool's pages, lazily or ahead of the caller. The TypeScript runtime takes the same steps, with the same
//! table of field names.

mod ahead;
mod background;
mod crowding;
mod cursor;
mod decide;
mod evidence;
mod forecast;
mod history;
mod link;
mod list;
mod pace;
mod page;
mod pager;
mod position;
mod reader;
mod spec;
mod values;
mod walk;

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures::{
    Stream, StreamExt,
    stream::{self, BoxStream, FusedStream},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub use self::ahead::{Lookahead, PageFetch};
pub(crate) use self::spec::{Conventions, Paging};
use self::{
    background::in_background,
    pager::PagingProblem,
    walk::{ReadPage, Walk, Wanted},
};
use crate::{Error, ErrorKind, call::CallTarget};

/// The pages or items of a paged call. It ends after the last one, or after an error.
#[must_use = "pages are fetched only as the stream is polled"]
pub struct CallStream<T> {
    /// Each value, and whether it is known to be the last.
    values: BoxStream<'static, Result<(T, bool), Error>>,
    ended: bool,
}

impl<T> CallStream<T> {
    pub(crate) fn new(values: impl Stream<Item = Result<(T, bool), Error>> + Send + 'static) -> Self {
        Self { values: values.boxed(), ended: false }
    }
}

impl<T> Stream for CallStream<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.ended {
            return Poll::Ready(None);
        }
        let next = ready!(self.values.poll_next_unpin(context));
        self.ended = !matches!(next, Some(Ok((_, false))));
        Poll::Ready(next.map(|next| next.map(|(value, _)| value)))
    }
}

/// A stream of pages or batches knows that it has ended as soon as it has given the last one.
impl<T> FusedStream for CallStream<T> {
    fn is_terminated(&self) -> bool {
        self.ended
    }
}

impl<T> fmt::Debug for CallStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallStream").finish_non_exhaustive()
    }
}

/// Each page as a `T`.
pub(crate) fn pages<T: DeserializeOwned + Send + 'static>(
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
) -> CallStream<T> {
    stream_of(target, arguments, Wanted::pages())
}

/// The items of each page.
pub(crate) fn batches<I: DeserializeOwned + Send + 'static>(
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
) -> CallStream<Vec<I>> {
    stream_of(target, arguments, Wanted::batches())
}

/// Each page, or the array of its items, for a caller that makes the calls itself.
pub(crate) fn lookahead(
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
    wants_items: bool,
) -> Result<Lookahead<Value>, Error> {
    Lookahead::start(target, arguments, if wants_items { Wanted::arrays() } else { Wanted::pages() })
}

fn stream_of<T: Send + 'static>(
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
    wanted: Wanted<T>,
) -> CallStream<T> {
    if target.ahead > 0 {
        return in_background(Lookahead::start(target, arguments, wanted));
    }
    CallStream::new(stream::try_unfold(Some(Walk::start(target, arguments, wanted)), |walk| async move {
        let Some(mut walk) = walk.transpose()? else { return Ok(None) };
        let reply = walk.target.reply(walk.pager.arguments.clone()).await;
        let ReadPage { value, goes_on } = walk.read(reply)?;
        let next = goes_on.map(|goes_on| goes_on.then_some(walk)).transpose();
        Ok(Some(((value, next.is_none()), next)))
    }))
}

fn paging_error(target: &CallTarget, PagingProblem { cause, entry }: PagingProblem) -> Error {
    let settings = json!({ target.server.name(): { "tools": { &target.tool: { "paging": entry } } } });
    let message =
        format!("{cause}. State the tool's paging in toolbind.json, and regenerate: \"settings\": {settings}");
    target.for_caller(Error::new(ErrorKind::Paging, message))
}
