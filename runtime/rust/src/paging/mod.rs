//! Fetches a tool's pages lazily. The TypeScript runtime takes the same steps, with the same table of field names.

mod cursor;
mod decide;
mod evidence;
mod history;
mod link;
mod list;
mod page;
mod pager;
mod position;
mod reader;
mod spec;
mod values;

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

pub(crate) use self::spec::{Conventions, Paging};
use self::{
    pager::{PageOutcome, Pager, PagingProblem},
    reader::{PageReader, refused_page, warn_of_error_text},
};
use crate::{Data, Error, ErrorKind, call::CallTarget, layer::Form, reply::Reply};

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
    walk(target, arguments, false, |reply, _, _| reply.decode(""))
}

/// The items of each page.
pub(crate) fn batches<I: DeserializeOwned + Send + 'static>(
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
) -> CallStream<Vec<I>> {
    walk(target, arguments, true, |reply, items, skip| {
        let mut items: Vec<I> = items.map_or(Ok(Vec::new()), |items| reply.parse_text().decode(&items))?;
        items.drain(..skip.min(items.len()));
        Ok(items)
    })
}

/// Streams the pages. `decode` gets each reply, the pointer to its items if it has any, and the number of leading items
/// to skip because an earlier page had them.
fn walk<T: Send + 'static>(
    mut target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
    wants_items: bool,
    decode: fn(Reply, Option<String>, usize) -> Result<T, Error>,
) -> CallStream<T> {
    target.decoding.form = Form::Page;
    let start = arguments.and_then(|arguments| match &target.server.tool(&target.tool).paging {
        Some(paging) => Ok(Pager::new(paging.clone(), arguments, wants_items, target.server.conventions())),
        None => Err(paging_error(
            &target,
            PagingProblem::new("this tool does not page", json!({ "argument": "NAME", "style": "cursor" })),
        )),
    });
    let state = (target, PageReader::default(), Some(start));
    let pages = stream::try_unfold(state, move |(target, mut reader, pager)| async move {
        let Some(mut pager) = pager.transpose()? else { return Ok(None) };
        let reply = target.reply(pager.arguments.clone()).await.map_err(|error| target.for_caller(error))?;
        let (outcome, data) = match read_page(&reply, &mut reader, &mut pager, &target) {
            Ok(read) => read,
            Err(error) => return Err(target.for_caller(error.with_raw(reply.into_raw()))),
        };
        // A page of a tool that declares its result keeps that type.
        let is_declared = target.decoding.as_declared && target.server.tool(&target.tool).output.is_some();
        let reply = match data.filter(|_| wants_items || !is_declared) {
            Some(data) => {
                target.warn_if_rounded(&data.value);
                reply.with_value(data.value)
            }
            None => reply,
        };
        pager.take_doubts().iter().for_each(|doubt| target.warn(doubt));
        // If the next position can't be found, yield this page first and the error after it.
        let next = match outcome.goes_on {
            Ok(goes_on) => goes_on.then_some(Ok(pager)),
            Err(problem) => Some(Err(paging_error(&target, problem))),
        };
        let page = decode(reply, outcome.items, outcome.skip).map_err(|error| target.for_caller(error))?;
        Ok(Some(((page, next.is_none()), (target, reader, next))))
    });
    CallStream::new(pages)
}

/// Has the pager read a reply. Also gives the reply's data, if the page was that and not its plain value.
fn read_page(
    reply: &Reply,
    reader: &mut PageReader,
    pager: &mut Pager,
    target: &CallTarget,
) -> Result<(PageOutcome, Option<Data>), Error> {
    let plain = reply.page();
    let data = reader.read(reply, plain.as_deref(), target)?;
    let page = data.as_ref().map(|data| &data.value).or(plain.as_deref()).unwrap_or(&Value::Null);
    if reader.has_opened_blocks {
        pager.forget_list_of_blocks(page);
    }
    let amid_prose = data.as_ref().is_some_and(|data| data.amid_prose);
    let outcome = pager.read(page, amid_prose, target.server.conventions());
    let outcome = outcome.map_err(|problem| refused_page(target, problem, page, reply))?;
    let first_item = outcome.items.as_deref().and_then(|items| page.pointer(items)?.get(0));
    if matches!(outcome.goes_on, Ok(false)) && first_item.is_none() {
        warn_of_error_text(target, reply);
    }
    Ok((outcome, data))
}

fn paging_error(target: &CallTarget, PagingProblem { cause, entry }: PagingProblem) -> Error {
    let settings = json!({ target.server.name(): { "tools": { &target.tool: { "paging": entry } } } });
    let message =
        format!("{cause}. State the tool's paging in toolbind.json, and regenerate: \"settings\": {settings}");
    target.for_caller(Error::new(ErrorKind::Paging, message))
}
