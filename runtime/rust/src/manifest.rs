//! What the generator decided about a server and its tools. The TypeScript runtime reads the same JSON.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

use crate::{
    Error, ErrorKind,
    endpoint::InheritEnv,
    formats::Format,
    paging::{Conventions, Paging},
    shape::Shape,
};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    #[serde(default)]
    format: u32,
    pub name: String,
    pub endpoint: Option<StoredEndpoint>,
    pub protocol_version: Option<String>,
    pub reconnect: Option<bool>,
    pub inherit_env: Option<InheritEnv>,
    pub timeout_ms: Option<u64>,
    pub max_tries: Option<u32>,
    /// Text that reads as an error is a `tool` error, unless the tool says otherwise.
    #[serde(default)]
    pub error_text: bool,
    #[serde(default)]
    pub tools: Vec<ToolSpec>,
    #[serde(default)]
    pub shapes: Vec<Shape>,
    #[serde(default)]
    pub conventions: Conventions,
}

/// An endpoint as `toolbind.json` has it, with `${VAR}` references in its strings.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(crate) struct StoredEndpoint {
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ToolSpec {
    pub name: String,
    /// The name of its TypeScript function.
    pub function: Option<String>,
    pub read_only: bool,
    /// The setting `readOnly` decided [`read_only`](Self::read_only), so a newer list of tools does not change it.
    pub read_only_is_set: bool,
    pub repeatable: bool,
    /// A reply of the form `{"result": X}` means `X`.
    pub wrapped: bool,
    /// A string that holds a JSON object or array means that JSON.
    pub json_text: bool,
    /// The format of the data in its text.
    pub format: Option<Format>,
    /// Wins over the manifest's [`error_text`](Manifest::error_text).
    pub error_text: Option<bool>,
    /// Some argument is marked `x-mcp-header`.
    pub header_params: bool,
    /// The server runs it only as a task.
    pub requires_task: bool,
    /// The server lists a task as optional for it.
    pub allows_task: bool,
    /// The setting `task` asks for one.
    pub wants_task: bool,
    pub output: Option<Shape>,
    pub paging: Option<Paging>,
}

impl Manifest {
    pub fn parse(json: &str) -> Result<Self, Error> {
        let unreadable = |cause: String| {
            Error::new(ErrorKind::Protocol, format!("the manifest can't be read: {cause}"))
                .with_source("toolbind", None)
                .with_help("generate the client again, with the toolbind that this runtime came from")
        };
        let manifest: Self = serde_json::from_str(json).map_err(|error| unreadable(error.to_string()))?;
        if manifest.format > FORMAT {
            return Err(unreadable(format!("it has format {}, and {FORMAT} is the newest known", manifest.format)));
        }
        Ok(manifest)
    }
}
