//! Passes a server's own questions to the user, and leaves a note whenever one gets no answer of theirs.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use toolbind_runtime::layer::{Layer, Next, Operation, Response};
use toolbind_runtime::{Answer, Elicitation, Error, MissedQuestion, QuestionKinds, Respondent};
use toolbind_sandbox::{Clock, Job, Notebook};

use crate::prompt::{Abilities, Prompter, visible_line};

/// How much of a question a note quotes. Its link is always whole.
const QUOTED_BYTES: usize = 500;

/// A layer that sends a [`Prompter`] each question which a server asks during a call.
///
/// If the user can't be shown a question, or does not answer, the server gets `cancel`. Use one layer for all the calls
/// of a run: an older server's question is asked only while all calls under way there have passed the same layer.
pub struct QuestionLayer(Arc<Asker>);

#[derive(Clone)]
struct Asker {
    prompter: Prompter,
    clock: Option<Clock>,
    on_note: Arc<dyn Fn(&str) + Send + Sync>,
}

impl QuestionLayer {
    /// `on_note` hears of each question that the user did not answer.
    pub fn new(prompter: Prompter, on_note: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Asker { prompter, clock: None, on_note: Arc::new(on_note) }))
    }

    /// For `job`, whose clock stands still while the user is asked, and whose outcome gets the notes.
    pub(crate) fn of_job(job: &Job, prompter: Prompter) -> Self {
        let notebook = job.notebook();
        Self(Arc::new(Asker { prompter, clock: Some(job.clock()), on_note: Arc::new(move |note| notebook.add(note)) }))
    }
}

/// Notes each link that a failed call wants opened. The error has it too, but a script may catch that and show nothing.
pub(crate) struct LinkNotes(pub Notebook);

impl Layer for LinkNotes {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        next.run(operation).await.inspect_err(|error| {
            for link in error.links() {
                self.0.add(&visible_line(&format!("{} needs the user to open this link: {link}", error.server())));
            }
        })
    }
}

impl Layer for QuestionLayer {
    async fn call(&self, mut operation: Operation, next: Next) -> Result<Response, Error> {
        operation.ask_through(self.0.clone());
        next.run(operation).await
    }
}

impl fmt::Debug for QuestionLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuestionLayer").field("prompter", &self.0.prompter).finish_non_exhaustive()
    }
}

impl Asker {
    fn note(&self, text: String) {
        (self.on_note)(&visible_line(&text));
    }

    async fn ask(self, server: String, question: Elicitation) -> Answer {
        let why = match self.prompter.abilities() {
            abilities if abilities.can_show(&question) => {
                let asking = self.prompter.ask(&server, question.clone());
                let answer = match &self.clock {
                    Some(clock) => clock.pause_during(asking).await,
                    None => asking.await,
                };
                match answer {
                    Some(answer) => return answer,
                    None => "no answer came",
                }
            }
            Abilities { forms: true, .. } => "the host can't show a link",
            Abilities { links: true, .. } => "the host can't show a form",
            _ => "nobody can be asked here",
        };
        self.note(format!("toolbind cancelled a question of {server}, since {why}. {}", quoted(&question)));
        Answer::Cancel
    }
}

impl Respondent for Asker {
    fn kinds(&self) -> QuestionKinds {
        kinds_of(self.prompter.abilities())
    }

    fn person(&self) -> u64 {
        self.prompter.person()
    }

    fn answer(&self, server: &str, question: Elicitation) -> BoxFuture<'static, Answer> {
        self.clone().ask(server.to_owned(), question).boxed()
    }

    fn missed(&self, server: &str, question: MissedQuestion<'_>) {
        self.note(match question {
            MissedQuestion::Withdrawn(question) => {
                format!("a question of {server} was over before the user answered it. {}", quoted(question))
            }
            _ => format!(
                "toolbind cancelled a question of {server} without showing it, since it may belong to another script's \
                 call. If a call of this script needed the answer, make it again while no other script uses {server}."
            ),
        });
    }
}

pub(crate) fn kinds_of(Abilities { forms, links }: Abilities) -> QuestionKinds {
    QuestionKinds { forms, links }
}

/// The sentences that end a note on `question`.
pub(crate) fn quoted(Elicitation { message, url, .. }: &Elicitation) -> String {
    let start = &message[..message.floor_char_boundary(QUOTED_BYTES)];
    let cut = if start.len() < message.len() { "..." } else { "" };
    let link = url.as_ref().map(|url| format!(" Its link, for the user to open: {url}")).unwrap_or_default();
    format!("It asked: {}{cut}.{link}", serde_json::Value::from(start))
}
