//! One server's part of the search index.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use toolbind_codegen::Catalog;
use toolbind_codegen::emit;
use toolbind_codegen::model::ServerModel;
use toolbind_project::source::{ServerEntry, TypeHistory};
use toolbind_sandbox::{Policy, app_only_tools};

use super::terms::terms;
use crate::{Connector, Error};

const SUMMARY_CHARACTERS: usize = 140;
/// How much of one text is indexed. More adds little to a search, and a server may send any amount.
const INDEXED_BYTES: usize = 4_000;

/// A server's tools, packed small and cut into search terms.
pub struct IndexedServer {
    connector: Connector,
    entry: Arc<ServerEntry>,
    /// The global under which a script finds the server.
    pub global: String,
    /// The catalog without its tools.
    pub(crate) about: Catalog,
    pub(super) name_terms: Box<str>,
    /// The search terms of the server's own description and instructions.
    pub(super) text_terms: Box<str>,
    /// Whether it marks any tool as read-only, so that the lack of that mark means something.
    pub(super) marks_read_only: bool,
    /// Ordered by wire name.
    tools: Vec<IndexedTool>,
    /// Its lock has a name for every tool, so that a model built for one tool uses the same names as a model of all.
    history: TypeHistory,
}

/// One tool of a server.
pub struct IndexedTool {
    /// Its name on the wire.
    pub name: String,
    /// The name of its TypeScript function.
    pub function: String,
    /// The start of its description, on one line.
    pub summary: String,
    pub(super) terms: ToolTerms,
    /// Its index in the server's list.
    pub(super) position: usize,
    /// As JSON, which takes a tenth of the memory of a parsed value.
    definition: Box<str>,
    is_allowed: bool,
    pub(super) is_read_only: bool,
    pub(super) is_deprecated: bool,
}

pub(super) struct ToolTerms {
    pub name: Box<str>,
    pub description: Box<str>,
    pub parameters: Box<str>,
}

impl IndexedServer {
    /// Applies the server's filter to `catalog`. A tool that one of the `policies` denies is never found. One that is
    /// only for an app's interface is left out altogether.
    pub fn new(
        connector: &Connector,
        entry: Arc<ServerEntry>,
        global: &str,
        catalog: Catalog,
        policies: &[Policy],
    ) -> Result<Self, Error> {
        let mut about = connector.offered(&entry, catalog);
        let mut history = entry.type_history()?;
        let definitions = about.definitions();
        history.lock = history.lock.with_tools(definitions.keys().copied());
        let positions = Vec::from_iter(definitions.into_values().map(|(position, _)| position));
        let app_only = app_only_tools(&about.tools);
        let mut listed = std::mem::take(&mut about.tools);
        let index_tool = |position: usize| {
            // Take the tool out of the list, so that its memory is freed before the next one is indexed.
            let tool = &listed[position].take();
            let name = tool["name"].as_str().filter(|name| !app_only.contains(*name))?;
            let function = history.lock.function(name)?;
            let read_only = entry.settings.is_read_only(tool);
            let [title, description] = ["title", "description"].map(|key| tool[key].as_str().unwrap_or_default());
            Some(IndexedTool {
                is_allowed: policies.iter().all(|policy| policy.allows(&entry.name, name, &function, read_only)),
                summary: shortened(if description.is_empty() { title } else { description }, SUMMARY_CHARACTERS),
                terms: ToolTerms {
                    name: indexed(name),
                    description: indexed(&format!("{title} {description}")),
                    parameters: indexed(&parameters(tool)),
                },
                position,
                is_read_only: read_only,
                is_deprecated: description.contains("DEPRECATED") || description.starts_with("Deprecated"),
                definition: tool.to_string().into(),
                name: name.to_owned(),
                function,
            })
        };
        let tools: Vec<_> = positions.into_iter().filter_map(index_tool).collect();
        let [name, title, description] =
            ["name", "title", "description"].map(|key| about.server_info[key].as_str().unwrap_or_default());
        let name_terms = indexed(&format!("{} {name} {title}", entry.name));
        let name_terms = Vec::from_iter(BTreeSet::from_iter(name_terms.split(' '))).join(" ").into();
        let text_terms = indexed(&format!("{description} {}", about.instructions.as_deref().unwrap_or_default()));
        Ok(Self {
            connector: connector.clone(),
            global: global.to_owned(),
            entry,
            about,
            name_terms,
            text_terms,
            marks_read_only: tools.iter().any(|tool| tool.is_read_only),
            tools,
            history,
        })
    }

    /// The server's name.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The tools that a script may call.
    pub fn tools(&self) -> impl Iterator<Item = &IndexedTool> {
        self.tools.iter().filter(|tool| tool.is_allowed)
    }

    /// Rebuilds the catalog. Denied tools are included, so that calling one gives an error that says why it is denied.
    pub(crate) fn catalog(&self) -> Catalog {
        self.about.clone().with_tools(self.tools.iter().map(IndexedTool::definition).collect())
    }

    pub(crate) fn has_same_tools(&self, other: &Self) -> bool {
        self.about == other.about
            && self.tools.iter().map(|it| &it.definition).eq(other.tools.iter().map(|it| &it.definition))
    }

    /// The terms of a tool's name, without those that the server's name or all of its tools' names have.
    pub(super) fn distinct_terms<'a>(&'a self, tool: &'a IndexedTool) -> impl Iterator<Item = &'a str> {
        tool.terms.name.split_whitespace().filter(|term| {
            let is_in = |terms: &str| terms.split(' ').any(|known| known == *term);
            !is_in(&self.name_terms) && !self.tools().all(|other| is_in(&other.terms.name))
        })
    }

    /// A model of these tools alone, with what has been learned of their results by now.
    pub(super) fn model(&self, tools: &[&IndexedTool]) -> ServerModel {
        let catalog = Catalog::default().with_tools(tools.iter().map(|tool| tool.definition()).collect());
        let lock = self.history.lock.of_tools(tools.iter().map(|tool| tool.name.as_str()));
        self.connector.model(&self.entry, &catalog, &TypeHistory { lock, learned: self.history.learned.clone() })
    }

    /// A tool's function with every type that it needs.
    pub(super) fn declaration(&self, tool: &IndexedTool) -> String {
        let model = self.model(&[tool]);
        let body =
            model.tools.iter().map(|tool| emit::typescript_declarations(&model, tool)).collect::<Result<String, _>>();
        format!("declare namespace {} {{\n{}}}", self.global, body.unwrap_or_else(|error| format!("// {error}\n")))
    }
}

impl IndexedTool {
    /// The tool as its server listed it.
    pub fn definition(&self) -> Value {
        serde_json::from_str(&self.definition).expect("it was written as JSON")
    }
}

fn indexed(text: &str) -> Box<str> {
    terms(&text[..text.floor_char_boundary(INDEXED_BYTES)]).into()
}

/// The parameters' names, then their descriptions and listed values.
fn parameters(tool: &Value) -> String {
    let properties = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
    let words = properties.clone().flat_map(|(_, schema)| {
        [&schema["description"]]
            .into_iter()
            .chain(schema["enum"].as_array().into_iter().flatten())
            .filter_map(Value::as_str)
    });
    properties.map(|(name, _)| name.as_str()).chain(words).collect::<Vec<_>>().join(" ")
}

/// The start of a text, on one line.
pub(super) fn shortened(text: &str, characters: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
