//! Keeps one server's list of tools up to date, for searches and for scripts.

use std::sync::Arc;

use futures::StreamExt;
use tokio::sync::Semaphore;
use toolbind_codegen::Catalog;
use toolbind_codegen::model::one_line;
use toolbind_sandbox::Policy;

use super::nesting;
use crate::connector::catalog_of;
use crate::scripting::PooledServer;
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
    }

    async fn watch(&self) -> Result<(), Error> {
        let entry = self.server.entry.clone();
        let saved = self.index(move || Ok(entry.saved_catalog()?)).await;
        let connection =
            self.server.connection(saved.as_ref().ok().and_then(|indexed| Some(&indexed.as_ref()?.about)))?;
        match saved {
            // If the saved catalog is damaged, the live server can replace it. Without an endpoint, there is nothing
            // else to try.
            Err(error) if self.server.entry.endpoint.is_none() => return Err(error),
            Err(error) => self.report(&error),
            Ok(_) => {}
        }
        let mut listings = std::pin::pin!(connection.watch_tools());
        while let Some(listing) = listings.next().await {
            match listing.map(catalog_of) {
                Ok(catalog) if nesting::is_toolbind(&catalog) => break,
                Ok(catalog) => drop(self.index(move || Ok(Some(catalog))).await?),
                Err(error) => self.report(&Error::of_server(&self.server.entry, &error)),
            }
        }
        self.index(|| Ok(Some(Catalog::default()))).await?;
        connection.close().await;
        Err(Error::invalid("it is another `toolbind serve`, and is left out"))
    }

    async fn index(
        &self,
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
        let packed = tokio::task::spawn_blocking(pack).await.map_err(|error| Error::other(error.to_string()))?;
        let Some(indexed) = packed?.map(Arc::new) else { return Ok(None) };
        self.server.listing.send_modify(|listing| {
            listing.problem = None;
            if listing.indexed.as_ref().is_none_or(|last| !last.has_same_tools(&indexed)) {
                self.server.replace_tools(indexed.clone());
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
