//! How many pages a loop may have under way. The number only ever shrinks.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use crate::{
    Error,
    layer::{Layer, Next, Operation, Response},
};

/// Clones share the number.
#[derive(Clone)]
pub(super) struct Pace(Arc<AtomicUsize>);

impl Pace {
    pub fn new(pages: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(pages)))
    }

    pub fn pages(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    /// Halves the number, down to one page at a time.
    pub fn slow_down(&self) {
        let _ = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |pages| (pages > 1).then_some(pages / 2));
    }
}

/// It must be a page's last layer, so that it sees what the others have decided.
impl Layer for Pace {
    async fn call(&self, mut operation: Operation, next: Next) -> Result<Response, Error> {
        // This is how a call that needs approval is marked. Nobody should be asked about a page that may never be used.
        if operation.options.at_most_once {
            self.0.store(0, Ordering::Relaxed);
        }
        let pace = self.clone();
        operation.options.extras.on_rate_limit = Some(Arc::new(move || pace.slow_down()));
        next.run(operation).await
    }
}
