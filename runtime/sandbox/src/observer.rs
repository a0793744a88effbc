//! Follows a run from its start to its outcome, whoever holds it.

use futures::future::BoxFuture;

use crate::{Binding, Event, Outcome};

/// Is told of all that a run does, for example to keep a record. See [`Job::observe`](crate::Job::observe).
pub trait Observer: Send + Sync + 'static {
    /// The script is about to start, with these servers.
    fn started(&self, servers: &[Binding]);

    /// It logged, or one of its calls ended. The script waits for this to return.
    fn event(&self, event: Event<'_>);

    /// The run has ended. Its holder gets the outcome once this resolves. It is not called if the run is dropped.
    fn ended<'a>(&'a self, outcome: &'a Outcome) -> BoxFuture<'a, ()>;
}
