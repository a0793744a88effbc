//! Finds the credentials before a host's name. It works on text, since such a URL often does not parse.

use std::{net::Ipv4Addr, ops::Range};

use super::names::is_name_char;

/// Where the `user:password` of a URL is. The password may have a bare `/`, `?`, `#` or `@` in it.
pub fn user_info(url: &str) -> Option<Range<usize>> {
    let start = url.split(['?', '#']).next()?.find("://")? + "://".len();
    let rest = &url[start..];
    let authority = rest.split(['/', '?', '#']).next()?;
    // Ignore an `@` that starts a path segment, as in `/@scope/pkg`, or is in a query's value. Both are common, and end
    // no password.
    let query_value = rest.find('?').and_then(|mark| Some(mark + rest[mark..].find('=')?)).unwrap_or(rest.len());
    let likely = rest[..query_value].rmatch_indices('@').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('/'));
    let end = match authority.split_once(':') {
        None => authority.rfind('@'),
        Some((host, _)) if host.contains('[') => authority.rfind('@'),
        Some(_) if authority.contains('@') => likely,
        Some((_, port)) if port.contains(|c: char| !c.is_ascii_digit() && c != '$') => likely.or(rest.rfind('@')),
        Some((host, port)) if is_surely_an_address(host, port) => None,
        Some(_) => likely,
    };
    Some(start..start + end?)
}

/// Whether `host:port` is certainly an address. In `me:123/x@host`, it is really a user and the start of a password.
fn is_surely_an_address(host: &str, port: &str) -> bool {
    host == "localhost"
        || host.parse::<Ipv4Addr>().is_ok()
        || port.starts_with('$')
        || matches!(port, "80" | "443")
        || (host.contains('.') && matches!(port.len(), 4 | 5))
}

/// Where a URL's password is. Over HTTP, a user name without one is a token.
pub fn credential(url: &str) -> Option<(&'static str, Range<usize>)> {
    let user = user_info(url)?;
    match url[user.clone()].find(':').filter(|colon| colon + 1 < user.len()) {
        Some(colon) => Some(("password", user.start + colon + 1..user.end)),
        None => url.to_ascii_lowercase().starts_with("http").then_some(("user", user)),
    }
}

/// The password of an address with no `://`, such as `me:password@tcp(host)/db`.
pub fn bare_password(text: &str) -> Option<Range<usize>> {
    let (login, host) = text.rsplit_once('@')?;
    let (user, password) = login.split_once(if text.starts_with("jdbc:oracle:") { '/' } else { ':' })?;
    let is_package = matches!(user, "npm" | "jsr" | "github" | "mailto") || host.starts_with("sha256:");
    let is_login = user.chars().all(|c| is_name_char(c) || c == ':') && !login.contains(' ') && !text.contains("://");
    (is_login && !is_package && !password.is_empty()).then(|| user.len() + 1..login.len())
}
