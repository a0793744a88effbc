//! Tells which call a question belongs to. Before MCP 2026-07-28, a question is a request of its own, and does not say.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rmcp::model::RequestId;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    Answer, Elicitation, MissedQuestion,
    deadline::{Deadline, Pause},
    respondent::Addressee,
};

/// For how long a call that was given up may still be the cause of a question. Most servers never reply to one.
const GRACE: Duration = Duration::from_secs(60);

/// A tool call or resource read that waits for its reply.
pub(super) struct Caller {
    addressee: Option<Addressee>,
    deadline: Arc<Deadline>,
    /// The questions that may be this call's. One is withdrawn when the last call that holds it has ended.
    questions: Vec<Arc<HeldQuestion>>,
}

/// The calls that were given up in the last [`GRACE`] and have had no reply, oldest first.
#[derive(Default)]
pub(super) struct Abandoned(VecDeque<AbandonedCall>);

struct AbandonedCall {
    /// As text, since some servers echo a numeric id as a string.
    id: String,
    person: Option<u64>,
    since: Instant,
}

/// Who answers a question. It travels to the handler in the request's extensions.
#[derive(Clone)]
pub(super) enum Route {
    /// No call with a respondent is under way, so the client's own handler does.
    Client,
    /// It could be the question of several people.
    Nobody,
    Respondent {
        question: Arc<OpenQuestion>,
        /// The calls' deadlines run again once the request is dropped, whether or not it has reached the handler.
        _pauses: Arc<[Pause]>,
    },
}

pub(super) struct OpenQuestion {
    addressee: Addressee,
    question: Elicitation,
    is_answered: AtomicBool,
    withdrawn: CancellationToken,
}

/// Withdraws its question when it is dropped. That happens before the call's reply is delivered, so the respondent
/// hears of it while its caller is still there.
struct HeldQuestion {
    open: Arc<OpenQuestion>,
    _withdraw: DropGuard,
}

impl Caller {
    pub fn new(addressee: Option<Addressee>, deadline: Arc<Deadline>) -> Self {
        Self { addressee, deadline, questions: Vec::new() }
    }

    fn person(&self) -> Option<u64> {
        self.addressee.as_ref().map(|addressee| addressee.respondent.person())
    }

    fn asks(&self, other: &Addressee) -> bool {
        self.addressee.as_ref().is_some_and(|own| Arc::ptr_eq(&own.respondent, &other.respondent))
    }
}

impl Abandoned {
    pub fn add(&mut self, id: &RequestId, caller: &Caller) {
        self.forget_old_calls();
        self.0.push_back(AbandonedCall { id: id.to_string(), person: caller.person(), since: Instant::now() });
    }

    /// Forgets a call whose reply has come after all.
    pub fn remove(&mut self, id: &RequestId) {
        let id = id.to_string();
        self.0.retain(|call| call.id != id);
    }

    /// The people who made these calls, with `None` for a call that had no respondent.
    pub fn people(&mut self) -> Vec<Option<u64>> {
        self.forget_old_calls();
        self.0.iter().map(|call| call.person).collect()
    }

    fn forget_old_calls(&mut self) {
        while self.0.front().is_some_and(|call| call.since.elapsed() > GRACE) {
            self.0.pop_front();
        }
    }
}

impl Route {
    /// Routes a question that one of `callers` has caused, or else an abandoned call of one of `earlier_people`.
    pub fn choose(question: Elicitation, callers: Vec<&mut Caller>, earlier_people: &[Option<u64>]) -> Self {
        let Some(addressee) = callers.iter().find_map(|caller| caller.addressee.clone()) else { return Self::Client };
        let person = Some(addressee.respondent.person());
        if !callers.iter().all(|caller| caller.asks(&addressee)) || earlier_people.iter().any(|it| *it != person) {
            for addressee in callers.iter().filter_map(|caller| caller.addressee.as_ref()) {
                addressee.missed(MissedQuestion::Ambiguous);
            }
            return Self::Nobody;
        }
        let open = Arc::new(OpenQuestion {
            addressee,
            question,
            is_answered: AtomicBool::new(false),
            withdrawn: CancellationToken::new(),
        });
        let held = Arc::new(HeldQuestion { open: open.clone(), _withdraw: open.withdrawn.clone().drop_guard() });
        let pauses = callers.iter().map(|caller| caller.deadline.pause()).collect();
        for caller in callers {
            caller.questions.retain(|earlier| !earlier.open.is_answered.load(Ordering::SeqCst));
            caller.questions.push(held.clone());
        }
        Self::Respondent { question: open, _pauses: pauses }
    }
}

impl OpenQuestion {
    pub async fn answer(&self) -> Answer {
        let answer = self.withdrawn.run_until_cancelled(self.addressee.answer(self.question.clone())).await;
        self.is_answered.store(answer.is_some(), Ordering::SeqCst);
        answer.unwrap_or(Answer::Cancel)
    }
}

impl Drop for HeldQuestion {
    fn drop(&mut self) {
        if !self.open.is_answered.load(Ordering::SeqCst) {
            self.open.addressee.missed(MissedQuestion::Withdrawn(&self.open.question));
        }
    }
}
