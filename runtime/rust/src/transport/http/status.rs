//! What an HTTP failure says about the request that met it.

use std::time::{Duration, SystemTime};

use reqwest::{Response, StatusCode, header};
use rmcp::model::ErrorData;
use serde_json::json;

use super::{
    client::{Client, read_body},
    content_type,
    events::is_retired_sse,
};
use crate::{
    ErrorKind,
    fault::Fault,
    transport::message::{error_data, parse_json},
};

const EXCERPT_CHARS: usize = 500;
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// How the MCP SDKs begin their message about a session that they don't have.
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
    /// The server's words: the message of a JSON-RPC error, or else the body.
    message: String,
    error: Option<ErrorData>,
    /// It is a JSON-RPC error with a request's id, so the tool itself may have raised it.
    names_request: bool,
}

impl Refusal {
    async fn read(response: Response) -> Self {
        let status = response.status();
        let body = read_body(response).await.unwrap_or_default();
        let reply = parse_json(&body).unwrap_or_default();
        if !reply["error"]["code"].is_i64() {
            return Self { status, message: body.trim().to_owned(), error: None, names_request: false };
        }
        let error = error_data(&reply["error"]);
        // Our ids are numbers. Python's SDK writes "server-error" where it has read none.
        let names_request = reply["id"].is_u64() || reply["id"].as_str().is_some_and(|id| id.parse::<u64>().is_ok());
        Self { status, message: error.message.to_string(), error: Some(error), names_request }
    }

    async fn is_of_lost_session(&self, client: &Client) -> bool {
        let words = self.message.to_lowercase();
        let hints = words.contains("session") || words.contains("not initialized");
        let is_of_an_sdk =
            SESSION_IS_GONE.iter().any(|start| words.trim_start_matches("bad request: ").starts_with(start));
        match (self.status.as_u16(), self.names_request) {
            (404, false) => true,
            (400, false) if is_of_an_sdk => true,
            // After a 5xx no write is sent again, so a hint is enough to start a new session.
            (500.., false) => hints,
            (404, true) => self.meets_a_ping_too(client).await,
            (400 | 500.., _) => hints && self.meets_a_ping_too(client).await,
            _ => false,
        }
    }

    /// A tool's own error may speak of a session too. If a ping is refused in the same words, they are not the tool's.
    async fn meets_a_ping_too(&self, client: &Client) -> bool {
        let ping = json!({ "jsonrpc": "2.0", "id": "session-check", "method": "ping" });
        let is_same = async {
            match client.post(&ping, &[]).await {
                Ok(response) if response.status() == self.status => Self::read(response).await.message == self.message,
                _ => false,
            }
        };
        tokio::time::timeout(PING_TIMEOUT, is_same).await.unwrap_or(false)
    }
}

/// The JSON-RPC error that a failed response carries, or the fault that it stands for.
pub(super) async fn refusal(client: &Client, response: Response, is_initialize: bool) -> Result<ErrorData, Fault> {
    let status = response.status();
    let retry_after = retry_after(&response);
    let is_page = content_type(&response) == "text/html";
    let moved_to =
        response.headers().get(header::LOCATION).and_then(|location| response.url().join(location.to_str().ok()?).ok());
    let auth_help = matches!(status.as_u16(), 401 | 403).then(|| client.authorizer.help(&response));
    let refusal = Refusal::read(response).await;
    let session_is_lost = client.has_session() && refusal.is_of_lost_session(client).await;
    let said = if is_page { String::new() } else { excerpt(&refusal.message) };
    let data = refusal.error.as_ref().and_then(|error| error.data.as_ref()).map(|data| excerpt(&data.to_string()));
    let quoting = |ours: &str| if said.is_empty() { ours.to_owned() } else { format!("{ours}: {said}") };
    let answered = quoting(&format!("the server answered HTTP {status}"));
    let mut fault = match (status.as_u16(), refusal.error) {
        (401 | 403, _) => Fault::fatal(ErrorKind::Auth, answered).with_help(auth_help.unwrap_or_default()),
        (429, _) => Fault::did_not_run(answered),
        (400 | 404, _) if session_is_lost => Fault::did_not_run(quoting("the session has expired")).broken(),
        (500.., _) if session_is_lost => Fault::may_have_run(answered).broken(),
        (500.., _) => Fault::may_have_run(answered),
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
        (_, Some(error)) => return Ok(error),
        (404 | 405, _) => Fault::fatal(ErrorKind::Unreachable, answered).with_help(CHECK_THE_URL),
        _ => Fault::fatal(ErrorKind::Protocol, answered),
    };
    fault.retry_after = retry_after;
    Err(fault.with_code(status.as_u16().into()).map_error(|error| error.with_detail("data", data.unwrap_or_default())))
}

/// A successful response that holds no JSON-RPC reply.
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
    // A secret that was cut in two would no longer be recognised and hidden, so the cut is between words.
    let is_in_word = |character: char| character.is_ascii_graphic() && character != '"';
    let shown = match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end_matches(is_in_word)),
        None => text.to_owned(),
    };
    shown.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}
