//! Opens a transport, and finds the protocol revision that the server speaks.

use std::{
    fmt::Display,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use rmcp::{
    RoleClient,
    model::{ErrorCode, Implementation, ProtocolVersion},
    service::{ClientInitializeError, ClientLifecycleMode, serve_client_with_lifecycle},
    transport::{IntoTransport, Transport},
};
use tokio_util::sync::CancellationToken;

use super::{
    Connection, Origin, Session,
    handler::{Changes, Handler},
    tracker::Tracker,
    transport_fault,
};
use crate::{
    ErrorKind,
    elicitation::Elicitor,
    endpoint::{Address, Place, Secrets},
    fault::{Fault, Rejection, Verdict},
    lock,
    transport::{HttpTransport, StdioTransport},
};

pub(crate) enum Dial {
    Endpoint(Box<Address>),
    Transport(OpenTransport),
}

/// A caller's own transport, with its type erased.
pub(crate) struct OpenTransport(Box<dyn Fn(Handler, Era) -> Opening + Send + Sync>);

type Opening = BoxFuture<'static, Result<Session, Refusal>>;

pub(crate) fn open_with<F, T, E, A, OpenError>(open: impl Fn() -> F + Send + Sync + 'static) -> OpenTransport
where
    F: Future<Output = Result<T, OpenError>> + Send + 'static,
    T: IntoTransport<RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
    A: 'static,
    OpenError: Display,
{
    OpenTransport(Box::new(move |handler, era| {
        let opening = open();
        async move {
            let transport =
                opening.await.map_err(|error| Refusal::Fault(Fault::did_not_run(error.to_string()).broken()))?;
            shake_hands(transport.into_transport(), handler, era).await
        }
        .boxed()
    }))
}

#[derive(Clone, Copy, PartialEq)]
enum Era {
    /// Start with `server/discover`, and go on with `initialize` if the server refuses or ignores it.
    Probe,
    /// Start with `initialize`.
    Older,
}

enum Refusal {
    /// The other end went away without an answer.
    Closed,
    Fault(Fault),
}

pub(super) struct Dialer {
    name: String,
    pub dial: Arc<Dial>,
    /// A tenant's headers, which every request of its connections has.
    headers: Vec<(String, String)>,
    client: Implementation,
    /// Shared by all tenants, so that each need not find out the server's revision anew.
    skip_probe: Arc<AtomicBool>,
    elicitor: Arc<Elicitor>,
    secrets: Arc<Secrets>,
    pub changes: Changes,
    /// The URL or process of the latest attempt, for error messages.
    origin: Mutex<Origin>,
}

impl Dialer {
    pub fn new(
        name: String,
        dial: Dial,
        client: Implementation,
        protocol_version: Option<&str>,
        elicitor: Arc<Elicitor>,
        secrets: Arc<Secrets>,
    ) -> Self {
        let skip_probe = protocol_version.is_some_and(|version| version < ProtocolVersion::NO_INITIALIZE.as_str());
        Self {
            name,
            dial: Arc::new(dial),
            headers: Vec::new(),
            client,
            skip_probe: Arc::new(skip_probe.into()),
            elicitor,
            secrets,
            changes: Changes::default(),
            origin: Mutex::default(),
        }
    }

    pub fn for_tenant(&self, headers: Vec<(String, String)>, elicitor: Arc<Elicitor>, secrets: Arc<Secrets>) -> Self {
        Self {
            name: self.name.clone(),
            dial: self.dial.clone(),
            headers,
            client: self.client.clone(),
            skip_probe: self.skip_probe.clone(),
            elicitor,
            secrets,
            changes: Changes::default(),
            origin: Mutex::default(),
        }
    }

    pub async fn connect(&self) -> Result<Connection, Fault> {
        let (first, second) =
            if self.skip_probe.load(Ordering::Relaxed) { (Era::Older, Era::Probe) } else { (Era::Probe, Era::Older) };
        let outcome = match self.open(first).await {
            Err(refusal) if refusal.may_be_about(first) => {
                if matches!(refusal, Refusal::Closed) {
                    self.skip_probe.store(true, Ordering::Relaxed);
                }
                // Report the error from `initialize`, since older servers always fail the probe. But if `initialize`
                // was refused for its protocol version, the server is a newer one, so report the probe's error.
                let says_more = |last: &Refusal| second == Era::Older && !last.is_about_the_revision();
                self.open(second).await.map_err(|last| if says_more(&last) { last } else { refusal })
            }
            outcome => outcome,
        };
        let origin = lock(&self.origin).clone();
        let fault = match outcome {
            Ok(session) => {
                let connection = Connection::new(session, origin);
                self.skip_probe.store(connection.has_sessions(), Ordering::Relaxed);
                self.changes.tools.send_replace(());
                return Ok(connection);
            }
            Err(Refusal::Closed) if origin.process.is_some() => {
                Fault::did_not_run(format!("{} before it answered", origin.ending().await))
                    .with_help("run the command by hand to see why, and check its `args`, `env` and `cwd`")
            }
            Err(Refusal::Closed) => Fault::did_not_run("the connection closed before the server answered"),
            Err(Refusal::Fault(fault)) => fault.before_the_call(),
        };
        Err(origin.describe(fault))
    }

    async fn open(&self, era: Era) -> Result<Session, Refusal> {
        self.stop_last_process().await;
        let handler =
            Handler::new(self.elicitor.clone(), self.secrets.clone(), self.changes.clone(), self.client.clone());
        let address = match &*self.dial {
            Dial::Transport(open) => return open.0(handler, era).await,
            Dial::Endpoint(address) => address,
        };
        let place = address
            .resolve_for(&self.name, &self.headers, &self.secrets)
            .map_err(|error| Refusal::Fault(error.into()))?;
        *lock(&self.origin) =
            Origin { shown: Some(place.shown()), process: None, is_http: matches!(place, Place::Http(_)) };
        match place {
            Place::Http(endpoint) => {
                shake_hands(HttpTransport::new(&self.name, &endpoint).map_err(Refusal::Fault)?, handler, era).await
            }
            Place::Stdio(endpoint) => {
                let (transport, process) = StdioTransport::spawn(&endpoint).map_err(Refusal::Fault)?;
                lock(&self.origin).process = Some(process);
                shake_hands(transport, handler, era).await
            }
        }
    }

    /// Stops the previous attempt's process. Two copies of a server could fight over a port or a file.
    pub async fn stop_last_process(&self) {
        let process = lock(&self.origin).process.clone();
        if let Some(process) = process {
            process.stop().await;
        }
    }

    pub fn no_answer(&self, timeout: Duration) -> Fault {
        let fault = Fault::fatal(
            ErrorKind::Unreachable,
            format!("the server did not answer the MCP handshake within {timeout:?}"),
        )
        .with_help("check that this is an MCP server; if it is slow to start, raise `timeoutMs` in toolbind.json")
        .map_error(|error| error.with_retryable(true));
        lock(&self.origin).describe(fault)
    }
}

impl Refusal {
    fn is_about_the_revision(&self) -> bool {
        matches!(self, Self::Fault(fault) if fault.code == Some(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION.0))
    }

    /// Whether this refusal may be due to starting the handshake in `era`, so that the other way is worth trying.
    fn may_be_about(&self, era: Era) -> bool {
        match self {
            Self::Closed => era == Era::Probe,
            Self::Fault(fault) if fault.error.kind() == ErrorKind::Auth => false,
            Self::Fault(fault) if fault.verdict == Verdict::Final => {
                fault.code.is_some() || fault.error.kind() == ErrorKind::Protocol
            }
            // Some older servers crash on the probe, since they don't know its method. A status of 502 or above usually
            // comes from a proxy, and says nothing about the server's version.
            Self::Fault(fault) => {
                era == Era::Probe
                    && fault.verdict == Verdict::MayHaveRun
                    && fault.code.is_none_or(|status| status < 502)
            }
        }
    }
}

async fn shake_hands(
    transport: impl Transport<RoleClient> + 'static,
    handler: Handler,
    era: Era,
) -> Result<Session, Refusal> {
    let lifecycle = match era {
        Era::Older => ClientLifecycleMode::Initialize,
        Era::Probe => {
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None }
        }
    };
    let ended = CancellationToken::new();
    let tool_notices = handler.changes.tool_notices.clone();
    let tracker = Tracker::new(transport, handler.secrets.clone(), tool_notices, ended.clone());
    let (elicitor, declared, roots) = (handler.elicitor.clone(), handler.declared, handler.roots.clone());
    let probe = tracker.probe.clone();
    let service = serve_client_with_lifecycle(handler, tracker, lifecycle)
        .await
        .map_err(|error| refusal(error, probe.rejection()))?;
    Ok(Session { service, ended, elicitor, declared, roots })
}

fn refusal(error: ClientInitializeError, of_the_probe: Rejection) -> Refusal {
    let failed = |cause: &dyn Display| Fault::fatal(ErrorKind::Protocol, format!("the MCP handshake failed: {cause}"));
    let refused = |cause: &dyn Display| Refusal::Fault(failed(cause));
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => refusal(*fallback, Rejection::default()),
        ClientInitializeError::ConnectionClosed(_) => Refusal::Closed,
        ClientInitializeError::TransportError { error, .. } => match transport_fault(error) {
            fault if fault.error.message() == StdioTransport::INPUT_CLOSED => Refusal::Closed,
            fault => Refusal::Fault(fault),
        },
        ClientInitializeError::JsonRpcError(error) => {
            let fault = failed(&error.message).with_code(error.code.0);
            Refusal::Fault(fault.with_rejection(of_the_probe).with_rejection(Rejection::of(&error)))
        }
        error @ ClientInitializeError::NoCompatibleProtocolVersion { .. } => {
            Refusal::Fault(failed(&error).with_rejection(of_the_probe))
        }
        ClientInitializeError::ExpectedInitResult(_) => refused(&"the reply is not an MCP server's"),
        other => refused(&other),
    }
}
