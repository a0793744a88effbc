//! The handle to one MCP server.

use std::{collections::HashMap, fmt, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Builder, Error, ErrorKind,
    connection::Link,
    endpoint::{Environment, Hold},
    manifest::{Manifest, ToolSpec},
    paging::Conventions,
    request::{self, Method, Options},
    shape::Shape,
};

/// One MCP server. It connects at the first call, and again after a failure.
///
/// Clones share the connection. It closes when the last clone is dropped.
#[derive(Clone)]
pub struct Server {
    link: Arc<Link>,
    environment: Environment,
    tools: Arc<Tools>,
    observer: Option<Arc<Observer>>,
}

type Observer = dyn Fn(&str, &Value) + Send + Sync;

struct Tools {
    by_name: HashMap<String, ToolSpec>,
    /// Stands in for a tool that the manifest does not have.
    unlisted: ToolSpec,
    shapes: Vec<Shape>,
    conventions: Conventions,
}

/// What the generator decided about a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolInfo<'a> {
    /// The name on the wire.
    pub name: &'a str,
    /// The name of its TypeScript function.
    pub function: &'a str,
    /// Whether the server says that it changes nothing.
    pub read_only: bool,
    /// Whether it has `pages` and `items`.
    pub paged: bool,
}

/// A server's tools, and what it says of itself.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Listing {
    /// The server's name and version, or `null`.
    pub server_info: Value,
    /// The protocol revision in use.
    pub protocol_version: String,
    /// The server's advice on using its tools.
    pub instructions: Option<String>,
    /// Every tool of every page.
    pub tools: Vec<Value>,
}

/// One part of a resource.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourceContents {
    /// The URI of this part.
    #[serde(default)]
    pub uri: String,
    /// Its media type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    /// The content, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The content in base64, if it is binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<String>,
}

impl Server {
    /// Starts from a manifest: the generator's JSON description of a server, or just `{"name": "docs"}`.
    pub fn builder(manifest: &str) -> Builder<Self> {
        Builder::new(manifest)
    }

    pub(crate) fn new(
        link: Arc<Link>,
        environment: Environment,
        tools: Vec<ToolSpec>,
        shapes: Vec<Shape>,
        conventions: Conventions,
    ) -> Self {
        let by_name = tools.into_iter().map(|tool| (tool.name.clone(), tool)).collect();
        Self {
            link,
            environment,
            tools: Arc::new(Tools { by_name, unlisted: ToolSpec::default(), shapes, conventions }),
            observer: None,
        }
    }

    /// The name that errors and `<NAME>_MCP_URL` use.
    pub fn name(&self) -> &str {
        &self.link.name
    }

    /// The tools of the manifest, in no particular order. The server is not asked.
    pub fn tools(&self) -> impl Iterator<Item = ToolInfo<'_>> {
        self.tools.by_name.values().map(|tool| ToolInfo {
            name: &tool.name,
            function: tool.function.as_ref().unwrap_or(&tool.name),
            read_only: tool.read_only,
            paged: tool.paging.is_some(),
        })
    }

    /// The same connection, with the tools of another manifest. Its name, endpoint and settings are not read.
    pub fn with_manifest(&self, manifest: &str) -> Result<Self, Error> {
        let Manifest { tools, shapes, conventions, .. } = Manifest::parse(manifest)?;
        Ok(Self {
            observer: self.observer.clone(),
            ..Self::new(self.link.clone(), self.environment.clone(), tools, shapes, conventions)
        })
    }

    /// The same connection and tools, where `observe` gets the tool's name and the value of each successful call
    /// or page, apart from raw ones. It replaces an earlier observer, and should return quickly.
    pub fn observed(&self, observe: impl Fn(&str, &Value) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observe)), ..self.clone() }
    }

    /// Reads every page of `tools/list`, with no cache. A credential that the server repeats in it is hidden.
    pub async fn list_tools(&self) -> Result<Listing, Error> {
        self.read(Method::ListTools).await
    }

    /// Reads a resource, such as the one behind a `resource_link`.
    pub async fn read_resource(&self, uri: &str) -> Result<Vec<ResourceContents>, Error> {
        #[derive(Deserialize)]
        struct Resource {
            contents: Vec<ResourceContents>,
        }
        Ok(self.read::<Resource>(Method::ReadResource(uri)).await?.contents)
    }

    /// Ends the connection, and waits for a stdio server to exit. A later call connects anew.
    pub async fn close(&self) {
        self.environment.release();
        self.link.close().await;
    }

    async fn read<T: DeserializeOwned>(&self, method: Method<'_>) -> Result<T, Error> {
        let _variables = self.hold_variables();
        let is_listing = matches!(method, Method::ListTools);
        let mut result = request::send(&self.link, method, &Options::default()).await;
        if is_listing && let Ok(listing) = &mut result {
            self.link.secrets.scrubber().for_catalog().scrub(listing);
        }
        let malformed = |error| Error::new(ErrorKind::Protocol, format!("the reply is malformed: {error}"));
        result
            .and_then(|result| serde_json::from_value(result).map_err(malformed))
            .map_err(|error| self.own(error, None))
    }

    pub(crate) fn observe(&self, tool: &str, value: &Value) {
        let Some(observer) = &self.observer else { return };
        let scrubber = self.link.secrets.scrubber();
        // Learning stores the keys of what it observes.
        if scrubber.is_in_a_key(value) {
            let mut safe = value.clone();
            scrubber.scrub(&mut safe);
            observer(tool, &safe);
        } else {
            observer(tool, value);
        }
    }

    /// A call keeps this from its start to its last page.
    pub(crate) fn hold_variables(&self) -> Hold {
        self.environment.hold()
    }

    pub(crate) fn link(&self) -> &Arc<Link> {
        &self.link
    }

    pub(crate) fn tool(&self, name: &str) -> &ToolSpec {
        self.tools.by_name.get(name).unwrap_or(&self.tools.unlisted)
    }

    pub(crate) fn shapes(&self) -> &[Shape] {
        &self.tools.shapes
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        &self.tools.conventions
    }

    /// Every error passes through here on its way out, to be named and cleared of secrets.
    pub(crate) fn own(&self, error: Error, tool: Option<&str>) -> Error {
        let secrets = &self.link.secrets;
        error.with_source(self.name(), tool).map_text(|text| secrets.hide(text)).map_raw(|raw| {
            let scrubber = secrets.scrubber();
            crate::folded::rewrite_result(raw, &|piece| scrubber.scrub(piece));
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("name", &self.name()).finish_non_exhaustive()
    }
}
