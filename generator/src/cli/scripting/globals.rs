//! The global under which a script finds each server.

use crate::model::names;

/// What the sandbox adds to the language's globals.
pub(super) const SANDBOX: &str = "AbortController AbortSignal DOMException InternalError TextDecoder TextEncoder URL \
    URLSearchParams atob btoa clearImmediate clearInterval clearTimeout console performance queueMicrotask \
    setImmediate setInterval setTimeout structuredClone";

/// The exports of `client.js` that need no import.
pub(super) const CLIENT: &str = "McpError callMcpTool closeMcp readMcpResource";

/// The language's own globals that start in lower case, as a server's does, and what the global object inherits.
const LANGUAGE: &str = "constructor decodeURI decodeURIComponent encodeURI encodeURIComponent escape globalThis \
    hasOwnProperty isFinite isNaN isPrototypeOf parseFloat parseInt propertyIsEnumerable toLocaleString toString \
    unescape valueOf";

/// A global for each of `servers`, in their order. Each is free, and no two are the same.
pub(in crate::cli) fn assign(servers: &[&str]) -> Vec<String> {
    let wanted: Vec<String> = servers.iter().map(|server| preferred(server)).collect();
    let mut given: Vec<String> = Vec::new();
    for own in &wanted {
        // A numbered name must not take what a later server wants.
        let is_free = |name: &str| {
            given.iter().all(|other| other != name) && (name == own || wanted.iter().all(|other| other != name))
        };
        given.push(names::numbered(own, "", is_free));
    }
    given
}

fn preferred(server: &str) -> String {
    let name = names::global(server);
    let is_taken = [SANDBOX, CLIENT, LANGUAGE].iter().flat_map(|list| list.split(' ')).any(|taken| taken == name);
    if is_taken { format!("{name}_") } else { name }
}
