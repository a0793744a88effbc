//! Receives the browser's redirect: as a request to a loopback port, or as an address pasted on standard input.

use std::io::IsTerminal;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use toolbind_runtime::Login;

use crate::cli::failure::Failure;
use crate::cli::terminal;

const PATIENCE_MINUTES: u64 = 10;
/// How long the last page gets to reach the browser.
const FAREWELL: Duration = Duration::from_secs(1);

/// A browser's request, and the way to say whether it completed the login.
type Visit = (Uri, oneshot::Sender<bool>);

pub(super) struct Receiver {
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
    pub(super) fn serve(sockets: Vec<TcpListener>) -> Self {
        let (sender, visits) = mpsc::channel(1);
        let router = axum::Router::new().fallback(move |uri| page(sender.clone(), uri));
        let (stop, mut serving) = (CancellationToken::new(), JoinSet::new());
        for socket in sockets {
            let server = axum::serve(socket, router.clone()).with_graceful_shutdown(stop.clone().cancelled_owned());
            serving.spawn(server.into_future());
        }
        Self { visits, stop, serving }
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
