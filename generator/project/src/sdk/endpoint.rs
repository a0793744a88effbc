//! Where a server is, in the usual `mcpServers` form.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

/// The properties of an `mcpServers` entry that make up its endpoint.
pub(super) const KEYS: [&str; 6] = ["url", "headers", "command", "args", "env", "cwd"];

/// How to reach a server. Any string may hold `${VAR}` or `${VAR:-default}`.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Endpoint {
    /// A Streamable HTTP server.
    Http {
        /// The server's URL.
        url: String,
        /// Sent with every request.
        #[serde(skip_serializing_if = "IndexMap::is_empty")]
        headers: IndexMap<String, String>,
    },
    /// A program that speaks MCP on its standard input and output.
    Stdio {
        /// The program.
        command: String,
        /// Its arguments.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        args: Vec<String>,
        /// Added to its minimal environment.
        #[serde(skip_serializing_if = "IndexMap::is_empty")]
        env: IndexMap<String, String>,
        /// Its working folder, absolute or relative to the SDK folder.
        #[serde(skip_serializing_if = "Option::is_none")]
        cwd: Option<String>,
    },
}

impl Endpoint {
    /// Reads an `mcpServers` entry. An empty one has no endpoint. The error completes "has a server `name` ...".
    pub(crate) fn from_entry(entry: &Value) -> Result<Option<Self>, String> {
        if !entry.is_object() {
            return Err("that is not an object with `url` or `command`".into());
        }
        let (headers, env) = (table(&entry["headers"], "headers")?, table(&entry["env"], "env")?);
        let (args, cwd) = (list(&entry["args"], "args")?, text(&entry["cwd"], "cwd")?);
        match (text(&entry["url"], "url")?, text(&entry["command"], "command")?) {
            (Some(_), Some(_)) => Err("with both `url` and `command`".into()),
            _ if [&entry["type"], &entry["transport"], &entry["transport"]["type"]].into_iter().any(is_sse) => {
                Err("that uses the retired HTTP+SSE transport; toolbind needs its Streamable HTTP URL".into())
            }
            (Some(url), None) => Ok(Some(Self::Http { url: url.trim().to_owned(), headers })),
            (None, Some(command)) => Ok(Some(Self::Stdio { command, args, env, cwd })),
            (None, None) if headers.is_empty() && args.is_empty() && env.is_empty() => Ok(None),
            (None, None) => Err("with neither `url` nor `command`".into()),
        }
    }

    /// The endpoint as an entry of `mcpServers`.
    pub fn to_json(&self) -> Value {
        json!(self)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Endpoint({})", self.without_secrets("hidden").0.to_json())
    }
}

fn is_sse(transport: &Value) -> bool {
    transport.as_str().is_some_and(|name| name.eq_ignore_ascii_case("sse"))
}

fn text(value: &Value, field: &str) -> Result<Option<String>, String> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone())),
        _ => Err(format!("whose `{field}` is not a string")),
    }
}

/// Reads a string. It also takes a number or a boolean, since people leave the quotes off values such as `8080` and
/// `true`.
fn scalar(value: &Value, field: &str) -> Result<Option<String>, String> {
    if value.is_number() || value.is_boolean() { Ok(Some(value.to_string())) } else { text(value, field) }
}

fn list(value: &Value, field: &str) -> Result<Vec<String>, String> {
    let refusal = || format!("whose `{field}` is not a list of strings");
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => {
            items.iter().map(|item| scalar(item, field).ok().flatten().ok_or_else(refusal)).collect()
        }
        _ => Err(refusal()),
    }
}

/// A name whose value is null is left out.
fn table(value: &Value, field: &str) -> Result<IndexMap<String, String>, String> {
    let pair = |(name, value): (&String, &Value)| {
        let value = scalar(value, &format!("{field}.{name}")).transpose()?;
        Some(value.map(|value| (name.clone(), value)))
    };
    match value {
        Value::Null => Ok(IndexMap::new()),
        Value::Object(pairs) => pairs.iter().filter_map(pair).collect(),
        _ => Err(format!("whose `{field}` is not an object of names and values")),
    }
}
