//! What `setup` must know of a host's file, so that its servers can move behind one entry with nothing lost.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::Host;
use crate::sdk::Endpoint;

/// The name of the entry that `setup` writes.
pub(crate) const ENTRY: &str = "toolbind";

/// The keys from the top of a file down to a value.
pub(crate) type KeyPath = Vec<String>;

/// A host's file, as `setup` needs it.
pub(crate) struct HostFacts {
    pub host: Host,
    /// The file's own servers come first, even if there are none. `~/.claude.json` also has a scope for each project
    /// that has servers.
    pub scopes: Vec<Scope>,
    /// For the user: what toolbind can't see or did not carry over.
    pub warnings: Vec<String>,
}

/// Servers that the host loads together. Each scope gets its own `toolbind` entry.
pub(crate) struct Scope {
    /// The table that the `toolbind` entry goes into.
    pub table: KeyPath,
    /// The project that the servers are for, and start in. Without one they are for every project, and start in
    /// whichever folder the host starts toolbind in.
    pub project: Option<PathBuf>,
    /// Every entry but the one named `toolbind`.
    pub servers: Vec<ServerFacts>,
    /// The entry named `toolbind`, as the file has it.
    pub entry: Option<Value>,
    /// How the host would treat that entry.
    pub gateway: GatewayFacts,
}

/// One entry of a host's file.
pub(crate) struct ServerFacts {
    /// Its name in the file.
    pub key: String,
    /// A slug that no other server of the scope has.
    pub name: String,
    /// Where it is in the file. The last key is `key`.
    pub path: KeyPath,
    /// The error says why it stays in the host, and completes "`key` stays, since ...".
    pub movable: Result<Movable, String>,
}

/// A server that can move. Its globs are over the names of its own tools, with no `SERVER.` before them.
pub(crate) struct Movable {
    /// With variables as toolbind's own file has them. A `cwd` is absolute if the scope has a project.
    pub endpoint: Endpoint,
    /// For `settings.NAME`: the user's own settings, and `filter`, `inheritEnv` and `timeoutMs` as the host has them.
    pub settings: Map<String, Value>,
    /// For the entry's `envFile`. Its values are not in `endpoint`.
    pub env_file: Option<String>,
    /// For the entry's `oauth`.
    pub oauth: Option<Value>,
    /// The tools that the host has a rule to ask for.
    pub asked: Vec<String>,
    /// The tools that the host runs without asking.
    pub approved: Vec<String>,
    /// What the `toolbind` entry needs in its `env`, in the host's own syntax, such as `API_KEY: ${input:api-key}`.
    pub handed_over: IndexMap<String, String>,
    /// Those of `handed_over` that the host keeps from its other servers.
    pub secrets: Vec<String>,
    /// What it needs in Codex's `env_vars`.
    pub passed_variables: Vec<String>,
}

/// How the host would treat a server named `toolbind`, as its files are now.
pub(crate) struct GatewayFacts {
    /// Lists in this file that name the only servers to start, and lack `toolbind`.
    pub allow_lists: Vec<KeyPath>,
    /// Why the host would not start it or offer its tools, with what to do, other than for `allow_lists`.
    pub blocked: Option<String>,
    /// Whether the host would run its tool `approve` without asking.
    pub runs_approve_unasked: bool,
    /// Gemini's `tools.confirmationRequired`, as it is in force. A project's list replaces the user's.
    pub confirmed_tools: Vec<String>,
    /// How long the host waits for a call to an entry that sets no timeout, if it has a limit that is known.
    pub timeout: Option<Duration>,
}
