//! The layer that shows results to the learner.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use tokio::sync::Notify;
use toolbind_codegen::learn::{DataSample, Learned, Learner};
use toolbind_codegen::model::Tool;
use toolbind_runtime::layer::{Form, Layer, Next, Operation, Response};
use toolbind_runtime::{Data, Error, Format};

/// Links one server's learning to the cache.
#[derive(Default)]
pub(crate) struct CachedShapes {
    /// What earlier processes have learned. Only searches show it, since the server may have changed since.
    pub recalled: OnceLock<Learned>,
    /// Notified when the learner has seen another result.
    pub has_news: Notify,
}

/// Shows the learner one server's results, where no schema describes them.
pub(crate) struct Learning {
    learner: Learner,
    server: String,
    cached: Arc<CachedShapes>,
    /// The wire names of the tools whose plain value is learned.
    plain: HashSet<String>,
    /// The wire names of those whose data is.
    data: HashSet<String>,
}

impl Learning {
    pub fn new(learner: Learner, server: &str, tools: &[Tool], cached: Arc<CachedShapes>) -> Self {
        let names =
            |wanted: fn(&Tool) -> bool| tools.iter().filter(|tool| wanted(tool)).map(|it| it.name.clone()).collect();
        let (plain, data) = (names(Tool::can_learn), names(Tool::can_learn_data));
        Self { learner, server: server.to_owned(), cached, plain, data }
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
            self.cached.has_news.notify_one();
        }
        Ok(response)
    }
}
