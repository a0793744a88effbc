//! The sandbox's own layers. A script's call passes them in this order:
//!
//! 1. the [`Inspector`](super::replies::Inspector), which only looks at the reply;
//! 2. each [`Policy`];
//! 3. [`ArgumentVerdict`];
//! 4. the job's layers, then those of the bound server;
//! 5. the [`Gate`], where it waits for a slot.

use std::cell::Cell;

use futures::channel::oneshot;
use tokio::sync::mpsc;
use toolbind_runtime::layer::{Layer, Next, Operation, OperationKind, Response};
use toolbind_runtime::{Error, ErrorKind};

use super::notes::{Notes, Topic};
use crate::Policy;

/// The name that policies and records have for reading a resource.
pub(super) const READ_RESOURCE: &str = "resources/read";

/// The two names by which a rule can match a call: its tool's wire name, and its function's.
///
/// For the gateway's approvals; not a stable interface.
pub fn names_in_rules(operation: &Operation) -> [&str; 2] {
    match operation.kind() {
        OperationKind::Resource => [READ_RESOURCE; 2],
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
}

impl Layer for Gate {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        // Not tokio's channel: that may yield although it has a message, and a later call would then go first.
        let (open, opened) = oneshot::channel();
        // If the run has ended, this drops `open`.
        drop(self.arrivals.send((self.request_id, open)));
        // Only a layer that passes a call on from a task of its own can still be here when the call has ended.
        opened.await.map_err(|_| Error::new(ErrorKind::Denied, "not called: the script no longer waits for it"))?;
        if let Ok(Some(notify)) = ON_SENT.try_with(Cell::take) {
            notify();
        }
        next.run(operation).await
    }
}
