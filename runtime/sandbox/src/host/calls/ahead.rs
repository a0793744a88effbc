//! A script's loops that page ahead.
//!
//! Each page is an open request of its own, which takes a place in line, a slot and a record as any call does. It stays
//! open after its reply has come, until the script takes the page or the loop drops it.

use std::sync::Arc;

use futures::FutureExt;
use toolbind_runtime::layer::Response;
use toolbind_runtime::{Error, ErrorKind, PageFetch};

use super::{Calls, HELD_BYTES, OpenRequest, StageEnd, size};
use crate::host::admission::{PagesAhead, call_error, page};
use crate::protocol::Request;
use crate::{CallStatus, ScriptError};

/// The host numbers a loop's later pages from here on. The worker's own numbers must stay below it.
pub(super) const FIRST_PAGE_ID: u64 = 1 << 63;
/// The most pages that all loops of a run may hold together. Past that, a loop fetches a page only when it is due.
const MOST_PAGES_HELD: usize = 64;

pub(super) struct PagingLoop {
    pages: Box<PagesAhead>,
    request: Arc<Request>,
    /// The tool's wire name.
    tool: String,
    read_only: bool,
    server: usize,
    line: usize,
    /// The script waits for a page that has not been read yet.
    is_awaited: bool,
}

impl Calls<'_> {
    /// Starts the loop of a request that has been admitted. The request itself, with its place in line, becomes the
    /// first page.
    pub(super) fn start_loop(&mut self, id: u64, tool: String, mut pages: Box<PagesAhead>) {
        let Some(open) = self.open.get(&id) else { return };
        let first = pages.lookahead.fetch_due(id).expect("a new loop has a first page to fetch");
        let OpenRequest { read_only, server, line, .. } = *open;
        let request = open.request.clone();
        self.loops.insert(id, PagingLoop { pages, request, tool, read_only, server, line, is_awaited: true });
        self.prepare_page(id, id, first);
    }

    /// The loop that `id` stands for, or that it is a page of.
    pub(super) fn loop_of(&self, id: u64) -> Option<u64> {
        if self.loops.contains_key(&id) { Some(id) } else { self.open.get(&id)?.page_of }
    }

    /// The script asks for a loop's next page.
    pub(super) fn await_page(&mut self, loop_id: u64) -> Result<(), ScriptError> {
        let has_calls_left = self.has_calls_left();
        let Some(paging) = self.loops.get_mut(&loop_id) else { return Ok(()) };
        if paging.pages.lookahead.pages_held() == 0 && !has_calls_left {
            return Err(self.out_of_calls());
        }
        paging.is_awaited = true;
        self.move_loop_on(loop_id);
        Ok(())
    }

    /// A page's call has left the layers.
    pub(super) fn page_fetched(&mut self, id: u64, outcome: Result<Response, Error>) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let status = match &outcome {
            Ok(response) if response.is_error() => CallStatus::Failed(ErrorKind::Tool),
            Ok(_) => CallStatus::Ok,
            Err(error) => CallStatus::Failed(error.kind()),
        };
        open.fetched = Some((status, open.sent.map(|sent| sent.elapsed()).unwrap_or_default()));
        if open.sent.is_none() {
            self.queue.remove(open.line, id);
        }
        let Some(loop_id) = open.page_of else { return };
        let Some(PagingLoop { pages, .. }) = self.loops.get_mut(&loop_id) else { return };
        if let Some((id, wait)) = pages.lookahead.arrive(id, outcome) {
            // It waits outside the line and without a slot, so it holds up no other call.
            self.begin(id, wait.map(|()| StageEnd::Waited));
        }
        self.move_loop_on(loop_id);
    }

    /// Has a loop ask again for a page that failed or was empty, if the run has a call left for it.
    pub(super) fn resume_loop(&mut self, loop_id: u64) {
        let obstacle = (!self.has_calls_left()).then(|| {
            let ScriptError { message, help, .. } = self.out_of_calls();
            let message = format!("a page without items can't be asked for again, since {message}");
            Error::new(ErrorKind::Paging, message).with_help(help.unwrap_or_default())
        });
        let Some(PagingLoop { pages, .. }) = self.loops.get_mut(&loop_id) else { return };
        pages.lookahead.resume(obstacle);
        self.move_loop_on(loop_id);
    }

    /// Cancels the pages of a loop that are under way, and drops those that wait for the script.
    pub(super) fn end_loop(&mut self, loop_id: u64) {
        self.loops.remove(&loop_id);
        let pages = self.open.iter().filter(|(_, open)| open.page_of == Some(loop_id));
        Vec::from_iter(pages.map(|(id, _)| *id)).into_iter().for_each(|id| self.drop_page(id));
    }

    /// Drops the pages that are of no use. Hands over the page that the script waits for, or else sees that it is fetched.
    fn move_loop_on(&mut self, loop_id: u64) {
        let Some(paging) = self.loops.get_mut(&loop_id) else { return };
        let dropped = paging.pages.lookahead.take_dropped();
        if paging.is_awaited {
            if let Some((id, taken)) = paging.pages.lookahead.take_page() {
                paging.is_awaited = false;
                self.begin(id, async move {
                    // Let the next page's request go out first, so that the server works while this page is written.
                    tokio::task::yield_now().await;
                    StageEnd::Taken(taken.map(|(value, is_last)| page(&value, !is_last)).map_err(call_error))
                });
            } else if let Some(fetch) = paging.pages.lookahead.fetch_due(self.next_page_id) {
                self.enqueue_page(loop_id, fetch);
            }
        }
        dropped.into_iter().for_each(|id| self.drop_page(id));
    }

    /// Puts one page that is not due in line, if it can be sent at once. Returns whether it did.
    ///
    /// Such a page never takes the run past a limit, and leaves the last of several slots to the script's own calls.
    pub(super) fn start_page_ahead(&mut self) -> bool {
        let slots_for_pages = self.limits.concurrency.saturating_sub(1).max(1);
        if self.slots.len() >= slots_for_pages || self.returned || !self.has_calls_left() {
            return false;
        }
        let mut loops = Vec::from_iter(&mut self.loops);
        if loops.iter().map(|(_, paging)| paging.pages.lookahead.pages_held()).sum::<usize>() >= MOST_PAGES_HELD {
            return false;
        }
        loops.sort_by_key(|(_, paging)| paging.pages.lookahead.pages_held());
        let found = loops.into_iter().find_map(|(loop_id, paging)| {
            // A page in the line for writes would take the turn of one of the script's own writes.
            let is_line_free = paging.line == paging.server && self.queue.is_empty(paging.line);
            if !is_line_free || self.held_bytes + size(&paging.request) > HELD_BYTES {
                return None;
            }
            Some((*loop_id, paging.pages.lookahead.fetch_ahead(self.next_page_id)?))
        });
        let Some((loop_id, fetch)) = found else { return false };
        self.enqueue_page(loop_id, fetch);
        true
    }

    /// Puts a fetch in line. Its number is `next_page_id`.
    fn enqueue_page(&mut self, loop_id: u64, fetch: PageFetch) {
        let Some(paging) = self.loops.get(&loop_id) else { return };
        let (id, tool) = (self.next_page_id, paging.tool.clone());
        let open = OpenRequest::new(paging.request.clone(), paging.server);
        self.open.insert(id, OpenRequest { line: paging.line, read_only: paging.read_only, ..open });
        self.next_page_id += 1;
        self.held_bytes += size(&paging.request);
        if let Some(record) = self.enqueue(id) {
            record.tool = tool;
        }
        self.prepare_page(loop_id, id, fetch);
    }

    /// Gives a page its own gate and inspector, since several pages of one loop are in the layers at once.
    fn prepare_page(&mut self, loop_id: u64, id: u64, fetch: PageFetch) {
        let Some(PagingLoop { pages, request, .. }) = self.loops.get(&loop_id) else { return };
        let gate = self.gate(id, request);
        let Some(open) = self.open.get_mut(&id) else { return };
        let server = self.admission.with_layers(&pages.server, pages.verdict.clone(), open.inspector.clone(), gate);
        open.page_of = Some(loop_id);
        open.fetch = Some(fetch.send(&server).map(StageEnd::Fetched).boxed());
    }

    /// Ends a page that the script never gets. Its reply is left out of the notes.
    fn drop_page(&mut self, id: u64) {
        if let Some(index) = self.open.get(&id).and_then(|open| open.record) {
            self.records[index].unused = true;
        }
        self.give_up(id);
    }
}
