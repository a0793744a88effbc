//! Decides which pages to fetch before the caller asks for them, and puts their replies in order.
//!
//! The pager stays the only judge. It reads the replies one after another, and a reply is used only if the pager would
//! have sent exactly its arguments. So the caller gets what a lazy loop would.

use std::{
    collections::VecDeque,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use serde_json::{Map, Value};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{
    crowding::{Crowding, LONGEST_WAIT_FOR_OTHERS, LOWER_AHEAD, is_final, reads_as_rate_limit},
    pace::Pace,
    walk::{ReadPage, Walk, Wanted},
};
use crate::{
    Error, ErrorKind, Server,
    call::{CallTarget, OnWarning},
    layer::Response,
    lock,
};

const MOST_AHEAD: usize = 64;

/// A page's value, and whether it is the last.
pub(super) type TakenPage<T> = Result<(T, bool), Error>;

/// The state of a loop that pages ahead. It sends nothing itself: its owner takes each [`PageFetch`], sends it, and
/// brings the outcome back. The owner also numbers the fetches. For the sandbox; not a stable interface.
pub struct Lookahead<T> {
    walk: Walk<T>,
    pace: Pace,
    crowding: Crowding,
    /// Set while the first unread page waits to be asked for again.
    setback: Option<Setback>,
    rest: Rest,
    /// The fetches that the pager has not read. The first is always for the page that it needs next.
    unread: VecDeque<Started>,
    /// The pages that the pager has read, and the caller has not taken.
    ready: VecDeque<Ready<T>>,
    /// The numbers of fetches that are of no use, until the owner takes them.
    dropped: Vec<u64>,
    /// The warnings of the page that is being read.
    warnings: Arc<Mutex<Vec<String>>>,
    on_warning: OnWarning,
    /// How many times the session had been closed when the caller last had a page fetched on demand.
    closes: u64,
}

/// What comes after the pages that have been read.
enum Rest {
    Pages,
    /// The last of them does not show how to go on.
    Failure(Error),
    Nothing,
}

struct Started {
    id: u64,
    arguments: Map<String, Value>,
    outcome: Option<Result<Response, Error>>,
}

struct Setback {
    /// `None` for a reply that only lacks items.
    error: Option<Error>,
    /// Dropped once no other page is under way.
    others: Option<oneshot::Sender<()>>,
}

struct Ready<T> {
    id: u64,
    page: TakenPage<T>,
    warnings: Vec<String>,
}

/// The call for one page of a [`Lookahead`]. For the sandbox; not a stable interface.
pub struct PageFetch {
    target: Arc<CallTarget>,
    pace: Pace,
    /// An error stands for a page that can't be asked for.
    arguments: Result<Map<String, Value>, Error>,
}

impl PageFetch {
    /// Sends it through the layers of `server`, which is a handle on the call's own connection.
    pub fn send(self, server: &Server) -> BoxFuture<'static, Result<Response, Error>> {
        let Self { target, pace, arguments } = self;
        let server = server.with_layer(pace);
        async move { target.send_through(&server, arguments?, Some(target.decoding)).await }.boxed()
    }
}

impl<T> Lookahead<T> {
    pub(super) fn start(
        mut target: CallTarget,
        arguments: Result<Map<String, Value>, Error>,
        wanted: Wanted<T>,
    ) -> Result<Self, Error> {
        let warnings: Arc<Mutex<Vec<String>>> = Arc::default();
        let held = warnings.clone();
        let on_warning = target.divert_warnings(move |warning| lock(&held).push(warning.to_owned()));
        let walk = Walk::start(target, arguments, wanted)?;
        check_option(&walk.target).map_err(|error| walk.target.for_caller(error))?;
        Ok(Self {
            pace: Pace::new(walk.target.ahead),
            closes: walk.target.server.tenant().closes(),
            walk,
            crowding: Crowding::default(),
            setback: None,
            rest: Rest::Pages,
            unread: VecDeque::new(),
            ready: VecDeque::new(),
            dropped: Vec::new(),
            warnings,
            on_warning,
        })
    }

    pub(super) fn server(&self) -> &Server {
        &self.walk.target.server
    }

    /// After a close, only a caller that waits for a page may connect again, as in a lazy loop.
    fn was_closed(&self) -> bool {
        self.server().tenant().closes() != self.closes
    }

    /// How many pages are under way, or wait for the caller.
    pub fn pages_held(&self) -> usize {
        self.unread.len() + self.ready.len()
    }

    /// For a caller that waits: the fetch of its page, unless that has been started.
    pub fn fetch_due(&mut self, id: u64) -> Option<PageFetch> {
        if self.pages_held() > 0 {
            return None;
        }
        let arguments = match &self.rest {
            Rest::Pages => Ok(self.walk.pager.arguments.clone()),
            Rest::Failure(error) => Err(error.clone()),
            Rest::Nothing => return None,
        };
        self.closes = self.server().tenant().closes();
        Some(self.begin(id, arguments))
    }

    /// The fetch of one more page, if there is room for it and the page is likely to be needed.
    pub fn fetch_ahead(&mut self, id: u64) -> Option<PageFetch> {
        if !matches!(self.rest, Rest::Pages) || self.pages_held() >= self.pace.pages() {
            return None;
        }
        let arguments = match self.unread.len() {
            0 => self.walk.pager.arguments.clone(),
            _ if self.crowding.further_asks > 0 => return None,
            distance => self.walk.pager.guess(distance)?,
        };
        // A page that has failed may lie past the end, or be a sign that the server is overloaded.
        let has_failed = |outcome: &Result<Response, Error>| outcome.as_ref().map_or(true, Response::is_error);
        let is_blocked =
            self.was_closed() || self.unread.iter().filter_map(|started| started.outcome.as_ref()).any(has_failed);
        (!is_blocked).then(|| self.begin(id, Ok(arguments)))
    }

    fn begin(&mut self, id: u64, arguments: Result<Map<String, Value>, Error>) -> PageFetch {
        if !self.unread.is_empty() {
            (self.crowding.has_happened, self.crowding.is_present) = (true, true);
        }
        self.unread.push_back(Started { id, arguments: arguments.clone().unwrap_or_default(), outcome: None });
        PageFetch { target: self.walk.target.clone(), pace: self.pace.clone(), arguments }
    }

    /// Takes the outcome of a fetch, and reads every page whose turn has come.
    ///
    /// If one of them is to be asked for again, this gives its fetch's number and a wait. The owner calls
    /// [`resume`](Self::resume) after that wait.
    pub fn arrive(&mut self, id: u64, outcome: Result<Response, Error>) -> Option<(u64, BoxFuture<'static, ()>)> {
        self.unread.iter_mut().find(|started| started.id == id)?.outcome = Some(outcome);
        let wait = self.read_pages();
        if let Some(setback) = &mut self.setback
            && self.unread.iter().skip(1).all(|started| started.outcome.is_some())
        {
            drop(setback.others.take());
        }
        wait
    }

    fn read_pages(&mut self) -> Option<(u64, BoxFuture<'static, ()>)> {
        loop {
            let first = self.unread.front_mut()?;
            let (id, outcome) = (first.id, first.outcome.take()?);
            let reply = outcome.and_then(|response| self.walk.target.reply_in(response));
            let complaint = if self.crowding.has_happened { self.walk.complaint(&reply) } else { None };
            let is_rate_limit = complaint.as_deref().is_some_and(reads_as_rate_limit);
            let may_pass = complaint.is_some() && !reply.as_ref().is_err_and(is_final);
            if may_pass && let Some(pause) = self.crowding.pause(is_rate_limit) {
                return Some((id, self.set_back(reply.err(), pause)));
            }
            let page = self.walk.read(reply);
            self.keep(id, page.map_err(|error| if is_rate_limit { error.with_help(LOWER_AHEAD) } else { error }));
        }
    }

    /// Slows the loop down. The wait that it gives ends after `pause`, once the other pages have ended too.
    fn set_back(&mut self, error: Option<Error>, pause: Duration) -> BoxFuture<'static, ()> {
        let (others, others_ended) = oneshot::channel();
        self.setback = Some(Setback { error, others: Some(others) });
        self.crowding.further_asks += 1;
        self.pace.slow_down();
        lock(&self.warnings).clear();
        async move {
            drop(timeout(LONGEST_WAIT_FOR_OTHERS, others_ended).await);
            sleep(pause).await;
        }
        .boxed()
    }

    /// Drops the unread pages, so that the first of them is fetched again, alone.
    ///
    /// `obstacle` says why the owner can't make another call. The page then fails, since an empty one can't be believed.
    pub fn resume(&mut self, obstacle: Option<Error>) {
        let (Some(setback), Some(&Started { id, .. })) = (self.setback.take(), self.unread.front()) else { return };
        let closed = || self.was_closed().then(|| Error::new(ErrorKind::Unreachable, "the client was closed"));
        match obstacle.or_else(closed) {
            Some(obstacle) => self.keep(id, Err(self.walk.target.for_caller(setback.error.unwrap_or(obstacle)))),
            None => self.drop_unread(),
        }
        self.crowding.is_present = false;
    }

    /// Makes the first unread page ready for the caller.
    fn keep(&mut self, id: u64, page: Result<ReadPage<T>, Error>) {
        let (page, rest) = match page {
            Ok(ReadPage { value, goes_on: Ok(true) }) => (Ok((value, false)), Rest::Pages),
            Ok(ReadPage { value, goes_on: Ok(false) }) => (Ok((value, true)), Rest::Nothing),
            Ok(ReadPage { value, goes_on: Err(error) }) => (Ok((value, false)), Rest::Failure(error)),
            Err(error) => (Err(error), Rest::Nothing),
        };
        self.rest = rest;
        self.unread.pop_front();
        // Even if the other pages are dropped below, the server may still be at work on them when it gets the next.
        self.crowding.is_present = !self.unread.is_empty();
        self.crowding.further_asks = 0;
        self.ready.push_back(Ready { id, page, warnings: std::mem::take(&mut *lock(&self.warnings)) });
        let was_guessed = self.unread.front().is_some_and(|next| next.arguments == self.walk.pager.arguments);
        if !(was_guessed && matches!(self.rest, Rest::Pages)) {
            self.drop_unread();
        }
    }

    fn drop_unread(&mut self) {
        self.dropped.extend(self.unread.drain(..).map(|started| started.id));
    }

    /// The fetches that have turned out to be of no use. The owner cancels those that are still under way.
    pub fn take_dropped(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.dropped)
    }

    /// For a caller that waits: the number of its page's fetch, and the page. Its warnings are reported only now, so
    /// that a page which the caller never reaches gives none.
    pub fn take_page(&mut self) -> Option<(u64, TakenPage<T>)> {
        let Ready { id, page, warnings } = self.ready.pop_front()?;
        warnings.iter().for_each(|warning| (self.on_warning)(warning));
        Some((id, page))
    }
}

fn check_option(target: &CallTarget) -> Result<(), Error> {
    let refusal = |why: String| Error::new(ErrorKind::InvalidArguments, format!("not sent: `ahead` {why}"));
    if target.ahead > MOST_AHEAD {
        return Err(refusal(format!("must be a whole number from 0 to {MOST_AHEAD}")));
    }
    if !target.server.tool(&target.tool).repeatable {
        return Err(refusal("is only for a tool that is safe to repeat".to_owned())
            .with_help("if it is, set its `repeatable` to true in toolbind.json"));
    }
    Ok(())
}

impl<T> fmt::Debug for Lookahead<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookahead").field("pages_held", &self.pages_held()).finish_non_exhaustive()
    }
}

impl fmt::Debug for PageFetch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PageFetch").field("tool", &self.target.tool).finish_non_exhaustive()
    }
}
