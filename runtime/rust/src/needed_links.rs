//! Error -32042: the call can't go on until the user has visited a link. `needed-links.ts` on Node has the same rules.

use rmcp::model::ErrorData;
use serde_json::Value;

use crate::Error;

const LINKS_ARE_NEEDED: i32 = -32042;
const MOST_LINKS: usize = 10;

/// Adds the links of the server's `reply` to the error's message, since that is all that many callers show.
pub(crate) fn with_needed_links(error: Error, reply: &ErrorData) -> Error {
    let requests = reply.data.as_ref().filter(|_| reply.code.0 == LINKS_ARE_NEEDED).map(|data| &data["elicitations"]);
    let links: Vec<(String, String)> = (requests.and_then(Value::as_array).into_iter().flatten())
        .map(|request| (one_line(&request["url"]), one_line(&request["message"])))
        .filter(|(url, _)| !url.is_empty())
        .collect();
    if links.is_empty() {
        return error;
    }
    let shown = &links[..links.len().min(MOST_LINKS)];
    let describe = |(url, why): &(String, String)| if why.is_empty() { url.clone() } else { format!("{url} ({why})") };
    let more = (links.len() > shown.len()).then(|| format!("{} more", links.len() - shown.len()));
    let list = shown.iter().map(describe).chain(more).collect::<Vec<_>>().join(" and ");
    let message = format!("{}; the user must first open {list}", error.message());
    error
        .with_message(message)
        .with_links(shown.iter().map(|(url, _)| url))
        .with_help("show the link to the user, and call again once they have finished there")
}

fn one_line(text: &Value) -> String {
    let words = text.as_str().unwrap_or_default().split(|it: char| it.is_whitespace() || it.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
