//! The layer that shows results to the learner.

use std::collections::HashSet;

use toolbind_codegen::learn::Learner;
use toolbind_codegen::model::Tool;
use toolbind_runtime::Error;
use toolbind_runtime::layer::{Layer, Next, Operation, Response};

/// Shows the learner one server's results, where no schema describes them.
pub(crate) struct Learning {
    learner: Learner,
    server: String,
    /// Wire names.
    tools: HashSet<String>,
}

impl Learning {
    pub fn new(learner: Learner, server: &str, tools: &[Tool]) -> Self {
        let tools = tools.iter().filter(|tool| tool.can_learn()).map(|tool| tool.name.clone()).collect();
        Self { learner, server: server.to_owned(), tools }
    }
}

impl Layer for Learning {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let response = next.run(operation.clone()).await?;
        if self.tools.contains(operation.name())
            && let Some(value) = response.sample(&operation)
        {
            self.learner.observe(&self.server, operation.name(), &value);
        }
        Ok(response)
    }
}
