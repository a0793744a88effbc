//! Clients for tests, whose tools are answered by closures. A generated crate's `Client::fake()` is the typed way in.
//!
//! The closures are the client's last [layer](crate::layer). So what they give is checked, decoded and paged like a
//! server's reply, and the layers before them run as they would in production.
//!
//! ```
//! use toolbind_runtime::serde_json::{Value, json};
//! use toolbind_runtime::{call_mcp_tool, fakes::Fake};
//!
//! # async fn example() -> Result<(), toolbind_runtime::Error> {
//! let docs = Fake::new(r#"{"name": "docs"}"#).tool("get_page", |input: Value| Ok(json!([input["id"]]))).build();
//! let page: Value = call_mcp_tool(&docs, "get_page", json!({"id": "intro"})).await?;
//! assert_eq!(page, json!(["intro"]));
//! # Ok(())
//! # }
//! ```

mod results;
mod values;

use std::{collections::BTreeMap, fmt, future::ready, sync::Mutex};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::io::DuplexStream;

pub use self::values::from_json;
use crate::{
    Builder, Error, ErrorKind, Prompt, PromptResult, Resource, ResourceContents, ResourceTemplate, Server,
    layer::{Layer, Next, Operation, OperationKind, Response},
    lists::List,
    lock,
};

/// A closure that stands in for a tool: `|input| Ok(output)`. It runs for one call at a time, so it can keep state.
pub trait Handler<Input, Output>: FnMut(Input) -> Result<Output, Error> + Send + 'static {}

impl<Input, Output, F: FnMut(Input) -> Result<Output, Error> + Send + 'static> Handler<Input, Output> for F {}

tokio::task_local! {
    static OPERATION: Operation;
}

/// The call that a fake is answering, with its headers and arguments.
///
/// # Panics
///
/// Outside a fake's closure.
#[track_caller]
pub fn operation() -> Operation {
    OPERATION.try_with(Operation::clone).expect("`fakes::operation()` works only inside the closure of a fake")
}

/// Builds a [`Server`] that never connects. A call that has no fake is an [`ErrorKind::Denied`] error.
#[must_use]
pub struct Fake {
    server: Builder<Server>,
    answers: Answers,
}

impl Fake {
    /// Starts from a manifest, as [`Server::builder`] does.
    pub fn new(manifest: &str) -> Self {
        // Listing tools passes no layer. This keeps it from reaching the real server.
        let no_server = || ready(Err::<DuplexStream, _>("this client is a fake, and has no server to ask"));
        Self { server: Server::builder(manifest).transport_with(no_server).max_tries(1), answers: Answers::default() }
    }

    /// Fakes a tool by its wire name, in place of an earlier fake of it. `Output` is what a plain call gives.
    ///
    /// An [`ErrorKind::Tool`] error becomes a result with `isError`, which is how a server reports one.
    pub fn tool<Input, Output>(self, name: &str, mut handler: impl Handler<Input, Output>) -> Self
    where
        Input: DeserializeOwned + 'static,
        Output: Serialize + 'static,
    {
        self.answer_tool(
            name,
            Box::new(move |operation| match handler(values::input(operation)?) {
                Ok(output) => Ok(results::success(operation, values::to_json(output)?)),
                Err(error) => results::failure(error),
            }),
        )
    }

    /// Like [`tool`](Self::tool), for a closure that takes the arguments and gives the whole MCP result.
    pub fn raw(self, name: &str, mut handler: impl Handler<Value, Value>) -> Self {
        self.answer_tool(
            name,
            Box::new(move |operation| {
                handler(Value::Object(operation.arguments().clone())).map(Response::new).or_else(results::failure)
            }),
        )
    }

    /// Fakes [`Server::read_resource`], with a closure that takes the URI.
    pub fn resources(mut self, mut handler: impl Handler<String, Vec<ResourceContents>>) -> Self {
        let answer: Answer = Box::new(move |operation| {
            let contents = handler(operation.name().to_owned())?;
            Ok(Response::new(json!({ "contents": contents })))
        });
        self.answers.resources = Some(Mutex::new(answer));
        self
    }

    /// Fakes [`Server::list_resources`].
    pub fn resource_list(self, handler: impl Handler<(), Vec<Resource>>) -> Self {
        self.answer_list(List::Resources, handler)
    }

    /// Fakes [`Server::list_resource_templates`].
    pub fn resource_template_list(self, handler: impl Handler<(), Vec<ResourceTemplate>>) -> Self {
        self.answer_list(List::ResourceTemplates, handler)
    }

    /// Fakes [`Server::list_prompts`].
    pub fn prompt_list(self, handler: impl Handler<(), Vec<Prompt>>) -> Self {
        self.answer_list(List::Prompts, handler)
    }

    /// Fakes [`Server::get_prompt`] for one prompt, with a closure that takes the arguments.
    pub fn prompt(mut self, name: &str, mut handler: impl Handler<Value, PromptResult>) -> Self {
        let answer: Answer = Box::new(move |operation| {
            let prompt = handler(Value::Object(operation.arguments().clone()))?;
            Ok(Response::new(json!(prompt)))
        });
        self.answers.prompts.insert(name.to_owned(), Mutex::new(answer));
        self
    }

    /// Adds a layer, which sees each call before its fake does.
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.server = self.server.layer(layer);
        self
    }

    /// Makes the client.
    ///
    /// # Panics
    ///
    /// If the manifest can't be read.
    #[track_caller]
    pub fn build(self) -> Server {
        self.server.build().expect("a fake needs a manifest that this runtime can read").answered_by(self.answers)
    }

    fn answer_list<Item: Serialize + 'static>(mut self, list: List, mut handler: impl Handler<(), Vec<Item>>) -> Self {
        let answer: Answer = Box::new(move |_| {
            let items = values::to_json(handler(())?)?;
            Ok(Response::new(Value::from_iter([(list.field(), items)])))
        });
        self.answers.lists.insert(list, Mutex::new(answer));
        self
    }

    fn answer_tool(mut self, name: &str, answer: Answer) -> Self {
        self.answers.tools.insert(name.to_owned(), Mutex::new(answer));
        self
    }
}

impl fmt::Debug for Fake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fake").field("tools", &self.answers.tools.keys()).finish_non_exhaustive()
    }
}

type Answer = Box<dyn FnMut(&Operation) -> Result<Response, Error> + Send>;

/// The layer that answers every call, and passes none on.
#[derive(Default)]
struct Answers {
    tools: BTreeMap<String, Mutex<Answer>>,
    resources: Option<Mutex<Answer>>,
    prompts: BTreeMap<String, Mutex<Answer>>,
    lists: BTreeMap<List, Mutex<Answer>>,
}

impl Answers {
    fn find(&self, operation: &Operation) -> Result<&Mutex<Answer>, Error> {
        if let Some(list) = operation.list {
            return self.lists.get(&list).ok_or_else(|| {
                Error::new(ErrorKind::Denied, format!("{} has no fake", list.method())).with_help(
                    "give `Client::fake()` a closure for it, with `.resource_list(...)`, \
                     `.resource_template_list(...)` or `.prompt_list(...)`",
                )
            });
        }
        match operation.kind() {
            OperationKind::Tool => self.tools.get(operation.name()).ok_or_else(|| {
                let faked = Vec::from_iter(self.tools.keys().map(String::as_str)).join(", ");
                Error::new(ErrorKind::Denied, "this tool has no fake")
                    .with_detail("faked", faked)
                    .with_help("give `Client::fake()` a closure for it")
            }),
            OperationKind::Resource => self.resources.as_ref().ok_or_else(|| {
                Error::new(ErrorKind::Denied, "resources have no fake")
                    .with_help("give `Client::fake()` a closure for them, with `.resources(...)`")
            }),
            OperationKind::Prompt => self.prompts.get(operation.name()).ok_or_else(|| {
                Error::new(ErrorKind::Denied, format!("the prompt `{}` has no fake", operation.name()))
                    .with_help("give `Client::fake()` a closure for it, with `.prompt(name, ...)`")
            }),
        }
    }
}

impl Layer for Answers {
    async fn call(&self, operation: Operation, _server: Next) -> Result<Response, Error> {
        let mut answer = lock(self.find(&operation)?);
        OPERATION.sync_scope(operation.clone(), || (*answer)(&operation))
    }
}
