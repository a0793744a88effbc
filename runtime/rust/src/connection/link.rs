//! Shares one connection, or one attempt at it, among all calls.

use std::{
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared, join_all},
};
use rmcp::model::Implementation;
use tokio::{sync::watch, time::Instant};
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::{Changes, Connection, Dial, handshake::Dialer, line::Line};
use crate::{
    ErrorKind, QuestionKinds, Roots,
    elicitation::{Elicitor, OnElicit},
    endpoint::Secrets,
    fault::{Fault, Verdict},
    lock,
};

/// Two pauses before the same retry differ by jitter. One that is at least this fraction of another counts as the same.
const SAME_PAUSE: f32 = 0.6;

pub(crate) struct LinkSettings {
    pub name: String,
    pub dial: Dial,
    pub client: Implementation,
    pub protocol_version: Option<String>,
    pub timeout: Duration,
    pub max_tries: Option<u32>,
    pub reconnect: bool,
    pub on_elicit: Option<OnElicit>,
    pub offered: Option<QuestionKinds>,
    pub roots: Option<Roots>,
}

pub(crate) struct Link {
    pub name: String,
    pub timeout: Duration,
    pub max_tries: Option<u32>,
    pub elicitor: Arc<Elicitor>,
    pub secrets: Arc<Secrets>,
    /// How many requests have been answered.
    pub answers: AtomicU64,
    pub line: Line,
    reconnect: bool,
    dialer: Arc<Dialer>,
    state: Mutex<State>,
    closes: watch::Sender<u64>,
    renewals: Arc<AtomicU64>,
}

/// What is at the other end of a usable connection. For the gateway; not a stable interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiveConnection {
    /// A stdio server.
    Process,
    /// An HTTP server from before MCP 2026-07-28, which may keep state for the connection.
    Session,
    /// A newer HTTP server, which does not.
    Stateless,
}

type Attempt = Shared<BoxFuture<'static, Result<Arc<Connection>, Fault>>>;

#[derive(Default)]
struct State {
    /// The last connection made, usable or not.
    connection: Option<Arc<Connection>>,
    attempt: Option<Pending>,
    /// The connections that tasks have used. A task keeps its own open, even after another has replaced it.
    of_tasks: Vec<Weak<Connection>>,
}

struct Pending {
    outcome: Attempt,
    task: tokio::task::AbortHandle,
}

impl Link {
    pub fn new(settings: LinkSettings) -> Arc<Self> {
        let secrets = Arc::new(Secrets::default());
        let elicitor = Arc::new(Elicitor::new(
            settings.name.clone(),
            settings.on_elicit,
            settings.offered,
            settings.roots,
            secrets.clone(),
        ));
        let dialer = Dialer::new(
            settings.name.clone(),
            settings.dial,
            settings.client,
            settings.protocol_version.as_deref(),
            elicitor.clone(),
            secrets.clone(),
        );
        Arc::new(Self {
            name: settings.name,
            timeout: settings.timeout,
            max_tries: settings.max_tries,
            elicitor,
            secrets,
            reconnect: settings.reconnect,
            dialer: Arc::new(dialer),
            state: Mutex::default(),
            closes: watch::Sender::new(0),
            renewals: Arc::default(),
            answers: AtomicU64::new(0),
            line: Line::default(),
        })
    }

    /// A link to the same server whose requests have `headers`. It shares no connection, queue or failure with this one.
    pub fn for_tenant(&self, headers: Vec<(String, String)>) -> Arc<Self> {
        let secrets = self.secrets.with_headers(headers.iter().map(|(name, value)| (name, value)));
        let elicitor = Arc::new(self.elicitor.for_tenant(secrets.clone()));
        Arc::new(Self {
            name: self.name.clone(),
            timeout: self.timeout,
            max_tries: self.max_tries,
            reconnect: self.reconnect,
            dialer: Arc::new(self.dialer.for_tenant(headers, elicitor.clone(), secrets.clone())),
            elicitor,
            secrets,
            state: Mutex::default(),
            closes: watch::Sender::new(0),
            renewals: Arc::default(),
            answers: AtomicU64::new(0),
            line: Line::default(),
        })
    }

    /// False for a command, and for a transport of the caller's.
    pub fn takes_headers(&self) -> bool {
        matches!(&*self.dialer.dial, Dial::Endpoint(address) if !address.is_command(&self.name))
    }

    /// Whether the endpoint has a header of this name.
    pub fn has_header(&self, name: &str) -> bool {
        matches!(&*self.dialer.dial, Dial::Endpoint(address) if address.has_header(name))
    }

    pub fn reconnects(&self) -> bool {
        self.reconnect
    }

    /// Whether a handshake has succeeded, even if its connection has been lost since.
    pub fn has_connected(&self) -> bool {
        self.settled().connection.is_some()
    }

    /// Whether it has no connection, not even a lost one, and is not making one.
    pub fn is_blank(&self) -> bool {
        let state = self.settled();
        state.connection.is_none() && state.attempt.is_none()
    }

    /// Returns the connection after `pause`, connecting if needed. Calls that need a new connection share one attempt,
    /// and the pause before it.
    ///
    /// If the shared attempt fails well before `pause` is over, it was started by a call with a shorter pause. This
    /// call then tries again, instead of counting the failure as one of its own tries.
    pub async fn connection(&self, pause: Duration, timeout: Duration) -> Result<Arc<Connection>, Fault> {
        let (started, closes) = (Instant::now(), self.closes());
        loop {
            let outcome = self.shared_connection(pause.saturating_sub(started.elapsed()), timeout).await;
            let may_pass = |fault: &Fault| fault.verdict != Verdict::Final && fault.retry_after.is_none();
            let is_early = started.elapsed() < pause.mul_f32(SAME_PAUSE);
            if !(is_early && self.closes() == closes && outcome.as_ref().is_err_and(may_pass)) {
                return outcome;
            }
        }
    }

    /// Like [`Self::connection`], for a call. That connection is never opened again only to offer more questions.
    pub async fn connection_for_call(&self, pause: Duration, timeout: Duration) -> Result<Arc<Connection>, Fault> {
        let mut connection = self.connection(pause, timeout).await?;
        while !connection.reserve_for_call() {
            connection = self.connection(Duration::ZERO, timeout).await?;
        }
        connection.until_roots_are_applied().await;
        Ok(connection)
    }

    /// Has `close` close this connection, and so cancel its tasks, even if it has been replaced by then.
    pub fn note_task_on(&self, connection: &Arc<Connection>) {
        let (mut state, connection) = (self.settled(), Arc::downgrade(connection));
        state.of_tasks.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&connection));
        state.of_tasks.push(connection);
    }

    /// Returns whether any of `kinds` is new. An outdated connection is replaced when one is next needed.
    pub fn offer_more_questions(&self, kinds: QuestionKinds) -> bool {
        let is_new = self.elicitor.offer_also(kinds);
        if is_new {
            self.dialer.changes.tools.send_replace(());
        }
        is_new
    }

    async fn shared_connection(&self, pause: Duration, timeout: Duration) -> Result<Arc<Connection>, Fault> {
        if !pause.is_zero() && self.settled().connection.as_ref().is_some_and(|connection| connection.is_usable()) {
            let mut closes = self.closes.subscribe();
            if tokio::time::timeout(pause, closes.changed()).await.is_ok() {
                return Err(closed());
            }
        }
        let attempt = {
            let mut state = self.settled();
            // It is forgotten, and not marked as lost, so that its successor does not count as a renewal.
            state.connection.take_if(|connection| connection.retire_if_outdated());
            match &state.connection {
                Some(connection) if connection.is_usable() => return Ok(connection.clone()),
                Some(_) if !self.reconnect => {
                    return Err(Fault::fatal(
                        ErrorKind::Unreachable,
                        "the connection was lost, and reconnecting is turned off",
                    )
                    .with_help("the server's state is gone; close the client to start afresh"));
                }
                _ => {}
            }
            let is_reconnect = state.connection.is_some();
            state
                .attempt
                .get_or_insert_with(|| self.attempt(pause, timeout.max(self.timeout), is_reconnect))
                .outcome
                .clone()
        };
        attempt.await
    }

    /// Locks the state, after moving a finished attempt's connection into it. A failed attempt is discarded.
    fn settled(&self) -> std::sync::MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        let finished = state.attempt.as_ref().and_then(|attempt| match attempt.outcome.peek() {
            Some(outcome) => Some(outcome.clone()),
            None => attempt.task.is_finished().then(|| attempt.outcome.clone().now_or_never())?,
        });
        if let Some(outcome) = finished {
            state.attempt = None;
            state.connection = outcome.ok().or(state.connection.take());
        }
        state
    }

    /// Connects in a spawned task, so that a slow server keeps starting even if the call that needed it gives up.
    fn attempt(&self, pause: Duration, timeout: Duration, is_reconnect: bool) -> Pending {
        let (dialer, name) = (self.dialer.clone(), self.name.clone());
        let renewals = self.renewals.clone();
        // The caller's span is held only until the attempt ends, and only to tell it of a reconnect.
        let reconnecting_call = is_reconnect.then(tracing::Span::current);
        let connecting = async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let connection = tokio::time::timeout(timeout, dialer.connect())
                .await
                .unwrap_or_else(|_| Err(dialer.no_answer(timeout)))?;
            if let Some(call) = reconnecting_call {
                call.in_scope(|| tracing::info!(server = name, "reconnected"));
                renewals.fetch_add(u64::from(holds_state(&connection)), Ordering::SeqCst);
            }
            Ok(Arc::new(connection))
        };
        let span = crate::trace::connection_span(&self.name);
        let task = AbortOnDropHandle::new(tokio::spawn(connecting.instrument(span)));
        let abort = task.abort_handle();
        Pending {
            outcome: task.map(move |joined| joined.unwrap_or_else(|_| Err(closed()))).boxed().shared(),
            task: abort,
        }
    }

    pub fn live_connection(&self) -> Option<LiveConnection> {
        let connection = self.settled().connection.clone().filter(|connection| connection.is_usable())?;
        Some(match (connection.origin.is_http, connection.has_sessions()) {
            (false, _) => LiveConnection::Process,
            (true, true) => LiveConnection::Session,
            (true, false) => LiveConnection::Stateless,
        })
    }

    /// How many times a lost session has been replaced by a new one.
    pub fn renewals(&self) -> u64 {
        self.renewals.load(Ordering::SeqCst)
    }

    /// Like `renewals`, plus one if the connection is already lost, so that the next call will have to replace it.
    pub fn renewals_by_next_call(&self) -> u64 {
        let renewals = self.renewals();
        renewals + u64::from(self.settled().connection.as_ref().is_some_and(|connection| !connection.is_usable()))
    }

    pub fn changes(&self) -> &Changes {
        &self.dialer.changes
    }

    pub fn no_answer(&self, timeout: Duration) -> Fault {
        self.dialer.no_answer(timeout)
    }

    /// How many times the link has been closed. A call is not retried if this has changed since it started.
    pub fn closes(&self) -> u64 {
        *self.closes.borrow()
    }

    pub async fn close(&self) {
        self.closes.send_modify(|closes| *closes += 1);
        let State { connection, attempt, of_tasks } = std::mem::take(&mut *self.settled());
        let mut just_made = None;
        if let Some(attempt) = attempt {
            attempt.task.abort();
            just_made = attempt.outcome.await.ok();
        }
        let mut open = Vec::from_iter(of_tasks.iter().filter_map(Weak::upgrade));
        open.retain(|of_task| connection.as_ref().is_none_or(|last| !Arc::ptr_eq(last, of_task)));
        open.extend(connection.into_iter().chain(just_made));
        join_all(open.iter().map(|connection| connection.close())).await;
        self.dialer.stop_last_process().await;
    }
}

/// Whether the server may keep state for this connection. A process always may; since MCP 2026-07-28, an HTTP server
/// does not.
fn holds_state(connection: &Connection) -> bool {
    !connection.origin.is_http || connection.has_sessions()
}

fn closed() -> Fault {
    Fault::fatal(ErrorKind::Unreachable, "the client was closed before the call could be sent")
}
