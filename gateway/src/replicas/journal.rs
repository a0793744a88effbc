//! Keeps the [record](super::record) of a run that this replica holds.
//!
//! Until a token leaves, no host can ask another replica about the run, so the record is only in memory and the run
//! does not need the store. From then on, the run sends no write that is not in the store's record.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbind_runtime::layer::{Layer, Next, Operation, Response};
use toolbind_runtime::{Error as CallError, ErrorKind};
use toolbind_sandbox::Outcome;

use super::record::{Ending, Entry, Fields, Record, Write};
use super::store::{Unavailable, patiently};
use crate::history::{Excerpt, RunSecrets};
use crate::runs::Token;

/// How much of a write's arguments is recorded.
const ARGUMENT_BYTES: usize = 200;
/// How long a reply to the host waits for a slow store. The saving goes on afterwards.
const REPLY_DELAY: Duration = Duration::from_secs(1);

/// Add it to a job as the last layer, so that it sees only the calls that may be sent.
#[derive(Clone)]
pub(crate) struct Journal {
    shared: Arc<Shared>,
    /// Cancels `Shared::dropped` when the last clone goes.
    _alive: Arc<DropGuard>,
}

struct Shared {
    record: Record,
    secrets: RunSecrets,
    local: Mutex<LocalRecord>,
    /// Held while saving, so that an older value of a field never overwrites a newer one.
    saving: tokio::sync::Mutex<()>,
    given_up: CancellationToken,
    dropped: CancellationToken,
}

#[derive(Default)]
struct LocalRecord {
    fields: Fields,
    unsaved: BTreeSet<String>,
    write_count: usize,
    is_published: bool,
}

impl Journal {
    pub(super) fn new(record: Record, secrets: RunSecrets) -> Self {
        let mut local = LocalRecord::default();
        local.set(Entry::WriteCount(0));
        let dropped = CancellationToken::new();
        let shared = Shared {
            record,
            secrets,
            local: Mutex::new(local),
            saving: tokio::sync::Mutex::default(),
            given_up: CancellationToken::new(),
            dropped: dropped.clone(),
        };
        Self { shared: Arc::new(shared), _alive: Arc::new(dropped.drop_guard()) }
    }

    /// Call it before `token` leaves. If the store is down, the record is saved when it is back.
    pub async fn publish(&self, token: &Token) {
        let was_published = {
            let mut local = self.shared.local();
            local.set(Entry::Token(token));
            std::mem::replace(&mut local.is_published, true)
        };
        if !was_published {
            self.shared.record.store.spawn(self.shared.clone().save_after_outages());
        }
        self.save_briefly().await;
    }

    /// Records that the script has ended.
    pub async fn end(&self, outcome: &Outcome) {
        if self.shared.set(Entry::Finished { has_failed: outcome.error.is_some() }) {
            self.save_briefly().await;
        }
    }

    /// Resolves if another replica has told a host that the run has ended. Stop the run then.
    pub async fn given_up(&self) {
        self.shared.given_up.cancelled().await;
    }

    fn start_of_arguments(&self, operation: &Operation) -> String {
        let json = serde_json::to_string(operation.arguments()).unwrap_or_default();
        self.shared.secrets.hide(&Excerpt::new(&json, ARGUMENT_BYTES))
    }

    async fn save_briefly(&self) {
        // A failure needs no handling here: the fields stay unsaved, and no write is sent until they are saved.
        let _ = timeout(REPLY_DELAY, self.shared.save()).await;
    }

    /// Why a write that was just added may not be sent.
    async fn objection(&self) -> Option<String> {
        match patiently(|| self.shared.save()).await {
            Err(why) => Some(format!("it could not be recorded, since the store is unavailable ({why})")),
            Ok(()) if self.shared.given_up.is_cancelled() => {
                Some("this replica lost the store for a while, and another has reported the run as ended".to_owned())
            }
            Ok(()) => None,
        }
    }
}

impl Layer for Journal {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, CallError> {
        if operation.is_read_only() {
            return next.run(operation).await;
        }
        let tool = format!("{}.{}", operation.server(), operation.name());
        let write = Write { tool, arguments: self.start_of_arguments(&operation), ending: Ending::Unknown };
        let (number, is_published) = self.shared.local().add(&write);
        let mut entered =
            EnteredWrite { shared: &self.shared, number, write: Write { ending: Ending::NotSent, ..write } };
        if is_published && let Some(objection) = self.objection().await {
            return Err(CallError::new(ErrorKind::Denied, format!("not called: {objection}")));
        }
        entered.write.ending = Ending::Unknown;
        let result = next.run(operation).await;
        entered.write.ending = ending_of(&result);
        result
    }
}

/// Records how a write ended when it is dropped, which it also is if the script cancels the call.
struct EnteredWrite<'a> {
    shared: &'a Arc<Shared>,
    number: usize,
    write: Write,
}

impl Drop for EnteredWrite<'_> {
    fn drop(&mut self) {
        if self.shared.set(Entry::Write(self.number, &self.write)) {
            // The script need not wait for this: until it is saved, the record says that the write may have run.
            let shared = self.shared.clone();
            self.shared.record.store.spawn(async move { drop(shared.save_unsaved().await) });
        }
    }
}

impl Shared {
    fn local(&self) -> MutexGuard<'_, LocalRecord> {
        self.local.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether the record is published, and so must be saved.
    fn set(&self, entry: Entry<'_>) -> bool {
        let mut local = self.local();
        local.set(entry);
        local.is_published
    }

    /// Saves in a task of its own, since the caller may be dropped, or not be polled, while it has the lock.
    async fn save(self: &Arc<Self>) -> Result<(), Unavailable> {
        let shared = self.clone();
        let saving = tokio::spawn(async move { shared.save_unsaved().await });
        saving.await.unwrap_or_else(|error| Err(Unavailable::refused(error.to_string())))
    }

    async fn save_unsaved(&self) -> Result<(), Unavailable> {
        let _saving = self.saving.lock().await;
        let (fields, field_count) = self.local().take_unsaved();
        if fields.is_empty() {
            return Ok(());
        }
        if self.add_to_record(fields).await? < field_count {
            // The store has lost the record, as when it restarts without persistence.
            let fields = self.local().fields.clone();
            self.add_to_record(fields).await?;
        }
        Ok(())
    }

    /// Returns how many fields the store has now.
    async fn add_to_record(&self, fields: Fields) -> Result<usize, Unavailable> {
        let added = self.record.add(&fields).await.inspect_err(|_| self.local().unsaved.extend(fields.into_keys()))?;
        if added.is_given_up {
            self.given_up.cancel();
        }
        Ok(added.field_count)
    }

    /// After an outage, the store may have lost the record, and another replica may have given the run up.
    async fn save_after_outages(self: Arc<Self>) {
        let mut changes = self.record.store.changes();
        while self.dropped.run_until_cancelled(changes.next()).await.is_some() {
            self.local().mark_all_unsaved();
            // If the store is still down, its next change leads here again.
            let _ = self.save_unsaved().await;
        }
    }
}

impl LocalRecord {
    fn set(&mut self, entry: Entry<'_>) {
        let (field, value) = entry.into_field();
        self.unsaved.insert(field.clone());
        self.fields.insert(field, value);
    }

    /// Returns the write's number, and whether the record is published.
    fn add(&mut self, write: &Write) -> (usize, bool) {
        let number = self.write_count;
        self.write_count += 1;
        self.set(Entry::Write(number, write));
        self.set(Entry::WriteCount(self.write_count));
        (number, self.is_published)
    }

    fn mark_all_unsaved(&mut self) {
        self.unsaved = self.fields.keys().cloned().collect();
    }

    /// The unsaved fields, and how many fields there are in all.
    fn take_unsaved(&mut self) -> (Fields, usize) {
        let unsaved = std::mem::take(&mut self.unsaved).into_iter();
        (unsaved.map(|field| (field.clone(), self.fields[&field].clone())).collect(), self.fields.len())
    }
}

fn ending_of(result: &Result<Response, CallError>) -> Ending {
    match result.as_ref().map(Response::is_error).map_err(CallError::kind) {
        Ok(false) => Ending::Ok,
        Ok(true) => Ending::ToolError,
        Err(ErrorKind::Unreachable | ErrorKind::Auth) => Ending::NotSent,
        Err(_) => Ending::Unknown,
    }
}
