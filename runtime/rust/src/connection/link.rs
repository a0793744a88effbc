//! Shares one connection, or one attempt at it, among all calls.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::{Connection, Dial, handshake::Dialer, line::Line};
use crate::{
    ErrorKind,
    elicitation::{Elicitor, OnElicit},
    endpoint::Secrets,
    fault::{Fault, Verdict},
    lock,
};

/// Jitter alone can make one pause this share of another.
const SAME_PAUSE: f32 = 0.6;

pub(crate) struct LinkSettings {
    pub name: String,
    pub dial: Dial,
    pub protocol_version: Option<String>,
    pub timeout: Duration,
    pub reconnect: bool,
    pub on_elicit: Option<OnElicit>,
}

pub(crate) struct Link {
    pub name: String,
    pub timeout: Duration,
    pub elicitor: Arc<Elicitor>,
    pub secrets: Arc<Secrets>,
    /// How many requests have been answered.
    pub answers: AtomicU64,
    pub line: Line,
    reconnect: bool,
    dialer: Arc<Dialer>,
    state: Mutex<State>,
    closes: AtomicU64,
    renewals: Arc<AtomicU64>,
}

type Attempt = Shared<BoxFuture<'static, Result<Arc<Connection>, Fault>>>;

#[derive(Default)]
struct State {
    /// The last connection made, usable or not.
    connection: Option<Arc<Connection>>,
    attempt: Option<Pending>,
}

struct Pending {
    outcome: Attempt,
    task: tokio::task::AbortHandle,
}

impl Link {
    pub fn new(settings: LinkSettings) -> Arc<Self> {
        let elicitor = Arc::new(Elicitor::new(settings.on_elicit));
        let secrets = Arc::new(Secrets::default());
        let dialer = Dialer::new(
            settings.name.clone(),
            settings.dial,
            settings.protocol_version.as_deref(),
            elicitor.clone(),
            secrets.clone(),
        );
        Arc::new(Self {
            name: settings.name,
            timeout: settings.timeout,
            elicitor,
            secrets,
            reconnect: settings.reconnect,
            dialer: Arc::new(dialer),
            state: Mutex::default(),
            closes: AtomicU64::new(0),
            renewals: Arc::default(),
            answers: AtomicU64::new(0),
            line: Line::default(),
        })
    }

    /// The connection, after `pause`. Calls that wait for a new one share its pause too, so they cause one attempt.
    ///
    /// An attempt that fails much sooner than `pause` was a newer call's, and does not use up a try of this one.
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

    async fn shared_connection(&self, pause: Duration, timeout: Duration) -> Result<Arc<Connection>, Fault> {
        if !pause.is_zero() && self.settled().connection.as_ref().is_some_and(|connection| connection.is_usable()) {
            let closes = self.closes();
            tokio::time::sleep(pause).await;
            if self.closes() != closes {
                return Err(closed());
            }
        }
        let attempt = {
            let mut state = self.settled();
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

    /// The state, with a finished attempt taken in. A failed one is forgotten.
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

    /// Connects in a task of its own, so that a slow start outlasts the call that began it.
    fn attempt(&self, pause: Duration, timeout: Duration, is_reconnect: bool) -> Pending {
        let (dialer, name) = (self.dialer.clone(), self.name.clone());
        let renewals = self.renewals.clone();
        let connecting = async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let connection = tokio::time::timeout(timeout, dialer.connect())
                .await
                .unwrap_or_else(|_| Err(dialer.no_answer(timeout)))?;
            if is_reconnect {
                tracing::info!(server = name, "reconnected");
                renewals.fetch_add(u64::from(holds_state(&connection)), Ordering::SeqCst);
            }
            Ok(Arc::new(connection))
        };
        let task = AbortOnDropHandle::new(tokio::spawn(connecting.in_current_span()));
        let abort = task.abort_handle();
        Pending {
            outcome: task.map(move |joined| joined.unwrap_or_else(|_| Err(closed()))).boxed().shared(),
            task: abort,
        }
    }

    /// How often a new session has taken the place of a lost one.
    pub fn renewals(&self) -> u64 {
        self.renewals.load(Ordering::SeqCst)
    }

    /// The same, with the renewal that is due if the session is known to be lost.
    pub fn renewals_by_next_call(&self) -> u64 {
        let renewals = self.renewals();
        renewals + u64::from(self.settled().connection.as_ref().is_some_and(|connection| !connection.is_usable()))
    }

    /// Changes when the list of tools may have.
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.dialer.changes.subscribe()
    }

    pub fn no_answer(&self, timeout: Duration) -> Fault {
        self.dialer.no_answer(timeout)
    }

    /// How often the owner has closed the link. A call that a close has overtaken is not sent again.
    pub fn closes(&self) -> u64 {
        self.closes.load(Ordering::SeqCst)
    }

    pub async fn close(&self) {
        self.closes.fetch_add(1, Ordering::SeqCst);
        let State { connection, attempt } = std::mem::take(&mut *self.settled());
        let mut just_made = None;
        if let Some(attempt) = attempt {
            attempt.task.abort();
            just_made = attempt.outcome.await.ok();
        }
        for connection in connection.into_iter().chain(just_made) {
            connection.close().await;
        }
        self.dialer.stop_last_process().await;
    }
}

/// Since 2026-07-28, an HTTP server keeps nothing for a connection. A process always may.
fn holds_state(connection: &Connection) -> bool {
    !connection.origin.is_http || connection.has_sessions()
}

fn closed() -> Fault {
    Fault::fatal(ErrorKind::Unreachable, "the client was closed before the call could be sent")
}
