//! Turns a failed HTTP response into an error, and decides whether the request may have run.

use std::time::{Duration, SystemTime};

use reqwest::{Response, StatusCode, header};
use rmcp::model::ErrorData;
use serde_json::{Value, json};

use super::{
    client::{Client, read_body},
    content_type,
    events::{EVENT_STREAM, Events},
    stream::is_retired_sse,
};
use crate::{
    ErrorKind,
    fault::{Fault, Rejection},
    needed_links::with_needed_links,
    transport::{
        message::{error_data, parse_json},
        network,
    },
};

const EXCERPT_CHARS: usize = 500;
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// How the error messages of the MCP SDKs begin when they don't know a session's id.
const SESSION_IS_GONE: [&str; 5] = [
    "no valid session",
    "invalid session id",
    "invalid or missing session id",
    "session not found",
    "server not initialized",
];
const CHECK_THE_URL: &str = "check the URL: an MCP endpoint often ends in /mcp";

/// What the body of a failed response says.
struct Refusal {
    status: StatusCode,
    /// The message of the JSON-RPC error, or the whole body if it is not one.
    message: String,
    error: Option<ErrorData>,
    /// The body is a JSON-RPC error with a request's id. The server then read the request, and the tool may have run.
    names_request: bool,
}

impl Refusal {
    async fn read(response: Response) -> Self {
        let status = response.status();
        Self::of(status, &read_body(response).await.unwrap_or_default())
    }

    fn of(status: StatusCode, body: &str) -> Self {
        let reply = match parse_json(body).unwrap_or_default() {
            Value::Array(batch) => batch.into_iter().find(|member| member["error"].is_object()).unwrap_or_default(),
            single => single,
        };
        if !reply["error"]["code"].is_i64() {
            return Self { status, message: body.trim().to_owned(), error: None, names_request: false };
        }
        let error = error_data(&reply["error"]);
        // Our ids are numbers, so other text is not one. Python's SDK writes "server-error" when it has not read an id.
        let names_request = reply["id"].is_u64() || reply["id"].as_str().is_some_and(|id| id.parse::<u64>().is_ok());
        Self { status, message: error.message.to_string(), error: Some(error), names_request }
    }

    /// Whether the server has forgotten our session. MCP says to answer 404 then, but many servers answer 400 or 500.
    async fn means_session_is_lost(&self, client: &Client) -> bool {
        let words = self.message.to_lowercase();
        let mentions_session = mentions_session(&self.message);
        let is_sdk_message =
            SESSION_IS_GONE.iter().any(|start| words.trim_start_matches("bad request: ").starts_with(start));
        match (self.status.as_u16(), self.names_request) {
            (404, false) => true,
            (400, false) if is_sdk_message => true,
            // A wrong guess is harmless here: it starts a new session, but a write is never sent again after a 5xx.
            (500.., false) => mentions_session,
            (404, true) => ping_fails_with(client, self.status, &self.message).await,
            (400 | 500.., _) => mentions_session && ping_fails_with(client, self.status, &self.message).await,
            _ => false,
        }
    }
}

fn mentions_session(message: &str) -> bool {
    let words = message.to_lowercase();
    words.contains("session") || words.contains("not initialized")
}

/// Sends a ping, and tells whether it gets the same status and message as a request did. If so, the error is about our
/// session. If not, it came from a tool that did run, such as one that reports "session not found" about its own data.
async fn ping_fails_with(client: &Client, status: StatusCode, message: &str) -> bool {
    // Several calls may ask at once, and a server tells their pings apart by the id.
    let ping = json!({ "jsonrpc": "2.0", "id": format!("session-check-{}", fastrand::u32(..)), "method": "ping" });
    let is_same = async {
        let response = client.post(&ping, &[]).await.ok().filter(|response| response.status() == status)?;
        if !status.is_success() || content_type(&response) != EVENT_STREAM {
            return Some(Refusal::read(response).await.message == message);
        }
        let mut events = Events::new(response);
        loop {
            let data = events.next_event().await.ok()??.data;
            let refusal = Refusal::of(status, &data);
            if refusal.error.is_some() || parse_json(&data).is_ok_and(|reply| reply.get("result").is_some()) {
                break Some(refusal.message == message);
            }
        }
    };
    tokio::time::timeout(PING_TIMEOUT, is_same).await.ok().flatten().unwrap_or(false)
}

/// The fault for an error that came with HTTP 200, if it means that the server has forgotten our session.
///
/// A tool that ran and took its session down would look just the same, so the request may have run.
pub(super) async fn session_lost_behind_success(client: &Client, error: &ErrorData) -> Option<Fault> {
    let is_lost = client.has_session()
        && mentions_session(&error.message)
        && ping_fails_with(client, StatusCode::OK, &error.message).await;
    is_lost.then(|| {
        let message = format!("the session has expired: {}", excerpt(&error.message));
        Fault::may_have_run(message).with_rejection(Rejection::of(error)).broken()
    })
}

/// Reads a failed response. `Ok` is a JSON-RPC error to deliver as the reply; `Err` is a failure of HTTP itself.
pub(super) async fn refusal(
    client: &Client,
    response: Response,
    is_initialize: bool,
) -> Result<(ErrorData, Rejection), Fault> {
    let status = response.status();
    let retry_after = retry_after(&response);
    let is_page = content_type(&response) == "text/html";
    let moved_to =
        response.headers().get(header::LOCATION).and_then(|location| response.url().join(location.to_str().ok()?).ok());
    let auth_help = matches!(status.as_u16(), 401 | 403).then(|| auth_advice(client, &response, retry_after));
    let refusal = Refusal::read(response).await;
    let session_is_lost = client.has_session() && refusal.means_session_is_lost(client).await;
    let said = if is_page { String::new() } else { excerpt(&refusal.message) };
    let data = refusal.error.as_ref().and_then(|error| error.data.as_ref()).map(|data| excerpt(&data.to_string()));
    let quoting = |ours: &str| if said.is_empty() { ours.to_owned() } else { format!("{ours}: {said}") };
    let answered = quoting(&format!("the server answered HTTP {status}"));
    let rejection = Rejection {
        status: Some(status.as_u16()),
        retry_after,
        ..refusal.error.as_ref().map(Rejection::of).unwrap_or_default()
    };
    let help = advice(status.as_u16(), retry_after);
    let mut fault = match (status.as_u16(), &refusal.error) {
        (401 | 403, _) => Fault::fatal(ErrorKind::Auth, answered).with_help(auth_help.unwrap_or_default()),
        (407, _) => network::proxy_wants_a_login(),
        (429, _) => Fault::did_not_run(answered).with_help(help),
        (400 | 404, _) if session_is_lost => Fault::did_not_run(quoting("the session has expired")).broken(),
        // These often come from a gateway, whose page can mention a session for any reason.
        (502..=504, _) if session_is_lost => Fault::may_have_run(answered).with_help(help).outage(),
        (500.., _) if session_is_lost => Fault::may_have_run(answered).with_help(help).broken(),
        (500.., _) => Fault::may_have_run(answered).with_help(help),
        (300..400, _) => {
            let target = moved_to
                .map_or_else(String::new, |url| format!(" to {}{}", url.origin().ascii_serialization(), url.path()));
            Fault::fatal(
                ErrorKind::Unreachable,
                format!("the server answered HTTP {status}, a redirect{target} that is not followed"),
            )
            .with_help("only a 307 or 308 within one origin is followed; if you trust the new URL, use it directly")
        }
        (400 | 404 | 405, _) if is_initialize && is_retired_sse(client).await => Fault::fatal(
            ErrorKind::Unreachable,
            "the server speaks the retired HTTP+SSE transport, which is not supported",
        )
        .with_help("use its Streamable HTTP endpoint, which often ends in /mcp, or start it over stdio"),
        // If rmcp got this one as a reply, it would report it without its status.
        (_, Some(error)) if is_initialize => {
            let fault = Fault::fatal(ErrorKind::Protocol, format!("the MCP handshake failed: {}", error.message));
            return Err(fault.with_code(error.code.0).with_rejection(rejection));
        }
        (_, Some(error)) => return Ok((error.clone(), rejection)),
        (404 | 405, _) => Fault::fatal(ErrorKind::Unreachable, answered).with_help(help),
        _ => Fault::fatal(ErrorKind::Protocol, answered).with_help(help),
    };
    fault = fault.with_rejection(rejection);
    if let Some(reply) = &refusal.error {
        fault = fault.map_error(|error| with_needed_links(error, reply));
    }
    Err(fault.with_code(status.as_u16().into()).map_error(|error| error.with_detail("data", data.unwrap_or_default())))
}

/// What to do about a status. `status.ts` on Node has the same table.
fn advice(status: u16, retry_after: Option<Duration>) -> String {
    let advice = match status {
        400 | 422 => "the server refused the request as it is: check the arguments and the headers",
        402 => "the server wants payment: check the account's plan or credit",
        403 => "check that these credentials have permission for this",
        404 | 405 | 410 | 501 | 505 => CHECK_THE_URL,
        406 | 415 => "check that the URL is an MCP endpoint, and that nothing changes `Accept` or `Content-Type`",
        408 => "the server gave up on a slow request: check the network, or ask for less at a time",
        413 => "the request is too large for the server: send less at a time",
        414 | 431 => "the URL or the headers are too long for the server: shorten them",
        429 => "the server limits the rate of calls: make fewer at a time",
        502 | 504 => "a gateway got no good answer from the server behind it: check that the server is up",
        503 => "the server is overloaded or down for now",
        500.. => "the fault is on the server's side: see its log",
        _ => "the server refused the request: see its message, or its log",
    };
    match retry_after.map(|wait| wait.as_millis().div_ceil(1000)) {
        Some(seconds @ 1..) => format!("{advice}; it asks for a wait of {seconds} s"),
        _ => advice.to_owned(),
    }
}

/// What to do about a 401 or 403. Logging in again does not cure a 403, unless that names a missing scope.
fn auth_advice(client: &Client, response: &Response, retry_after: Option<Duration>) -> String {
    let log_in = client.authorizer.help(response);
    let mut challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
    let lacks_scope = challenges.any(|value| value.to_str().is_ok_and(|text| text.contains("insufficient_scope")));
    if response.status() == StatusCode::UNAUTHORIZED || lacks_scope || log_in.is_empty() {
        return log_in;
    }
    format!("{}; to use others, {log_in}", advice(403, retry_after))
}

/// The error for a response that has a successful status, but holds no JSON-RPC reply.
pub(super) fn not_mcp(content_type: &str, body: &str) -> Fault {
    if content_type == "text/html" {
        return Fault::fatal(ErrorKind::Protocol, "the URL serves an HTML page, not MCP").with_help(CHECK_THE_URL);
    }
    Fault::fatal(ErrorKind::Protocol, "the server's reply is not a JSON-RPC message that answers this request")
        .with_help(CHECK_THE_URL)
        .map_error(|error| error.with_detail("reply", excerpt(body)))
}

/// The start of a server's text, on one line.
fn excerpt(text: &str) -> String {
    // Cut between words. Only whole secrets are found and hidden, so half of one would be shown.
    let is_in_word = |character: char| character.is_ascii_graphic() && character != '"';
    let shown = match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end_matches(is_in_word)),
        None => text.to_owned(),
    };
    shown.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(text.parse().unwrap_or(u32::MAX).into()));
    }
    Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
}
