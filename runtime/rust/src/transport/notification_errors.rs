//! Tells an error that answers a notification from one that answers a call. `notification-errors.ts` on Node has the
//! same rules.
//!
//! JSON-RPC forbids answering a notification, but some servers answer every line. Their error has no id, and over stdio
//! an error without an id fails every waiting call.

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage};

use super::TOO_LARGE;
use crate::fault::NO_CODE;

#[derive(Default)]
pub(super) struct NotificationErrors {
    /// How many notifications the server may still answer.
    unanswered: usize,
    /// The first request after the last notification. Once that has its reply, the server is past the notifications.
    next_request: Option<RequestId>,
}

impl NotificationErrors {
    pub fn note_sent(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Notification(_) => {
                self.unanswered += 1;
                self.next_request = None;
            }
            JsonRpcMessage::Request(request) if self.next_request.is_none() => {
                self.next_request = Some(request.id.clone());
            }
            _ => {}
        }
    }

    /// Whether a message from the server answers a notification, and so concerns no call.
    pub fn absorbs(&mut self, message: &ServerJsonRpcMessage) -> bool {
        let id = match message {
            JsonRpcMessage::Response(response) => &response.id,
            JsonRpcMessage::Error(failure) => match &failure.id {
                Some(id) => id,
                None => {
                    // These are about a line that one side could not read, and a notification is easy to read.
                    let is_about_a_call = [ErrorCode::PARSE_ERROR, NO_CODE].contains(&failure.error.code)
                        || failure.error.message == TOO_LARGE;
                    let is_absorbed = self.unanswered > 0 && !is_about_a_call;
                    self.unanswered -= usize::from(is_absorbed);
                    return is_absorbed;
                }
            },
            _ => return false,
        };
        if self.unanswered > 0 && self.next_request.as_ref().is_some_and(|next| next.to_string() == id.to_string()) {
            self.unanswered = 0;
        }
        false
    }
}
