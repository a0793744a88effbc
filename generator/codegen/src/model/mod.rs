//! Everything that is decided about a server: its types, names and paging, and which calls are safe to send again.
//!
//! The model does no I/O, and the emitters only print it.

mod data;
mod diagnostic;
pub(crate) mod doc;
pub(crate) mod graph;
mod lock;
mod manifest;
pub mod names;
mod naming;
mod output;
mod paging;
mod pointer;
pub(crate) mod reading;
pub(crate) mod rust;
pub(crate) mod schema;
mod subject;
#[cfg(test)]
mod tests;
mod tool;
pub(crate) mod typescript;

use std::collections::BTreeMap;

use serde_json::Value;

pub use self::diagnostic::Diagnostic;
pub use self::doc::one_line;
pub use self::lock::{LAYOUT_FORMAT, ServerLock};
pub use self::names::server_slug;
pub(crate) use self::output::LEARNED;
pub use self::paging::Paging;
pub(crate) use self::paging::PagingStyle;
pub use self::reading::Length;
pub(crate) use self::tool::Root;
pub use self::tool::Tool;
use crate::catalog::Catalog;
use crate::learn::Learned;
use crate::settings::{ServerSettings, ToolSettings};

/// What a server's model is built from.
#[derive(Debug, Clone, Copy)]
pub struct ModelInput<'a> {
    /// The server's name. The model uses its [`server_slug`].
    pub name: &'a str,
    /// The server's tools.
    pub catalog: &'a Catalog,
    /// The server's entry in `mcpServers`, free of secrets.
    pub endpoint: Option<&'a Value>,
    /// The user's settings.
    pub settings: &'a ServerSettings,
    /// The names that earlier runs gave.
    pub lock: &'a ServerLock,
    /// The shapes of results that have been seen.
    pub learned: &'a Learned,
}

/// One server, ready to be printed.
#[derive(Debug, Clone)]
pub struct ServerModel {
    /// The server's name, safe in paths.
    pub name: String,
    /// The tools, ordered by wire name.
    pub tools: Vec<Tool>,
    /// What was loosened or left out.
    pub diagnostics: Vec<Diagnostic>,
    /// The names given so far, to store for the next run.
    pub lock: ServerLock,
    pub(crate) graph: graph::Graph,
    pub(crate) rust: rust::Layout,
    pub(crate) typescript: typescript::Layout,
    refused_rename: Option<String>,
    endpoint: Option<Value>,
    protocol_version: Option<String>,
    settings: ServerSettings,
}

impl ServerModel {
    /// Fails if the `rename` setting asks for a name that can't be given. The model then goes without that entry, and
    /// no code should be generated from it.
    pub fn check_renames(&self) -> Result<(), String> {
        self.refused_rename.as_ref().map_or(Ok(()), |reason| Err(format!("server `{}`: {reason}", self.name)))
    }

    /// The JavaScript name of the server: its namespace in examples, and its global in a script.
    pub fn global_name(&self) -> String {
        names::global(&self.name)
    }

    /// The name of the server's Rust package: its `crate` setting, or else one that does not start with a digit.
    pub fn crate_name(&self) -> String {
        if let Some(name) = self.settings.crate_name() {
            return name.to_owned();
        }
        let prefix = if self.name.starts_with(|c: char| c.is_ascii_digit()) { "mcp-" } else { "" };
        format!("{prefix}{}-mcp", self.name)
    }
}

/// The part of a server's model that calls need.
#[derive(Debug, Clone)]
pub struct CallModel {
    /// The tools, ordered by wire name.
    pub tools: Vec<Tool>,
    /// What the runtime needs to know of the server and its tools.
    pub manifest: Value,
}

/// Builds a server's model. What can't be expressed is loosened, with a diagnostic.
pub fn build(source: ModelInput<'_>) -> ServerModel {
    let mut model = read_tools(source);
    model.rust = rust::Layout::new(&model.graph, &model.tools, source.lock, &mut model.lock);
    model.typescript = typescript::Layout::new(&model.graph, &model.tools, &model.rust, &mut model.lock);
    naming::name_types(&mut model);
    model
}

/// Like [`build`], but only what is needed to make calls. It is faster, since it does not compare or name types.
pub fn build_for_calls(source: ModelInput<'_>) -> CallModel {
    let model = read_tools(source);
    CallModel { manifest: model.manifest(), tools: model.tools }
}

/// Reads the tools into a model, leaving its Rust and TypeScript layouts empty.
fn read_tools(source: ModelInput<'_>) -> ServerModel {
    let name = server_slug(source.name);
    let mut diagnostics = Vec::new();
    let mut warn = |tool: &str, pointer: String, message: String| {
        diagnostics.push(Diagnostic { server: name.clone(), tool: tool.to_owned(), pointer, message });
    };

    let mut definitions = BTreeMap::new();
    for (at, definition) in source.catalog.tools.iter().enumerate() {
        match definition["name"].as_str() {
            None => warn("", String::new(), format!("entry {at} of the tool list has no name, and is left out")),
            Some(wire) if definitions.contains_key(wire) => {
                warn(wire, String::new(), "listed more than once; the first definition is used".into());
            }
            Some(wire) => drop(definitions.insert(wire, definition)),
        }
    }
    for wire in source.settings.tools.keys().filter(|wire| !definitions.contains_key(wire.as_str())) {
        warn(wire, String::new(), "has settings, but the server lists no such tool".into());
    }

    let mut lock = source.lock.without_invalid_names();
    lock.name_tools(definitions.keys().copied());
    let mut graph = graph::Graph::default();
    let mut tools = Vec::new();
    let no_settings = ToolSettings::default();
    for (wire, definition) in definitions {
        let settings = source.settings.tools.get(wire).unwrap_or(&no_settings);
        let mut warnings = Vec::new();
        tools.push(Tool::read(
            wire,
            definition,
            &mut lock,
            settings,
            source.learned.get(wire),
            &mut graph,
            &mut warnings,
        ));
        warnings.into_iter().for_each(|(pointer, message)| warn(wire, pointer, message));
    }
    diagnostics.sort();
    diagnostics.dedup();

    ServerModel {
        name,
        tools,
        diagnostics,
        lock,
        rust: rust::Layout::default(),
        typescript: typescript::Layout::blank(&graph),
        graph,
        refused_rename: None,
        endpoint: source.endpoint.filter(|entry| entry.get("url").or(entry.get("command")).is_some()).cloned(),
        protocol_version: source.catalog.protocol_version.clone(),
        settings: source.settings.clone(),
    }
}
