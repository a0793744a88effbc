//! The user's settings for one server: an entry of `settings` in `toolbind.json`.

pub mod filter;
mod naming;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use crate::catalog::Catalog;
use crate::model::Paging;

/// Settings for a server and its tools.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerSettings {
    /// Whether a lost connection is made again. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reconnect: Option<bool>,
    /// The deadline of a call. The default is 60 seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) timeout_ms: Option<u64>,
    /// How often a call is tried at most, the first try included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) max_tries: Option<NonZeroU32>,
    /// Whether text that reads as an error is a `tool` error, although the result has no `isError`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error_text: Option<bool>,
    /// How many writes of scripts may be under way on the server at once. The default is any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes_at_once: Option<NonZeroU32>,
    /// Which variables a stdio server inherits, besides the few that every server gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherit_env: Option<InheritEnv>,
    /// The name of the server's Rust package. The default is `NAME-mcp`.
    #[serde(rename = "crate", skip_serializing_if = "Option::is_none", deserialize_with = "naming::crate_name")]
    pub(crate) crate_name: Option<String>,
    /// New names for generated types, by a name that they have.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "naming::renames")]
    pub(crate) rename: BTreeMap<String, String>,
    /// Globs over wire names that choose the tools to bind. One that starts with `!` leaves tools out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filter: Vec<String>,
    /// Settings by the tool's wire name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) tools: BTreeMap<String, ToolSettings>,
}

impl ServerSettings {
    /// The `reconnect` setting, if the user has written one.
    pub fn reconnect(&self) -> Option<bool> {
        self.reconnect
    }

    /// The `crate` setting, if the user has written one.
    pub fn crate_name(&self) -> Option<&str> {
        self.crate_name.as_deref()
    }

    /// The `readOnly` setting of the tool with this wire name. It wins over what the server says.
    pub fn read_only(&self, tool: &str) -> Option<bool> {
        self.tools.get(tool)?.read_only
    }

    /// Whether a tool of a `tools/list` reply counts as read-only, by its setting or else by its server's mark.
    pub fn is_read_only(&self, definition: &Value) -> bool {
        let setting = definition["name"].as_str().and_then(|name| self.read_only(name));
        setting.unwrap_or(definition["annotations"]["readOnlyHint"] == true)
    }
}

/// The `inheritEnv` setting.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`inheritEnv` is true, false or a list of variables' names")]
pub enum InheritEnv {
    /// `true` for every variable, and `false` for no more than usual.
    All(bool),
    /// The variables with these names.
    Names(Vec<String>),
}

/// `catalog` with only the tools that the filter keeps. The last glob that matches a tool decides.
pub fn filtered<'a>(mut catalog: Cow<'a, Catalog>, settings: &ServerSettings) -> Cow<'a, Catalog> {
    if !settings.filter.is_empty() {
        catalog
            .to_mut()
            .tools
            .retain(|tool| filter::keeps(&settings.filter, tool["name"].as_str().unwrap_or_default()));
    }
    catalog
}

/// Settings for a tool. Each wins over what the server declares.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ToolSettings {
    /// Whether the tool changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) read_only: Option<bool>,
    /// Whether a call that may have run can be sent again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repeatable: Option<bool>,
    /// Whether a call asks for an MCP task even if the tool does not need one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<bool>,
    /// How the tool pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) paging: Option<PagingSetting>,
    /// The JSON Schema of the tool's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_schema: Option<Value>,
    /// The format of the data in the tool's text. Without it, the runtimes detect the format of each reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) format: Option<ResultFormat>,
    /// Wins over the server's `errorText`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error_text: Option<bool>,
}

/// A way to write data as text. The runtimes know the same names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ResultFormat {
    /// One JSON value, which may have prose around it.
    Json,
    /// A JSON value on each line.
    Jsonl,
    /// A value as Python prints it.
    Python,
    /// A content block for each item of a list.
    Blocks,
    /// One Markdown table.
    Markdown,
    /// A header and rows.
    Csv,
    /// A YAML document.
    Yaml,
}

/// The `paging` setting.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum PagingSetting {
    /// `false`: the tool does not page.
    Off,
    /// The tool pages like this.
    Stated(Paging),
}

impl Serialize for PagingSetting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Off => serializer.serialize_bool(false),
            Self::Stated(paging) => paging.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for PagingSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(false) => Ok(Self::Off),
            stated => Paging::deserialize(stated).map(Self::Stated).map_err(|error| {
                de::Error::custom(format!("`paging` is false or an object with at least `argument`: {error}"))
            }),
        }
    }
}

/// A warning for each tool that has a `format`, `errorText`, `readOnly` or `task`, but that `catalog` lacks. A slip in
/// the name would otherwise let the failures of the real tool pass as results, or its writes as reads.
pub fn idle_reading_settings(server: &str, catalog: &Catalog, settings: &ServerSettings) -> Vec<String> {
    let is_listed = |name: &str| catalog.tools.iter().any(|tool| tool["name"] == name);
    let matters = |tool: &ToolSettings| {
        tool.format.is_some() || tool.error_text.is_some() || tool.read_only.is_some() || tool.task.is_some()
    };
    let reading = settings.tools.iter().filter(|(_, tool)| matters(tool));
    let idle = reading.map(|(name, _)| name).filter(|name| !is_listed(name) && filter::keeps(&settings.filter, name));
    idle.map(|name| {
        format!("server `{server}` lists no tool {name:?}, so its settings have no effect; use the server's own name for the tool")
    })
    .collect()
}
