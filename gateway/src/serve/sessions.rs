//! Session ids for HTTP clients on a protocol revision before 2026-07-28, although the gateway keeps no sessions.
//!
//! Such a client says only in `initialize` whether it can ask its user, but sends its session id with every request. So
//! the id holds all that we need to remember: a UUID that tells clients apart, then `.forms` and `.links` for the kinds
//! of elicitation that the client can show. Any replica accepts any session id.

use axum::http::{HeaderMap, HeaderValue};
use uuid::Uuid;

use crate::prompt::Abilities;

const HEADER: &str = "mcp-session-id";
/// The endings of the ids of clients that can elicit.
const ENDINGS: [(&str, Abilities); 3] = [
    (".forms", Abilities { forms: true, links: false }),
    (".links", Abilities { forms: false, links: true }),
    (".forms.links", Abilities { forms: true, links: true }),
];

/// Puts a new session id among the headers of the response to `initialize`.
pub(super) fn open(headers: &mut HeaderMap, abilities: Abilities) {
    let ending = ENDINGS.iter().find(|(_, meaning)| *meaning == abilities).map_or("", |(ending, _)| *ending);
    let id = HeaderValue::try_from(format!("{}{ending}", Uuid::new_v4())).expect("a UUID is ASCII");
    headers.insert(HEADER, id);
}

/// The session id of a request.
pub(super) fn id(headers: &HeaderMap) -> Option<&str> {
    headers.get(HEADER)?.to_str().ok()
}

/// What the client of a request can show, or `None` if it can't elicit. An id of an unknown form promises nothing.
pub(super) fn abilities(headers: &HeaderMap) -> Option<Abilities> {
    let id = id(headers)?;
    let ending = &id[id.find('.')?..];
    ENDINGS.iter().find(|(known, _)| *known == ending).map(|(_, abilities)| *abilities)
}
