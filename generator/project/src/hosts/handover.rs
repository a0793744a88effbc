//! What a host gives its servers, and must give toolbind once they have moved behind it.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use toolbind_codegen::settings::InheritEnv;

use super::Host;
use super::document::Document;
use super::facts::{ENTRY, ServerFacts};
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

/// Whether the host gives this variable only to the servers whose entries name it.
pub(super) fn is_secret(document: &Document, name: &str) -> bool {
    // What other hosts hand over either reached every server before, or is inherited by none.
    document.host == Host::Gemini && GEMINI_SECRETS.iter().any(|it| name.to_uppercase().contains(it))
}

/// Which of toolbind's variables a stdio server gets, beyond the few that every server does.
pub(super) fn inherited(document: &Document, entry: &Value) -> Option<InheritEnv> {
    match document.host {
        Host::Codex => Some(InheritEnv::Names(codex_environment(entry))),
        // Cline and Roo Code pass on only those few, so toolbind's other variables are the secrets of other servers.
        Host::Cline if !document.folder.ends_with(".kiro/settings") => None,
        // The host starts toolbind with the environment that it would give the server.
        _ => Some(InheritEnv::All(true)),
    }
}

/// Keeps a secret that is handed over for one server from the others, which inherit toolbind's environment.
pub(super) fn withhold(document: &Document, servers: &mut [ServerFacts]) {
    let gateways = document.servers.iter().filter(|(key, _)| key.starts_with(ENTRY));
    let earlier = gateways.flat_map(|(_, entry)| pairs(&entry["env"])).map(|(name, _)| name.to_owned());
    let movable = servers.iter().filter_map(|server| server.movable.as_ref().ok());
    let secrets = movable.flat_map(|server| server.secrets.iter().cloned());
    let secrets: Vec<String> = secrets.chain(earlier.filter(|name| is_secret(document, name))).collect();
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
fn codex_environment(entry: &Value) -> Vec<String> {
    CODEX_USUAL.map(str::to_owned).into_iter().chain(codex_variables(entry)).collect()
}
