//! What this client tells a server of itself, and how it answers the server's requests.

use std::sync::Arc;

use rmcp::{
    RoleClient, Service,
    model::{
        ClientConfig, ClientResult, CustomResult, ErrorCode, ErrorData, Implementation, ProtocolVersion,
        ServerNotification, ServerRequest,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{callers::Route, roots_feed::RootsFeed};
use crate::{
    Answer, QuestionKinds,
    elicitation::{Elicitor, question_in},
    endpoint::Secrets,
};

/// The signals that what a server offers may have changed. They outlast its connections.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    /// The server says that its tools have changed, or there is a new connection.
    pub tools: watch::Sender<()>,
    /// How many times it has said so. A notice is counted before any reply that follows it is delivered.
    pub tool_notices: watch::Sender<u64>,
    /// The server says that its prompts or resources have changed.
    pub offerings: watch::Sender<()>,
}

pub(super) struct Handler {
    pub elicitor: Arc<Elicitor>,
    /// The kinds of question that the handshake declares.
    pub declared: QuestionKinds,
    pub secrets: Arc<Secrets>,
    pub roots: Option<Arc<RootsFeed>>,
    pub changes: Changes,
    client: Implementation,
}

impl Handler {
    pub fn new(elicitor: Arc<Elicitor>, secrets: Arc<Secrets>, changes: Changes, client: Implementation) -> Self {
        let roots = elicitor.roots.clone().map(|roots| Arc::new(RootsFeed::new(roots)));
        Self { declared: elicitor.offered(), elicitor, secrets, roots, changes, client }
    }

    /// The result for a server's `{method, params}`, or `None` for a request that we don't serve.
    async fn respond(&self, request: &Value, route: Option<&Route>) -> Option<Value> {
        if let Some(feed) = self.roots.as_ref().filter(|_| request["method"] == "roots/list") {
            return Some(json!({ "roots": &*feed.give() }));
        }
        let Some(params) = question_in(request) else { return self.elicitor.routine_result(request) };
        let answer = match route {
            Some(Route::Respondent { question, .. }) => question.answer().await,
            Some(Route::Nobody) => Answer::Cancel,
            Some(Route::Client) | None => self.elicitor.answer(params).await,
        };
        Some(answer.into_result(params))
    }
}

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = json!(request);
        let responding = self.respond(&request, context.extensions.get::<Route>());
        let result = context.ct.run_until_cancelled(responding).await.flatten();
        result
            .map(|result| ClientResult::CustomResult(CustomResult(result)))
            .ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that method", None))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        match notification {
            ServerNotification::ToolListChangedNotification(_) => self.changes.tools.send_replace(()),
            ServerNotification::PromptListChangedNotification(_)
            | ServerNotification::ResourceListChangedNotification(_) => self.changes.offerings.send_replace(()),
            _ => {}
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(self.elicitor.capabilities(self.declared), self.client.clone())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
