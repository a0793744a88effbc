//! Turns one server's entry, in any host's format, into an endpoint. Each error text continues the sentence "FILE has a
//! server `name` ...".

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::Value;

use super::document::{Dialect, Document};
use super::syntax;
use super::variables::{self, Translator};
use crate::sdk::Endpoint;

/// Pairs of another host's key and our name for it.
const SYNONYMS: [(&str, &str); 4] =
    [("serverUrl", "url"), ("httpUrl", "url"), ("environment", "env"), ("http_headers", "headers")];

pub(super) fn endpoint(document: &Document, entry: &Value) -> Result<Endpoint, String> {
    translated(document, &Translator::new(document), entry)
}

/// The endpoint, made with a translator that the caller can then ask which variables it met.
pub(super) fn translated(document: &Document, translator: &Translator, entry: &Value) -> Result<Endpoint, String> {
    let Some(mut endpoint) = Endpoint::from_entry(&respelled(entry))? else {
        return Err(match document.dialect {
            Dialect::Zed => "with neither `url` nor `command`; one from an extension runs only in Zed",
            Dialect::Toolbind => "with neither `url` nor `command`; for one that came from a catalog, use --sdk",
            _ => "with neither `url` nor `command`",
        }
        .to_owned());
    };
    match &mut endpoint {
        Endpoint::Http { url, headers } => {
            if matches!(entry["type"].as_str(), Some("ws" | "websocket")) {
                return Err("that uses WebSocket; toolbind needs its Streamable HTTP URL".to_owned());
            }
            *url = translator.text(url, "url")?;
            translator.values(headers, "headers")?;
            add_header_variables(document, entry, headers)?;
        }
        Endpoint::Stdio { command, args, env, cwd } => {
            if !entry["sandboxEnabled"].is_null() && entry["sandboxEnabled"] != false {
                return Err("that VS Code confines (`sandboxEnabled`), which toolbind can't do".to_owned());
            }
            let folder = cwd.as_deref().filter(|cwd| !cwd.is_empty()).map(|cwd| translator.folder(cwd, "cwd"));
            *cwd = folder.transpose()?.or((document.dialect != Dialect::Toolbind).then(|| ".".to_owned()));
            let in_workspace = cwd.as_deref() == Some(".") && !translator.is_for_any_project();
            *command = translator.path(&translator.home(command), "command", in_workspace)?;
            for arg in args {
                *arg = translator.path(arg, "args", in_workspace)?;
            }
            translator.values(env, "env")?;
            // Codex skips a name that is not set. For a server that moves, `inheritEnv` does that at each start.
            let passed = passed_variables(entry)?.into_iter().filter(|(name, _)| !document.is_moving && is_set(name));
            // A server that moves keeps its `envFile`, so that it still follows that file.
            let from_file = if document.is_moving { Vec::new() } else { env_file(document, entry)? };
            for (name, value) in from_file.into_iter().chain(passed) {
                env.entry(name).or_insert(value);
            }
        }
    }
    Ok(endpoint)
}

/// The entry, rewritten with the keys that `mcpServers` uses.
fn respelled(entry: &Value) -> Value {
    let mut usual = entry.clone();
    for (theirs, ours) in SYNONYMS {
        if let Some(value) = entry.get(theirs) {
            usual[ours] = value.clone();
        }
    }
    match &entry["command"] {
        // opencode writes the command and its arguments as one list.
        Value::Array(words) if !words.is_empty() => {
            usual["command"] = words[0].clone();
            usual["args"] = words[1..].iter().chain(entry["args"].as_array().into_iter().flatten()).cloned().collect();
        }
        // Older versions of Zed nest `path`, `args` and `env` under `command`.
        nested @ Value::Object(_) => {
            for (theirs, ours) in [("path", "command"), ("args", "args"), ("env", "env")] {
                usual[ours] = nested[theirs].clone();
            }
        }
        _ => {}
    }
    usual
}

/// Adds the headers that Codex takes from environment variables: `env_http_headers` and `bearer_token_env_var`.
fn add_header_variables(
    document: &Document,
    entry: &Value,
    headers: &mut IndexMap<String, String>,
) -> Result<(), String> {
    let mut added = Vec::new();
    if let Some(table) = entry.get("env_http_headers") {
        for (header, variable) in table.as_object().ok_or("whose `env_http_headers` is not a table")? {
            let (value, name) = (named_variable(variable, "env_http_headers")?, variable.as_str().unwrap_or_default());
            // Codex leaves out a header whose variable is not set, or blank.
            if document.is_moving && !headers.keys().any(|other| other.eq_ignore_ascii_case(header)) {
                added.push((header.as_str(), format!("${{{name}?}}")));
            } else if std::env::var(name).is_ok_and(|value| !value.trim().is_empty()) {
                added.push((header.as_str(), value));
            }
        }
    }
    if let Some(variable) = entry.get("bearer_token_env_var") {
        added.push(("Authorization", format!("Bearer {}", named_variable(variable, "bearer_token_env_var")?)));
    }
    for (name, value) in added {
        headers.retain(|other, _| !other.eq_ignore_ascii_case(name));
        headers.insert(name.to_owned(), value);
    }
    Ok(())
}

/// The names in Codex's `env_vars` that are not set now.
pub(super) fn unset_variables(entry: &Value) -> Vec<String> {
    passed_variables(entry).into_iter().flatten().map(|(name, _)| name).filter(|name| !is_set(name)).collect()
}

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some()
}

/// Codex's `env_vars`: names, or tables with a `name`.
fn passed_variables(entry: &Value) -> Result<Vec<(String, String)>, String> {
    let Some(names) = entry.get("env_vars") else { return Ok(Vec::new()) };
    let names = names.as_array().ok_or("whose `env_vars` is not a list")?.iter().map(|it| it.get("name").unwrap_or(it));
    names.map(|name| Ok((name.as_str().unwrap_or_default().to_owned(), named_variable(name, "env_vars")?))).collect()
}

fn named_variable(name: &Value, field: &str) -> Result<String, String> {
    let name = name.as_str().filter(|name| variables::is_name(name));
    name.map(|name| format!("${{{name}}}")).ok_or_else(|| format!("whose `{field}` does not name a variable"))
}

pub(super) fn env_file_path(document: &Document, entry: &Value) -> Result<Option<PathBuf>, String> {
    let Some(file) = entry.get("envFile") else { return Ok(None) };
    let file = file.as_str().ok_or("whose `envFile` is not a string")?;
    Translator::new(document).file(file, "envFile", &document.workspace).map(Some)
}

fn env_file(document: &Document, entry: &Value) -> Result<Vec<(String, String)>, String> {
    let Some(file) = env_file_path(document, entry)? else { return Ok(Vec::new()) };
    let pairs = syntax::dotenv(&file).map_err(|problem| format!("whose `envFile` {} {problem}", file.display()))?;
    Ok(pairs.into_iter().map(|(name, value)| (name, variables::literal(&value))).collect())
}
