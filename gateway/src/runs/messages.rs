//! What a host can do to a live run, and what it gets back. Each is serialisable, so that a replica can forward it.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::prompt::Abilities;

/// Names one pause of one run, as `<replica id>.<run id>.<secret>`. Whoever has it may act on the run, so it has no
/// `Debug` or `Display` that could put it in a log.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Token(String);

impl Token {
    /// A token with a new secret. Neither id may hold a dot.
    pub fn mint(replica_id: &str, run_id: &str) -> Self {
        Self(format!("{replica_id}.{run_id}.{}", Uuid::new_v4().simple()))
    }

    /// Takes a host's text as it is. It may be no token at all.
    pub fn from_host(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id of the replica that holds the run, and the run's own, or `None` if this does not look like a token.
    pub fn ids(&self) -> Option<(&str, &str)> {
        let is_id = |id: &str| (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let mut parts = self.0.splitn(3, '.');
        let (replica_id, run_id, secret) = (parts.next()?, parts.next()?, parts.next()?);
        [replica_id, run_id, secret].into_iter().all(is_id).then_some((replica_id, run_id))
    }
}

/// One thing that a host does to a run. Dropping the future that handles it never stops the run: only `Stop` does.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunRequest {
    pub run: Token,
    pub action: Action,
    pub host: Host,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Action {
    /// Returns what the run does next.
    Wait,
    /// Ends the run, and returns its outcome.
    Stop,
    /// Lets the call go that the token was given for, and returns what the run does next.
    Approve { tool: String, arguments: Value },
    /// Hands over the host's response to the elicitation that the token was given for. It returns `Delivered` at once.
    Deliver { response: HostResponse },
    /// Waits until the elicitation that the token was given for is over, or the time is up. It returns `Withdrawn` if
    /// the run no longer wants the response that it was waiting for, and otherwise `Delivered`.
    Follow,
}

/// The outcome of `elicitation/create`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum HostResponse {
    /// What should be an `ElicitResult`.
    Result(Value),
    Error {
        code: i64,
        message: String,
    },
}

/// What the host of one request can do.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Host {
    pub abilities: Abilities,
    pub asking: Asking,
    /// The reply is due by then. With `None`, it may take as long as the run does.
    pub time_left: Option<Duration>,
}

/// How an elicitation gets to a host.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Asking {
    /// As a request of ours, which stays open until the host responds. So a `wait` does not send it again.
    #[default]
    ByRequest,
    /// As an `input_required` result. A host that has lost one can be given it again.
    InResult,
    /// This request has had as many `input_required` results as clients follow.
    OutOfRounds,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum RunReply {
    /// The result of the host's tool call.
    Result(CallToolResult),
    /// The host must ask its user. `params` are those of `elicitation/create`.
    Elicit { run: Token, params: Value },
    /// The reply to `Deliver`, also if the response came too late to count.
    Delivered,
    /// The host should close its dialog.
    Withdrawn,
}

impl RunReply {
    /// A result that tells the model of a failure.
    pub fn error(text: impl Into<String>) -> Self {
        Self::Result(CallToolResult::error(vec![ContentBlock::text(text.into())]))
    }
}
