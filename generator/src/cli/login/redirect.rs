//! Receives the browser's redirect: as a request to a loopback port, or as an address pasted on standard input.

use std::io::IsTerminal;
use std::net::Ipv4Addr;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use toolbind_runtime::Login;

use crate::cli::failure::Failure;
use crate::cli::terminal;

const PATH: &str = "/callback";
const PATIENCE_MINUTES: u64 = 10;
/// How long the last page gets to reach the browser.
const FAREWELL: Duration = Duration::from_secs(1);

/// A browser's request, and the way to say whether it completed the login.
type Visit = (Uri, oneshot::Sender<bool>);

pub(super) struct Receiver {
    origin: String,
    visits: mpsc::Receiver<Visit>,
    stop: CancellationToken,
    serving: JoinHandle<std::io::Result<()>>,
}

pub(super) struct Redirect {
    pub url: String,
    browser: Option<oneshot::Sender<bool>>,
    receiver: Receiver,
}

impl Receiver {
    pub(super) async fn bind(port: u16) -> Result<Self, Failure> {
        let failure = |error| {
            Failure::usage(format!("can't listen on 127.0.0.1:{port}: {error}"))
                .help("end the program that has the port, or give another --port")
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failure)?;
        let origin = format!("http://{}", socket.local_addr().map_err(failure)?);
        let (sender, visits) = mpsc::channel(1);
        let router = axum::Router::new().route(PATH, axum::routing::get(move |uri| page(sender.clone(), uri)));
        let stop = CancellationToken::new();
        let serving = axum::serve(socket, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        Ok(Self { origin, visits, stop, serving: tokio::spawn(serving.into_future()) })
    }

    pub(super) fn redirect_uri(&self) -> String {
        format!("{}{PATH}", self.origin)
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
                    let url = format!("{}{uri}", self.origin);
                    if login.is_answered_by(&url) {
                        return Ok(Redirect { url, browser: Some(browser), receiver: self });
                    }
                }
                line = lines.next_line(), if has_input => match line.ok().flatten().as_deref().map(pasted_url) {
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
        let _ = tokio::time::timeout(FAREWELL, self.receiver.serving).await;
    }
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
    if text.starts_with("127.0.0.1") { format!("http://{text}") } else { text.to_owned() }
}
