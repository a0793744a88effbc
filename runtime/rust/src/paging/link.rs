//! Reads the links of HAL, JSON:API, OData and lists with `rel`. A link is never fetched: only its query is used.

use serde_json::Value;

use super::values::plain;

/// The address of a link object, or of the first in an array of them.
pub(super) fn address(link: &Value) -> Option<&Value> {
    let object = link.get(0).unwrap_or(link);
    ["href", "url", "uri"].into_iter().filter_map(|key| object.get(key)).find(|url| url.is_null() || url.is_string())
}

/// Each relation of an entry in a list of links, with the entry's address.
pub(super) fn relations(link: &Value) -> Vec<(String, &Value)> {
    let Some(url) = address(link) else { return Vec::new() };
    let rel = if link["rel"].is_null() { &link["relation"] } else { &link["rel"] };
    let names = rel.as_array().map_or(std::slice::from_ref(rel), Vec::as_slice);
    names.iter().filter_map(Value::as_str).flat_map(|name| name.split(' ')).map(|name| (plain(name), url)).collect()
}

pub(super) fn looks_like_url(text: &str) -> bool {
    text.contains("://") || text.contains('?')
}

/// The value of the first of `names` that the query has. A URI template's `{...}` ends the query.
pub(super) fn parameter(url: &str, names: &[String]) -> Option<String> {
    let (_, query) = url.split_once('?')?;
    let end = ["#", "{&", "{?"].into_iter().filter_map(|mark| query.find(mark)).min().unwrap_or(query.len());
    // The URL standard ignores spaces and control characters at the end, and tabs and line ends anywhere.
    let query = query[..end].trim_end_matches(|c: char| c <= ' ').replace(['\t', '\n', '\r'], "");
    let pairs = form_urlencoded::parse(query.as_bytes());
    let pairs: Vec<_> = pairs.map(|(key, value)| (plain(&key), value)).collect();
    names.iter().find_map(|name| pairs.iter().find(|(key, _)| key == name).map(|(_, value)| value.to_string()))
}
