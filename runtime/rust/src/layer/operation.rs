//! What a layer is asked to pass on.

use std::{fmt, sync::Arc, time::Duration};

use serde_json::{Map, Value};

use super::Response;
use crate::{
    Error, Format, Progress, Respondent, Server, ToolInfo,
    lists::List,
    reply::Decoding,
    request::{Method, Options},
    respondent::Addressee,
};

/// What an [`Operation`] asks of the server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperationKind {
    /// To call a tool.
    Tool,
    /// To read a resource, or to [list](Operation::is_list) resources or their templates.
    Resource,
    /// To fetch a prompt, or to [list](Operation::is_list) prompts.
    Prompt,
}

/// What the caller of an [`Operation`] wants of its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The value of a plain call.
    Plain,
    /// Its [data](crate::Call::data).
    Data,
    /// Its [text](crate::Call::text).
    Text,
    /// One of the [pages](crate::Call::pages), or the items in it.
    Page,
    /// The [whole result](crate::Call::raw), or what an operation on resources or prompts gives.
    Raw,
}

/// One tool call, one page of a paged call, one resource, one prompt, or one whole list of resources or prompts.
///
/// Clones share the arguments.
#[derive(Clone)]
pub struct Operation {
    pub(crate) server: Server,
    pub(crate) kind: OperationKind,
    pub(crate) list: Option<List>,
    pub(crate) name: String,
    pub(crate) arguments: Arc<Map<String, Value>>,
    pub(crate) options: Options,
    /// How the caller will get a value out of the result, unless it wants the whole result.
    pub(crate) decoding: Option<Decoding>,
}

impl Operation {
    /// Whether it is about a tool, resources or prompts.
    pub fn kind(&self) -> OperationKind {
        self.kind
    }

    /// Whether it lists resources, resource templates or prompts. Its result then holds every page.
    pub fn is_list(&self) -> bool {
        self.list.is_some()
    }

    /// Its MCP method, such as `tools/call` or `prompts/list`.
    pub fn method(&self) -> &'static str {
        match (self.list, self.kind) {
            (Some(list), _) => list.method(),
            (None, OperationKind::Tool) => "tools/call",
            (None, OperationKind::Resource) => "resources/read",
            (None, OperationKind::Prompt) => "prompts/get",
        }
    }

    /// What the caller wants of the result.
    pub fn form(&self) -> Form {
        self.decoding.map_or(Form::Raw, |decoding| decoding.form)
    }

    /// The format of the tool's data, if the call or the tool's `format` setting states one.
    pub fn format(&self) -> Option<Format> {
        self.decoding?.format.or(self.server.tool(&self.name).format)
    }

    /// Whether the setting `errorText` makes this call fail if its result [reads as an error](Response::error_text).
    pub fn fails_on_error_text(&self) -> bool {
        self.decoding.is_some() && self.server.fails_on_error_text(&self.name)
    }

    /// The name of the server.
    pub fn server(&self) -> &str {
        self.server.name()
    }

    /// The wire name of the tool or prompt, the resource's URI, or a list's [method](Self::method).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments that will be sent, with a page's cursor among them. A resource or a list has none.
    pub fn arguments(&self) -> &Map<String, Value> {
        &self.arguments
    }

    /// Changes what later layers see and the server gets. The next page starts from the caller's arguments again.
    pub fn arguments_mut(&mut self) -> &mut Map<String, Value> {
        Arc::make_mut(&mut self.arguments)
    }

    /// Keeps a tool call from being sent again once it may have run, even if its tool is repeatable. A try that provably
    /// did not reach the server is still repeated.
    pub fn send_at_most_once(&mut self) {
        self.options.at_most_once = true;
    }

    /// Replaces the operation's timeout. A list has one for all its pages.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.options.timeout = Some(timeout);
    }

    /// Sets how often the operation is tried at most. 1 turns retries off.
    pub fn set_max_tries(&mut self, tries: u32) {
        self.options.max_tries = Some(tries);
    }

    /// Has `report` hear of the operation's progress, in place of the caller.
    pub fn report_progress_to(&mut self, report: impl Fn(Progress) + Send + Sync + 'static) {
        self.options.on_progress = Some(Arc::new(report));
    }

    /// Has `respondent` answer the questions that the server asks during this operation, in place of the client's own
    /// handler.
    pub fn ask_through(&mut self, respondent: Arc<dyn Respondent>) {
        self.options.addressee = Some(Addressee { respondent, server: self.server.name().into() });
    }

    /// What is known of the tool, if this is a call to one that the client's manifest has.
    pub fn tool(&self) -> Option<ToolInfo<'_>> {
        self.server.tool_info(&self.name).filter(|_| self.kind == OperationKind::Tool)
    }

    /// Whether it is about resources or prompts, or calls a tool that its server marks read-only.
    pub fn is_read_only(&self) -> bool {
        self.kind != OperationKind::Tool || self.tool().is_some_and(|tool| tool.read_only)
    }

    /// The server and the tool that its errors name.
    pub(super) fn error_source(&self) -> (Server, Option<String>) {
        (self.server.clone(), (self.kind == OperationKind::Tool).then(|| self.name.clone()))
    }

    pub(super) async fn send(self) -> Result<Response, Error> {
        let Self { server, name, arguments, options, .. } = &self;
        let method = match (self.list, self.kind) {
            (Some(list), _) => Method::ListOffers(list),
            (None, OperationKind::Tool) => Method::CallTool { name, arguments, spec: server.tool(name) },
            (None, OperationKind::Resource) => Method::ReadResource(name),
            (None, OperationKind::Prompt) => Method::GetPrompt { name, arguments },
        };
        server.tenant().send(method, options).await.map(Response::new)
    }
}

/// Leaves out the arguments and the URI, which may hold a secret.
impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation")
            .field("server", &self.server())
            .field("kind", &self.kind)
            .field("tool", &self.error_source().1)
            .finish_non_exhaustive()
    }
}
