//! The tokens that one run has given out, and what each is good for.

use std::collections::VecDeque;

use subtle::ConstantTimeEq;

use super::messages::Token;

/// A run forgets its oldest token past this many.
const MOST_TOKENS: usize = 4096;

/// What a token is good for, besides `wait`, which takes any.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    #[default]
    Wait,
    /// The model saw it, and may pass it to `approve`.
    Approve,
    /// Only the host saw it, and may send its user's answer with it.
    Answer,
    /// As `Answer`, and the answer has come.
    Answered,
}

/// How much of a run's output and notes the model has been given.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub output_bytes: usize,
    pub notes: usize,
}

/// What a token stands for. The default is that of the request which starts a run.
#[derive(Clone, Copy, Default)]
pub(super) struct Grant {
    pub purpose: Purpose,
    /// The number of the pause that the token's holder has been asked about. The token decides no other.
    pub pause: Option<u64>,
    pub seen: Cursor,
}

pub(super) struct Tokens {
    replica_id: String,
    run_id: String,
    given: VecDeque<(Token, Grant)>,
}

impl Tokens {
    pub fn new(replica_id: &str, run_id: &str) -> Self {
        Self { replica_id: replica_id.to_owned(), run_id: run_id.to_owned(), given: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    pub fn give(&mut self, grant: Grant) -> Token {
        if self.given.len() == MOST_TOKENS {
            self.given.pop_front();
        }
        let token = Token::mint(&self.replica_id, &self.run_id);
        self.given.push_back((token.clone(), grant));
        token
    }

    pub fn grant(&self, token: &Token) -> Option<Grant> {
        Some(self.given[self.position(token)?].1)
    }

    pub fn mark_answered(&mut self, token: &Token) {
        if let Some(index) = self.position(token) {
            self.given[index].1.purpose = Purpose::Answered;
        }
    }

    fn position(&self, token: &Token) -> Option<usize> {
        let wanted = token.as_str().as_bytes();
        self.given.iter().rposition(|(given, _)| given.as_str().as_bytes().ct_eq(wanted).into())
    }
}
