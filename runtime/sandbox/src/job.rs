//! One script, with its servers, limits and layers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use toolbind_runtime::layer::{Layer, Layers};

use crate::values::ValueStore;
use crate::{Binding, CallRecord, Clock, Notebook, Observer, Policy, ScriptError, TimeZone};

pub(crate) type OnEvent = Box<dyn Fn(Event<'_>) + Send + Sync>;
pub(crate) type Check = Box<dyn FnOnce(Parsed) -> BoxFuture<'static, Result<(), ScriptError>> + Send>;

/// What [`Sandbox::run`](crate::Sandbox::run) and [`Sandbox::start`](crate::Sandbox::start) run.
#[must_use]
pub struct Job {
    pub(crate) script: String,
    pub(crate) servers: Vec<Binding>,
    pub(crate) limits: Limits,
    pub(crate) policies: Layers,
    pub(crate) layers: Layers,
    pub(crate) clock: Clock,
    pub(crate) notebook: Notebook,
    pub(crate) time_zone: TimeZone,
    pub(crate) media_bytes: Option<usize>,
    pub(crate) store: Option<Arc<dyn ValueStore>>,
    pub(crate) stores_long_result: bool,
    pub(crate) on_event: OnEvent,
    pub(crate) observer: Option<Arc<dyn Observer>>,
    pub(crate) check: Option<Check>,
    pub(crate) cancelled: BoxFuture<'static, ()>,
}

/// How much a script may use. Meeting a limit ends it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Time on the [`Clock`], calls included and pauses left out. The default is five minutes.
    pub time: Duration,
    /// Bytes of JavaScript heap. The default is 512 MB.
    pub memory: usize,
    /// Bytes of script. The default is 1 MB.
    pub script_size: usize,
    /// Calls, each page counting as one. The default is 10,000.
    pub calls: usize,
    /// Calls under way at once; more wait their turn. The default is 16.
    pub concurrency: usize,
    /// Bytes of logs, result and error together. The default is 100 kB.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(300),
            memory: 512_000_000,
            script_size: 1_000_000,
            calls: 10_000,
            concurrency: 16,
            output: 100_000,
        }
    }
}

/// Something that a script has just done.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// It logged.
    Output {
        /// Whole lines, within the output limit.
        text: &'a str,
        /// Whether Node would write them to standard error.
        to_stderr: bool,
    },
    /// One of its calls ended.
    Call {
        /// How the call went.
        record: &'a CallRecord,
        /// Its arguments in full, as JSON.
        arguments: &'a str,
    },
}

/// A script that parses, and names only servers and tools that exist.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Parsed {
    /// The script as a TypeScript module, with every line and column kept.
    ///
    /// A Markdown fence is replaced by spaces. A top-level `return` of a value becomes `throw`, since a module can't
    /// return.
    pub source: String,
    /// The servers that it imports or uses as globals.
    pub servers: Vec<String>,
}

impl Job {
    /// A TypeScript or JavaScript script that may call `servers`, under the default limits.
    pub fn new(script: impl Into<String>, servers: impl IntoIterator<Item = Binding>) -> Self {
        Self {
            script: script.into().trim_start_matches('\u{feff}').to_owned(),
            servers: servers.into_iter().collect(),
            limits: Limits::default(),
            policies: Layers::new(),
            layers: Layers::new(),
            clock: Clock::new(),
            notebook: Notebook::default(),
            time_zone: TimeZone::UTC,
            media_bytes: None,
            store: None,
            stores_long_result: false,
            on_event: Box::new(|_| {}),
            observer: None,
            check: None,
            cancelled: std::future::pending().boxed(),
        }
    }

    /// Replaces the limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Sets the script's local time zone, for `Date` and `Intl`. The default is UTC.
    pub fn time_zone(mut self, zone: TimeZone) -> Self {
        self.time_zone = zone;
        self
    }

    /// Adds a policy. A call must pass every one.
    pub fn policy(mut self, policy: Policy) -> Self {
        if policy.read_only {
            self.servers.iter_mut().for_each(Binding::depend_on_read_only);
        }
        self.policies = self.policies.layer(policy);
        self
    }

    /// Adds a [layer](toolbind_runtime::layer) to this script's calls alone, after those that were added before.
    ///
    /// It sees only calls that every policy allows and whose arguments fit the tool's schema. While a call waits in
    /// it, that call holds no slot and does not count as sent, and the script's later calls to that server wait.
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.layers = self.layers.layer(layer);
        self
    }

    /// Changes each of the job's bindings. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn map_servers(mut self, change: impl FnMut(Binding) -> Binding) -> Self {
        self.servers = self.servers.into_iter().map(change).collect();
        self
    }

    /// The clock of this job's run, for a layer that pauses it.
    pub fn clock(&self) -> Clock {
        self.clock.clone()
    }

    /// Takes notes for the outcome of this job's run, for a layer that has something to tell its reader.
    pub fn notebook(&self) -> Notebook {
        self.notebook.clone()
    }

    /// Moves the MCP blocks in the result that are images, audio, binary resources or resource links to
    /// [`Outcome::attachments`](crate::Outcome).
    ///
    /// Their `data` and `blob` may add up to `media_bytes`. The rest of them counts as output.
    pub fn attachments(mut self, media_bytes: usize) -> Self {
        self.media_bytes = Some(media_bytes);
        self
    }

    /// Gives `toolbind.store` and `toolbind.load` their store. Without one, both fail.
    pub fn values(mut self, store: Arc<dyn ValueStore>) -> Self {
        self.store = Some(store);
        self
    }

    /// Puts a result that is past the output limit into the job's [store](Self::values).
    ///
    /// The script still fails at that limit. Its outcome has the start of the result, and the error gives its shape and
    /// its handle.
    pub fn store_long_result(mut self) -> Self {
        self.stores_long_result = true;
        self
    }

    /// Tells `observer` of the run, from its start to its outcome. It replaces an earlier observer.
    pub fn observe(mut self, observer: impl Observer) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// Reports logs and calls as they happen. The script waits for `report`.
    pub fn on_event(mut self, report: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.on_event = Box::new(report);
        self
    }

    /// Asks `check`, such as a type checker, before any of the script runs.
    pub fn check<F>(mut self, check: impl FnOnce(Parsed) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<(), ScriptError>> + Send + 'static,
    {
        self.check = Some(Box::new(|parsed| check(parsed).boxed()));
        self
    }

    /// Stops the script and its calls when `signal` resolves. Dropping the run does so too, but gives no outcome.
    pub fn cancel_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.cancelled = signal.boxed();
        self
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("servers", &self.servers).field("limits", &self.limits).finish_non_exhaustive()
    }
}
