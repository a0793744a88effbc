//! A server as scripts see it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use heck::ToLowerCamelCase;
use serde_json::Value;
use tokio::sync::OnceCell;
use toolbind_runtime::{ErrorKind, Server};

use crate::host::{InputSchema, WriteLimit};
use crate::protocol::ErrorFacts;
use crate::visibility::app_only_tools;

type Load = dyn Fn() -> BoxFuture<'static, Result<(Server, Vec<Value>), Unavailable>> + Send + Sync;

type BeforeUse = dyn Fn() -> BoxFuture<'static, ()> + Send + Sync;

type Keeps = dyn Fn(&str) -> bool + Send + Sync;

/// A server that scripts can call. Clones share the server and its compiled schemas.
#[derive(Clone)]
pub struct Binding {
    pub(crate) name: String,
    pub(crate) global: String,
    load: Option<Arc<Load>>,
    loaded: Arc<OnceCell<Arc<LoadedServer>>>,
    overrides: ToolOverrides,
    pub(crate) write_limit: Option<WriteLimit>,
    before_use: Option<Arc<BeforeUse>>,
}

/// How the tools of one script differ from those that were loaded for all scripts.
#[derive(Clone, Default)]
struct ToolOverrides {
    keeps: Option<Arc<Keeps>>,
    may_be_stale: bool,
    asks_server: bool,
    applied: Arc<OnceCell<Arc<LoadedServer>>>,
}

/// What a [`Binding`] holds once it is loaded: the connection, and the tools that scripts may name.
pub(crate) struct LoadedServer {
    pub server: Server,
    pub tools: BTreeMap<String, BoundTool>,
}

#[derive(Clone)]
pub(crate) struct BoundTool {
    pub function: String,
    pub read_only: bool,
    pub paged: bool,
    pub schema: Arc<InputSchema>,
}

/// Why a server's tools are not known. Each call that a script makes to it fails with this.
#[derive(Debug, Clone)]
pub struct Unavailable {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) facts: Box<ErrorFacts>,
}

impl Binding {
    /// Binds the tools of a generated client's `mcp()`.
    ///
    /// Arguments are checked against the input schemas in `tools`, which is what `tools/list` gives. A tool that is
    /// marked there as only for an app's interface is left out.
    pub fn new(server: Server, tools: Vec<Value>) -> Self {
        let name = server.name().to_owned();
        let loaded = OnceCell::from(LoadedServer::new(server, tools));
        Self {
            global: name.to_lower_camel_case(),
            name,
            load: None,
            loaded: Arc::new(loaded),
            write_limit: None,
            before_use: None,
            overrides: ToolOverrides::default(),
        }
    }

    /// Calls `load` for the arguments of [`Binding::new`] when a script first uses the server, and again after it fails.
    pub fn lazy<F>(name: impl Into<String>, load: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(Server, Vec<Value>), Unavailable>> + Send + 'static,
    {
        let name = name.into();
        let load: Arc<Load> = Arc::new(move || load().boxed());
        Self {
            global: name.to_lower_camel_case(),
            name,
            load: Some(load),
            loaded: Arc::default(),
            write_limit: None,
            before_use: None,
            overrides: ToolOverrides::default(),
        }
    }

    /// Names the script's global for this server. The default is the server's name in camelCase.
    pub fn global(mut self, name: impl Into<String>) -> Self {
        self.global = name.into();
        self
    }

    /// Leaves out the tools whose wire name `keeps` rejects. It replaces an earlier choice.
    pub fn only(mut self, keeps: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.overrides = ToolOverrides { keeps: Some(Arc::new(keeps)), applied: Arc::default(), ..self.overrides };
        self
    }

    /// The server's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Makes each call to a tool that is not read-only wait for its turn under `limit`.
    ///
    /// A script's writes keep their order, and its reads don't wait for them. A paused run holds no turn for a write
    /// that it has yet to send.
    pub fn limit_writes(mut self, limit: WriteLimit) -> Self {
        self.write_limit = Some(limit);
        self
    }

    /// Awaits `prepare` each time that a script needs the server or its tools. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn before_use<F>(mut self, prepare: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.before_use = Some(Arc::new(move || prepare().boxed()));
        self
    }

    /// Says that the tools were listed some time ago. Each job with a read-only policy then asks the server
    /// which of them are read-only now, and can't use a server that does not answer.
    pub fn listed_earlier(mut self) -> Self {
        self.overrides.may_be_stale = true;
        self
    }

    /// The server, if a script has used it. For the gateway's history; not a stable interface.
    #[doc(hidden)]
    pub fn loaded_server(&self) -> Option<&Server> {
        self.loaded.get().map(|loaded| &loaded.server)
    }

    /// Says that a rule of the job goes by which tools are read-only. If they were
    /// [listed earlier](Self::listed_earlier), the server is then asked again. A read-only policy does this by itself.
    pub fn depend_on_read_only(&mut self) {
        self.overrides.asks_server = self.overrides.may_be_stale;
        self.overrides.applied = Arc::default();
    }

    pub(crate) async fn load(&self) -> Result<Arc<LoadedServer>, Unavailable> {
        if let Some(prepare) = &self.before_use {
            prepare().await;
        }
        let load = async || {
            let load = self.load.as_ref().expect("a binding without a loader starts loaded");
            load().await.map(|(server, tools)| LoadedServer::new(server, tools))
        };
        let loaded = self.loaded.get_or_try_init(load).await?;
        if self.overrides.keeps.is_none() && !self.overrides.asks_server {
            return Ok(loaded.clone());
        }
        self.overrides.applied.get_or_try_init(|| self.overrides.apply(loaded)).await.cloned()
    }
}

impl ToolOverrides {
    async fn apply(&self, loaded: &LoadedServer) -> Result<Arc<LoadedServer>, Unavailable> {
        let mut tools = loaded.tools.clone();
        tools.retain(|name, _| self.keeps.as_ref().is_none_or(|keeps| keeps(name)));
        let mut server = loaded.server.clone();
        if self.asks_server {
            let listing = loaded.server.list_tools().await?;
            server =
                server.with_read_only_tools(read_only_tools(&listing.tools).into_iter().map(str::to_owned).collect());
            for fresh in server.tools() {
                tools.get_mut(fresh.name).into_iter().for_each(|tool| tool.read_only = fresh.read_only);
            }
        }
        Ok(Arc::new(LoadedServer { server, tools }))
    }
}

/// The names of the read-only tools in a `tools/list` result. A tool that is listed twice must be marked both times.
pub fn read_only_tools(definitions: &[Value]) -> HashSet<&str> {
    let marked = |read_only: bool| -> HashSet<&str> {
        let tools = definitions.iter().filter(|tool| (tool["annotations"]["readOnlyHint"] == true) == read_only);
        tools.filter_map(|tool| tool["name"].as_str()).collect()
    };
    &marked(true) - &marked(false)
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding").field("name", &self.name).field("global", &self.global).finish_non_exhaustive()
    }
}

impl LoadedServer {
    fn new(server: Server, definitions: Vec<Value>) -> Arc<Self> {
        let hidden = app_only_tools(&definitions);
        let mut schemas = HashMap::new();
        for mut definition in definitions {
            let schema = definition.get_mut("inputSchema").map(Value::take);
            if let (Some(name), Some(schema)) = (definition["name"].as_str(), schema) {
                schemas.entry(name.to_owned()).or_insert(schema);
            }
        }
        let tools = server.tools().filter(|tool| !hidden.contains(tool.name)).map(|tool| {
            let schema = Arc::new(InputSchema::new(schemas.remove(tool.name).unwrap_or(Value::Bool(true))));
            let function = tool.function.to_owned();
            (tool.name.to_owned(), BoundTool { function, read_only: tool.read_only, paged: tool.paged, schema })
        });
        Arc::new(Self { tools: tools.collect(), server })
    }
}

impl Unavailable {
    /// A reason, with the kind of error that the script's calls get.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, facts: Box::default() }
    }

    /// Takes the code, data, status, time to wait and whether to try again from the error that caused this.
    pub fn caused_by(mut self, error: &toolbind_runtime::Error) -> Self {
        self.facts = ErrorFacts::of(error);
        self
    }

    /// Adds what to do about it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl From<toolbind_runtime::Error> for Unavailable {
    fn from(error: toolbind_runtime::Error) -> Self {
        let help = error.help().map(str::to_owned);
        Self { kind: error.kind(), message: detailed(&error), help, facts: ErrorFacts::of(&error) }
    }
}

/// An error's message, then its details, such as the end of the server's stderr.
pub(crate) fn detailed(error: &toolbind_runtime::Error) -> String {
    let details = error.details().iter().map(|(label, text)| format!("\n  {label}: {text}"));
    error.message().to_owned() + &details.collect::<String>()
}
