//! The names and URIs that hosts get. Each says whose it is, so two servers never clash.
//!
//! A server's name has neither a dot nor a slash, so the first of those ends it.

use serde_json::Value;
use wildmatch::WildMatch;

const SCHEME: &str = "toolbind://";

pub(super) fn prompt_for_host(server: &str, name: &str) -> String {
    format!("{server}.{name}")
}

/// The server's own URI follows unescaped, so that a template is still a template.
pub(super) fn uri_for_host(server: &str, uri: &str) -> String {
    format!("{SCHEME}{server}/{uri}")
}

/// The server and its own name for the prompt. That name is empty if there is no dot.
pub(super) fn split_prompt(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

/// The server and its own URI, or `None` if this URI is not one of ours.
pub(super) fn split_uri(uri: &str) -> Option<(&str, &str)> {
    let rest = uri.strip_prefix(SCHEME)?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

/// Rewrites the `uri` of a link or of a resource's contents.
pub(super) fn rewrite_uri(server: &str, holder: &mut Value) {
    if let Some(Value::String(uri)) = holder.get_mut("uri") {
        *uri = uri_for_host(server, uri);
    }
}

/// Whether `uri` has the fixed parts of an RFC 6570 template. Only the server can tell whether it has that resource.
/// A template that leaves even the scheme open fits nothing, since it would fit the URIs of all other servers.
pub(super) fn may_expand_to(template: &str, uri: &str) -> bool {
    let fixed_parts = template.split('{').map(|piece| piece.split_once('}').map_or(piece, |(_, fixed)| fixed));
    have_same_scheme(template, uri) && WildMatch::new(&Vec::from_iter(fixed_parts).join("*")).matches(uri)
}

/// Whether a host can fetch `uri` by itself.
pub(super) fn is_on_the_web(uri: &str) -> bool {
    have_same_scheme(uri, "https:") || have_same_scheme(uri, "http:")
}

/// Whether any server might link to `uri`, whatever it lists.
pub(super) fn has_common_scheme(uri: &str) -> bool {
    is_on_the_web(uri) || have_same_scheme(uri, "file:")
}

pub(super) fn have_same_scheme(one: &str, other: &str) -> bool {
    one.split_once(':').zip(other.split_once(':')).is_some_and(|(one, other)| one.0.eq_ignore_ascii_case(other.0))
}
