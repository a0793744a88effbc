//! The table of a client's sessions, one for each set of credentials.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, stream};
use tokio::{runtime::Handle, time::Instant};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::headers::{Headers, SessionKey};
use crate::{Error, ErrorKind, QuestionKinds, connection::Link, lock};

/// Each DELETE gets little time, so the server is not sent hundreds at once.
const CLOSING_AT_ONCE: usize = 32;

#[derive(Debug, Clone, Copy)]
pub(crate) struct SessionLimits {
    pub count: usize,
    pub idle: Duration,
}

impl Default for SessionLimits {
    fn default() -> Self {
        Self { count: 256, idle: Duration::from_secs(300) }
    }
}

pub(super) struct Sessions {
    /// The session of calls that add no credentials. It is not in the table, and the limits don't apply to it.
    pub own_link: Arc<Link>,
    limits: SessionLimits,
    table: Mutex<HashMap<SessionKey, Entry>>,
    /// The tasks that close sessions which have left the table.
    closing: TaskTracker,
}

/// An entry stays in the table while it has leases, so one set of credentials never has two links in use.
struct Entry {
    link: Arc<Link>,
    leases: usize,
    idle: Option<Idle>,
}

struct Idle {
    since: Instant,
    _timer: AbortOnDropHandle<()>,
}

/// The use of a session by a call, which keeps the limits from closing it.
pub(crate) struct Lease {
    sessions: Arc<Sessions>,
    link: Arc<Link>,
    key: Option<SessionKey>,
    /// A lease may be dropped on a thread that has no runtime.
    runtime: Option<Handle>,
}

impl Sessions {
    pub fn new(own_link: Arc<Link>, limits: SessionLimits) -> Arc<Self> {
        let closing = TaskTracker::new();
        // A closed tracker still takes tasks, and its `wait` returns whenever it has none.
        closing.close();
        Arc::new(Self { own_link, limits, table: Mutex::default(), closing })
    }

    pub fn lease(self: &Arc<Self>, headers: &Headers) -> Result<Lease, Error> {
        let Some(key) = headers.session_key() else {
            return Ok(Lease { sessions: self.clone(), link: self.own_link.clone(), key: None, runtime: None });
        };
        let mut table = lock(&self.table);
        if !self.own_link.reconnects() && !table.contains_key(&key) && self.is_full(&mut table) {
            let message = format!(
                "all {} sessions for tenants are taken, and none is given up since reconnecting is turned off",
                self.limits.count
            );
            return Err(Error::new(ErrorKind::Unreachable, message)
                .with_help("close the clients of tenants that are done, or raise `max_sessions`"));
        }
        let new_entry = || Entry { link: self.own_link.for_tenant(headers.for_the_session()), leases: 0, idle: None };
        let entry = table.entry(key).or_insert_with(new_entry);
        entry.leases += 1;
        entry.idle = None;
        let runtime = Handle::try_current().ok();
        Ok(Lease { sessions: self.clone(), link: entry.link.clone(), key: Some(key), runtime })
    }

    /// First frees the places of handshakes that failed after their calls had given up.
    fn is_full(&self, table: &mut HashMap<SessionKey, Entry>) -> bool {
        table.retain(|_, entry| entry.leases > 0 || !entry.link.is_blank());
        table.len() >= self.limits.count
    }

    fn release(self: &Arc<Self>, key: SessionKey, runtime: Option<Handle>) {
        let mut table = lock(&self.table);
        let Some(entry) = table.get_mut(&key) else { return };
        entry.leases -= 1;
        if entry.leases > 0 {
            return;
        }
        // Credentials that the server refused take no place, so they can't push out the sessions of others.
        if entry.link.is_blank() {
            table.remove(&key);
            return;
        }
        // Without reconnecting, the server's state matters, and a new session must not replace it unnoticed.
        if !self.own_link.reconnects() {
            return;
        }
        let Some(runtime) = runtime.or_else(|| Handle::try_current().ok()) else {
            // Dropping a link ends its session too, on the runtime that opened it.
            table.remove(&key);
            return;
        };
        let since = Instant::now();
        entry.idle = Some(Idle { since, _timer: self.close_when_idle(key, since, &runtime) });
        self.trim(&mut table, &runtime);
    }

    fn close_when_idle(self: &Arc<Self>, key: SessionKey, since: Instant, runtime: &Handle) -> AbortOnDropHandle<()> {
        let (sessions, pause) = (Arc::downgrade(self), self.limits.idle);
        AbortOnDropHandle::new(runtime.spawn(async move {
            tokio::time::sleep(pause).await;
            let Some(sessions) = sessions.upgrade() else { return };
            let mut table = lock(&sessions.table);
            // A call may have taken the session just as the time ran out.
            if table.get(&key).and_then(Entry::idle_since) == Some(since) {
                sessions.evict(&mut table, key, &Handle::current());
            }
        }))
    }

    /// Closes the sessions that have been idle longest, until the rest are within the limit or all in use.
    fn trim(&self, table: &mut HashMap<SessionKey, Entry>, runtime: &Handle) {
        if table.len() <= self.limits.count {
            return;
        }
        // A handshake that is under way does not count, even if its call has given up, since it may yet be refused.
        let connected = || table.iter().filter(|(_, entry)| entry.link.has_connected());
        let open = connected().filter(|(_, entry)| entry.idle.is_some() || entry.link.live_connection().is_some());
        let excess = open.count().saturating_sub(self.limits.count);
        let mut idle = Vec::from_iter(connected().filter_map(|(key, entry)| Some((entry.idle_since()?, *key))));
        idle.sort_unstable();
        for (_, key) in idle.into_iter().take(excess) {
            self.evict(table, key, runtime);
        }
    }

    fn evict(&self, table: &mut HashMap<SessionKey, Entry>, key: SessionKey, runtime: &Handle) {
        if let Some(Entry { link, .. }) = table.remove(&key) {
            self.closing.spawn_on(close_link(link), runtime);
        }
    }

    pub fn find(&self, key: Option<SessionKey>) -> Option<Arc<Link>> {
        match key {
            Some(key) => lock(&self.table).get(&key).map(|entry| entry.link.clone()),
            None => Some(self.own_link.clone()),
        }
    }

    pub fn offer_more_questions(&self, kinds: QuestionKinds) -> bool {
        let is_new = self.own_link.offer_more_questions(kinds);
        for entry in lock(&self.table).values() {
            entry.link.offer_more_questions(kinds);
        }
        is_new
    }

    pub async fn close(&self, key: SessionKey) {
        self.close_where(|other| *other == key).await;
    }

    pub async fn close_all(&self) {
        tokio::join!(self.own_link.close(), self.close_where(|_| true));
        self.closing.wait().await;
    }

    async fn close_where(&self, is_meant: impl Fn(&SessionKey) -> bool) {
        let mut links: Vec<Arc<Link>> = Vec::new();
        lock(&self.table).retain(|key, entry| {
            links.extend(is_meant(key).then(|| entry.link.clone()));
            // A call that holds a lease may connect again, and that session must be found later too.
            !is_meant(key) || entry.leases > 0
        });
        stream::iter(links).for_each_concurrent(CLOSING_AT_ONCE, close_link).await;
    }
}

async fn close_link(link: Arc<Link>) {
    link.close().await;
}

impl Entry {
    fn idle_since(&self) -> Option<Instant> {
        self.idle.as_ref().map(|idle| idle.since)
    }
}

impl Lease {
    pub fn link(&self) -> &Arc<Link> {
        &self.link
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            self.sessions.release(key, self.runtime.take());
        }
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").field("server", &self.link.name).finish_non_exhaustive()
    }
}
