//! The handle to one MCP server.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Builder, Error, ErrorKind, QuestionKinds,
    connection::LiveConnection,
    endpoint::{Environment, HeldVariables, Secrets},
    layer::{Layer, Layers, Next, Observer, Operation, OperationKind, SharedLayer},
    manifest::{Manifest, ToolSpec},
    paging::Conventions,
    request::{Method, Options},
    shape::Shape,
    tenant::Tenant,
};

/// One MCP server. It connects at the first call, and again after a failure.
///
/// Clones share the connection. It closes when the last clone is dropped.
#[derive(Clone)]
pub struct Server {
    name: Arc<str>,
    tenant: Tenant,
    environment: Environment,
    tools: Arc<Tools>,
    /// Replaces what the manifest says of which tools are read-only.
    read_only_tools: Option<Arc<HashSet<String>>>,
    layers: Layers,
    /// Comes before `layers`. It is kept apart from them, since each [`Server::observed`] replaces it.
    observer: Option<SharedLayer>,
    /// Answers in the server's place. It is kept apart from `layers`, so that it stays last when one is added.
    fake: Option<SharedLayer>,
}

struct Tools {
    by_name: HashMap<String, ToolSpec>,
    /// Stands in for a tool that the manifest does not have.
    unlisted: ToolSpec,
    shapes: Vec<Shape>,
    conventions: Conventions,
    error_text: bool,
}

/// What the generator decided about a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolInfo<'a> {
    /// The name on the wire.
    pub name: &'a str,
    /// The name of its TypeScript function.
    pub function: &'a str,
    /// Whether it changes nothing, by its `readOnly` setting or else by what the server says.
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
    /// For how many milliseconds the list stays fresh, if the server says so. It is the least that any page gives.
    #[serde(default)]
    pub ttl_ms: Option<u64>,
    /// Whether the server declares that it tells of changes to its tools.
    #[serde(default)]
    pub announces_changes: bool,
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
        tenant: Tenant,
        environment: Environment,
        tools: Vec<ToolSpec>,
        shapes: Vec<Shape>,
        conventions: Conventions,
        error_text: bool,
        layers: Layers,
    ) -> Self {
        let by_name = tools.into_iter().map(|tool| (tool.name.clone(), tool)).collect();
        Self {
            name: tenant.server_name().into(),
            tenant,
            environment,
            tools: Arc::new(Tools { by_name, unlisted: ToolSpec::default(), shapes, conventions, error_text }),
            read_only_tools: None,
            layers,
            observer: None,
            fake: None,
        }
    }

    /// The name that errors and `<NAME>_MCP_URL` use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same connection, under another name for layers and errors. For the gateway; not a stable interface.
    #[doc(hidden)]
    #[must_use]
    pub fn renamed(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// Adds to the kinds of question that the server [is offered](Builder::offer_questions), and returns whether any is
    /// new. [`watch_tools`](Self::watch_tools) then lists again, since a server's tools can depend on them.
    ///
    /// A server from before MCP 2026-07-28 is told only when it is connected to. So its connection is opened again if
    /// it has carried no call. Otherwise it is kept, with whatever state the server has for it.
    pub fn offer_more_questions(&self, kinds: QuestionKinds) -> bool {
        self.tenant.offer_more_questions(kinds)
    }

    /// The tools of the manifest, in no particular order. The server is not asked.
    pub fn tools(&self) -> impl Iterator<Item = ToolInfo<'_>> {
        self.tools.by_name.keys().filter_map(|name| self.tool_info(name))
    }

    /// The same connection and tools, with one more [layer](crate::layer) after those that this handle has.
    ///
    /// Only the new handle has it. Make a generated client from that with `Client::from`.
    #[must_use]
    pub fn with_layer(&self, layer: impl Layer) -> Self {
        Self { layers: self.layers.clone().layer(layer), ..self.clone() }
    }

    /// A handle for one tenant, whose requests have this HTTP header in place of any other of that name.
    ///
    /// Its calls travel on a session that was opened with exactly its headers, and that handles with the same headers
    /// share. Making one sends nothing, so a service can make one for each request. The value is not expanded. If the
    /// header is not valid, or the server is not reached over HTTP, each call fails with [`ErrorKind::InvalidArguments`].
    #[must_use]
    pub fn with_header(&self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { tenant: self.tenant.with_header(&name.into(), &value.into()), ..self.clone() }
    }

    /// The same, with `first` before the layers that this handle has. For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn with_first_layer(&self, first: impl Layer) -> Self {
        Self { layers: Layers::new().layer(first).layer(self.layers.clone()), ..self.clone() }
    }

    /// The same connection, where these tools count as read-only, apart from those that have the setting `readOnly`.
    /// For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn with_read_only_tools(&self, names: HashSet<String>) -> Self {
        Self { read_only_tools: Some(Arc::new(names)), ..self.clone() }
    }

    /// The connection that is open now, if there is one. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn live_connection(&self) -> Option<LiveConnection> {
        self.tenant.live_connection()
    }

    /// `text` without this server's secrets. For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn hide_secrets(&self, text: &str) -> String {
        self.secrets().hide(text)
    }

    /// Hides this server's credentials in JSON that is to be stored. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn hide_credentials_in(&self, value: &mut Value) {
        self.secrets().scrubber().scrub(value);
    }

    /// The same connection and layers, with the tools of another manifest. Its name, endpoint, timeout and
    /// `reconnect` are not read.
    pub fn with_manifest(&self, manifest: &str) -> Result<Self, Error> {
        let Manifest { tools, shapes, conventions, error_text, .. } = Manifest::parse(manifest)?;
        let (tenant, environment) = (self.tenant.clone(), self.environment.clone());
        Ok(Self {
            name: self.name.clone(),
            observer: self.observer.clone(),
            fake: self.fake.clone(),
            ..Self::new(tenant, environment, tools, shapes, conventions, error_text, self.layers.clone())
        })
    }

    /// The same connection and tools, where `observe` gets the tool's name and the value of each successful call
    /// or page, apart from raw ones. It replaces an earlier observer, and should return quickly.
    pub fn observed(&self, observe: impl Fn(&str, &Value) + Send + Sync + 'static) -> Self {
        Self { observer: Some(SharedLayer::new(Observer(observe))), ..self.clone() }
    }

    /// Reads every page of `tools/list`, with no cache. A credential that the server repeats in it is hidden.
    pub async fn list_tools(&self) -> Result<Listing, Error> {
        let _variables = self.hold_variables();
        let mut listing = self.tenant.send(Method::ListTools, &Options::default()).await;
        if let Ok(listing) = &mut listing {
            self.secrets().scrubber().for_catalog().scrub(listing);
        }
        self.decode(listing)
    }

    /// Reads a resource, such as the one behind a `resource_link`.
    pub async fn read_resource(&self, uri: &str) -> Result<Vec<ResourceContents>, Error> {
        #[derive(Deserialize)]
        struct Resource {
            contents: Vec<ResourceContents>,
        }
        let result = self.perform(self.operation(OperationKind::Resource, uri)).await;
        Ok(self.decode::<Resource>(result)?.contents)
    }

    /// Ends the connection, and waits for a stdio server to exit. A later call connects anew.
    ///
    /// The sessions of all tenants end too. On [a tenant's handle](Self::with_header), it ends that session alone.
    pub async fn close(&self) {
        if self.tenant.is_the_client() {
            self.environment.release();
        }
        self.tenant.close().await;
    }

    /// An operation on a resource or a prompt, with no arguments yet.
    pub(crate) fn operation(&self, kind: OperationKind, name: &str) -> Operation {
        Operation {
            server: self.clone(),
            kind,
            list: None,
            name: name.to_owned(),
            arguments: Arc::default(),
            options: Options::default(),
            decoding: None,
        }
    }

    /// Takes such an operation through the layers, and gives its whole result.
    pub(crate) async fn perform(&self, operation: Operation) -> Result<Value, Error> {
        let _variables = self.hold_variables();
        crate::trace::run(self.call_path(), operation).await.map(|response| response.into_json())
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self, result: Result<Value, Error>) -> Result<T, Error> {
        let malformed = |error| Error::new(ErrorKind::Protocol, format!("the reply is malformed: {error}"));
        result
            .and_then(|result| serde_json::from_value(result).map_err(malformed))
            .map_err(|error| self.for_caller(error, None))
    }

    /// The same handle, where `fake` answers after all layers, even those that are added later.
    pub(crate) fn answered_by(self, fake: impl Layer) -> Self {
        Self { fake: Some(SharedLayer::new(fake)), ..self }
    }

    /// The way of a call through this handle's layers to the server.
    pub(crate) fn call_path(&self) -> Next {
        let end = self.fake.iter().fold(Next::server(), |server, fake| fake.before(server));
        let path = self.layers.before(end);
        match &self.observer {
            Some(observer) => observer.before(path),
            None => path,
        }
    }

    pub(crate) fn tool_info(&self, name: &str) -> Option<ToolInfo<'_>> {
        self.tools.by_name.get(name).map(|tool| ToolInfo {
            name: &tool.name,
            function: tool.function.as_ref().unwrap_or(&tool.name),
            read_only: match &self.read_only_tools {
                Some(names) if !tool.read_only_is_set => names.contains(name),
                _ => tool.read_only,
            },
            paged: tool.paging.is_some(),
        })
    }

    /// Freezes the endpoint's variables. A call keeps the hold from its start to its last page.
    pub(crate) fn hold_variables(&self) -> HeldVariables {
        self.environment.hold()
    }

    pub(crate) fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    pub(crate) fn add_call_header(&mut self, name: &str, value: &str) {
        self.tenant = self.tenant.with_call_header(name, value);
    }

    pub(crate) fn tool(&self, name: &str) -> &ToolSpec {
        self.tools.by_name.get(name).unwrap_or(&self.tools.unlisted)
    }

    /// Whether the setting `errorText` is on for a tool.
    pub(crate) fn fails_on_error_text(&self, tool: &str) -> bool {
        self.tool(tool).error_text.unwrap_or(self.tools.error_text)
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        self.tenant.secrets()
    }

    pub(crate) fn shapes(&self) -> &[Shape] {
        &self.tools.shapes
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        &self.tools.conventions
    }

    /// Every error passes through here on its way out, to be named and cleared of secrets.
    pub(crate) fn for_caller(&self, error: Error, tool: Option<&str>) -> Error {
        let secrets = self.secrets();
        let error = error.scrubbed_once(self.name(), |error| {
            error.map_text(|text| secrets.hide(text)).map_raw(|raw| {
                let scrubber = secrets.scrubber();
                crate::folded::rewrite_result(raw, &|piece| scrubber.scrub(piece));
            })
        });
        error.with_source(self.name(), tool)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("name", &self.name()).finish_non_exhaustive()
    }
}
