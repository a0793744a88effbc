//! A script's calls: their queue, their progress and their records.
//!
//! A call is first *admitted*: its server is loaded and its arguments are checked. Then it passes through the layers to
//! the gate, and is *sent* from there. Admission and sending each take one of the `concurrency` slots. Waiting in a
//! layer takes none. A sent call keeps its slot until its reply has left the layers, which bounds the replies in memory.

mod ahead;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::channel::oneshot;
use futures::future::{AbortHandle, Abortable, BoxFuture, ready};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::{mpsc, watch};
use toolbind_runtime::layer::Response;
use toolbind_runtime::{Error, ErrorKind, Progress};

use self::ahead::{FIRST_PAGE_ID, PagingLoop};
use super::admission::{Admission, Admitted, Page, Pages, Source};
use super::clock::{Clock, ClockState};
use super::layers::{Arrival, Gate};
use super::queue::Queue;
use super::replies::{Answered, Inspector, Replies};
use super::{limit_error, worker_error};
use crate::job::OnEvent;
use crate::protocol::{CallError, Request};
use crate::{CallRecord, CallStatus, Event, Limit, Limits, ScriptError};

/// How much of a name or of arguments a record keeps.
const RECORDED_BYTES: usize = 200;
/// The most bytes that the arguments of all open requests may add up to. The host has to hold them in memory.
const HELD_BYTES: usize = 128 << 20;
/// The most progress reports that may wait for the script. Further ones are dropped.
const WAITING_REPORTS: usize = 1024;

/// Progress, with its request's number.
type ProgressReport = (u64, Progress);

pub(super) enum CallUpdate {
    Progress(Progress),
    Settled(Result<Page, CallError>),
}

pub(super) struct Calls<'a> {
    admission: Arc<Admission>,
    limits: Limits,
    on_event: &'a OnEvent,
    pub records: Vec<CallRecord>,
    pub replies: Replies,
    /// The script has returned, so no call is awaited any more.
    pub returned: bool,
    open: BTreeMap<u64, OpenRequest>,
    last_id: u64,
    /// The loops that page ahead, by their request's number.
    loops: BTreeMap<u64, PagingLoop>,
    next_page_id: u64,
    held_bytes: usize,
    /// A call stays first in its line until it is sent or answered, so no later call to its server can pass it.
    ///
    /// A server with a limit on writes has a second line for them, so that a write which waits holds up no read.
    queue: Queue,
    /// The requests that hold a slot.
    slots: HashSet<u64>,
    under_way: FuturesUnordered<Abortable<BoxFuture<'static, (u64, StageEnd)>>>,
    arrivals: (mpsc::UnboundedSender<Arrival>, mpsc::UnboundedReceiver<Arrival>),
    clock: Clock,
    clock_state: watch::Receiver<ClockState>,
    progress: (mpsc::Sender<ProgressReport>, mpsc::Receiver<ProgressReport>),
}

/// A request that has not had its last page, or one page of a loop that pages [ahead].
struct OpenRequest {
    request: Arc<Request>,
    /// The index of its server.
    server: usize,
    /// Its line in the queue. That is the index of its server, unless it has moved to that server's line for writes.
    line: usize,
    /// The index of its record, while a call is waiting or running.
    record: Option<usize>,
    /// The stream of its pages, kept here while no page is being fetched.
    pages: Option<Pages>,
    read_only: bool,
    sent: Option<Instant>,
    /// Set while it is being admitted, and from when it enters the layers until it has its answer.
    under_way: Option<AbortHandle>,
    /// The signals that let it through the gate. There are several only if a layer passes it on several times at once.
    at_gate: Vec<oneshot::Sender<()>>,
    inspector: Inspector,
    /// The loop whose page it is.
    page_of: Option<u64>,
    /// The call for that page, until it enters the layers.
    fetch: Option<BoxFuture<'static, StageEnd>>,
    /// How that call ended, and how long it took.
    fetched: Option<(CallStatus, Duration)>,
}

impl OpenRequest {
    fn new(request: Arc<Request>, server: usize) -> Self {
        Self {
            request,
            server,
            line: server,
            record: None,
            pages: None,
            read_only: false,
            sent: None,
            under_way: None,
            at_gate: Vec::new(),
            inspector: Inspector::default(),
            page_of: None,
            fetch: None,
            fetched: None,
        }
    }

    fn waits_for_slot(&self) -> bool {
        self.under_way.is_none() || !self.at_gate.is_empty()
    }
}

enum StageEnd {
    Admitted(Result<Admitted, CallError>),
    Answered(Option<Result<Page, CallError>>, Pages),
    /// A page of a loop that pages ahead has left the layers.
    Fetched(Result<Response, Error>),
    /// Such a page has waited long enough to be asked for again.
    Waited,
    /// Such a page is ready to go to the script.
    Taken(Result<Page, CallError>),
}

impl<'a> Calls<'a> {
    pub fn new(admission: Arc<Admission>, limits: Limits, clock: &Clock, on_event: &'a OnEvent) -> Self {
        Self {
            // The line in the middle is for the servers that don't exist.
            queue: Queue::new(2 * admission.servers.len() + 1),
            admission,
            limits,
            on_event,
            records: Vec::new(),
            replies: Replies::default(),
            returned: false,
            open: BTreeMap::new(),
            last_id: 0,
            loops: BTreeMap::new(),
            next_page_id: FIRST_PAGE_ID,
            held_bytes: 0,
            slots: HashSet::new(),
            under_way: FuturesUnordered::new(),
            arrivals: mpsc::unbounded_channel(),
            clock: clock.clone(),
            clock_state: clock.subscribe(),
            progress: mpsc::channel(WAITING_REPORTS),
        }
    }

    pub fn request(&mut self, request: Request) -> Result<(), ScriptError> {
        let id = request.id;
        if std::mem::replace(&mut self.last_id, id) >= id {
            return Err(worker_error("the worker used a request's number twice"));
        }
        if id >= FIRST_PAGE_ID {
            return Err(worker_error("the worker used a request's number that is too large"));
        }
        self.held_bytes += size(&request);
        if self.held_bytes > HELD_BYTES {
            let help = format!("the arguments of unfinished calls may add up to {} MiB; await some", HELD_BYTES >> 20);
            return Err(limit_error(Limit::Memory, &self.limits).with_help(help));
        }
        let request = Arc::new(request);
        let servers = &self.admission.servers;
        let server = servers.iter().position(|server| server.name == request.server).unwrap_or(servers.len());
        self.open.insert(id, OpenRequest::new(request, server));
        self.next_page(id)
    }

    pub fn next_page(&mut self, id: u64) -> Result<(), ScriptError> {
        if self.loops.contains_key(&id) {
            return self.await_page(id);
        }
        if self.open.get(&id).is_none_or(|open| open.record.is_some()) {
            return Err(worker_error("the worker asked for a page that is not due"));
        }
        if !self.has_calls_left() {
            return Err(self.out_of_calls());
        }
        self.enqueue(id);
        Ok(())
    }

    fn has_calls_left(&self) -> bool {
        self.records.len() < self.limits.calls
    }

    fn out_of_calls(&self) -> ScriptError {
        let error = limit_error(Limit::Calls, &self.limits);
        let held = self.open.values().filter(|open| open.page_of.is_some()).count();
        match held + self.records.iter().filter(|record| record.unused).count() {
            0 => error,
            unused => error.with_help(format!("{unused} of the calls went to pages that were not used: lower `ahead`")),
        }
    }

    /// Puts a request's next call in line, and gives its new record.
    fn enqueue(&mut self, id: u64) -> Option<&mut CallRecord> {
        let open = self.open.get_mut(&id)?;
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
            reads_as_error: false,
            unused: false,
            was_sent: false,
        });
        self.queue.push(open.line, id);
        self.records.last_mut()
    }

    /// Whether no call waits or is under way.
    pub fn is_idle(&self) -> bool {
        self.open.values().all(|open| open.record.is_none())
    }

    pub fn cancel(&mut self, id: u64) {
        match self.loop_of(id) {
            Some(loop_id) => self.end_loop(loop_id),
            None => self.give_up(id),
        }
    }

    fn give_up(&mut self, id: u64) {
        let Some(open) = self.open.get(&id) else { return };
        open.under_way.iter().for_each(AbortHandle::abort);
        self.slots.remove(&id);
        self.queue.remove(open.line, id);
        let unfinished = if open.sent.is_some() { CallStatus::Cancelled } else { CallStatus::NotSent };
        self.record(id, open.fetched.map_or(unfinished, |(status, _)| status), 0);
        self.close(id);
    }

    pub fn cancel_all(&mut self) {
        self.cancel_unless(|_| false);
        self.under_way.clear();
    }

    /// For a script that has failed: lets the writes that are due end, so that their outcome is known, and cancels the rest.
    ///
    /// Without `start_more`, those that have not been sent never are.
    pub async fn finish_writes(&mut self, start_more: bool) {
        self.clock.note_failure();
        self.loops.clear();
        if !start_more {
            self.cancel_unless(|open| open.sent.is_some());
        }
        loop {
            self.cancel_unless(|open| open.record.is_some() && !open.read_only && open.page_of.is_none());
            if self.open.is_empty() {
                return;
            }
            self.advance().await;
        }
    }

    /// What the script must hear next, and about which request. Nothing is lost if the future is dropped.
    pub async fn next_update(&mut self) -> (u64, CallUpdate) {
        loop {
            if let Some(update) = self.advance().await {
                return update;
            }
        }
    }

    async fn advance(&mut self) -> Option<(u64, CallUpdate)> {
        self.fill_slots();
        let (id, end) = tokio::select! {
            biased;
            Some((id, progress)) = self.progress.1.recv() => return Some((id, CallUpdate::Progress(progress))),
            Some(end) = self.under_way.next() => end.ok()?,
            Some(arrival) = self.arrivals.1.recv() => {
                self.arrive(arrival);
                return None;
            }
            Ok(()) = self.clock_state.changed() => return None,
        };
        self.slots.remove(&id);
        let open = self.open.get_mut(&id)?;
        open.under_way = None;
        open.at_gate.clear();
        let page_of = open.page_of;
        let result = match end {
            StageEnd::Admitted(Ok(Admitted { tool, read_only, pages })) => {
                let record = &mut self.records[open.record?];
                (record.tool, record.read_only) = (tool.clone(), read_only);
                open.read_only = read_only;
                if !read_only && self.admission.servers[open.server].write_limit.is_some() {
                    open.line = self.admission.servers.len() + 1 + open.server;
                    self.queue.move_first(open.server, open.line);
                }
                match pages {
                    Source::InTurn(pages) => open.pages = Some(pages),
                    Source::Ahead(pages) => self.start_loop(id, tool, pages),
                }
                return None;
            }
            StageEnd::Admitted(Err(error)) => Err(error),
            StageEnd::Answered(result, pages) => {
                open.pages = Some(pages);
                result.unwrap_or_else(|| Err(CallError::new(ErrorKind::Paging, "there is no further page", None)))
            }
            StageEnd::Fetched(outcome) => {
                self.page_fetched(id, outcome);
                return None;
            }
            StageEnd::Waited => {
                self.resume_loop(page_of?);
                return None;
            }
            StageEnd::Taken(result) => result,
        };
        // A call that was refused, or that a layer answered, is still first in its line.
        if open.sent.is_none() {
            self.queue.remove(open.line, id);
        }
        self.review(id, &result);
        match &result {
            Ok(page) if page.is_error => self.record(id, CallStatus::Failed(ErrorKind::Tool), page.value.get().len()),
            Ok(page) => self.record(id, CallStatus::Ok, page.value.get().len()),
            Err(error) => self.record(id, CallStatus::Failed(error.kind), 0),
        }
        let is_last = !result.as_ref().is_ok_and(|page| page.more);
        if is_last || page_of.is_some() {
            self.close(id);
        }
        if let Some(loop_id) = page_of.filter(|_| is_last) {
            self.end_loop(loop_id);
        }
        Some((page_of.unwrap_or(id), CallUpdate::Settled(result)))
    }

    /// Gives each free slot to the earliest call that is first in its line and can use one. Pages that are not due
    /// get what is left.
    fn fill_slots(&mut self) {
        loop {
            while let Ok(arrival) = self.arrivals.1.try_recv() {
                self.arrive(arrival);
            }
            if self.slots.len() >= self.limits.concurrency.max(1) || self.clock_state.borrow().is_paused() {
                return;
            }
            let earliest = self.queue.earliest(|id| self.open.get(&id).is_some_and(OpenRequest::waits_for_slot));
            let Some((id, open)) = earliest.and_then(|id| Some((id, self.open.get_mut(&id)?))) else {
                if self.start_page_ahead() {
                    continue;
                }
                return;
            };
            let answer = |pages: Pages| pages.into_future().map(|(result, pages)| StageEnd::Answered(result, pages));
            match open.pages.take().map(|pages| answer(pages).boxed()).or_else(|| open.fetch.take()) {
                Some(answer) => self.enter_layers(id, answer),
                None if open.at_gate.is_empty() => self.admit(id),
                None => self.open_gate(id),
            }
        }
    }

    fn admit(&mut self, id: u64) {
        let (admission, request) = (self.admission.clone(), self.open[&id].request.clone());
        let gate = self.gate(id, &request);
        let (inspector, reports) = (self.open[&id].inspector.clone(), self.progress.0.clone());
        let report = move |progress| drop(reports.try_send((id, progress)));
        self.slots.insert(id);
        self.begin(id, async move { StageEnd::Admitted(admission.admit(&request, inspector, gate, report).await) });
    }

    fn gate(&self, id: u64, request: &Request) -> Gate {
        Gate {
            request_id: id,
            arrivals: self.arrivals.0.clone(),
            write_limit: self.admission.server(&request.server).and_then(|server| server.write_limit.clone()),
            clock: self.clock.clone(),
            notes: self.admission.notes.clone(),
        }
    }

    fn enter_layers(&mut self, id: u64, mut answer: BoxFuture<'static, StageEnd>) {
        // Polled once here, so that a call which no layer holds up is at the gate before a later call takes the slot.
        match (&mut answer).now_or_never() {
            Some(end) => {
                self.slots.insert(id);
                self.begin(id, ready(end));
            }
            None => self.begin(id, answer),
        }
    }

    fn begin(&mut self, id: u64, stage: impl Future<Output = StageEnd> + Send + 'static) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let (handle, registration) = AbortHandle::new_pair();
        open.under_way = Some(handle);
        self.under_way.push(Abortable::new(stage.map(move |end| (id, end)).boxed(), registration));
    }

    fn arrive(&mut self, (id, signal): Arrival) {
        match self.open.get_mut(&id) {
            // A layer sends the call again, in the slot that it still has.
            Some(open) if open.sent.is_some() => _ = signal.send(()),
            Some(open) if open.under_way.is_some() => open.at_gate.push(signal),
            _ => {}
        }
    }

    /// The runtime sends calls in the order in which they reach it, and `under_way` polls them in the order of these signals.
    fn open_gate(&mut self, id: u64) {
        let Some(open) = self.open.get_mut(&id) else { return };
        // A layer may have given up on the call while it stood at the gate.
        let passed = open.at_gate.drain(..).filter_map(|signal| signal.send(()).ok()).count();
        if passed > 0 {
            open.sent = Some(Instant::now());
            self.slots.insert(id);
            self.queue.remove(open.line, id);
        }
    }

    fn cancel_unless(&mut self, keeps: fn(&OpenRequest) -> bool) {
        let ids: Vec<u64> = self.open.iter().filter(|(_, open)| !keeps(open)).map(|(id, _)| *id).collect();
        ids.into_iter().for_each(|id| self.cancel(id));
    }

    /// Passes a reply on to the notes, unless the script is told that the tool failed.
    fn review(&mut self, id: u64, result: &Result<Page, CallError>) {
        let Some(OpenRequest { request, server, record: Some(index), inspector, .. }) = self.open.get(&id) else {
            return;
        };
        let Some((seen, binding)) = inspector.take().zip(self.admission.servers.get(*server)) else { return };
        let value = match result {
            Err(error) if error.kind == ErrorKind::Tool => return,
            _ => result.as_ref().ok().map(|page| page.value.get()),
        };
        let answered = Answered { index: *index, request, global: &binding.global, value, seen };
        self.replies.add(&mut self.records[*index], answered);
    }

    fn record(&mut self, id: u64, status: CallStatus, bytes: usize) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let Some(index) = open.record.take() else { return };
        let record = &mut self.records[index];
        (record.status, record.bytes, record.awaited) = (status, bytes, !self.returned || record.unused);
        record.was_sent = open.sent.is_some();
        let since_sent = open.sent.take().map(|sent| sent.elapsed());
        record.milliseconds = open.fetched.map(|(_, took)| took).or(since_sent).unwrap_or_default().as_millis() as u64;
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
