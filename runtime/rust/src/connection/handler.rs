//! What this client tells a server of itself, and how it answers the server's requests.

use std::sync::Arc;

use rmcp::{
    RoleClient, Service,
    model::{
        ClientCapabilities, ClientConfig, ClientResult, CustomResult, ElicitationCapability, ErrorCode, ErrorData,
        FormElicitationCapability, Implementation, ProtocolVersion, ServerNotification, ServerRequest,
        UrlElicitationCapability,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::json;
use tokio::sync::watch;

use crate::{elicitation::Elicitor, endpoint::Secrets};

pub(super) struct Handler {
    elicitor: Arc<Elicitor>,
    pub secrets: Arc<Secrets>,
    changes: watch::Sender<()>,
}

impl Handler {
    pub fn new(elicitor: Arc<Elicitor>, secrets: Arc<Secrets>, changes: watch::Sender<()>) -> Self {
        Self { elicitor, secrets, changes }
    }
}

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = json!(request);
        let result = context.ct.run_until_cancelled(self.elicitor.respond(&request)).await.flatten();
        result
            .map(|result| ClientResult::CustomResult(CustomResult(result)))
            .ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that method", None))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        if matches!(notification, ServerNotification::ToolListChangedNotification(_)) {
            self.changes.send_replace(());
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        // Offer forms even without a handler. The server then gets "decline" as its answer, instead of failing the
        // call.
        let mut elicitation = ElicitationCapability::new().with_form(FormElicitationCapability::new());
        if self.elicitor.has_handler() {
            elicitation = elicitation.with_url(UrlElicitationCapability::new());
        }
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = Some(elicitation);
        ClientConfig::new(capabilities, Implementation::new("toolbind", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
