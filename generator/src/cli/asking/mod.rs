//! Asks the user on the terminal: for the approval of a call, or for the answer to a server's question.

mod field;
mod keyboard;
mod question;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc};
use toolbind_gateway::prompt::{Abilities, Decision, Prompt, Prompter, visible_line};
use toolbind_runtime::{Answer, Elicitation};

use self::keyboard::Keyboard;
use super::terminal;

/// The user's terminal. Clones share it, and ask one thing at a time. Dropping a question's future withdraws it.
#[derive(Clone)]
pub(super) struct Terminal {
    keyboard: Arc<Mutex<Keyboard>>,
    /// How long the user has for each question.
    patience: Duration,
}

/// A prompter for the user, with their terminal and the prompts to show on it.
///
/// Nobody is asked unless standard error is a terminal. Standard input does not matter, since the script may come from there.
pub(super) fn open(patience: Duration) -> (Prompter, Option<(Terminal, mpsc::Receiver<Prompt>)>) {
    let Some(keyboard) = Keyboard::open() else { return (Prompter::nobody(), None) };
    let (prompter, prompts) = Prompter::new(Abilities { forms: true, links: true });
    (prompter, Some((Terminal { keyboard: Arc::new(Mutex::new(keyboard)), patience }, prompts)))
}

impl Terminal {
    pub(super) fn patience(&self) -> Duration {
        self.patience
    }

    /// Shows the `question` about a call to the tool `name`. `None` means that nobody answered in time.
    pub(super) async fn approve(&self, name: &str, question: &str) -> Option<Decision> {
        let mut keyboard = self.keyboard.lock().await;
        keyboard.discard_typed();
        terminal::tell(question);
        // Long arguments can push the first line off the screen, so the name is given again.
        let choices = format!("Call {}? [y]es, [a]lways for this run, [N]o: ", visible_line(name));
        let choosing = keyboard.choose(&choices, &["yes", "always", "no"], Some("no"));
        Some(match tokio::time::timeout(self.patience, choosing).await.ok()? {
            Some("yes") => Decision::Allow,
            Some("always") => Decision::AllowTool,
            Some(_) => Decision::Deny("the user said no".to_owned()),
            None => Decision::Deny("it needs approval, and the terminal's input ended".to_owned()),
        })
    }

    /// Puts a question of `server` to the user. `None` means that nobody answered in time.
    pub(super) async fn ask(&self, server: &str, question: &Elicitation) -> Option<Answer> {
        let mut keyboard = self.keyboard.lock().await;
        keyboard.discard_typed();
        let answer = tokio::time::timeout(self.patience, question::ask(&mut keyboard, server, question)).await.ok()?;
        Some(answer.unwrap_or(Answer::Cancel))
    }
}
