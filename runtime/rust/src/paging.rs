//! Follows a tool's cursor from page to page.

use std::{
    collections::HashSet,
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use futures::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Error, ErrorKind, call::Target};

/// The pages or items of a paged call. It ends after the last one, or after an error.
#[must_use = "pages are fetched only as the stream is polled"]
pub struct CallStream<T>(pub(crate) BoxStream<'static, Result<T, Error>>);

impl<T> Stream for CallStream<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl<T> fmt::Debug for CallStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallStream").finish_non_exhaustive()
    }
}

#[derive(Deserialize)]
pub(crate) struct Paging {
    argument: String,
    next: String,
    items: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Yield {
    Pages,
    Items,
}

pub(crate) fn walk<T: DeserializeOwned + Send + 'static>(
    target: Target,
    arguments: Result<Map<String, Value>, Error>,
    part: Yield,
) -> CallStream<T> {
    let start = (target, Some(arguments), HashSet::new());
    let pages = stream::try_unfold(start, move |(target, arguments, mut seen)| async move {
        let Some(mut arguments) = arguments.transpose()? else { return Ok(None) };
        let fail = |message: &str| target.own(Error::new(ErrorKind::Paging, message));
        let paging = target.server.tool(&target.tool).paging.as_ref().ok_or_else(|| fail("this tool does not page"))?;
        seen.extend(arguments.get(&paging.argument).map(Value::to_string));
        let reply = target.reply(&arguments).await.map_err(|error| target.own(error))?;
        if part == Yield::Items
            && !matches!(reply.value().pointer(&paging.items), None | Some(Value::Null | Value::Array(_)))
        {
            return Err(fail("the reply has no list of items").with_raw(reply.into_raw()));
        }
        let next = match reply.value().pointer(&paging.next) {
            None | Some(Value::Null) => None,
            Some(cursor) if cursor == "" => None,
            Some(cursor) if seen.contains(&cursor.to_string()) => {
                Some(Err(fail("the server gave a cursor that it had given before")))
            }
            Some(cursor) => {
                arguments.insert(paging.argument.clone(), cursor.clone());
                Some(Ok(arguments))
            }
        };
        let page =
            reply.decode(if part == Yield::Items { &paging.items } else { "" }).map_err(|error| target.own(error))?;
        Ok(Some((page, (target, next, seen))))
    });
    CallStream(pages.boxed())
}
