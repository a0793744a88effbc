//! The servers that scripts can use. Each is bound when a script first uses it, and then stays.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures::future::join_all;
use tokio::sync::OnceCell;
use toolbind_codegen::Catalog;
use toolbind_codegen::model::ServerModel;
use toolbind_project::ServerEntry;
use toolbind_runtime::Server;
use toolbind_sandbox::Binding;

use super::globals;
use crate::search::Shelf;
use crate::{BoundServer, Connector, Error, ErrorKind, Event};

pub(super) struct Servers {
    members: Vec<Arc<Member>>,
}

pub(crate) struct Member {
    pub target: Arc<ServerEntry>,
    pub global: String,
    pub connector: Connector,
    /// It outlasts every change of the tools.
    connection: OnceLock<Server>,
    /// A script keeps the tools that it started with.
    current: Mutex<(Arc<Tools>, Option<Binding>)>,
    has_bad_file: AtomicBool,
}

#[derive(Default)]
struct Tools {
    /// Without it, the saved catalog counts, or the server is asked.
    listed: Option<Arc<Shelf>>,
    bound: OnceCell<BoundServer>,
}

impl Servers {
    /// Contacts only a server that has yet to tell its name.
    pub(super) async fn new(mut targets: Vec<ServerEntry>, connector: &Connector) -> Result<Self, Error> {
        let mut starts = Vec::new();
        for target in &mut targets {
            let (connection, mut tools) = (OnceLock::new(), Tools::default());
            if target.is_unnamed() {
                connector.report(Event::WaitingFor(&target.name));
                let bound = connector.bind(target).await;
                connector.report(Event::DoneWaiting);
                let bound = bound?;
                target.name.clone_from(&bound.name);
                connection.get_or_init(|| bound.server.clone());
                tools.bound = bound.into();
            }
            starts.push((connection, Mutex::new((Arc::new(tools), None))));
        }
        let globals = globals::assign(&targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>());
        let members = targets.into_iter().zip(globals).zip(starts).map(|((target, global), (connection, current))| {
            Arc::new(Member {
                target: Arc::new(target),
                global,
                connector: connector.clone(),
                connection,
                current,
                has_bad_file: false.into(),
            })
        });
        Ok(Self { members: members.collect() })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.members.iter()
    }

    /// Whether a catalog or the lock was found to be unusable.
    pub(super) fn met_a_bad_file(&self) -> bool {
        self.iter().any(|member| member.has_bad_file.load(Ordering::Relaxed))
    }

    pub(super) async fn close(&self) {
        join_all(self.iter().filter_map(|member| member.connection.get()).map(Server::close)).await;
    }
}

impl Member {
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// The one connection. A `saved` catalog tells which protocol revision worked before.
    pub fn connection(&self, saved: Option<&Catalog>) -> Result<Server, Error> {
        self.connector.connection(&self.target, &self.connection, saved)
    }

    /// Gives later scripts these tools.
    pub fn replace_tools(&self, shelf: Arc<Shelf>) {
        *self.current() = (Arc::new(Tools { listed: Some(shelf), bound: OnceCell::new() }), None);
    }

    /// The tools that it was last given.
    pub(super) fn listed(&self) -> Option<Catalog> {
        let shelf = self.current().0.listed.clone();
        shelf.map(|shelf| shelf.catalog())
    }

    pub(super) async fn model(&self) -> Result<ServerModel, Error> {
        let tools = self.current().0.clone();
        let bound = self.bound(&tools).await?;
        Ok(self.connector.model(&self.target, &bound.catalog, &self.target.type_history()?))
    }

    pub(super) fn binding(self: &Arc<Self>) -> Binding {
        let (tools, binding) = &mut *self.current();
        // Only the first script of a server with nothing on disk gets a list that was made for it.
        let is_stale = self.target.is_saved() || tools.listed.is_some() || binding.is_some();
        let (member, tools) = (self.clone(), tools.clone());
        let load = move || {
            let (member, tools) = (member.clone(), tools.clone());
            async move {
                let bound = member.bound(&tools).await.map_err(|error| error.unavailable())?;
                Ok((bound.server.clone(), bound.catalog.tools.clone()))
            }
        };
        let binding = binding.get_or_insert_with(|| Binding::lazy(self.name(), load).global(&self.global)).clone();
        if is_stale { binding.listed_earlier() } else { binding }
    }

    /// A failure is not kept, so the next script tries again.
    async fn bound<'a>(&self, tools: &'a Tools) -> Result<&'a BoundServer, Error> {
        let bind = || {
            self.connector.bind_on(&self.target, &self.connection, tools.listed.as_ref().map(|shelf| shelf.catalog()))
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
