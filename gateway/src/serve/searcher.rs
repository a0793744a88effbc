//! The tools of every server as they are now, and the answers to `search`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use toolbind_codegen::model::server_slug;

use super::shape_keeper::ShapeKeeper;
use super::watcher::ToolWatcher;
use crate::scripting::{PooledServer, Scripting, Standing};
use crate::search::{self, Detail, IndexedServer, SearchIndex};

/// During this time after the start, a search waits for servers that have not answered yet.
const START_PATIENCE: Duration = Duration::from_secs(2);
/// How long a search within one server waits for that server, and how long after the start a query that names it does.
const SERVER_PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_QUERY: usize = 2_000;
/// The most searches at once, including those that are waiting for a server or a thread.
const MOST_SEARCHES: usize = 256;
const SEARCH_THREADS: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Query {
    query: Option<String>,
    server: Option<String>,
    detail: Option<Detail>,
    cursor: Option<String>,
}

impl Query {
    fn words(&self) -> &str {
        let words = self.query.as_deref().unwrap_or_default().trim();
        &words[..words.floor_char_boundary(LONGEST_QUERY)]
    }
}

pub(super) struct Searcher {
    servers: Vec<Arc<PooledServer>>,
    watchers: Vec<AbortOnDropHandle<()>>,
    shapes: ShapeKeeper,
    index: Mutex<Arc<SearchIndex>>,
    started: Instant,
    places: Semaphore,
    turns: Arc<Semaphore>,
}

impl Searcher {
    /// Reads the cache, and connects to every server that it does not know, in the background.
    pub fn start(scripting: &Scripting) -> Self {
        let servers: Vec<_> = scripting.servers().cloned().collect();
        let watch = |server: &Arc<PooledServer>| {
            if server.cache.is_some() {
                server.listing.send_modify(|listing| listing.standing = Standing::Unknown);
            }
            let watcher = ToolWatcher { server: server.clone(), policies: scripting.policies().to_vec() };
            AbortOnDropHandle::new(tokio::spawn(watcher.run()))
        };
        Self {
            watchers: servers.iter().map(watch).collect(),
            shapes: ShapeKeeper::start(&servers),
            servers,
            index: Mutex::new(Arc::new(SearchIndex::new(Vec::new()))),
            started: Instant::now(),
            places: Semaphore::new(MOST_SEARCHES),
            turns: Arc::new(Semaphore::new(SEARCH_THREADS)),
        }
    }

    pub async fn stop(&self) {
        self.watchers.iter().for_each(AbortOnDropHandle::abort);
        self.shapes.finish().await;
    }

    pub async fn search(self: Arc<Self>, query: Query) -> Result<String, String> {
        let busy = |_| format!("the server is busy: {MOST_SEARCHES} searches are under way. Try again later.");
        let _place = self.places.try_acquire().map_err(busy)?;
        let server = query.server.as_deref().filter(|name| !name.is_empty()).map(|name| self.find(name)).transpose()?;
        let (awaited, deadline) = match server {
            Some(at) => (&self.servers[at..=at], Instant::now() + SERVER_PATIENCE),
            None => (&self.servers[..], self.started + START_PATIENCE),
        };
        join_all(awaited.iter().map(|server| renew_if_stale(server))).await;
        for server in awaited {
            let mut listing = server.listing.subscribe();
            let cache_is_read = listing.wait_for(|listing| listing.standing != Standing::Unknown);
            let _ = tokio::time::timeout_at(self.started + SERVER_PATIENCE, cache_is_read).await;
            let offer = server.connector.offered_questions();
            let settled = listing.wait_for(|listing| {
                listing.problem.is_some()
                    || (listing.indexed.is_some() && !listing.standing.is_for_another_offer(offer))
            });
            let deadline = if server.entry.is_saved() {
                // Reading a saved catalog can't hang, so it is always waited for.
                Instant::now() + SERVER_PATIENCE
            } else if search::mentions(query.words(), &server.global) {
                deadline.max(self.started + SERVER_PATIENCE)
            } else {
                deadline
            };
            let _ = tokio::time::timeout_at(deadline, settled).await;
        }
        let (searcher, turn) = (self.clone(), self.turns.clone().acquire_owned().await);
        let answer = tokio::task::spawn_blocking(move || {
            // Move the permit into the thread, since the thread keeps running if the search is cancelled.
            let _turn = turn;
            searcher.answer(&query, server)
        });
        answer.await.map_err(|error| format!("the search failed: {error}"))?
    }

    /// The servers whose prompts and resources the answer should mention. Most queries are only about tools.
    pub fn servers_to_hint_at(&self, query: &Query) -> Option<&[Arc<PooledServer>]> {
        if query.cursor.as_deref().is_some_and(|cursor| !cursor.is_empty()) {
            return None;
        }
        if let Some(name) = query.server.as_deref().filter(|name| !name.is_empty()) {
            return self.find(name).ok().map(|at| &self.servers[at..=at]);
        }
        let words = query.words().to_lowercase();
        (words.is_empty() || words.contains("resource") || words.contains("prompt")).then_some(&self.servers[..])
    }

    fn answer(&self, query: &Query, server: Option<usize>) -> Result<String, String> {
        let cursor = query.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map_or(Ok(0), str::parse);
        let start = cursor.map_err(|_| "`cursor` must be one that an earlier search gave")?;
        let words = query.words();
        let lists_tools = !words.is_empty() || server.is_some() || query.detail.is_some();
        if start > 0 && !lists_tools {
            return Err("send `cursor` with the `query`, `server` and `detail` of the search that gave it".into());
        }
        let chosen = server.map_or(&self.servers[..], |at| &self.servers[at..=at]);
        let index = self.index();
        let is_chosen = |indexed: &IndexedServer| server.is_none() || chosen[0].name() == indexed.name();

        let (mut parts, mut shown) = (Vec::new(), Vec::new());
        if words.is_empty() && start == 0 {
            let listed = index.servers.iter().filter(|indexed| is_chosen(indexed));
            parts.extend(listed.map(|indexed| search::overview(indexed, server.is_some())));
        }
        if lists_tools {
            let detail = query.detail.unwrap_or(if words.is_empty() { Detail::Summary } else { Detail::Types });
            let page = search::page(&index.matches(words, is_chosen), detail, start);
            let nothing = "No tool matches. Try other words, or no query for the servers.";
            if page.text.is_empty() {
                parts.push(nothing.to_owned());
                parts.extend(how_to_refresh(chosen));
            } else {
                parts.push(page.text);
            }
            shown = page.shown;
        }
        let is_shown = |server: &PooledServer| shown.iter().any(|hit| hit.server.name() == server.name());
        parts.extend(troubles(chosen, !words.is_empty(), is_shown));
        Ok(if parts.is_empty() { "There are no servers.".to_owned() } else { parts.join("\n") })
    }

    fn find(&self, name: &str) -> Result<usize, String> {
        let by_global = self.servers.iter().position(|server| server.global == name);
        by_global.or_else(|| self.servers.iter().position(|server| server.name() == server_slug(name))).ok_or_else(
            || {
                let names: Vec<&str> = self.servers.iter().map(|server| server.global.as_str()).collect();
                format!("there is no such server; the servers are {}", names.join(", "))
            },
        )
    }

    /// The search index. It is rebuilt at the first search after a server's tools have changed.
    fn index(&self) -> Arc<SearchIndex> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let servers: Vec<_> =
            self.servers.iter().filter_map(|server| server.listing.borrow().indexed.clone()).collect();
        if !index.servers.iter().map(Arc::as_ptr).eq(servers.iter().map(Arc::as_ptr)) {
            *index = Arc::new(SearchIndex::new(servers));
        }
        index.clone()
    }
}

/// A server that is down is asked too, but holds up no search.
async fn renew_if_stale(server: &PooledServer) {
    let is_up = server.listing.borrow().problem.is_none();
    if is_up {
        server.expiry.renew().await;
    } else {
        server.expiry.ask_for_renewal();
    }
}

/// A line for a search that found nothing, if a server that is not running may have gained the tool meanwhile.
fn how_to_refresh(servers: &[Arc<PooledServer>]) -> Option<String> {
    let resting = servers.iter().find(|server| {
        matches!(server.listing.borrow().standing, Standing::Remembered(_)) && !server.demand.borrow().is_wanted
    })?;
    Some(format!(
        "// A server that is not running has its tools as last listed. \
        To list them anew, execute `Object.keys({})` or the like, and search again.",
        resting.global
    ))
}

/// Lines for a search's answer, on the servers that are down or have not answered yet.
///
/// The tools of a server that is down may be known from an earlier list. After a query, it then matters only if one of
/// them `is_shown`.
fn troubles(servers: &[Arc<PooledServer>], has_query: bool, is_shown: impl Fn(&PooledServer) -> bool) -> Vec<String> {
    let (mut lines, mut saved_only) = (Vec::new(), Vec::new());
    for server in servers {
        let (listing, global) = (server.listing.borrow(), server.global.as_str());
        match (&listing.problem, &listing.indexed) {
            (None, Some(_)) => {}
            (None, None) => lines.push(format!("// {global} is still starting; search again for its tools")),
            (Some(problem), None) => lines.push(format!("// {global} is down: {problem}")),
            (Some(_), Some(_)) if has_query && !is_shown(server) => {}
            (Some(_), Some(_)) if has_query && server.entry.endpoint.is_none() => saved_only.push(global),
            (Some(problem), Some(_)) => {
                lines.push(format!("// {global} is down, and its tools are as last listed: {problem}"));
            }
        }
    }
    if !saved_only.is_empty() {
        lines.push(format!(
            "// Down, with tools as last listed: {}. Search with no query to see why.",
            saved_only.join(", ")
        ));
    }
    lines
}
