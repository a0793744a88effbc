//! What an HTTP failure says about the request that met it.

use std::time::{Duration, SystemTime};

use reqwest::{Response, header};
use rmcp::model::{ErrorData, JsonRpcMessage};

use super::{
    client::{Client, read_body},
    content_type,
    events::is_retired_sse,
};
use crate::{ErrorKind, fault::Fault, transport::message::parse_message};

const EXCERPT_CHARS: usize = 300;
const CHECK_THE_URL: &str = "check the URL: an MCP endpoint often ends in /mcp";

/// The JSON-RPC error that a failed response carries, or the fault that it stands for.
pub(super) async fn refusal(client: &Client, response: Response, is_initialize: bool) -> Result<ErrorData, Fault> {
    let status = response.status();
    let retry_after = retry_after(&response);
    let is_page = content_type(&response) == "text/html";
    let moved_to =
        response.headers().get(header::LOCATION).and_then(|location| response.url().join(location.to_str().ok()?).ok());
    let auth_help = matches!(status.as_u16(), 401 | 403).then(|| client.authorizer.help(&response));
    let body = read_body(response).await.unwrap_or_default();
    let about_session =
        client.has_session() && ["session", "not initialized"].iter().any(|words| body.to_lowercase().contains(words));
    let answered = format!("the server answered HTTP {status}");
    let mut fault = match (status.as_u16(), parse_message(&body)) {
        (401 | 403, _) => Fault::fatal(ErrorKind::Auth, answered).with_help(auth_help.unwrap_or_default()),
        (429, _) => Fault::did_not_run(answered),
        (404, _) if client.has_session() => Fault::did_not_run("the session has expired").broken(),
        (400, _) if about_session => Fault::did_not_run("the session has expired").broken(),
        (500.., _) if about_session => Fault::may_have_run(answered).broken(),
        (500.., _) => Fault::may_have_run(answered),
        (300..400, _) => {
            let target = moved_to
                .map_or_else(String::new, |url| format!(" to {}{}", url.origin().ascii_serialization(), url.path()));
            Fault::fatal(ErrorKind::Unreachable, format!("{answered}, a redirect{target} that is not followed"))
                .with_help("only a 307 or 308 within one origin is followed; if you trust the new URL, use it directly")
        }
        (400 | 404 | 405, _) if is_initialize && is_retired_sse(client).await => Fault::fatal(
            ErrorKind::Unreachable,
            "the server speaks the retired HTTP+SSE transport, which is not supported",
        )
        .with_help("use its Streamable HTTP endpoint, which often ends in /mcp, or start it over stdio"),
        (_, Some(JsonRpcMessage::Error(failure))) => return Ok(failure.error),
        (404 | 405, _) => Fault::fatal(ErrorKind::Unreachable, answered).with_help(CHECK_THE_URL),
        _ => Fault::fatal(ErrorKind::Protocol, answered),
    };
    fault.retry_after = retry_after;
    let shown = if is_page { String::new() } else { excerpt(&body) };
    Err(fault.with_code(status.as_u16().into()).map_error(|error| error.with_detail("reply", shown)))
}

/// A successful response that holds no JSON-RPC reply.
pub(super) fn not_mcp(content_type: &str, body: &str) -> Fault {
    if content_type == "text/html" {
        return Fault::fatal(ErrorKind::Protocol, "the URL serves an HTML page, not MCP").with_help(CHECK_THE_URL);
    }
    Fault::fatal(ErrorKind::Protocol, "the server's reply is not a JSON-RPC message")
        .with_help(CHECK_THE_URL)
        .map_error(|error| error.with_detail("reply", excerpt(body)))
}

/// Whole words only: a secret that was cut in two would no longer be recognised and hidden.
fn excerpt(body: &str) -> String {
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= EXCERPT_CHARS
    };
    body.split_whitespace().take_while(fits).collect::<Vec<_>>().join(" ")
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}
