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

use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolbind_sandbox::values::ValueStore;

use self::address::Address;
pub(crate) use self::journal::Journal;
use self::mail::Mailbox;
use self::record::Record;
use self::relay::{Failure, Relay};
use self::store::{Store, Unavailable, patiently};
use self::values::SharedValues;
use crate::runs::{Action, RunReply, RunRequest, Runs, Token};
use crate::serve::Cancellations;
use crate::{Error, OnEvent};

/// This replica's part in the store. Clones share it.
#[derive(Clone)]
pub(crate) struct Replicas {
    store: Arc<Store>,
    relay: Arc<Relay>,
    /// Ends the background tasks at `stop`, or else when the last clone goes.
    closing: Arc<DropGuard>,
}

impl Replicas {
    /// Fails only for a URL that is not valid. The store is contacted when it is first needed.
    pub fn new(url: &str, on_event: OnEvent) -> Result<Self, Error> {
        let closed = CancellationToken::new();
        let store = Store::new(Address::parse(url)?, closed.clone(), on_event);
        Ok(Self { relay: Relay::new(Mailbox::new(store.clone())), store, closing: Arc::new(closed.drop_guard()) })
    }

    /// Random, and new at each start, so that a restarted process never answers for the runs that it has lost.
    pub fn id(&self) -> &str {
        &self.relay.mailbox.replica_id
    }

    pub fn values(&self) -> Arc<dyn ValueStore> {
        Arc::new(SharedValues(self.store.clone()))
    }

    pub fn journal(&self, run_id: &str) -> Journal {
        Journal::new(Record::new(self.store.clone(), self.id(), run_id))
    }

    /// Starts to answer the other replicas' requests for `runs`. Call it once.
    pub fn serve(&self, runs: Runs, cancellations: Arc<Cancellations>) {
        self.relay.serve(runs, cancellations);
    }

    /// Call it after the runs have ended.
    pub async fn stop(&self) {
        self.relay.drain().await;
        self.closing.token().cancel();
    }

    /// The reply of the replica that holds the run, or the report on the run if that replica is gone.
    pub async fn forward(&self, request: RunRequest) -> RunReply {
        let Some((holder, run_id)) = request.run.ids() else { return RunReply::error(report::NO_RECORD) };
        let record = Record::new(self.store.clone(), holder, run_id);
        match patiently(|| record.read()).await {
            Ok(known) if known.is_given_up() && known.has_token(&request.run) => {
                return RunReply::error(report::of_lost_run(&known));
            }
            Ok(_) => {}
            Err(why) => return not_sent(&request, &why),
        }
        match self.relay.ask(holder, &request).await {
            Ok(reply) => reply,
            Err(Failure::NotSent(why)) => not_sent(&request, &why),
            Err(Failure::Unconfirmed(why)) => unconfirmed(&request, &why),
            Err(Failure::HolderGone) => match patiently(|| give_up(&record, &request.run)).await {
                Ok(report) => RunReply::error(report),
                Err(why) => unconfirmed(&request, &why),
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

fn not_sent(request: &RunRequest, why: &Unavailable) -> RunReply {
    let advice = if is_from_model(request) { "Repeat this call later." } else { CHECK_EFFECTS };
    RunReply::error(format!(
        "error: the store is unavailable ({why}), so this did not reach the run, which another replica holds. {advice}"
    ))
}

fn unconfirmed(request: &RunRequest, why: &Unavailable) -> RunReply {
    let advice = if is_from_model(request) {
        format!(
            "Don't run the script again. To see what the run has done, call wait with:\n{}",
            json!({"run": request.run})
        )
    } else {
        CHECK_EFFECTS.to_owned()
    };
    RunReply::error(format!(
        "error: this may have reached the run, but no reply came through the store ({why}). {advice}"
    ))
}

const CHECK_EFFECTS: &str = "The run may still be going, so check the effects of its writes before you repeat any.";

/// Whether the model sent the request, and so has its token already. It must never see the token of an elicitation.
fn is_from_model(request: &RunRequest) -> bool {
    matches!(request.action, Action::Wait | Action::Stop | Action::Approve { .. })
}
