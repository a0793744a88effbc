//! Where a server is, in the usual `mcpServers` form.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The properties of an `mcpServers` entry that make up its endpoint.
pub(super) const KEYS: [&str; 6] = ["url", "headers", "command", "args", "env", "cwd"];

/// How to reach a server. Any string may hold `${VAR}` or `${VAR:-default}`.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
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
    pub(crate) fn to_json(&self) -> Value {
        json!(self)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Endpoint({})", self.without_secrets("hidden").0.to_json())
    }
}

/// An `mcpServers` entry as it is written.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `url` or `command`")]
pub(super) struct Entry {
    url: Option<String>,
    headers: IndexMap<String, String>,
    command: Option<String>,
    args: Vec<String>,
    env: IndexMap<String, String>,
    cwd: Option<String>,
}

impl Entry {
    /// An empty entry has no endpoint. The error completes "has a server `name` ...".
    pub(super) fn into_endpoint(self) -> Result<Option<Endpoint>, &'static str> {
        let Self { url, headers, command, args, env, cwd } = self;
        match (url, command) {
            (Some(_), Some(_)) => Err("with both `url` and `command`"),
            (Some(url), None) => Ok(Some(Endpoint::Http { url, headers })),
            (None, Some(command)) => Ok(Some(Endpoint::Stdio { command, args, env, cwd })),
            (None, None) if headers.is_empty() && args.is_empty() && env.is_empty() => Ok(None),
            (None, None) => Err("with neither `url` nor `command`"),
        }
    }
}
