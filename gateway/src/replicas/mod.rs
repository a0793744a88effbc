//! What replicas of `serve` share through Redis or Valkey: stored values, and the way to each other's runs.
//!
//! A run is a live process, so it stays on the replica that started it, and requests travel to it.

mod address;
mod journal;
mod keys;
mod mail;
mod record;
mod relay;
mod report;
mod store;
mod values;

use std::sync::Arc;

use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbind_project::ServerEntry;
use toolbind_runtime::Redactor;
use toolbind_sandbox::values::ValueStore;

use self::address::Address;
pub(crate) use self::journal::Journal;
use self::mail::Mailbox;
use self::record::Record;
use self::relay::{Failure, Relay};
use self::store::{GRACE, Store, Unavailable, patiently};
use self::values::SharedValues;
use crate::history::{RunSecrets, configured_secrets};
use crate::runs::{RunReply, RunRequest, Runs, Token};
use crate::serve::Cancellations;
use crate::{Error, OnEvent};

/// This replica's part in the store. Clones share it.
#[derive(Clone)]
pub(crate) struct Replicas {
    store: Arc<Store>,
    relay: Arc<Relay>,
    /// The secrets in the servers' settings, which no record may hold.
    secrets: Arc<Redactor>,
    /// Ends the background tasks at `stop`, or else when the last clone goes.
    closing: Arc<DropGuard>,
}

impl Replicas {
    /// Fails only for a URL that is not valid. The store is contacted when it is first needed.
    pub fn new(url: &str, servers: &[ServerEntry], on_event: OnEvent) -> Result<Self, Error> {
        let closed = CancellationToken::new();
        let store = Store::new(Address::parse(url)?, closed.clone(), on_event);
        let relay = Relay::new(Mailbox::new(store.clone()));
        Ok(Self {
            store,
            relay,
            secrets: Arc::new(configured_secrets(servers)),
            closing: Arc::new(closed.drop_guard()),
        })
    }

    /// Random, and new at each start, so that a restarted process never answers for the runs that it has lost.
    pub fn id(&self) -> &str {
        &self.relay.mailbox.replica_id
    }

    pub fn values(&self) -> Arc<dyn ValueStore> {
        Arc::new(SharedValues(self.store.clone()))
    }

    pub fn journal(&self, run_id: &str) -> Journal {
        let record = Record::new(self.store.clone(), self.id(), run_id);
        Journal::new(record, RunSecrets::new(self.secrets.clone(), Vec::new()))
    }

    /// Starts to answer the other replicas' requests for `runs`. Call it once.
    pub fn serve(&self, runs: Runs, cancellations: Arc<Cancellations>) {
        self.relay.serve(runs, cancellations);
    }

    /// Returns once no request of another replica is being answered here.
    pub async fn finish_answering(&self) {
        self.relay.drain().await;
    }

    /// Call it after the runs have ended.
    pub async fn stop(&self) {
        // Whoever still waits for a reply after this gets the report on a lost run.
        let _ = timeout(GRACE, self.relay.drain()).await;
        self.closing.token().cancel();
    }

    /// The reply of the replica that holds the run, or the report on the run if that replica is gone.
    ///
    /// `can_wait` says whether the host has the tool `wait`, with which the model can find the run again after a failure.
    pub async fn forward(&self, request: RunRequest, can_wait: bool) -> RunReply {
        let Some((holder, run_id)) = request.run.ids() else { return RunReply::error(report::NO_RECORD) };
        let failed = |text: String| RunReply::error(report::with_next_step(&text, can_wait.then_some(&request.run)));
        let record = Record::new(self.store.clone(), holder, run_id);
        match patiently(|| record.read()).await {
            Ok(known) if known.is_given_up() && known.has_token(&request.run) => {
                return RunReply::error(report::of_lost_run(&known));
            }
            Ok(_) => {}
            Err(why) => return failed(report::not_sent(&why)),
        }
        match self.relay.ask(holder, &request).await {
            Ok(reply) => reply,
            Err(Failure::NotSent(why)) => failed(report::not_sent(&why)),
            Err(Failure::Unconfirmed(why)) => failed(report::unconfirmed(&why)),
            Err(Failure::HolderGone) => match patiently(|| give_up(&record, &request.run)).await {
                Ok(report) => RunReply::error(report),
                Err(why) => failed(report::unconfirmed(&why)),
            },
        }
    }
}

/// Ends a run whose replica is silent, and returns the report. Only a token that the run gave out can do that.
async fn give_up(record: &Record, token: &Token) -> Result<String, Unavailable> {
    if !record.read().await?.has_token(token) {
        return Ok(report::NO_RECORD.to_owned());
    }
    Ok(report::of_lost_run(&record.give_up().await?))
}
