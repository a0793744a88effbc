//! Stops one server when it has not been used for a while.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::Instant;
use toolbind_runtime::Server;
use toolbind_runtime::layer::Operation;
use toolbind_sandbox::Notebook;

use super::state::{Calls, Verdict};
use crate::prompt::visible_line;
use crate::scripting::PooledServer;

/// The bounds on the time between two looks at a server.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct IdleStop {
    server: Arc<PooledServer>,
    after: Duration,
    /// Scripts share it, and a stop needs it alone. So a script that comes during a stop waits for its end.
    in_use: Arc<RwLock<()>>,
    usage: Mutex<Usage>,
}

struct Usage {
    idle_since: Instant,
    /// The calls since the last stop.
    calls: Calls,
    /// What the next script that calls the server must be told.
    note: Option<String>,
}

/// Keeps a server from being stopped until it is dropped.
pub(super) struct Hold {
    stop: Arc<IdleStop>,
    _in_use: OwnedRwLockReadGuard<()>,
}

impl IdleStop {
    pub(super) fn new(server: Arc<PooledServer>, after: Duration) -> Self {
        let usage = Usage { idle_since: Instant::now(), calls: Calls::default(), note: None };
        Self { server, after, in_use: Arc::default(), usage: Mutex::new(usage) }
    }

    pub(super) async fn hold(self: Arc<Self>) -> Hold {
        let in_use = self.in_use.clone().read_owned().await;
        // A script that began before a stop has its tools already, so nothing else would have them followed again.
        self.server.want();
        Hold { stop: self, _in_use: in_use }
    }

    /// Records a call that is about to be sent, and tells its script if an earlier stop may have lost something.
    pub(super) fn note_call(&self, operation: &Operation, notebook: &Notebook) {
        let mut usage = self.usage();
        if let Some(note) = usage.note.take() {
            notebook.add(&note);
        }
        usage.calls.add(operation);
    }

    pub(super) async fn run(self: Arc<Self>) {
        loop {
            tokio::time::sleep((self.after / 10).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)).await;
            if let Ok(_alone) = self.in_use.try_write()
                && self.is_due()
            {
                self.server.stop().await;
            }
        }
    }

    /// Whether to stop the server now. If so, its usage starts afresh.
    fn is_due(&self) -> bool {
        // A server is not idle while it starts, or before it has said which tools it has.
        let is_listed = self.server.listing.borrow().indexed.is_some();
        let connection = self.server.started().as_ref().and_then(Server::live_connection).filter(|_| is_listed);
        let mut usage = self.usage();
        let Some(connection) = connection else {
            usage.idle_since = Instant::now();
            return false;
        };
        if usage.idle_since.elapsed() < self.after {
            return false;
        }
        usage.idle_since = Instant::now();
        let tools = || self.server.listed().map(|catalog| catalog.tools).unwrap_or_default();
        match usage.calls.verdict(connection, &self.server.entry.settings, tools) {
            Verdict::KeepsState => return false,
            Verdict::KeepsNothing => {}
            Verdict::MayKeepStateOf(tool) => usage.note = Some(self.note_on_stop(&tool)),
        }
        usage.calls = Calls::default();
        true
    }

    fn note_on_stop(&self, tool: &str) -> String {
        visible_line(&format!(
            "{}: it was stopped after {:?} without a call, and has been started again; if an earlier call such as {tool} \
             left something in its memory, such as an open page, that is gone. Its setting `reconnect: false` keeps it running",
            self.server.name(),
            self.after
        ))
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.stop.usage().idle_since = Instant::now();
    }
}
