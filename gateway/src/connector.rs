//! From a server's entry to its catalog, its model, and a connection that is ready for calls.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use toolbind_codegen::Catalog;
use toolbind_codegen::learn::{Learned, Learner};
use toolbind_codegen::model::{self, CallModel, ModelInput, ServerModel, Tool};
use toolbind_codegen::settings::{filtered, idle_reading_settings};
use toolbind_project::hosts::oauth::OAuthBlock;
use toolbind_project::sdk::misspelt_exclusions;
use toolbind_project::source::{Origin, TypeHistory};
use toolbind_project::{Endpoint, ServerEntry};
use toolbind_runtime::{Answer, Builder, Elicitation, Listing, QuestionKinds, Roots, Server};

use crate::learning::{CachedShapes, Learning};
use crate::prompt::{Abilities, visible_line};
use crate::questions::{kinds_of, quoted};
use crate::{Error, Event, OnEvent};

type OnCatalog = dyn Fn(&ServerEntry, &Catalog) + Send + Sync;

/// Connects to servers. One connector serves any number of them.
#[derive(Clone)]
pub struct Connector {
    on_event: OnEvent,
    learner: Option<Learner>,
    /// By the server's name. Clones share it.
    cached_shapes: Arc<Mutex<HashMap<String, Arc<CachedShapes>>>>,
    /// The kinds of question that servers are offered. Clones share it.
    offer: Arc<Mutex<Abilities>>,
    /// Empty unless servers are offered roots. Clones share it.
    roots: Arc<OnceLock<Roots>>,
    /// Whether a question that no layer takes is declined. Otherwise it is cancelled.
    declines_questions: bool,
    /// Called with each whole catalog, before the server's filter leaves tools out.
    pub(crate) on_catalog: Option<Arc<OnCatalog>>,
}

/// A server that is ready for calls. Close it when you are done.
pub struct BoundServer {
    /// The entry's name, or what a server that was given none calls itself.
    pub name: String,
    /// The tools that its filter keeps, as the server describes them.
    pub catalog: Catalog,
    /// The same tools, with their function names and paging.
    pub tools: Vec<Tool>,
    /// The connection, for [`toolbind_runtime::call_mcp_tool`].
    pub server: Server,
}

impl Connector {
    /// A `learner` sees the results of calls to the servers that this binds, and adds their shapes to later models.
    ///
    /// Servers are offered forms, so that they also list the tools which need one. A question is declined, with a warning.
    pub fn new(on_event: OnEvent, learner: Option<Learner>) -> Self {
        let offer = Arc::new(Mutex::new(Abilities { forms: true, links: false }));
        let (cached_shapes, roots) = (Arc::default(), Arc::default());
        Self { on_event, learner, cached_shapes, offer, roots, declines_questions: true, on_catalog: None }
    }

    /// Offers servers only the questions that a user with `abilities` can be shown. A
    /// [`QuestionLayer`](crate::QuestionLayer) passes them on. Any other question is cancelled, with a warning.
    #[must_use]
    pub fn asking(self, abilities: Abilities) -> Self {
        Self { offer: Arc::new(Mutex::new(abilities)), declines_questions: false, ..self }
    }

    pub(crate) fn declines_questions(&self) -> bool {
        self.declines_questions
    }

    /// Adds to what is offered on connections that are made from now on.
    pub(crate) fn offer_also(&self, abilities: Abilities) {
        let mut offer = self.offer();
        offer.forms |= abilities.forms;
        offer.links |= abilities.links;
    }

    /// Declares roots on the connections that are made from now on, and returns the list that they all give.
    pub(crate) fn offer_roots(&self) -> Roots {
        self.roots.get_or_init(Roots::default).clone()
    }

    pub(crate) fn offered_questions(&self) -> QuestionKinds {
        kinds_of(*self.offer())
    }

    /// The saved catalog or, without one, the server's.
    pub async fn catalog(&self, entry: &mut ServerEntry) -> Result<Catalog, Error> {
        match entry.saved_catalog()? {
            Some(catalog) => Ok(catalog),
            None => self.live_catalog(entry).await,
        }
    }

    /// The server's catalog or, if the entry has no endpoint, the saved one.
    pub async fn fresh_catalog(&self, entry: &mut ServerEntry) -> Result<Catalog, Error> {
        if entry.endpoint.is_none() { self.catalog(entry).await } else { self.live_catalog(entry).await }
    }

    /// Prepares a server for calls, from its saved catalog. Without one, it lists the server's tools, and calls reuse
    /// that connection.
    pub async fn bind(&self, entry: &ServerEntry) -> Result<BoundServer, Error> {
        let connection = OnceLock::new();
        let bound = self.bind_on(entry, &connection, None).await;
        if let (Err(_), Some(server)) = (&bound, connection.get()) {
            server.close().await;
        }
        // Rules and questions name a server as scripts do, also if it has only now said what it is called.
        bound.map(|bound| BoundServer { server: bound.server.renamed(&bound.name), ..bound })
    }

    /// Like [`Self::bind`], over a connection that the caller keeps. `newer`, an already filtered catalog, replaces the
    /// saved one.
    pub(crate) async fn bind_on(
        &self,
        entry: &ServerEntry,
        connection: &OnceLock<Server>,
        newer: Option<Catalog>,
    ) -> Result<BoundServer, Error> {
        let failed = |error| Error::of_server(entry, &error);
        let history = entry.type_history()?;
        let saved = match newer {
            Some(newer) => Some(newer),
            None => entry.saved_catalog()?.map(|saved| self.offered(entry, saved)),
        };
        let server = self.connection(entry, connection, saved.as_ref())?;
        let catalog = match saved {
            Some(catalog) => catalog,
            None => self.offered(entry, catalog_of(server.list_tools().await.map_err(failed)?)),
        };
        let name = entry.name_by(&catalog);
        let CallModel { tools, manifest } = self.build(entry, &name, &catalog, &history, model::build_for_calls);
        let mut server = server.with_manifest(&manifest.to_string()).map_err(failed)?;
        if let Some(learner) = &self.learner {
            server = server.with_layer(Learning::new(learner.clone(), &name, &tools, self.shapes_of(&name)));
        }
        Ok(BoundServer { name, catalog, tools, server })
    }

    /// The server in `slot`, which is created on first use. A `saved` catalog tells which protocol revision worked
    /// before.
    pub(crate) fn connection(
        &self,
        entry: &ServerEntry,
        slot: &OnceLock<Server>,
        saved: Option<&Catalog>,
    ) -> Result<Server, Error> {
        if let Some(server) = slot.get() {
            return Ok(server.clone());
        }
        let mut toolless = Catalog::default();
        toolless.protocol_version = saved.and_then(|it| it.protocol_version.clone());
        let model = self.build(entry, &entry.name, &toolless, &TypeHistory::default(), model::build_for_calls);
        let builder = runtime_builder(entry, &model.manifest)
            .offer_questions(self.offered_questions())
            .on_unclaimed_question(self.refusal(&entry.name));
        let builder = match self.roots.get() {
            Some(roots) => builder.roots(roots.clone()),
            None => builder,
        };
        let server = builder.build().map_err(|error| Error::of_server(entry, &error))?;
        Ok(slot.get_or_init(|| server).clone())
    }

    /// `catalog` without the tools that the user has disabled.
    pub(crate) fn offered(&self, entry: &ServerEntry, catalog: Catalog) -> Catalog {
        self.on_catalog.iter().for_each(|see| see(entry, &catalog));
        let idle = idle_reading_settings(&entry.name, &catalog, &entry.settings);
        for warning in misspelt_exclusions(&entry.name, &catalog, &entry.settings).into_iter().chain(idle) {
            self.report(Event::Warning(&warning));
        }
        self.report(Event::FilterWarnings(&entry.unmatched_globs(&catalog)));
        filtered(Cow::Owned(catalog), &entry.settings).into_owned()
    }

    /// The whole model, which declarations need and calls don't. It includes all that the learner has seen by now,
    /// and what earlier processes have learned.
    pub(crate) fn model(&self, entry: &ServerEntry, catalog: &Catalog, history: &TypeHistory) -> ServerModel {
        let mut learned = history.learned.clone();
        learned.merge(self.shapes_of(&entry.name).recalled.get().cloned().unwrap_or_default());
        self.model_to_check(entry, catalog, &TypeHistory { lock: history.lock.clone(), learned })
    }

    /// The same without the cached shapes, so that an outdated one never refuses a script that is right.
    pub(crate) fn model_to_check(&self, entry: &ServerEntry, catalog: &Catalog, history: &TypeHistory) -> ServerModel {
        self.build(entry, &entry.name, catalog, history, model::build)
    }

    /// What the learner has seen of a server in this process.
    pub(crate) fn learned(&self, server: &str) -> Learned {
        self.learner.as_ref().map(|learner| learner.of(server)).unwrap_or_default()
    }

    pub(crate) fn shapes_of(&self, server: &str) -> Arc<CachedShapes> {
        let mut all = self.cached_shapes.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(server.to_owned()).or_default().clone()
    }

    /// Passes an event on to the user.
    pub(crate) fn report(&self, event: Event<'_>) {
        (self.on_event)(event);
    }

    fn offer(&self) -> MutexGuard<'_, Abilities> {
        self.offer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Answers a question of `server` that belongs to no call with a user.
    fn refusal(&self, server: &str) -> impl Fn(Elicitation) -> Answer + Send + Sync + use<> {
        let (on_event, server) = (self.on_event.clone(), server.to_owned());
        let (answer, did, why) = if self.declines_questions {
            (Answer::Decline, "declined", "nobody can be asked here")
        } else {
            (Answer::Cancel, "cancelled", "no call was waiting for it")
        };
        move |question| {
            let warning = format!("toolbind {did} a question of {server}, since {why}. {}", quoted(&question));
            on_event(Event::Warning(&visible_line(&warning)));
            answer.clone()
        }
    }

    /// Lists the tools of the live server. An entry without a name takes the name that the server gives itself.
    async fn live_catalog(&self, entry: &mut ServerEntry) -> Result<Catalog, Error> {
        let server = self.connection(entry, &OnceLock::new(), None)?;
        let listing = server.list_tools().await;
        server.close().await;
        let catalog = catalog_of(listing.map_err(|error| Error::of_server(entry, &error))?);
        entry.name = entry.name_by(&catalog);
        Ok(catalog)
    }

    fn build<M>(
        &self,
        entry: &ServerEntry,
        name: &str,
        catalog: &Catalog,
        TypeHistory { lock, learned }: &TypeHistory,
        build: fn(ModelInput<'_>) -> M,
    ) -> M {
        let endpoint = entry.endpoint.as_ref().map(Endpoint::to_json);
        let mut learned = learned.clone();
        self.learner.iter().for_each(|learner| learned.merge(learner.of(name)));
        let learned = &learned;
        build(ModelInput { name, catalog, endpoint: endpoint.as_ref(), settings: &entry.settings, lock, learned })
    }
}

/// The runtime's builder for `entry`, from a manifest that has at least its name and endpoint.
pub fn runtime_builder(entry: &ServerEntry, manifest: &serde_json::Value) -> Builder<Server> {
    if let Some(store) = entry.serve_settings().and_then(|serve| serve.store.as_deref()) {
        // The store's URL may hold a password, which no server should inherit.
        toolbind_runtime::Endpoint::withhold(store);
    }
    let builder = Server::builder(&manifest.to_string()).sdk_dir(entry.base_dir());
    let builder = if entry.is_unnamed() { builder.unnamed() } else { builder };
    let builder = match OAuthBlock::file_of(entry) {
        Some(file) => builder.login_config(&file),
        None => builder,
    };
    match (&entry.origin, &entry.endpoint) {
        (Origin::Direct { .. }, Some(typed)) => insist_on(typed, builder),
        _ => builder,
    }
}

/// Makes an endpoint that was given directly, as with `--url`, win over `<NAME>_MCP_URL`.
///
/// An endpoint with `${VAR}` references is left in the manifest, since the runtime expands them only there.
fn insist_on(typed: &Endpoint, builder: Builder<Server>) -> Builder<Server> {
    match typed {
        Endpoint::Http { url, .. } if !url.contains("${") => builder.url(url),
        Endpoint::Stdio { command, args, env, .. } if !typed.to_json().to_string().contains("${") => {
            let program = toolbind_runtime::Endpoint::stdio(command, args);
            builder.endpoint(env.iter().fold(program, |program, (name, value)| program.env(name, value)))
        }
        _ => builder,
    }
}

/// What the runtime has listed, as the code generator reads it.
pub(crate) fn catalog_of(listing: Listing) -> Catalog {
    let mut catalog = Catalog::default().with_tools(listing.tools);
    catalog.server_info = listing.server_info;
    catalog.protocol_version = Some(listing.protocol_version);
    catalog.instructions = listing.instructions;
    catalog
}
