//! A script's calls: their queue, their progress and their records.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures::future::{AbortHandle, Abortable, BoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc;
use toolbind_runtime::{ErrorKind, Progress};

use super::admission::{Admitted, Page, Pages, Rules};
use super::queue::Queue;
use super::{limit_error, worker_error};
use crate::job::OnEvent;
use crate::protocol::{CallError, Request};
use crate::{CallRecord, CallStatus, Event, Limit, Limits, ScriptError};

/// How much of a name or of arguments a record keeps.
const RECORDED_BYTES: usize = 200;
/// The host holds the arguments of every open request, and no more than this.
const HELD_BYTES: usize = 128 << 20;
/// Progress that the script has not taken by then is dropped.
const WAITING_REPORTS: usize = 1024;

/// Progress, with its request's number.
type Report = (u64, Progress);

pub(super) enum News {
    Progress(Progress),
    Settled(Result<Page, CallError>),
}

pub(super) struct Calls<'a> {
    rules: Arc<Rules>,
    limits: Limits,
    on_event: &'a OnEvent,
    pub records: Vec<CallRecord>,
    /// The script has returned, so no call is awaited any more.
    pub returned: bool,
    open: BTreeMap<u64, Open>,
    last_id: u64,
    held_bytes: usize,
    /// A call stays first in its line while it is admitted, so that a later one which is quicker to check can't pass it.
    queue: Queue,
    steps: FuturesUnordered<Abortable<BoxFuture<'static, (u64, Step)>>>,
    progress: (mpsc::Sender<Report>, mpsc::Receiver<Report>),
}

/// A request that has not had its last page.
struct Open {
    request: Arc<Request>,
    /// Its server's line in the queue.
    line: usize,
    /// The index of its record, while a call is due.
    record: Option<usize>,
    /// Here between one page and the next.
    pages: Option<Pages>,
    read_only: bool,
    sent: Option<Instant>,
    step: Option<AbortHandle>,
}

enum Step {
    Decided(Result<Admitted, CallError>),
    Answered(Option<Result<Page, CallError>>, Pages),
}

impl<'a> Calls<'a> {
    pub fn new(rules: Arc<Rules>, limits: Limits, on_event: &'a OnEvent) -> Self {
        Self {
            // The last line is for the servers that don't exist.
            queue: Queue::new(rules.servers.len() + 1),
            rules,
            limits,
            on_event,
            records: Vec::new(),
            returned: false,
            open: BTreeMap::new(),
            last_id: 0,
            held_bytes: 0,
            steps: FuturesUnordered::new(),
            progress: mpsc::channel(WAITING_REPORTS),
        }
    }

    pub fn request(&mut self, request: Request) -> Result<(), ScriptError> {
        let id = request.id;
        if std::mem::replace(&mut self.last_id, id) >= id {
            return Err(worker_error("the worker used a request's number twice"));
        }
        self.held_bytes += size(&request);
        if self.held_bytes > HELD_BYTES {
            let help = format!("the arguments of unfinished calls may add up to {} MiB; await some", HELD_BYTES >> 20);
            return Err(limit_error(Limit::Memory, &self.limits).with_help(help));
        }
        let request = Arc::new(request);
        let servers = &self.rules.servers;
        let line = servers.iter().position(|server| server.name == request.server).unwrap_or(servers.len());
        self.open
            .insert(id, Open { request, line, record: None, pages: None, read_only: false, sent: None, step: None });
        self.next_page(id)
    }

    pub fn next_page(&mut self, id: u64) -> Result<(), ScriptError> {
        let open = self.open.get_mut(&id).filter(|open| open.record.is_none());
        let open = open.ok_or_else(|| worker_error("the worker asked for a page that is not due"))?;
        if self.records.len() >= self.limits.calls {
            return Err(limit_error(Limit::Calls, &self.limits));
        }
        open.record = Some(self.records.len());
        self.records.push(CallRecord {
            server: shortened(&open.request.server),
            tool: shortened(&open.request.tool),
            arguments: shortened(&open.request.input),
            status: CallStatus::NotSent,
            read_only: open.read_only,
            awaited: true,
            bytes: 0,
            milliseconds: 0,
            was_sent: false,
        });
        self.queue.push(open.line, id);
        Ok(())
    }

    pub fn cancel(&mut self, id: u64) {
        let Some(open) = self.open.get(&id) else { return };
        open.step.iter().for_each(AbortHandle::abort);
        self.queue.remove(open.line, id);
        self.record(id, if open.sent.is_some() { CallStatus::Cancelled } else { CallStatus::NotSent }, 0);
        self.close(id);
    }

    pub fn cancel_all(&mut self) {
        self.cancel_unless(|_| false);
        self.steps.clear();
    }

    /// Lets the writes that are due end, so that their outcome is known, and cancels the rest.
    ///
    /// Without `start_more`, those that have not been sent never are.
    pub async fn finish_writes(&mut self, start_more: bool) {
        if !start_more {
            self.cancel_unless(|open| open.sent.is_some());
        }
        loop {
            self.cancel_unless(|open| open.record.is_some() && !open.read_only);
            if self.open.is_empty() {
                return;
            }
            self.advance().await;
        }
    }

    /// What the script must hear next, and about which request. Nothing is lost if the future is dropped.
    pub async fn news(&mut self) -> (u64, News) {
        loop {
            if let Some(news) = self.advance().await {
                return news;
            }
        }
    }

    async fn advance(&mut self) -> Option<(u64, News)> {
        while self.steps.len() < self.limits.concurrency.max(1)
            && let Some(id) = self.queue.earliest(|id| self.open.get(&id).is_some_and(|open| open.step.is_none()))
        {
            self.start_step(id);
        }
        let (id, step) = tokio::select! {
            biased;
            Some((id, progress)) = self.progress.1.recv() => return Some((id, News::Progress(progress))),
            Some(step) = self.steps.next() => step.ok()?,
        };
        let open = self.open.get_mut(&id)?;
        open.step = None;
        let result = match step {
            Step::Decided(Ok(Admitted { tool, read_only, pages })) => {
                let record = &mut self.records[open.record?];
                (record.tool, record.read_only) = (tool, read_only);
                (open.read_only, open.pages) = (read_only, Some(pages));
                return None;
            }
            Step::Decided(Err(error)) => {
                self.queue.remove(open.line, id);
                Err(error)
            }
            Step::Answered(result, pages) => {
                open.pages = Some(pages);
                result.unwrap_or_else(|| Err(CallError::new(ErrorKind::Paging, "there is no further page", None)))
            }
        };
        match &result {
            Ok(page) if page.is_error => self.record(id, CallStatus::Failed(ErrorKind::Tool), page.value.get().len()),
            Ok(page) => self.record(id, CallStatus::Ok, page.value.get().len()),
            Err(error) => self.record(id, CallStatus::Failed(error.kind), 0),
        }
        if !result.as_ref().is_ok_and(|page| page.more) {
            self.close(id);
        }
        Some((id, News::Settled(result)))
    }

    fn start_step(&mut self, id: u64) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let step = match open.pages.take() {
            Some(pages) => {
                // The runtime sends calls in the order of their first polls, and `steps` polls in the order of pushes.
                self.queue.remove(open.line, id);
                open.sent = Some(Instant::now());
                pages.into_future().map(move |(result, pages)| (id, Step::Answered(result, pages))).boxed()
            }
            None => {
                let (rules, request, reports) = (self.rules.clone(), open.request.clone(), self.progress.0.clone());
                let report = move |progress| drop(reports.try_send((id, progress)));
                async move { (id, Step::Decided(rules.admit(&request, report).await)) }.boxed()
            }
        };
        let (handle, registration) = AbortHandle::new_pair();
        open.step = Some(handle);
        self.steps.push(Abortable::new(step, registration));
    }

    fn cancel_unless(&mut self, keeps: fn(&Open) -> bool) {
        let ids: Vec<u64> = self.open.iter().filter(|(_, open)| !keeps(open)).map(|(id, _)| *id).collect();
        ids.into_iter().for_each(|id| self.cancel(id));
    }

    fn record(&mut self, id: u64, status: CallStatus, bytes: usize) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let Some(index) = open.record.take() else { return };
        let record = &mut self.records[index];
        (record.status, record.bytes, record.awaited) = (status, bytes, !self.returned);
        record.was_sent = open.sent.is_some();
        record.milliseconds = open.sent.take().map_or(0, |sent| sent.elapsed().as_millis() as u64);
        (self.on_event)(Event::Call { record, arguments: &open.request.input });
    }

    fn close(&mut self, id: u64) {
        self.held_bytes -= self.open.remove(&id).map_or(0, |open| size(&open.request));
    }
}

fn size(request: &Request) -> usize {
    request.server.len() + request.tool.len() + request.input.len()
}

fn shortened(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(RECORDED_BYTES)];
    if kept.len() < text.len() { format!("{kept}...") } else { kept.to_owned() }
}
