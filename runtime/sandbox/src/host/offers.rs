//! A script's requests for resources and prompts.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolbind_runtime::layer::{Layer, Next, Operation, Response};
use toolbind_runtime::{Error, Progress, Server};

use crate::protocol::{Offer, Request};

impl Offer {
    /// Its MCP method, which stands for the tool's name in records and rules.
    pub(super) fn method(self) -> &'static str {
        match self {
            Self::ReadResource => "resources/read",
            Self::ListResources => "resources/list",
            Self::ListResourceTemplates => "resources/templates/list",
            Self::ListPrompts => "prompts/list",
            Self::GetPrompt => "prompts/get",
        }
    }

    /// Why a request with this input can't be sent, if it can't.
    pub(super) fn refusal(self, input: &Value) -> Option<&'static str> {
        match self {
            Self::ReadResource if !input["uri"].is_string() => Some("expected a URI or a resource link"),
            Self::GetPrompt if !input["name"].is_string() => Some("expected the name of a prompt"),
            _ => None,
        }
    }

    pub(super) async fn fetch(self, server: Server, input: Value) -> Result<Value, Error> {
        let text = |field: &str| input[field].as_str().unwrap_or_default();
        Ok(match self {
            Self::ReadResource => json!(server.read_resource(text("uri")).await?),
            Self::ListResources => json!(server.list_resources().await?),
            Self::ListResourceTemplates => json!(server.list_resource_templates().await?),
            Self::ListPrompts => json!(server.list_prompts().await?),
            Self::GetPrompt => json!(server.get_prompt(text("name"), &input["arguments"]).await?),
        })
    }
}

/// A layer that applies a request's call options, for which `Server`'s methods have no parameter.
pub(super) struct CallOptions {
    timeout: Option<Duration>,
    max_tries: Option<u32>,
    on_progress: Option<OnProgress>,
}

type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

impl CallOptions {
    pub fn of(request: &Request, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        let on_progress: OnProgress = Arc::new(on_progress);
        Self {
            timeout: request.timeout(),
            max_tries: request.max_tries,
            on_progress: request.wants_progress.then_some(on_progress),
        }
    }
}

impl Layer for CallOptions {
    async fn call(&self, mut operation: Operation, next: Next) -> Result<Response, Error> {
        if let Some(timeout) = self.timeout {
            operation.set_timeout(timeout);
        }
        if let Some(tries) = self.max_tries {
            operation.set_max_tries(tries);
        }
        if let Some(report) = self.on_progress.clone() {
            operation.report_progress_to(move |progress| report(progress));
        }
        next.run(operation).await
    }
}
