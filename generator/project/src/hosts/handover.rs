//! What a host gives its servers, and must give toolbind once they have moved behind it.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

use super::Host;
use super::document::Document;
use super::facts::ServerFacts;
use super::variables::{self, INPUT_PREFIX};
use crate::sdk::strays::pairs;
use crate::sdk::{Endpoint, WORKSPACE};

/// What Codex passes to every server, beyond what toolbind does.
const CODEX_USUAL: [&str; 5] = ["LANG", "LC_ALL", "TMPDIR", "TZ", "__CF_USER_TEXT_ENCODING"];
/// What Codex itself reads to reach an HTTP server, and does not pass to a stdio server such as toolbind.
pub(super) const CODEX_NETWORK: [&str; 10] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];
/// Gemini passes no variable whose name has one of these in it, unless the entry sets it.
const GEMINI_SECRETS: [&str; 14] = [
    "AUTH",
    "CERT",
    "CLIENT_ID",
    "CONNECTION_STRING",
    "CREDENTIAL",
    "CREDS",
    "DATABASE_URL",
    "DB_URI",
    "KEY",
    "PASSW",
    "PRIVATE",
    "SECRET",
    "TOKEN",
    "WEBHOOK_URL",
];

/// Those of an entry's variables that the `toolbind` entry must set. `used` has each with the host's text for it.
pub(super) fn variables(document: &Document, mut used: IndexMap<String, String>) -> IndexMap<String, String> {
    used.retain(|name, _| match document.host {
        _ if ["HOME", "PATH", "USERPROFILE"].contains(&name.as_str()) => false,
        _ if name == WORKSPACE || name.starts_with(INPUT_PREFIX) => true,
        Host::Cline | Host::Cursor | Host::Gemini | Host::Windsurf => true,
        // These pass on their whole environment, or expand no variables.
        _ => false,
    });
    used
}

/// A server's `cwd` for a file that is not in its project. The error completes "it stays, since ...".
pub(super) fn folder(
    document: &Document,
    cwd: Option<String>,
    handed_over: &mut IndexMap<String, String>,
) -> Result<Option<String>, String> {
    let Some(cwd) = cwd.or(document.project.as_ref().map(|_| ".".to_owned())) else { return Ok(None) };
    if cwd.starts_with("${") || Path::new(&cwd).has_root() {
        return Ok(Some(cwd));
    }
    let base = match (&document.project, document.host) {
        (Some(project), _) => variables::literal(&project.to_string_lossy()),
        (None, _) if cwd == "." => return Ok(None),
        (None, Host::Cursor | Host::VsCode) => {
            handed_over.insert(WORKSPACE.to_owned(), "${workspaceFolder}".to_owned());
            format!("${{{WORKSPACE}}}")
        }
        (None, _) => return Err("its `cwd` is relative to whichever project is open".to_owned()),
    };
    Ok(Some(if cwd == "." { base } else { format!("{base}/{}", cwd.trim_start_matches("./")) }))
}

/// Keeps a secret that is handed over for one server from the others, which inherit toolbind's environment.
pub(super) fn withhold(host: Host, gateway: Option<&Value>, servers: &mut [ServerFacts]) {
    // What other hosts hand over either reached every server before, or has a name that no server inherits.
    if host != Host::Gemini {
        return;
    }
    let is_secret = |name: &String| GEMINI_SECRETS.iter().any(|it| name.to_uppercase().contains(it));
    let earlier = gateway.into_iter().flat_map(|entry| pairs(&entry["env"])).map(|(name, _)| name.to_owned());
    let movable = servers.iter().filter_map(|server| server.movable.as_ref().ok());
    let secrets: Vec<String> =
        movable.flat_map(|server| server.handed_over.keys().cloned()).chain(earlier).filter(is_secret).collect();
    for server in servers.iter_mut().filter_map(|server| server.movable.as_mut().ok()) {
        if let Endpoint::Stdio { env, .. } = &mut server.endpoint {
            for name in secrets.iter().filter(|name| !server.handed_over.contains_key(*name)) {
                env.entry(name.clone()).or_default();
            }
        }
    }
}

/// Every variable that a Codex entry names, for its server or for a header.
pub(super) fn codex_variables(entry: &Value) -> Vec<String> {
    let passed = entry["env_vars"].as_array().into_iter().flatten().map(|it| it.get("name").unwrap_or(it));
    let in_headers = pairs(&entry["env_http_headers"]).map(|(_, name)| name).chain([&entry["bearer_token_env_var"]]);
    passed.chain(in_headers).filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The variables that Codex gives a stdio server.
pub(super) fn codex_environment(entry: &Value) -> Vec<String> {
    CODEX_USUAL.map(str::to_owned).into_iter().chain(codex_variables(entry)).collect()
}
