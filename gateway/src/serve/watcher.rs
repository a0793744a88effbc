//! Keeps one server's list of tools up to date, for searches and for scripts.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use futures::StreamExt;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use toolbind_codegen::Catalog;
use toolbind_codegen::model::one_line;
use toolbind_runtime::{QuestionKinds, Server};
use toolbind_sandbox::Policy;

use super::nesting;
use crate::cache::OFFERS;
use crate::connector::catalog_of;
use crate::scripting::{PooledServer, Standing, life_of};
use crate::search::IndexedServer;
use crate::{Error, Event};

const LONGEST_PROBLEM: usize = 400;

/// Lets one server's catalog be parsed and packed at a time, so that few parsed catalogs are in memory at once.
static INDEXING: Semaphore = Semaphore::const_new(1);

pub(super) struct ToolWatcher {
    pub server: Arc<PooledServer>,
    pub policies: Vec<Policy>,
}

impl ToolWatcher {
    pub async fn run(self) {
        if let Err(error) = self.watch().await {
            self.report(&error);
        }
        // No script may wait for a list that will never come.
        self.server.listing.send_modify(|listing| listing.standing = Standing::Current);
    }

    async fn watch(&self) -> Result<(), Error> {
        if !self.recall().await {
            self.server.listing.send_modify(|listing| listing.standing = Standing::Current);
            self.server.want();
            self.index_saved_catalog().await?;
        }
        loop {
            self.wait_until_wanted().await;
            let connection = self.server.connection_as_saved()?;
            let outcome = self.server.until_stopped(self.follow(&connection)).await;
            self.server.expiry.cancel();
            outcome.transpose()?;
        }
    }

    /// Gives searches what the cache has of the server. Returns whether that includes its tools.
    async fn recall(&self) -> bool {
        let Some(cache) = self.server.cache.clone() else { return false };
        let shapes = spawn_blocking(move || cache.shapes()).await.unwrap_or_default();
        self.server.connector.shapes_of(self.server.name()).recalled.get_or_init(|| shapes);
        // It is running already, since it had to say its name.
        if self.server.entry.is_unnamed() {
            return false;
        }
        // Over HTTP, only the first request tells which questions can be asked. Until then, any list will do.
        let offer = self.server.connector.offered_questions();
        let others = OFFERS.into_iter().filter(|other| *other != offer);
        for offer in [offer].into_iter().chain(others) {
            if self.index_cached_catalog(offer).await {
                return true;
            }
            if self.server.demand.borrow().offer.is_some() {
                break;
            }
        }
        false
    }

    /// Waits until a script uses the server, or a host arrives for which no list of its tools is cached.
    async fn wait_until_wanted(&self) {
        let mut demands = self.server.demand.subscribe();
        loop {
            let demand = *demands.borrow_and_update();
            if demand.is_wanted {
                return;
            }
            let standing = self.server.listing.borrow().standing;
            if let Some(offer) = demand.offer.filter(|offer| standing.is_for_another_offer(*offer))
                && !self.index_cached_catalog(offer).await
            {
                self.server.want();
            }
            demands.changed().await.expect("the server, which holds the sender, outlives its watcher");
        }
    }

    /// Lists the tools now, at each change, and when a stale list is needed. It ends only if the server can never be used.
    async fn follow(&self, connection: &Server) -> Result<(), Error> {
        let mut listings = std::pin::pin!(connection.watch_tools_and_notices());
        let (mut last_digest, mut last_notices) = (None, 0);
        self.server.expiry.begin(connection.tool_notices());
        loop {
            let renewal = async {
                self.server.expiry.until_asked().await;
                let notices = *connection.tool_notices().borrow();
                (connection.list_tools().await, notices)
            };
            let ((listing, notices), is_renewal) = tokio::select! {
                Some(listing) = listings.next() => (listing, false),
                listing = renewal => (listing, true),
            };
            // A renewal that succeeded has overtaken this listing.
            if notices < last_notices {
                continue;
            }
            if listing.is_ok() {
                last_notices = notices;
            }
            let life = listing.as_ref().ok().map(life_of);
            let hasher = BuildHasherDefault::<DefaultHasher>::default();
            let digest = listing.as_ref().ok().map(|listing| hasher.hash_one((&listing.tools, &listing.instructions)));
            let is_same = std::mem::replace(&mut last_digest, digest) == digest;
            match listing.map(catalog_of) {
                Ok(catalog) if nesting::is_toolbind(&catalog) => break,
                // Somebody waits for a renewal, and most renewals bring nothing new.
                Ok(_) if is_renewal && is_same => {}
                Ok(catalog) => self.index_live_catalog(catalog).await?,
                Err(error) => self.report(&Error::of_server(&self.server.entry, &error)),
            }
            self.server.expiry.start(life, notices, life.is_some() && !is_same);
        }
        self.index(Standing::Current, || Ok(Some(Catalog::default()))).await?;
        connection.close().await;
        Err(Error::invalid("it is another `toolbind serve`, and is left out"))
    }

    async fn index_saved_catalog(&self) -> Result<(), Error> {
        let entry = self.server.entry.clone();
        let saved = self.index(Standing::Current, move || Ok(entry.saved_catalog()?)).await;
        self.server.connection(saved.as_ref().ok().and_then(|indexed| Some(&indexed.as_ref()?.about)))?;
        match saved {
            // If the saved catalog is damaged, the live server can replace it. Without an endpoint, there is nothing
            // else to try.
            Err(error) if self.server.entry.endpoint.is_none() => return Err(error),
            Err(error) => self.report(&error),
            Ok(_) => {}
        }
        Ok(())
    }

    /// Returns whether the cache has a catalog for this `offer`.
    async fn index_cached_catalog(&self, offer: QuestionKinds) -> bool {
        let Some(cache) = self.server.cache.clone() else { return false };
        let indexed = self.index(Standing::Remembered(offer), move || Ok(cache.catalog(offer))).await;
        // An error, such as a damaged lock, comes again with the live list, and is reported then.
        matches!(indexed, Ok(Some(_)))
    }

    async fn index_live_catalog(&self, catalog: Catalog) -> Result<(), Error> {
        let (cache, offer) = (self.server.cache.clone(), self.server.connector.offered_questions());
        let save = move || {
            cache.iter().for_each(|cache| cache.save_catalog(offer, &catalog));
            Ok(Some(catalog))
        };
        self.index(Standing::Current, save).await.map(drop)
    }

    /// Gives searches the catalog that `read` finds, if any. Scripts get it too, unless it is only remembered.
    async fn index(
        &self,
        standing: Standing,
        read: impl FnOnce() -> Result<Option<Catalog>, Error> + Send + 'static,
    ) -> Result<Option<Arc<IndexedServer>>, Error> {
        let _turn = INDEXING.acquire().await;
        let (server, policies) = (self.server.clone(), self.policies.clone());
        let pack = move || {
            read()?
                .map(|catalog| {
                    IndexedServer::new(&server.connector, server.entry.clone(), &server.global, catalog, &policies)
                })
                .transpose()
        };
        let packed = spawn_blocking(pack).await.map_err(|error| Error::other(error.to_string()))?;
        let Some(indexed) = packed?.map(Arc::new) else { return Ok(None) };
        self.server.listing.send_modify(|listing| {
            listing.problem = None;
            let was_current = std::mem::replace(&mut listing.standing, standing) == Standing::Current;
            if !was_current || listing.indexed.as_ref().is_none_or(|last| !last.has_same_tools(&indexed)) {
                if standing == Standing::Current {
                    self.server.replace_tools(indexed.clone());
                }
                listing.indexed = Some(indexed.clone());
            }
        });
        Ok(Some(indexed))
    }

    fn report(&self, error: &Error) {
        let text = error.to_string();
        let line = Vec::from_iter(text.lines().map(one_line).filter(|line| !line.is_empty())).join("; ");
        let problem = line[..line.floor_char_boundary(LONGEST_PROBLEM)].to_owned();
        self.server.listing.send_modify(|listing| {
            // Warn only when the server first goes down, not at each retry.
            if listing.problem.replace(problem).is_none() && self.server.entry.endpoint.is_some() {
                self.server.connector.report(Event::Warning(&text));
            }
        });
    }
}
