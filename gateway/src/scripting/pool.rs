//! The servers that scripts can use. Each is bound when a script first uses it, and then stays.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures::future::join_all;
use tokio::sync::{OnceCell, watch};
use toolbind_codegen::Catalog;
use toolbind_codegen::model::ServerModel;
use toolbind_project::ServerEntry;
use toolbind_runtime::Server;
use toolbind_sandbox::Binding;

use super::globals;
use crate::search::IndexedServer;
use crate::{BoundServer, Connector, Error, ErrorKind, Event};

pub(super) struct Pool {
    servers: Vec<Arc<PooledServer>>,
}

/// One server of the pool, which all scripts share.
pub(crate) struct PooledServer {
    pub entry: Arc<ServerEntry>,
    pub global: String,
    pub connector: Connector,
    /// Kept up to date only while a gateway watches the server.
    pub listing: watch::Sender<LatestListing>,
    /// Kept when the server's tools change.
    connection: OnceLock<Server>,
    /// The tools for new scripts. A running script keeps the ones that it started with.
    current: Mutex<(Arc<Tools>, Option<Binding>)>,
    has_bad_file: AtomicBool,
}

/// What came of asking a server for its tools. Both are empty until it first answers or fails.
#[derive(Default)]
pub(crate) struct LatestListing {
    /// The last good list.
    pub indexed: Option<Arc<IndexedServer>>,
    /// Why the latest listing failed.
    pub problem: Option<String>,
}

/// One version of a server's tools.
#[derive(Default)]
struct Tools {
    /// The latest list of tools. Without one, the saved catalog is used, or the server is asked.
    listed: Option<Arc<IndexedServer>>,
    bound: OnceCell<BoundServer>,
}

impl Pool {
    /// Contacts only a server that was given no name, to ask for it.
    pub(super) async fn new(mut entries: Vec<ServerEntry>, connector: &Connector) -> Result<Self, Error> {
        let mut starts = Vec::new();
        for entry in &mut entries {
            let (connection, mut tools) = (OnceLock::new(), Tools::default());
            if entry.is_unnamed() {
                connector.report(Event::WaitingFor(&entry.name));
                let bound = connector.bind(entry).await;
                connector.report(Event::DoneWaiting);
                let bound = bound?;
                entry.name.clone_from(&bound.name);
                connection.get_or_init(|| bound.server.clone());
                tools.bound = bound.into();
            }
            starts.push((connection, Mutex::new((Arc::new(tools), None))));
        }
        let globals = globals::assign(&entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>());
        let servers = entries.into_iter().zip(globals).zip(starts).map(|((entry, global), (connection, current))| {
            Arc::new(PooledServer {
                entry: Arc::new(entry),
                global,
                connector: connector.clone(),
                listing: watch::Sender::default(),
                connection,
                current,
                has_bad_file: false.into(),
            })
        });
        Ok(Self { servers: servers.collect() })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<PooledServer>> {
        self.servers.iter()
    }

    /// Whether a catalog or the lock was found to be unusable.
    pub(super) fn met_a_bad_file(&self) -> bool {
        self.iter().any(|server| server.has_bad_file.load(Ordering::Relaxed))
    }

    pub(super) async fn close(&self) {
        join_all(self.iter().filter_map(|server| server.connection.get()).map(Server::close)).await;
    }
}

impl PooledServer {
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The server's single connection. A `saved` catalog tells which protocol revision worked before.
    pub fn connection(&self, saved: Option<&Catalog>) -> Result<Server, Error> {
        self.connector.connection(&self.entry, &self.connection, saved)
    }

    /// Offers the server all the questions that its connector offers by now. If that is more than before, and the server
    /// is up, this gives a receiver that changes when its tools have been listed again.
    pub(super) fn renew_offer(&self) -> Option<watch::Receiver<LatestListing>> {
        let listing = self.listing.subscribe();
        let is_new = self.connection.get()?.offer_more_questions(self.connector.offered_questions());
        let is_up = listing.borrow().problem.is_none();
        (is_new && is_up).then_some(listing)
    }

    /// Gives later scripts these tools.
    pub fn replace_tools(&self, indexed: Arc<IndexedServer>) {
        *self.current() = (Arc::new(Tools { listed: Some(indexed), bound: OnceCell::new() }), None);
    }

    /// The catalog last passed to `replace_tools`.
    pub(super) fn listed(&self) -> Option<Catalog> {
        let indexed = self.current().0.listed.clone();
        indexed.map(|indexed| indexed.catalog())
    }

    pub(super) async fn model(&self) -> Result<ServerModel, Error> {
        let tools = self.current().0.clone();
        let bound = self.bound(&tools).await?;
        Ok(self.connector.model(&self.entry, &bound.catalog, &self.entry.type_history()?))
    }

    pub(super) fn binding(self: &Arc<Self>) -> Binding {
        let (tools, binding) = &mut *self.current();
        // The list of tools may be out of date if it came from disk or from an earlier listing. It is fresh only for
        // the first script that uses a server with no saved catalog.
        let is_stale = self.entry.is_saved() || tools.listed.is_some() || binding.is_some();
        let (pooled, tools) = (self.clone(), tools.clone());
        let load = move || {
            let (pooled, tools) = (pooled.clone(), tools.clone());
            async move {
                let bound = pooled.bound(&tools).await.map_err(|error| error.unavailable())?;
                Ok((bound.server.clone(), bound.catalog.tools.clone()))
            }
        };
        let binding = binding.get_or_insert_with(|| Binding::lazy(self.name(), load).global(&self.global)).clone();
        if is_stale { binding.listed_earlier() } else { binding }
    }

    /// Binds the server on first use. A failure is not cached, so the next script tries again.
    async fn bound<'a>(&self, tools: &'a Tools) -> Result<&'a BoundServer, Error> {
        let bind = || {
            self.connector.bind_on(
                &self.entry,
                &self.connection,
                tools.listed.as_ref().map(|indexed| indexed.catalog()),
            )
        };
        let bound = tools.bound.get_or_try_init(bind).await;
        let is_bad_file = bound.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidInput);
        self.has_bad_file.store(is_bad_file, Ordering::Relaxed);
        bound
    }

    fn current(&self) -> MutexGuard<'_, (Arc<Tools>, Option<Binding>)> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
