//! Asks a server for its tools, to learn whether it can be used.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::{StreamExt, stream};
use toolbind_codegen::Catalog;
use toolbind_project::ServerEntry;
use toolbind_runtime::ErrorKind as CallErrorKind;

use crate::connector::catalog_of;
use crate::prompt::Abilities;
use crate::serve::is_toolbind;
use crate::{Connector, Error, ErrorKind, OnEvent, cache};

/// A time limit that leaves room for a package runner to fetch the server first.
pub const PROBE_TIME_LIMIT: Duration = Duration::from_secs(30);
pub(super) const PROBES_AT_ONCE: usize = 8;
/// The words by which errors of the runtime and of a config name the transport of 2024-11-05.
const RETIRED_TRANSPORT: &str = "the retired HTTP+SSE transport";

/// What came of asking a server for its tools. No error holds a secret.
#[derive(Debug)]
pub enum Health {
    /// It answered with this catalog, to which no filter has been applied.
    Up(Catalog),
    /// It wants credentials, or refused those that it got.
    NeedsLogin(Error),
    /// It speaks HTTP+SSE, which toolbind does not.
    RetiredTransport(Error),
    /// It is another `toolbind serve`, which a gateway leaves out.
    Toolbind,
    /// Its entry is not valid, or it can't be started or reached, or it did not answer in time.
    Down(Error),
}

/// Starts or connects to the server, lists its tools, and closes it again. It calls no tool.
pub async fn probe(entry: &ServerEntry, time_limit: Duration) -> Health {
    probe_one(entry, time_limit, None).await
}

/// With `cache_events`, which hears if the cache can't be written, it also caches the server's prompts and resources.
async fn probe_one(entry: &ServerEntry, time_limit: Duration, cache_events: Option<&OnEvent>) -> Health {
    // Like a gateway that no host has used yet, it offers no questions.
    let connector = Connector::new(Arc::new(|_| {}), None).asking(Abilities::default());
    if entry.endpoint.is_none()
        && let Err(error) = entry.saved_catalog()
    {
        return failed(error.into());
    }
    let server = match connector.connection(entry, &OnceLock::new(), None) {
        Ok(server) => server,
        Err(error) => return failed(error),
    };
    let listing = tokio::time::timeout(time_limit, server.list_tools()).await;
    let listing = listing.map(|listing| listing.map(catalog_of));
    if let (Ok(Ok(catalog)), Some(on_event)) = (&listing, cache_events)
        && !is_toolbind(catalog)
    {
        // The server is up, however long these lists take.
        let _ = tokio::time::timeout(time_limit, cache::refresh_lists(entry, &server, on_event)).await;
    }
    server.close().await;
    match listing {
        Ok(Ok(catalog)) if is_toolbind(&catalog) => Health::Toolbind,
        Ok(Ok(catalog)) => Health::Up(catalog),
        Ok(Err(error)) if error.kind() == CallErrorKind::Auth => Health::NeedsLogin(Error::of_server(entry, &error)),
        Ok(Err(error)) => failed(Error::of_server(entry, &error)),
        Err(_) => Health::Down(
            Error::new(ErrorKind::Unreachable, format!("server `{}`: no answer within {time_limit:?}", entry.name))
                .with_help("check its command or URL; if it is only slow, try again, or give `status` a --timeout"),
        ),
    }
}

/// Probes several servers side by side, eight at a time. The answers are in the order of `entries`.
pub async fn probe_all(entries: &[ServerEntry], time_limit: Duration) -> Vec<Health> {
    probe_each(entries, time_limit, None).await
}

pub(super) async fn probe_each(
    entries: &[ServerEntry],
    time_limit: Duration,
    cache_events: Option<&OnEvent>,
) -> Vec<Health> {
    let probes = entries.iter().enumerate();
    let probes = probes.map(|(at, entry)| async move { (at, probe_one(entry, time_limit, cache_events).await) });
    // Unordered, so that a slow server holds up only one of the places.
    let mut answers: Vec<_> = stream::iter(Vec::from_iter(probes)).buffer_unordered(PROBES_AT_ONCE).collect().await;
    answers.sort_by_key(|(at, _)| *at);
    answers.into_iter().map(|(_, health)| health).collect()
}

fn failed(error: Error) -> Health {
    if error.message().contains(RETIRED_TRANSPORT) { Health::RetiredTransport(error) } else { Health::Down(error) }
}
