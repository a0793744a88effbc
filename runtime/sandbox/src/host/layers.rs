//! The sandbox's own layers. A script's call passes them in this order:
//!
//! 1. the [`Inspector`](super::replies::Inspector), which only looks at the reply;
//! 2. each [`Policy`];
//! 3. [`ArgumentVerdict`];
//! 4. the job's layers, then those of the bound server;
//! 5. the [`Gate`], where it waits for a slot and, if its server limits writes, for its turn.

use std::cell::Cell;

use futures::channel::oneshot;
use tokio::sync::mpsc;
use tokio::task::coop::unconstrained;
use toolbind_runtime::layer::{Layer, Next, Operation, OperationKind, Response};
use toolbind_runtime::{Error, ErrorKind};

use super::clock::Clock;
use super::notes::{Notes, Topic};
use super::write_limit::{Turn, WriteLimit};
use crate::Policy;

/// The two names by which a rule can match a call: its tool's wire name, and its function's. For resources and prompts,
/// they are the method and the one that fetches an item, so that what can't be fetched is not listed either.
///
/// For the gateway's approvals; not a stable interface.
pub fn names_in_rules(operation: &Operation) -> [&str; 2] {
    match operation.kind() {
        OperationKind::Resource => [operation.method(), "resources/read"],
        OperationKind::Prompt => [operation.method(), "prompts/get"],
        _ => [operation.name(), operation.tool().map_or(operation.name(), |tool| tool.function)],
    }
}

/// Fails each call that the policy forbids with [`ErrorKind::Denied`]. It works on any client, also without a sandbox.
impl Layer for Policy {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        match self.objection(operation.server(), names_in_rules(&operation), operation.is_read_only()) {
            Some(objection) => Err(Error::new(ErrorKind::Denied, format!("not called: {objection}"))),
            None => next.run(operation).await,
        }
    }
}

/// Acts on the check of the script's arguments, which is made once for all pages.
///
/// It comes after the policies, so that a forbidden call fails as `denied` whatever its arguments are. It comes before
/// the job's layers, so that nobody is asked to approve a call that can't be sent.
pub(super) struct ArgumentVerdict {
    /// Remarks on keys that the schema does not know, or else why the arguments are refused.
    pub verdict: Result<Vec<String>, String>,
    pub notes: Notes,
}

impl Layer for ArgumentVerdict {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let remarks = self.verdict.as_ref().map_err(|refusal| Error::new(ErrorKind::InvalidArguments, refusal))?;
        for remark in remarks {
            self.notes.add(Topic::Arguments, &format!("{}.{}: {remark}", operation.server(), operation.name()));
        }
        next.run(operation).await
    }
}

/// A call that has passed all other layers: its request's number, and the signal that lets it go.
pub(super) type Arrival = (u64, oneshot::Sender<()>);

tokio::task_local! {
    static ON_SENT: Cell<Option<Box<dyn FnOnce() + Send>>>;
}

/// Runs `call`, which is a layer's `next.run(operation)`, and calls `notify` when the call leaves the gate.
///
/// For the gateway's approvals; not a stable interface.
pub async fn on_sent<F: Future>(notify: impl FnOnce() + Send + 'static, call: F) -> F::Output {
    let notify: Box<dyn FnOnce() + Send> = Box::new(notify);
    ON_SENT.scope(Cell::new(Some(notify)), call).await
}

/// Holds a call until [`Calls`](super::calls::Calls) gives it a slot. Only from then on does it count as sent.
pub(super) struct Gate {
    pub request_id: u64,
    pub arrivals: mpsc::UnboundedSender<Arrival>,
    pub write_limit: Option<WriteLimit>,
    pub clock: Clock,
    pub notes: Notes,
}

impl Gate {
    async fn slot(&self) -> Result<(), Error> {
        // Not tokio's channel: that may yield although it has a message, and a later call would then go first.
        let (open, opened) = oneshot::channel();
        // If the run has ended, this drops `open`.
        drop(self.arrivals.send((self.request_id, open)));
        // Only a layer that passes a call on from a task of its own can still be here when the call has ended.
        opened.await.map_err(|_| Error::new(ErrorKind::Denied, "not called: the script no longer waits for it"))
    }

    /// A paused run sends nothing, so it gives up its turn. Otherwise other scripts would wait for its user's answer.
    async fn turn_and_slot(&self, limit: &WriteLimit) -> Result<Turn, Error> {
        loop {
            self.clock.until_paused_is(false).await;
            let both = async {
                let turn = limit.turn().await;
                self.slot().await.map(|()| turn)
            };
            tokio::select! {
                biased;
                turn = both => return turn,
                () = self.clock.until_paused_is(true) => {}
            }
        }
    }
}

impl Layer for Gate {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let turn = match self.write_limit.as_ref().filter(|_| !operation.is_read_only()) {
            // Without `unconstrained`, tokio could make a write yield although its turn is free, and a read would pass it.
            Some(limit) => Some(unconstrained(self.turn_and_slot(limit)).await?),
            None => self.slot().await.map(|()| None)?,
        };
        if let Ok(Some(notify)) = ON_SENT.try_with(Cell::take) {
            notify();
        }
        match turn {
            Some(turn) => turn.send(operation, next, &self.notes).await,
            None => next.run(operation).await,
        }
    }
}
