//! A server's tools, as it sent them.

use serde_json::{Map, Value, json};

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
    /// The entries of `tools/list`, unchanged.
    pub tools: Vec<Value>,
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
        let entries = [
            ("format", json!(FORMAT)),
            ("serverInfo", self.server_info.clone()),
            ("protocolVersion", json!(self.protocol_version)),
            ("instructions", json!(self.instructions)),
            ("tools", json!(self.tools)),
        ];
        let present = entries.into_iter().filter(|(_, value)| !value.is_null());
        let root: Map<String, Value> = present.map(|(key, value)| (key.to_owned(), value)).collect();
        format!("{:#}\n", Value::Object(root))
    }
}
