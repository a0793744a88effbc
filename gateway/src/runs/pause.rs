//! What a paused run asks of a person: its wording as an elicitation, and the meaning of the host's response.

use rmcp::model::ElicitRequestParams;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbind_runtime::{Answer, Elicitation};
use uuid::Uuid;

use super::messages::{Asking, Host};
use crate::prompt::{Decision, Prompt, visible_line, visible_text};

/// The field of an approval's form that allows the tool for the rest of the run.
const ALLOW_TOOL: &str = "allowTool";
/// The longest question that a host is given. We never cut one short, since the user must see all that is sent.
const LONGEST_QUESTION: usize = 1_000_000;

/// A copy of a [`Prompt`], without the means to reply to it.
pub(super) enum Subject {
    Approval { name: String, arguments: Value, question: String },
    Question { server: String, question: Elicitation },
}

/// How a pause ends.
pub(super) enum Resolution {
    Decided(Decision),
    Answered(Answer),
    /// Nobody decided anything, for this reason.
    Unasked(String),
}

impl Subject {
    /// An error says why nobody can be asked.
    pub fn of(prompt: &Prompt) -> Result<Self, String> {
        let (subject, size) = match prompt {
            Prompt::Approval(prompt) => {
                let question = prompt.question();
                let size = question.len();
                (Self::Approval { name: prompt.name(), arguments: prompt.arguments.clone(), question }, size)
            }
            Prompt::Question(prompt) => {
                let Elicitation { message, schema, url, .. } = &prompt.question;
                let size = json!([message, schema, url]).to_string().len();
                (Self::Question { server: prompt.server.clone(), question: prompt.question.clone() }, size)
            }
        };
        if size > LONGEST_QUESTION {
            return Err(format!(
                "the question would have {size} bytes, and a host is shown at most {LONGEST_QUESTION}"
            ));
        }
        Ok(subject)
    }

    /// What the run waits for.
    pub fn describe(&self) -> String {
        match self {
            Self::Approval { name, .. } => format!("the user's approval of {}", visible_line(name)),
            Self::Question { server, .. } => format!("the user's answer to a question from {}", visible_line(server)),
        }
    }

    /// The params of `elicitation/create`, or why this host can't be given them.
    pub fn elicitation(&self, host: Host) -> Result<Value, String> {
        let params = match self {
            Self::Approval { name, question, .. } if host.abilities.forms => approval_form(name, question),
            Self::Question { server, question } if host.abilities.can_show(question) => passed_on(server, question),
            _ => return Err("the host can't show it".to_owned()),
        };
        // rmcp has no way to put a form into a result but as its own type.
        if host.asking != Asking::ByRequest && ElicitRequestParams::deserialize(&params).is_err() {
            return Err("its form is not of a kind that MCP allows".to_owned());
        }
        Ok(params)
    }

    /// Reads what should be an `ElicitResult`. Nothing but the action `accept` is a yes.
    pub fn resolve(&self, result: &Value) -> Resolution {
        let deny = |why: &str| Resolution::Decided(Decision::Deny(why.to_owned()));
        let content = &result["content"];
        match (self, result["action"].as_str()) {
            (Self::Approval { .. }, Some("accept")) if content[ALLOW_TOOL] == true => {
                Resolution::Decided(Decision::AllowTool)
            }
            (Self::Approval { .. }, Some("accept")) => Resolution::Decided(Decision::Allow),
            (Self::Approval { .. }, Some("decline")) => deny("the user declined"),
            (Self::Approval { .. }, Some("cancel")) => deny("the user dismissed the question"),
            (Self::Question { .. }, Some("accept")) => Resolution::Answered(Answer::Accept(content.clone())),
            (Self::Question { .. }, Some("decline")) => Resolution::Answered(Answer::Decline),
            (Self::Question { .. }, Some("cancel")) => Resolution::Answered(Answer::Cancel),
            _ => Resolution::Unasked("the host's response has no action that MCP defines".to_owned()),
        }
    }
}

impl Resolution {
    /// Gives the script its reply. It returns a note if the model would otherwise be misled about what happened.
    pub fn send_to(self, prompt: Prompt) -> Option<String> {
        match (prompt, self) {
            (Prompt::Approval(prompt), Self::Decided(decision)) => {
                let name = visible_line(&prompt.name());
                let is_lost_yes = matches!(prompt.reply.send(decision), Err(Decision::Allow | Decision::AllowTool));
                is_lost_yes.then(|| format!("{name} was approved but not sent, since the script had given it up"))
            }
            (Prompt::Approval(prompt), Self::Unasked(why)) => {
                let _ = prompt.reply.send(Decision::Deny(format!("it needs the user's approval, but {why}")));
                None
            }
            (Prompt::Question(prompt), Self::Answered(answer)) => {
                let server = visible_line(&prompt.server);
                let is_lost = prompt.reply.send(answer).is_err();
                is_lost.then(|| format!("the user's answer did not reach {server}, since its call had ended"))
            }
            (Prompt::Question(prompt), Self::Unasked(why)) => {
                let note = unasked_note(&prompt.server, &prompt.question, &why);
                let _ = prompt.reply.send(Answer::Cancel);
                Some(note)
            }
            // `Subject::resolve` gives neither pair. Dropping a prompt means that nobody answered.
            (Prompt::Approval(_), Self::Answered(_)) | (Prompt::Question(_), Self::Decided(_)) => None,
        }
    }
}

fn approval_form(name: &str, question: &str) -> Value {
    let title = format!("Also allow later calls of {} in this run, with any arguments", visible_line(name));
    let properties = json!({ ALLOW_TOOL: { "type": "boolean", "title": title, "default": false } });
    json!({ "message": question, "requestedSchema": { "type": "object", "properties": properties } })
}

/// A server's question, under its name and quoted, so that it can't pass for an approval or for another server's.
fn passed_on(server: &str, question: &Elicitation) -> Value {
    let message = format!("The server {} asks:\n{}", visible_line(server), visible_text(&question.message, "> "));
    if let Some(url) = &question.url {
        let id = Uuid::new_v4().to_string();
        return json!({ "mode": "url", "message": message, "url": visible_line(url), "elicitationId": id });
    }
    let mut schema = question.schema.clone().unwrap_or_else(|| json!({ "type": "object", "properties": {} }));
    make_labels_visible(&mut schema);
    json!({ "message": message, "requestedSchema": schema })
}

/// Escapes the texts of a form that are only shown. Keys and choices come back in the answer, so they must stay.
fn make_labels_visible(schema: &mut Value) {
    let escape = |label: &mut Value| {
        if let Value::String(text) = label {
            *text = visible_text(text, "");
        }
    };
    match schema {
        Value::Array(items) => items.iter_mut().for_each(make_labels_visible),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("title" | "description", label @ Value::String(_)) => escape(label),
                    ("enumNames", Value::Array(labels)) => labels.iter_mut().for_each(escape),
                    (_, value) => make_labels_visible(value),
                }
            }
        }
        _ => {}
    }
}

fn unasked_note(server: &str, question: &Elicitation, why: &str) -> String {
    const QUOTED_BYTES: usize = 500;
    let quoted = visible_line(&question.message[..question.message.floor_char_boundary(QUOTED_BYTES)]);
    let link = question.url.as_deref().map(|url| format!(" Its link is {}", visible_line(url)));
    format!(
        "{} asked the user \"{quoted}\", and was told `cancel` without the user's answer: {why}.{}",
        visible_line(server),
        link.unwrap_or_default()
    )
}
