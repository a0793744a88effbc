//! Turns one server's entry, in any host's format, into an endpoint. Each error text continues the sentence "FILE has a
//! server `name` ...".

use indexmap::IndexMap;
use serde_json::Value;

use super::document::{Document, Dialect};
use super::syntax;
use super::variables::{self, Translator};
use crate::sdk::Endpoint;

/// Pairs of another host's key and our name for it.
const SYNONYMS: [(&str, &str); 4] =
    [("serverUrl", "url"), ("httpUrl", "url"), ("environment", "env"), ("http_headers", "headers")];

pub(super) fn endpoint(document: &Document, entry: &Value) -> Result<Endpoint, String> {
    let Some(mut endpoint) = Endpoint::from_entry(&respelled(entry))? else {
        return Err(match document.dialect {
            Dialect::Zed => "with neither `url` nor `command`; one from an extension runs only in Zed",
            Dialect::Toolbind => "with neither `url` nor `command`; for one that came from a catalog, use --sdk",
            _ => "with neither `url` nor `command`",
        }
        .to_owned());
    };
    let translator = Translator::new(document);
    match &mut endpoint {
        Endpoint::Http { url, headers } => {
            if matches!(entry["type"].as_str(), Some("ws" | "websocket")) {
                return Err("that uses WebSocket; toolbind needs its Streamable HTTP URL".to_owned());
            }
            *url = translator.text(url, "url")?;
            translator.values(headers, "headers")?;
            add_header_variables(entry, headers)?;
        }
        Endpoint::Stdio { command, args, env, cwd } => {
            let folder = cwd.as_deref().filter(|cwd| !cwd.is_empty()).map(|cwd| translator.folder(cwd, "cwd"));
            *cwd = folder.transpose()?.or((document.dialect != Dialect::Toolbind).then(|| ".".to_owned()));
            let in_workspace = cwd.as_deref() == Some(".");
            *command = translator.path(&translator.home(command), "command", in_workspace)?;
            for arg in args {
                *arg = translator.path(arg, "args", in_workspace)?;
            }
            translator.values(env, "env")?;
            for (name, value) in env_file(document, entry)?.into_iter().chain(passed_variables(entry)?) {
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
fn add_header_variables(entry: &Value, headers: &mut IndexMap<String, String>) -> Result<(), String> {
    let mut set = |name: &str, value: String| {
        headers.retain(|other, _| !other.eq_ignore_ascii_case(name));
        headers.insert(name.to_owned(), value);
    };
    if let Some(table) = entry.get("env_http_headers") {
        for (name, variable) in table.as_object().ok_or("whose `env_http_headers` is not a table")? {
            set(name, named_variable(variable, "env_http_headers")?);
        }
    }
    if let Some(variable) = entry.get("bearer_token_env_var") {
        set("Authorization", format!("Bearer {}", named_variable(variable, "bearer_token_env_var")?));
    }
    Ok(())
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

fn env_file(document: &Document, entry: &Value) -> Result<Vec<(String, String)>, String> {
    let Some(file) = entry.get("envFile") else { return Ok(Vec::new()) };
    let file = file.as_str().ok_or("whose `envFile` is not a string")?;
    let file = Translator::new(document).file(file, "envFile", &document.workspace)?;
    let pairs = syntax::dotenv(&file).map_err(|problem| format!("whose `envFile` {} {problem}", file.display()))?;
    Ok(pairs.into_iter().map(|(name, value)| (name, variables::literal(&value))).collect())
}
