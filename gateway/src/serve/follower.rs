//! Keeps one server's list of tools up to date, for searches and for scripts.

use std::sync::Arc;

use futures::StreamExt;
use tokio::sync::{Semaphore, watch};
use toolbind_codegen::Catalog;
use toolbind_codegen::model::one_line;
use toolbind_sandbox::Policy;

use super::nesting;
use crate::connector::catalog_of;
use crate::scripting::Member;
use crate::search::Shelf;
use crate::{Error, Event};

const LONGEST_PROBLEM: usize = 400;

/// One at a time, so that few parsed catalogs are in memory at once.
static SHELVING: Semaphore = Semaphore::const_new(1);

#[derive(Default)]
pub(super) struct State {
    /// The last good list.
    pub shelf: Option<Arc<Shelf>>,
    /// Why the latest listing failed.
    pub problem: Option<String>,
}

pub(super) struct Follower {
    pub member: Arc<Member>,
    pub policies: Vec<Policy>,
    pub state: watch::Sender<State>,
}

impl Follower {
    pub async fn run(self) {
        if let Err(error) = self.follow().await {
            self.report(&error);
        }
    }

    async fn follow(&self) -> Result<(), Error> {
        let target = self.member.target.clone();
        let saved = self.shelve(move || Ok(target.saved_catalog()?)).await;
        let server = self.member.connection(saved.as_ref().ok().and_then(|shelf| Some(&shelf.as_ref()?.about)))?;
        match saved {
            // A live list makes up for a damaged file, but not for a config entry that can't be read.
            Err(error) if self.member.target.endpoint.is_none() => return Err(error),
            Err(error) => self.report(&error),
            Ok(_) => {}
        }
        let mut listings = std::pin::pin!(server.watch_tools());
        while let Some(listing) = listings.next().await {
            match listing.map(catalog_of) {
                Ok(catalog) if nesting::is_toolbind(&catalog) => break,
                Ok(catalog) => drop(self.shelve(move || Ok(Some(catalog))).await?),
                Err(error) => self.report(&Error::of_server(&self.member.target, &error)),
            }
        }
        self.shelve(|| Ok(Some(Catalog::default()))).await?;
        server.close().await;
        Err(Error::invalid("it is another `toolbind serve`, and is left out"))
    }

    async fn shelve(
        &self,
        read: impl FnOnce() -> Result<Option<Catalog>, Error> + Send + 'static,
    ) -> Result<Option<Arc<Shelf>>, Error> {
        let _turn = SHELVING.acquire().await;
        let (member, policies) = (self.member.clone(), self.policies.clone());
        let pack = move || {
            read()?
                .map(|catalog| Shelf::new(&member.connector, member.target.clone(), &member.global, catalog, &policies))
                .transpose()
        };
        let packed = tokio::task::spawn_blocking(pack).await.map_err(|error| Error::other(error.to_string()))?;
        let Some(shelf) = packed?.map(Arc::new) else { return Ok(None) };
        self.state.send_modify(|state| {
            state.problem = None;
            if state.shelf.as_ref().is_none_or(|last| !last.has_same_tools(&shelf)) {
                self.member.replace_tools(shelf.clone());
                state.shelf = Some(shelf.clone());
            }
        });
        Ok(Some(shelf))
    }

    fn report(&self, error: &Error) {
        let text = error.to_string();
        let line = Vec::from_iter(text.lines().map(one_line).filter(|line| !line.is_empty())).join("; ");
        let problem = line[..line.floor_char_boundary(LONGEST_PROBLEM)].to_owned();
        self.state.send_modify(|state| {
            // Said once, however often it is tried.
            if state.problem.replace(problem).is_none() && self.member.target.endpoint.is_some() {
                self.member.connector.report(Event::Warning(&text));
            }
        });
    }
}
