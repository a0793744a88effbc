//! What a running script needs from a person: a yes for one of its calls, or the answer to a server's question.
//!
//! A job sends prompts through its [`Prompter`]. Whoever owns the run takes them from the other end, one at a time,
//! and shows them on a terminal or passes them to a host. The owner also decides how long to wait for an answer.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use toolbind_runtime::{Answer, Elicitation};

use crate::history::Recording;

/// The number of the person behind the host on standard input, of which a process has one.
const STDIO_PERSON: u64 = 0;
static NEXT_PERSON: AtomicU64 = AtomicU64::new(STDIO_PERSON + 1);

/// Something to ask a person. Dropping it means that nobody answered.
#[derive(Debug)]
pub enum Prompt {
    /// May this call be sent?
    Approval(ApprovalPrompt),
    /// A server's own question.
    Question(QuestionPrompt),
}

/// A call that waits for a person's yes. It has not been sent.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApprovalPrompt {
    /// The server's name.
    pub server: String,
    /// The tool's wire name, or `resources/read`.
    pub tool: String,
    /// The object that will be sent. For a resource, it is `{"uri": ..}`.
    pub arguments: Value,
    /// Takes the decision. It is closed once the script no longer waits for the call.
    pub reply: oneshot::Sender<Decision>,
}

/// What a person says to an [`ApprovalPrompt`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// Send this call, once.
    Allow,
    /// Send this call, and every later call of this run to the same tool.
    AllowTool,
    /// Don't send it. The text says why, and follows "not called: " in the script's `denied` error.
    Deny(String),
}

/// A question that a server asks in the middle of a call.
#[derive(Debug)]
#[non_exhaustive]
pub struct QuestionPrompt {
    /// The server's name.
    pub server: String,
    /// Its texts are the server's own, so show them through [`visible_line`] or [`visible_text`].
    pub question: Elicitation,
    /// Takes the answer. It is closed once the call no longer waits for one.
    pub reply: oneshot::Sender<Answer>,
}

/// Which of a server's questions the user can be shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abilities {
    /// A form to fill in.
    pub forms: bool,
    /// A link to visit.
    pub links: bool,
}

/// Sends the prompts of one run to its owner. Clones send to the same owner.
#[derive(Debug, Clone)]
pub struct Prompter {
    owner: Option<mpsc::Sender<Prompt>>,
    abilities: Abilities,
    /// Two runs have the same number only if they are known to have the same user.
    person: u64,
    /// The run's record, which must know the answers to forms in order to leave them out.
    recording: Option<Recording>,
}

impl Prompt {
    /// Whether its call has ended, so that there is no point in asking.
    pub fn is_withdrawn(&self) -> bool {
        match self {
            Self::Approval(prompt) => prompt.reply.is_closed(),
            Self::Question(prompt) => prompt.reply.is_closed(),
        }
    }

    /// Resolves once it [is withdrawn](Self::is_withdrawn).
    pub async fn withdrawn(&mut self) {
        match self {
            Self::Approval(prompt) => prompt.reply.closed().await,
            Self::Question(prompt) => prompt.reply.closed().await,
        }
    }
}

impl ApprovalPrompt {
    /// `server.tool`, as it is. To show it, use [`visible_line`].
    pub fn name(&self) -> String {
        format!("{}.{}", self.server, self.tool)
    }

    /// The question for a person, with the arguments in full. Each argument has a line of its own, as JSON, so that no
    /// text in it can pass for another argument or for words of ours.
    pub fn question(&self) -> String {
        let name = visible_line(&self.name());
        let arguments = self.arguments.as_object().into_iter().flatten();
        let line = |(key, value): (&String, &Value)| {
            format!("  {}: {}", visible_json(&Value::from(key.as_str())), visible_json(value))
        };
        let lines: Vec<String> = arguments.map(line).collect();
        if lines.is_empty() {
            return format!("Allow the script to call {name}, with no arguments?");
        }
        format!("Allow the script to call {name} with these arguments?\n{}", lines.join("\n"))
    }
}

impl Abilities {
    /// Whether the user can be shown `question`.
    pub fn can_show(self, question: &Elicitation) -> bool {
        if question.url.is_some() { self.links } else { self.forms }
    }
}

impl Prompter {
    /// A prompter, and the end from which the run's owner takes its prompts.
    pub fn new(abilities: Abilities) -> (Self, mpsc::Receiver<Prompt>) {
        let (owner, prompts) = mpsc::channel(1);
        (Self { owner: Some(owner), abilities, ..Self::nobody() }, prompts)
    }

    /// For a run with nobody to ask. Its calls that need approval are denied.
    pub fn nobody() -> Self {
        let person = NEXT_PERSON.fetch_add(1, Ordering::Relaxed);
        Self { owner: None, abilities: Abilities::default(), person, recording: None }
    }

    /// Marks this as one of the runs of the host on standard input.
    pub(crate) fn for_stdio_host(self) -> Self {
        Self { person: STDIO_PERSON, ..self }
    }

    /// Keeps the answers to forms out of `recording`.
    pub(crate) fn hiding_answers_in(self, recording: Option<Recording>) -> Self {
        Self { recording, ..self }
    }

    pub(crate) fn person(&self) -> u64 {
        self.person
    }

    /// Which of a server's questions can be asked. An approval needs neither.
    pub fn abilities(&self) -> Abilities {
        self.abilities
    }

    /// Whether this is [`nobody`](Self::nobody).
    pub fn is_nobody(&self) -> bool {
        self.owner.is_none()
    }

    /// Asks whether a call may be sent. `None` means that nobody answered. Dropping the future withdraws the prompt.
    pub(crate) async fn approve(&self, server: &str, tool: &str, arguments: Value) -> Option<Decision> {
        let (reply, decision) = oneshot::channel();
        let prompt = ApprovalPrompt { server: server.to_owned(), tool: tool.to_owned(), arguments, reply };
        self.owner.as_ref()?.send(Prompt::Approval(prompt)).await.ok()?;
        decision.await.ok()
    }

    /// Passes on a server's question. `None` means that it can't be shown, or that nobody answered. Dropping the future
    /// withdraws the prompt.
    pub async fn ask(&self, server: &str, question: Elicitation) -> Option<Answer> {
        let owner = self.owner.as_ref().filter(|_| self.abilities.can_show(&question))?;
        let (reply, answer) = oneshot::channel();
        owner.send(Prompt::Question(QuestionPrompt { server: server.to_owned(), question, reply })).await.ok()?;
        let answer = answer.await.ok()?;
        if let (Answer::Accept(content), Some(recording)) = (&answer, &self.recording) {
            recording.hide_answer(content);
        }
        Some(answer)
    }
}

/// `text` on one line, with each character that is invisible, steers a terminal or reorders text written as `\uXXXX`.
pub fn visible_line(text: &str) -> String {
    let mut visible = String::with_capacity(text.len());
    for character in text.chars() {
        if !is_hidden(character) {
            visible.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            // Writing to a string can't fail.
            let _ = write!(visible, "\\u{unit:04x}");
        }
    }
    visible
}

/// Like [`visible_line`], but keeps line breaks. Each line starts with `margin`, which marks it as quoted.
pub fn visible_text(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{}", visible_line(line))).collect::<Vec<_>>().join("\n")
}

/// `value` as one line of JSON in which every character can be seen. It parses back to the same value.
pub fn visible_json(value: &Value) -> String {
    visible_line(&value.to_string())
}

/// Control characters, line separators, and what Unicode calls default ignorable: characters that are drawn as nothing.
fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn visible_json_is_the_same_value_in_plain_characters() {
        let value = json!({ "a\u{202e}": "x\n\u{1b}[2J\u{9b}\u{200b}\u{2028}\u{e0041}\\u0041" });
        let shown = visible_json(&value);
        assert!(shown.chars().all(|character| character.is_ascii_graphic()), "{shown}");
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
        assert_eq!(visible_json(&json!("naïve 日本語 हिन्दी")), "\"naïve 日本語 हिन्दी\"");
    }
}
