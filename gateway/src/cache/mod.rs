//! What a gateway remembers of servers from one start to the next: their catalogs, their lists of prompts and
//! resources, and the shapes of their results.
//!
//! Only searches and hosts' list requests read it. A script always runs on what its servers list now.

mod folder;
mod key;
mod lists;
mod shapes;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use toolbind_codegen::Catalog;
use toolbind_project::ServerEntry;
use toolbind_runtime::{QuestionKinds, Server};

pub(crate) use self::folder::CacheFolder;
use self::key::CacheKey;
use self::shapes::KeptShapes;
use crate::connector::catalog_of;
use crate::prompt::Abilities;
use crate::scripting::excludes;
use crate::serve::ListKind;
use crate::{Connector, OnEvent, sandbox_policy};

/// Every offer of questions that a server can get. Its tools can depend on that, so each has a catalog of its own.
pub(crate) const OFFERS: [QuestionKinds; 4] = [
    QuestionKinds { forms: false, links: false },
    QuestionKinds { forms: true, links: false },
    QuestionKinds { forms: true, links: true },
    QuestionKinds { forms: false, links: true },
];

/// One server's part of the cache. Its methods read and write files, so call them where blocking is allowed.
pub(crate) struct ServerCache {
    folder: Arc<CacheFolder>,
    key: CacheKey,
    shapes: Mutex<KeptShapes>,
    /// Held while the file of lists is read and written back.
    saving_lists: Mutex<()>,
}

/// What [`Catalog::parse`] reads. [`Catalog::to_json`] is meant for people, and its indents can double the size.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CompactCatalog<'a> {
    server_info: &'a Value,
    protocol_version: Option<&'a str>,
    instructions: Option<&'a str>,
    tools: &'a [Value],
}

impl ServerCache {
    /// `None` for an entry without an endpoint, since there is no server to start.
    pub fn new(folder: &Arc<CacheFolder>, entry: Arc<ServerEntry>) -> Option<Self> {
        entry.endpoint.as_ref()?;
        let key = CacheKey::new(entry);
        Some(Self { folder: folder.clone(), key, shapes: Mutex::default(), saving_lists: Mutex::default() })
    }

    /// For a command other than `serve`. `None` if the server's config turns the cache off.
    fn open(entry: &ServerEntry, on_event: &OnEvent) -> Option<Self> {
        if entry.serve_settings().is_some_and(|settings| settings.cache.as_deref() == Some("false")) {
            return None;
        }
        Self::new(&CacheFolder::open(on_event.clone())?, Arc::new(entry.clone()))
    }

    /// The whole catalog, as the server last listed it under this `offer`.
    pub fn catalog(&self, offer: QuestionKinds) -> Option<Catalog> {
        Catalog::parse(&self.folder.read(&self.catalog_file(offer)?)?).ok()
    }

    pub fn save_catalog(&self, offer: QuestionKinds, catalog: &Catalog) {
        let compact = CompactCatalog {
            server_info: &catalog.server_info,
            protocol_version: catalog.protocol_version.as_deref(),
            instructions: catalog.instructions.as_deref(),
            tools: &catalog.tools,
        };
        if let Some(file) = self.catalog_file(offer) {
            self.folder.write(&file, &compact);
        }
    }

    fn catalog_file(&self, QuestionKinds { forms, links }: QuestionKinds) -> Option<String> {
        let [forms, links] = [if forms { "-forms" } else { "" }, if links { "-links" } else { "" }];
        Some(format!("{}.tools{forms}{links}.json", self.key.digest()?))
    }
}

/// Stores a whole `catalog` that the server has just listed when it was offered no questions.
///
/// If another list is cached for hosts that can ask their user, and its tools differ, the server is started again to
/// renew that too, within `time_limit`. Nothing is stored if the server's config turns the cache off.
pub async fn refresh(entry: &ServerEntry, catalog: &Catalog, time_limit: Duration, on_event: &OnEvent) {
    let Some(cache) = ServerCache::open(entry, on_event) else { return };
    let [no_questions, others @ ..] = OFFERS;
    cache.save_catalog(no_questions, catalog);
    for offer in others {
        if cache.catalog(offer).is_some_and(|cached| cached != *catalog)
            && let Some(listed) = list_under(entry, offer, time_limit).await
        {
            cache.save_catalog(offer, &listed);
        }
    }
}

/// Stores the prompts and resources of a `server` that is connected. A list that fails keeps its earlier items.
pub(crate) async fn refresh_lists(entry: &ServerEntry, server: &Server, on_event: &OnEvent) {
    let Some(cache) = ServerCache::open(entry, on_event) else { return };
    let policy = sandbox_policy(entry.policy());
    for kind in ListKind::ALL {
        let [list, fetch] = kind.names_in_rules();
        if policy.allows(&entry.name, list, fetch, true)
            && !excludes(&entry.settings.filter, list)
            && !excludes(&entry.settings.filter, fetch)
            && let Ok(fetched) = kind.fetch(server).await
        {
            cache.save_list(kind, &fetched);
        }
    }
}

async fn list_under(
    entry: &ServerEntry,
    QuestionKinds { forms, links }: QuestionKinds,
    time_limit: Duration,
) -> Option<Catalog> {
    let connector = Connector::new(Arc::new(|_| {}), None).asking(Abilities { forms, links });
    let server = connector.connection(entry, &OnceLock::new(), None).ok()?;
    let listing = tokio::time::timeout(time_limit, server.list_tools()).await;
    server.close().await;
    listing.ok()?.ok().map(catalog_of)
}
