//! Receives the browser's redirect: as a request to a loopback port, or as an address pasted on standard input.

use std::io::{ErrorKind, IsTerminal};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use toolbind_runtime::Login;
use url::{Host, Position, Url};

use crate::cli::failure::Failure;
use crate::cli::terminal;

const DEFAULT_URI: &str = "http://127.0.0.1/callback";
const PATIENCE_MINUTES: u64 = 10;
/// How long the last page gets to reach the browser.
const FAREWELL: Duration = Duration::from_secs(1);

/// A browser's request, and the way to say whether it completed the login.
type Visit = (Uri, oneshot::Sender<bool>);

pub(super) struct Receiver {
    pub redirect_uri: String,
    visits: mpsc::Receiver<Visit>,
    stop: CancellationToken,
    serving: JoinSet<std::io::Result<()>>,
}

pub(super) struct Redirect {
    pub url: String,
    browser: Option<oneshot::Sender<bool>>,
    receiver: Receiver,
}

impl Receiver {
    /// Listens if `uri` is on this machine, at its own port or else at `port`. For any other URI it listens only if
    /// there is a `port`, to which the user forwards it.
    pub(super) async fn bind(uri: &str, port: Option<u16>) -> Result<Self, Failure> {
        let uri = if uri.is_empty() { DEFAULT_URI } else { uri };
        let url = Url::parse(uri).ok().filter(|url| url.fragment().is_none() && !url.cannot_be_a_base());
        let url = url.ok_or_else(|| {
            Failure::usage("the redirect is not a URI without a fragment")
                .help("write it like http://localhost:8976/callback")
        })?;
        let address = loopback_address(&url);
        if address.is_none() && url.scheme() == "http" {
            return Err(Failure::usage("the redirect would send the login's code to another machine without https")
                .help("use https, or `localhost`"));
        }
        let (sender, visits) = mpsc::channel(1);
        let (stop, serving) = (CancellationToken::new(), JoinSet::new());
        let mut receiver = Self { redirect_uri: uri.to_owned(), visits, stop, serving };
        let Some(port) = address.map_or(port, |_| url.port().or(port).or(Some(0))) else { return Ok(receiver) };
        let address = address.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let failure = |error| {
            Failure::usage(format!("can't listen on {address}:{port}: {error}"))
                .help("end the program that has the port, or give another --port")
        };
        let mut sockets = vec![TcpListener::bind((address, port)).await.map_err(failure)?];
        let port = sockets[0].local_addr().map_err(failure)?.port();
        if url.host_str() == Some("localhost") {
            // A browser may take `localhost` for ::1. A machine without IPv6 is fine, but another program there is not.
            match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
                Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(failure(error)),
                socket => sockets.extend(socket),
            }
        }
        // Otherwise the URI stays as it was written, since providers compare it as text.
        if url.scheme() == "http" && url.port().is_none() {
            receiver.redirect_uri = format!("{}:{port}{}", &url[..Position::AfterHost], &url[Position::BeforePath..]);
        }
        let router = axum::Router::new().fallback(move |uri| page(sender.clone(), uri));
        for socket in sockets {
            let stopped = receiver.stop.clone().cancelled_owned();
            receiver.serving.spawn(axum::serve(socket, router.clone()).with_graceful_shutdown(stopped).into_future());
        }
        Ok(receiver)
    }

    pub(super) fn is_listening(&self) -> bool {
        !self.serving.is_empty()
    }

    /// Waits for the redirect. Any web page can send the browser to the port, so requests without this login's `state`
    /// are ignored.
    pub(super) async fn wait(mut self, login: &Login) -> Result<Redirect, Failure> {
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        let mut has_input = true;
        let mut patience = std::pin::pin!(tokio::time::sleep(Duration::from_secs(PATIENCE_MINUTES * 60)));
        loop {
            tokio::select! {
                Some((uri, browser)) = self.visits.recv() => {
                    let url = format!("http://localhost{uri}");
                    if login.is_answered_by(&url) {
                        return Ok(Redirect { url, browser: Some(browser), receiver: self });
                    }
                }
                line = lines.next_line(), if has_input => match line.ok().flatten().as_deref().map(pasted_url) {
                    None if !self.is_listening() => {
                        return Err(Failure::failed("no address was pasted").help("log in from a terminal"));
                    }
                    None => has_input = false,
                    Some(url) if url.is_empty() => {}
                    Some(url) if !login.is_answered_by(&url) && std::io::stdin().is_terminal() => {
                        terminal::tell("That is not where this login's link leads. Paste the whole address.");
                    }
                    Some(url) => return Ok(Redirect { url, browser: None, receiver: self }),
                },
                () = &mut patience => {
                    return Err(Failure::failed(format!("the login was not approved within {PATIENCE_MINUTES} minutes")));
                }
            }
        }
    }
}

impl Redirect {
    /// Tells the browser how it went, and closes the port.
    pub(super) async fn answer(self, succeeded: bool) {
        if let Some(browser) = self.browser {
            // The tab may have been closed.
            let _ = browser.send(succeeded);
        }
        self.receiver.stop.cancel();
        let _ = tokio::time::timeout(FAREWELL, self.receiver.serving.join_all()).await;
    }
}

/// The address to listen at, for an http URL on this machine.
fn loopback_address(url: &Url) -> Option<IpAddr> {
    let address: IpAddr = match url.host().filter(|_| url.scheme() == "http")? {
        Host::Domain(name) => (name == "localhost").then_some(Ipv4Addr::LOCALHOST)?.into(),
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
    };
    address.is_loopback().then_some(address)
}

async fn page(visits: mpsc::Sender<Visit>, uri: Uri) -> (StatusCode, &'static str) {
    let (sender, outcome) = oneshot::channel();
    let _ = visits.send((uri, sender)).await;
    match outcome.await {
        Ok(true) => (StatusCode::OK, "You are logged in. You can close this tab.\n"),
        Ok(false) => (StatusCode::BAD_REQUEST, "The login failed. The terminal says why.\n"),
        Err(_) => (StatusCode::BAD_REQUEST, "This is not the login that toolbind is waiting for.\n"),
    }
}

/// Cleans up a pasted address: people add quotes, and some browsers show it without `http://`.
fn pasted_url(line: &str) -> String {
    let text = line.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\"'<>".contains(c));
    let lacks_scheme = ["127.", "localhost", "[::1]"].iter().any(|host| text.starts_with(host));
    if lacks_scheme { format!("http://{text}") } else { text.to_owned() }
}
