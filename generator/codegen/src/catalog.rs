//! A server's tools, as it sent them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

const FORMAT: u64 = 1;

/// What a server said about itself and its tools.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Catalog {
    /// The server's `serverInfo`, or null.
    pub server_info: Value,
    /// The protocol revision that the server spoke.
    pub protocol_version: Option<String>,
    /// The server's advice on using it.
    pub instructions: Option<String>,
    /// The entries of `tools/list`. The runtime has hidden the credentials in those of a live server.
    pub tools: Vec<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    format: u64,
    #[serde(skip_serializing_if = "Value::is_null")]
    server_info: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol_version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
    tools: &'a [Value],
}

/// Why a text is not a catalog.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CatalogError {
    /// The text does not parse, or nests deeper than 128 levels.
    #[error("not valid JSON: {0}")]
    Json(serde_json::Error),
    /// The JSON holds no list of tools.
    #[error("no `tools` array; expected a saved `tools/list` reply or an array of tools")]
    NoTools,
    /// The JSON is a JSON-RPC error.
    #[error("this is an error reply, not a list of tools: {0}")]
    ErrorReply(Value),
    /// Another version of toolbind wrote the file.
    #[error("catalog format {0} is unknown; this toolbind reads format {FORMAT}, so upgrade it")]
    Format(Value),
}

impl Catalog {
    /// This catalog with other tools.
    #[must_use]
    pub fn with_tools(self, tools: Vec<Value>) -> Self {
        Self { tools, ..self }
    }

    /// Each tool's position and definition, by name. Of two tools with one name, the first counts.
    pub fn definitions(&self) -> BTreeMap<&str, (usize, &Value)> {
        self.tools
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(at, tool)| Some((tool["name"].as_str()?, (at, tool))))
            .collect()
    }

    /// Reads a stored catalog, a `tools/list` result, a JSON-RPC reply or an array of tools.
    pub fn parse(text: &str) -> Result<Self, CatalogError> {
        let text = text.trim_start_matches('\u{feff}');
        let mut root = match serde_json::from_str(text).map_err(CatalogError::Json)? {
            Value::Array(tools) => return Ok(Self { tools, ..Self::default() }),
            Value::Object(root) => root,
            _ => return Err(CatalogError::NoTools),
        };
        if let Some(format) = root.remove("format").filter(|format| *format != FORMAT) {
            return Err(CatalogError::Format(format));
        }
        if let Some(Value::Object(result)) = root.remove("result") {
            root = result;
        }
        let Some(Value::Array(tools)) = root.remove("tools") else {
            return Err(root.remove("error").map_or(CatalogError::NoTools, CatalogError::ErrorReply));
        };
        let text = |key: &str| root.get(key).and_then(Value::as_str).map(str::to_owned);
        Ok(Self {
            server_info: root.get("serverInfo").cloned().unwrap_or_default(),
            protocol_version: text("protocolVersion"),
            instructions: text("instructions"),
            tools,
        })
    }

    /// The stored form, which [`Catalog::parse`] reads back.
    pub fn to_json(&self) -> String {
        let stored = Stored {
            format: FORMAT,
            server_info: &self.server_info,
            protocol_version: self.protocol_version.as_deref(),
            instructions: self.instructions.as_deref(),
            tools: &self.tools,
        };
        serde_json::to_string_pretty(&stored).expect("JSON values can be written as JSON") + "\n"
    }
}
