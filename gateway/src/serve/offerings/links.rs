//! Remembers which server gave each URI. A script passes a URI on as it is, so the URI alone can't tell.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use toolbind_runtime::Error;
use toolbind_runtime::layer::{Layer, Next, Operation, OperationKind, Response};

/// Past this many URIs, the oldest is forgotten.
const MOST_URIS: usize = 50_000;

/// As a layer, it notes the URIs in the replies that a script gets. Clones share what it has noted.
#[derive(Clone, Default)]
pub(crate) struct Links(Arc<Mutex<Table>>);

/// It keeps only a hash of each URI, since a URI can be of any length.
#[derive(Default)]
struct Table {
    hasher: RandomState,
    givers: HashMap<u64, Vec<String>>,
    oldest_first: VecDeque<u64>,
}

impl Links {
    /// Whether the server of this name has given `uri`.
    pub(super) fn has_given(&self, server: &str, uri: &str) -> bool {
        let table = self.table();
        table.givers.get(&table.hasher.hash_one(uri)).is_some_and(|givers| givers.iter().any(|it| it == server))
    }

    /// Notes the URI of a link, an embedded resource, a listed resource or a part of one.
    pub(super) fn note(&self, server: &str, holder: &Value) {
        let Some(uri) = holder["uri"].as_str().or(holder["resource"]["uri"].as_str()) else { return };
        let Table { hasher, givers, oldest_first } = &mut *self.table();
        let hash = hasher.hash_one(uri);
        let servers = givers.entry(hash).or_insert_with(|| {
            oldest_first.push_back(hash);
            Vec::new()
        });
        if !servers.iter().any(|it| it == server) {
            servers.push(server.to_owned());
        }
        if oldest_first.len() > MOST_URIS
            && let Some(oldest) = oldest_first.pop_front()
        {
            givers.remove(&oldest);
        }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Layer for Links {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let (server, kind) = (operation.server().to_owned(), operation.kind());
        let field = match kind {
            OperationKind::Resource if operation.is_list() => "resources",
            OperationKind::Resource => "contents",
            OperationKind::Prompt => "messages",
            _ => "content",
        };
        let response = next.run(operation).await?;
        for item in response.folded_json()[field].as_array().into_iter().flatten() {
            self.note(&server, if kind == OperationKind::Prompt { &item["content"] } else { item });
        }
        Ok(response)
    }
}
