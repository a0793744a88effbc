//! Keeps one server's list of tools up to date, for searches and for scripts.

use std::sync::Arc;

use futures::StreamExt;
use tokio::sync::{Semaphore, watch};
use toolbind_codegen::Catalog;
use toolbind_codegen::model::one_line;
use toolbind_sandbox::Policy;

use super::nesting;
use crate::cli::failure::Failure;
use crate::cli::scripting::Member;
use crate::cli::search::Shelf;
use crate::cli::source::catalog_of;
use crate::cli::terminal;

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
        if let Err(failure) = self.follow().await {
            self.report(&failure);
        }
    }

    async fn follow(&self) -> Result<(), Failure> {
        let target = self.member.target.clone();
        let saved = self.shelve(move || target.saved_catalog()).await;
        let server = self.member.connection(saved.as_ref().ok().and_then(|shelf| Some(&shelf.as_ref()?.about)))?;
        match saved {
            // A live list makes up for a damaged file, but not for a config entry that can't be read.
            Err(failure) if self.member.target.endpoint.is_none() => return Err(failure),
            Err(failure) => self.report(&failure),
            Ok(_) => {}
        }
        let mut listings = std::pin::pin!(server.watch_tools());
        while let Some(listing) = listings.next().await {
            match listing.map(catalog_of) {
                Ok(catalog) if nesting::is_toolbind(&catalog) => break,
                Ok(catalog) => drop(self.shelve(move || Ok(Some(catalog))).await?),
                Err(error) => self.report(&self.member.target.failure(&error)),
            }
        }
        self.shelve(|| Ok(Some(Catalog::default()))).await?;
        server.close().await;
        Err(Failure::usage("it is another `toolbind serve`, and is left out"))
    }

    async fn shelve(
        &self,
        read: impl FnOnce() -> Result<Option<Catalog>, Failure> + Send + 'static,
    ) -> Result<Option<Arc<Shelf>>, Failure> {
        let _turn = SHELVING.acquire().await;
        let (member, policies) = (self.member.clone(), self.policies.clone());
        let pack = move || {
            read()?.map(|catalog| Shelf::new(member.target.clone(), &member.global, catalog, &policies)).transpose()
        };
        let packed = tokio::task::spawn_blocking(pack).await.map_err(|error| Failure::failed(error.to_string()))?;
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

    fn report(&self, failure: &Failure) {
        let text = failure.to_string();
        let text = text.trim_start_matches("error: ");
        let line = Vec::from_iter(text.lines().map(one_line).filter(|line| !line.is_empty())).join("; ");
        let problem = line[..line.floor_char_boundary(LONGEST_PROBLEM)].to_owned();
        self.state.send_modify(|state| {
            // Said once, however often it is tried.
            if state.problem.replace(problem).is_none() && self.member.target.endpoint.is_some() {
                terminal::remark("warning", text);
            }
        });
    }
}
