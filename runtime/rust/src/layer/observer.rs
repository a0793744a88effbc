//! The layer behind [`Server::observed`](crate::Server::observed).

use serde_json::Value;

use super::{Layer, Next, Operation, Response};
use crate::Error;

/// Shows a function the tool's name and the value of each successful call.
pub(crate) struct Observer<F>(pub F);

impl<F: Fn(&str, &Value) + Send + Sync + 'static> Layer for Observer<F> {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let response = next.run(operation.clone()).await?;
        if let Some(value) = response.sample(&operation) {
            self.0(operation.name(), &value);
        }
        Ok(response)
    }
}
