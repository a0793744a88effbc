//! One loop over a tool's pages. It reads each reply in turn, whenever that was fetched.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{
    pager::{PageOutcome, Pager, PagingProblem},
    paging_error,
    reader::{PageReader, refused_page, warn_of_error_text},
};
use crate::{Data, Error, call::CallTarget, layer::Form, reply::Reply};

/// What the caller wants of each page.
pub(super) struct Wanted<T> {
    items: bool,
    /// Gets the reply, the pointer to its items if it has any, and the number of leading items to skip because an
    /// earlier page had them.
    decode: fn(Reply, Option<String>, usize) -> Result<T, Error>,
}

impl<T: DeserializeOwned + 'static> Wanted<T> {
    pub fn pages() -> Self {
        Self { items: false, decode: |reply, _, _| reply.decode("") }
    }
}

impl<I: DeserializeOwned + 'static> Wanted<Vec<I>> {
    pub fn batches() -> Self {
        Self { items: true, decode: decode_items }
    }
}

impl Wanted<Value> {
    /// Each page's items, as one JSON array.
    pub fn arrays() -> Self {
        Self { items: true, decode: |reply, items, skip| decode_items(reply, items, skip).map(Value::Array) }
    }
}

fn decode_items<I: DeserializeOwned + 'static>(
    reply: Reply,
    items: Option<String>,
    skip: usize,
) -> Result<Vec<I>, Error> {
    let mut items: Vec<I> = items.map_or(Ok(Vec::new()), |items| reply.parse_text().decode(&items))?;
    items.drain(..skip.min(items.len()));
    Ok(items)
}

pub(super) struct Walk<T> {
    pub target: Arc<CallTarget>,
    pub pager: Pager,
    reader: PageReader,
    wanted: Wanted<T>,
}

pub(super) struct ReadPage<T> {
    pub value: T,
    /// If the next position can't be found, the caller gets this page first and the error after it.
    pub goes_on: Result<bool, Error>,
}

impl<T> Walk<T> {
    pub fn start(
        mut target: CallTarget,
        arguments: Result<Map<String, Value>, Error>,
        wanted: Wanted<T>,
    ) -> Result<Self, Error> {
        target.decoding.form = Form::Page;
        let arguments = arguments?;
        let Some(paging) = target.server.tool(&target.tool).paging.clone() else {
            let entry = json!({ "argument": "NAME", "style": "cursor" });
            return Err(paging_error(&target, PagingProblem::new("this tool does not page", entry)));
        };
        let pager = Pager::new(paging, arguments, wanted.items, target.server.conventions());
        Ok(Self { target: Arc::new(target), pager, reader: PageReader::default(), wanted })
    }

    /// What the server said, if the reply to the pager's arguments is a failure or [lacks items](Pager::lacks_items).
    /// The reply may be discarded, so neither the pager nor the reader learns from it.
    pub fn complaint(&self, reply: &Result<Reply, Error>) -> Option<String> {
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return Some(error.message().to_owned()),
        };
        let plain = reply.page();
        let is_sound = self.reader.clone().read(reply, plain.as_deref(), &self.target).is_ok_and(|data| {
            let page = data.as_ref().map(|data| &data.value).or(plain.as_deref());
            page.is_some_and(|page| !self.pager.lacks_items(page, self.target.server.conventions()))
        });
        (!is_sound).then(|| reply.raw().to_string())
    }

    /// Reads the reply to the pager's arguments, and moves those on to the next page.
    pub fn read(&mut self, reply: Result<Reply, Error>) -> Result<ReadPage<T>, Error> {
        let Self { target, pager, reader, wanted } = self;
        let reply = reply.map_err(|error| target.for_caller(error))?;
        let (outcome, data) = match read_page(&reply, reader, pager, target) {
            Ok(read) => read,
            Err(error) => return Err(target.for_caller(error.with_raw(reply.into_raw()))),
        };
        // A page of a tool that declares its result keeps that type.
        let is_declared = target.decoding.as_declared && target.server.tool(&target.tool).output.is_some();
        let reply = match data.filter(|_| wanted.items || !is_declared) {
            Some(data) => {
                target.warn_if_rounded(&data.value);
                reply.with_value(data.value)
            }
            None => reply,
        };
        pager.take_doubts().iter().for_each(|doubt| target.warn(doubt));
        let value = (wanted.decode)(reply, outcome.items, outcome.skip).map_err(|error| target.for_caller(error))?;
        Ok(ReadPage { value, goes_on: outcome.goes_on.map_err(|problem| paging_error(target, problem)) })
    }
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
