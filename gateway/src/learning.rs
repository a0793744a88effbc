//! The layer that shows results to the learner.

use std::collections::HashSet;

use toolbind_codegen::learn::{DataSample, Learner};
use toolbind_codegen::model::Tool;
use toolbind_runtime::layer::{Form, Layer, Next, Operation, Response};
use toolbind_runtime::{Data, Error, Format};

/// Shows the learner one server's results, where no schema describes them.
pub(crate) struct Learning {
    learner: Learner,
    server: String,
    /// The wire names of the tools whose plain value is learned.
    plain: HashSet<String>,
    /// The wire names of those whose data is.
    data: HashSet<String>,
}

impl Learning {
    pub fn new(learner: Learner, server: &str, tools: &[Tool]) -> Self {
        let names =
            |wanted: fn(&Tool) -> bool| tools.iter().filter(|tool| wanted(tool)).map(|it| it.name.clone()).collect();
        Self { learner, server: server.to_owned(), plain: names(Tool::can_learn), data: names(Tool::can_learn_data) }
    }

    fn learn_plain(&self, operation: &Operation, response: &Response) {
        let Some(value) = response.sample(operation) else { return };
        let is_other_format = operation.format().is_some_and(|format| format != Format::Json);
        if is_other_format || matches!(operation.form(), Form::Data | Form::Text) {
            self.learner.observe_as_is(&self.server, operation.name(), &value);
        } else {
            self.learner.observe(&self.server, operation.name(), &value);
        }
    }

    fn learn_data(&self, operation: &Operation, response: &Response) {
        let data = response.sample_data(operation);
        let sample = match &data {
            Some(Ok(Data { value, format: Some(format), .. })) => DataSample::Parsed(value, format.as_str()),
            // Otherwise the output schema describes the structured content, which was no wrapper after all.
            Some(Ok(Data { value, .. })) if self.plain.contains(operation.name()) => DataSample::Structured(value),
            // A reply that is not in a stated format may hold data in another.
            Some(Err(_)) if operation.format().is_none() => DataSample::Prose,
            _ => return,
        };
        self.learner.observe_data(&self.server, operation.name(), sample);
    }
}

impl Layer for Learning {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let response = next.run(operation.clone()).await?;
        let (wants_plain, wants_data) = (self.plain.contains(operation.name()), self.data.contains(operation.name()));
        if (wants_plain || wants_data) && response.error_text(&operation).is_none() {
            if wants_plain {
                self.learn_plain(&operation, &response);
            }
            if wants_data {
                self.learn_data(&operation, &response);
            }
        }
        Ok(response)
    }
}
