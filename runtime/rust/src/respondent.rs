//! Who answers the questions of one call, on a client that serves several people.

use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{Answer, Elicitation};

/// The kinds of question that a person can be shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct QuestionKinds {
    /// A form to fill in.
    pub forms: bool,
    /// A link to visit.
    pub links: bool,
}

/// Answers the questions that a server asks during the calls that a layer
/// [gives to it](crate::layer::Operation::ask_through).
///
/// A server from before MCP 2026-07-28 may not say which call a question belongs to. It is then asked only if all calls
/// under way on that connection have the same `Arc` of a respondent.
pub trait Respondent: Send + Sync + 'static {
    /// What its person can be shown. A server of MCP 2026-07-28 is told so with each call.
    fn kinds(&self) -> QuestionKinds;

    /// A number for its person. A call that was given up can still cause a question, so for a while it keeps questions
    /// from every respondent with another number.
    fn person(&self) -> u64;

    /// Asks the person. The call's deadline stands still meanwhile. The future is dropped if the call ends first.
    ///
    /// A server may ask for a kind that it was not offered.
    fn answer(&self, server: &str, question: Elicitation) -> BoxFuture<'static, Answer>;

    /// Hears of a question that got no answer. It should return at once, and must not use the client.
    fn missed(&self, server: &str, question: MissedQuestion<'_>);
}

/// A question that a [`Respondent`] did not get to answer.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum MissedQuestion<'a> {
    /// Its call ended, or the server took it back.
    Withdrawn(&'a Elicitation),
    /// It may belong to somebody else's call, so it is not shown. The server got `cancel`.
    Ambiguous,
}

/// A call's respondent, with the name by which that call knows its server.
#[derive(Clone)]
pub(crate) struct Addressee {
    pub respondent: Arc<dyn Respondent>,
    pub server: Arc<str>,
}

impl Addressee {
    pub fn missed(&self, question: MissedQuestion<'_>) {
        self.respondent.missed(&self.server, question);
    }

    pub async fn answer(&self, question: Elicitation) -> Answer {
        self.respondent.answer(&self.server, question).await
    }
}

impl QuestionKinds {
    pub(crate) fn or(self, other: Self) -> Self {
        Self { forms: self.forms || other.forms, links: self.links || other.links }
    }
}
