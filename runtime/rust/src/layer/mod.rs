//! Layers: code that watches or decides each call.
//!
//! Every call takes one path: paging, then the layers, then retries and the transport. So a layer sees each page as a
//! call of its own, and sees a call once however often it is retried. The call's timeout starts after the last layer.
//!
//! ```
//! use toolbind_runtime::layer::{Layer, Next, Operation, Response};
//! use toolbind_runtime::{Error, ErrorKind, Server};
//!
//! struct NoWrites;
//!
//! impl Layer for NoWrites {
//!     async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
//!         if !operation.is_read_only() {
//!             return Err(Error::new(ErrorKind::Denied, "this client only reads"));
//!         }
//!         next.run(operation).await
//!     }
//! }
//!
//! let docs = Server::builder(r#"{"name": "docs"}"#).layer(NoWrites).build()?;
//! # Ok::<(), Error>(())
//! ```

mod observer;
mod operation;
mod response;
mod sample;

use std::{fmt, sync::Arc};

use futures::{FutureExt, future::BoxFuture};

pub(crate) use self::observer::Observer;
pub use self::{
    operation::{Form, Operation, OperationKind},
    response::Response,
};
use crate::Error;
pub use crate::trace::TraceArguments;

/// A step on the path of each [`Operation`]. A closure with the signature of [`call`](Self::call) is one.
pub trait Layer: Send + Sync + 'static {
    /// Passes the operation on with [`Next::run`], or answers in the server's place. It may wait as long as it needs.
    ///
    /// If the caller cancels the call, this future is dropped.
    fn call(&self, operation: Operation, next: Next) -> impl Future<Output = Result<Response, Error>> + Send;
}

impl<C, F> Layer for C
where
    C: Fn(Operation, Next) -> F + Send + Sync + 'static,
    F: Future<Output = Result<Response, Error>> + Send,
{
    fn call(&self, operation: Operation, next: Next) -> impl Future<Output = Result<Response, Error>> + Send {
        self(operation, next)
    }
}

type Answering = BoxFuture<'static, Result<Response, Error>>;

/// The rest of a call's path: the later layers, and then the server.
#[derive(Clone)]
pub struct Next(Arc<dyn Fn(Operation) -> Answering + Send + Sync>);

impl Next {
    /// The end of every path.
    pub(crate) fn server() -> Self {
        Self(Arc::new(|operation| operation.send().boxed()))
    }

    /// Passes the operation on. Running it a second time sends it a second time, even if it is a write.
    ///
    /// A tool that reports a failure gives `Ok`, with [`Response::is_error`] set.
    pub async fn run(&self, operation: Operation) -> Result<Response, Error> {
        let (server, tool) = operation.error_source();
        // A header that is not valid has been left out. A cache or a fake would answer the call as someone else's.
        let outcome = match server.tenant().check_headers().and_then(|()| operation.options.extras.check()) {
            Ok(()) => self.0(operation).await,
            Err(error) => Err(error),
        };
        outcome.map_err(|error| server.for_caller(error, tool.as_deref()))
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// A layer of any type. Clones share it.
#[derive(Clone)]
pub(crate) struct SharedLayer(Arc<dyn Fn(Operation, Next) -> Answering + Send + Sync>);

impl SharedLayer {
    pub fn new(layer: impl Layer) -> Self {
        let layer = Arc::new(layer);
        Self(Arc::new(move |operation, next| {
            let layer = layer.clone();
            async move { layer.call(operation, next).await }.boxed()
        }))
    }

    /// The path that leads through this layer, and then goes on as `rest`.
    pub fn before(&self, rest: Next) -> Next {
        let layer = self.0.clone();
        Next(Arc::new(move |operation| layer(operation, rest.clone())))
    }
}

/// A list of layers, which is itself a layer. The first sees the operation first, and the result last.
///
/// Clones share the layers, so this is how one layer serves several clients or scripts.
#[derive(Clone, Default)]
pub struct Layers(Vec<SharedLayer>);

impl Layers {
    /// A list that passes every operation on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a layer after those that are there.
    #[must_use]
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.0.push(SharedLayer::new(layer));
        self
    }

    /// The path that leads through these layers, and then goes on as `rest`.
    pub(crate) fn before(&self, rest: Next) -> Next {
        self.0.iter().rev().fold(rest, |next, layer| layer.before(next))
    }
}

impl Layer for Layers {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        self.before(next).run(operation).await
    }
}

impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layers").field("count", &self.0.len()).finish()
    }
}
