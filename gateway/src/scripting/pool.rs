//! The servers that scripts can use. Each is bound when a script first uses it, and stays until it is stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;
use tokio::sync::{OnceCell, watch};
use toolbind_codegen::Catalog;
use toolbind_codegen::model::ServerModel;
use toolbind_project::ServerEntry;
use toolbind_runtime::{QuestionKinds, Server};
use toolbind_sandbox::{Binding, Unavailable};

use super::expiry::Expiry;
use super::globals;
use crate::cache::{CacheFolder, ServerCache};
use crate::connector::catalog_of;
use crate::search::IndexedServer;
use crate::{BoundServer, Connector, Error, ErrorKind, Event};

/// How long a script that has started a server waits for searches to get its list too.
const SEARCH_CATCH_UP: Duration = Duration::from_secs(2);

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
    pub expiry: Expiry,
    /// Tells the watcher when the server has to run.
    pub demand: watch::Sender<Demand>,
    /// `None` if nothing of this server is kept on disk.
    pub cache: Option<Arc<ServerCache>>,
    /// Held while the watcher uses the connection, which it would open again if that were closed.
    watched: tokio::sync::Mutex<()>,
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
    pub standing: Standing,
}

/// How far the list that searches show can be trusted.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Standing {
    /// The cache has yet to be read.
    Unknown,
    /// It is from the cache, or from before the server was stopped, and was made under this offer of questions. No
    /// script gets it.
    Remembered(QuestionKinds),
    /// The watcher keeps it up to date.
    #[default]
    Current,
}

/// What hosts and scripts need of a server.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    pub is_wanted: bool,
    /// The questions that hosts can show, once one has made a request.
    pub offer: Option<QuestionKinds>,
}

impl Standing {
    pub fn is_for_another_offer(self, offer: QuestionKinds) -> bool {
        matches!(self, Self::Remembered(made_under) if made_under != offer)
    }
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
    pub(super) async fn new(
        mut entries: Vec<ServerEntry>,
        connector: &Connector,
        cache: Option<&Arc<CacheFolder>>,
    ) -> Result<Self, Error> {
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
            let entry = Arc::new(entry);
            Arc::new(PooledServer {
                cache: cache.and_then(|folder| ServerCache::new(folder, entry.clone())).map(Arc::new),
                entry,
                global,
                connector: connector.clone(),
                listing: watch::Sender::default(),
                expiry: Expiry::default(),
                demand: watch::Sender::default(),
                watched: tokio::sync::Mutex::default(),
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

    /// Like [`Self::connection`], and it reads the saved catalog itself if it needs it.
    pub fn connection_as_saved(&self) -> Result<Server, Error> {
        // A catalog that can't be read is reported where its tools are needed.
        self.started().map_or_else(|| self.connection(self.entry.saved_catalog().ok().flatten().as_ref()), Ok)
    }

    /// The connection, if one was ever made. It may be closed by now.
    pub fn started(&self) -> Option<Server> {
        self.connection.get().cloned()
    }

    /// Has the watcher start the server, and follow its tools.
    pub fn want(&self) {
        self.demand.send_if_modified(|demand| !std::mem::replace(&mut demand.is_wanted, true));
    }

    /// Does the watcher's `work` on the connection. It gives `None` if the server is stopped first.
    pub async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let _watched = self.watched.lock().await;
        let mut demands = self.demand.subscribe();
        tokio::select! {
            biased;
            _ = demands.wait_for(|demand| !demand.is_wanted) => None,
            done = work => Some(done),
        }
    }

    /// Ends the server. Searches keep its tools, and the next script that uses it starts it and lists them again.
    pub async fn stop(&self) {
        self.demand.send_modify(|demand| demand.is_wanted = false);
        // The watcher lets go at once, unless the server is wanted again before it has noticed.
        let mut demands = self.demand.subscribe();
        let _watched = tokio::select! {
            watched = self.watched.lock() => watched,
            _ = demands.wait_for(|demand| demand.is_wanted) => return,
        };
        self.listing.send_modify(|listing| {
            listing.standing = Standing::Remembered(self.connector.offered_questions());
            *self.current() = (Arc::default(), None);
        });
        if let Some(connection) = self.connection.get() {
            connection.close().await;
        }
    }

    /// Offers the server all the questions that its connector offers by now. If that is more than before, and the server
    /// is up, this gives a receiver that changes when its tools have been listed again.
    pub(super) fn renew_offer(&self) -> Option<watch::Receiver<LatestListing>> {
        let listing = self.listing.subscribe();
        let offer = self.connector.offered_questions();
        let standing = listing.borrow().standing;
        let is_new_to_connection = self.connection.get().is_some_and(|server| server.offer_more_questions(offer));
        let is_new_to_watcher = self.demand.send_if_modified(|demand| demand.offer.replace(offer) != Some(offer));
        let is_new = is_new_to_connection || (is_new_to_watcher && standing.is_for_another_offer(offer));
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
        self.expiry.renew().await;
        let tools = self.current().0.clone();
        let bound = self.bound(&tools).await?;
        Ok(self.connector.model_to_check(&self.entry, &bound.catalog, &self.entry.type_history()?))
    }

    pub(super) fn binding(self: &Arc<Self>) -> Binding {
        if self.expiry.has_passed() {
            return self.renewing_binding();
        }
        let (tools, binding) = &mut *self.current();
        // The list of tools may be out of date if it came from disk or from an earlier listing. It is fresh only for
        // the first script that uses a server with no saved catalog.
        let is_stale = self.entry.is_saved() || tools.listed.is_some() || binding.is_some();
        let (pooled, tools) = (self.clone(), tools.clone());
        let load = move || {
            let (pooled, tools) = (pooled.clone(), tools.clone());
            async move { pooled.load(&tools).await }
        };
        let binding = binding.get_or_insert_with(|| Binding::lazy(self.name(), load).global(&self.global)).clone();
        if is_stale { binding.listed_earlier() } else { binding }
    }

    /// A binding for one script, which has the stale list renewed only if that script uses the server.
    fn renewing_binding(self: &Arc<Self>) -> Binding {
        let pooled = self.clone();
        let load = move || {
            let pooled = pooled.clone();
            async move {
                pooled.expiry.renew().await;
                let tools = pooled.current().0.clone();
                pooled.load(&tools).await
            }
        };
        // The renewal may fail, or take too long.
        Binding::lazy(self.name(), load).global(&self.global).listed_earlier()
    }

    async fn load(&self, tools: &Tools) -> Result<(Server, Vec<Value>), Unavailable> {
        let bound = self.bound(tools).await.map_err(|error| error.unavailable())?;
        Ok((bound.server.clone(), bound.catalog.tools.clone()))
    }

    /// Binds the server on first use. A failure is not cached, so the next script tries again.
    async fn bound<'a>(&self, tools: &'a Tools) -> Result<&'a BoundServer, Error> {
        let bound = tools.bound.get_or_try_init(|| self.bind(tools)).await;
        let is_bad_file = bound.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidInput);
        self.has_bad_file.store(is_bad_file, Ordering::Relaxed);
        bound
    }

    async fn bind(&self, tools: &Tools) -> Result<BoundServer, Error> {
        let mut listings = self.listing.subscribe();
        let known = listings.wait_for(|listing| listing.standing != Standing::Unknown);
        let is_remembered = known.await.is_ok_and(|listing| listing.standing != Standing::Current);
        self.want();
        let newer = match &tools.listed {
            Some(indexed) => Some(indexed.catalog()),
            // A saved catalog is older than a remembered list, so it stands in only if the server can't be listed.
            None if self.entry.is_saved() && is_remembered => self.live_catalog().await,
            // Another script may have started the server since this one began.
            None if self.entry.is_saved() => self.listed(),
            None => None,
        };
        let bound = self.connector.bind_on(&self.entry, &self.connection, newer).await;
        if is_remembered {
            // A search right after this script should show the same tools, or say that the server is down.
            let checked =
                listings.wait_for(|listing| listing.standing == Standing::Current || listing.problem.is_some());
            let _ = tokio::time::timeout(SEARCH_CATCH_UP, checked).await;
        }
        bound
    }

    async fn live_catalog(&self) -> Option<Catalog> {
        let listing = self.connection_as_saved().ok()?.list_tools().await.ok()?;
        Some(self.connector.offered(&self.entry, catalog_of(listing)))
    }

    fn current(&self) -> MutexGuard<'_, (Arc<Tools>, Option<Binding>)> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
