//! The results that a model reads. One that leaves a run waiting ends in a line of JSON: the arguments for the next tool.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};
use toolbind_sandbox::Outcome;

use super::arguments::portable;
use super::messages::Token;
use crate::prompt::{visible_json, visible_line};

/// What a run has done since the model last heard of it.
pub(super) struct News<'a> {
    pub output: &'a str,
    pub notes: Vec<String>,
    /// Whether the model has been given some output before.
    pub follows_output: bool,
}

/// How a run ended, without its output.
pub(super) struct Ending {
    /// The script's result, error and notes.
    lines: Vec<String>,
    attachments: Vec<ContentBlock>,
    is_error: bool,
    pub bytes: usize,
}

impl News<'_> {
    /// `lines` go between the output and the notes.
    fn text_around(&self, lines: &[String]) -> String {
        let output = self.output.trim_end_matches('\n').to_owned();
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        let parts = [output].into_iter().chain(lines.iter().cloned()).chain(notes);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The result for a run that has not ended. `next_step` comes last, so that no output can pass for it.
    pub fn followed_by(&self, next_step: &str) -> CallToolResult {
        let text = self.text_around(&[]);
        let separator = if text.is_empty() { "" } else { "\n" };
        CallToolResult::success(vec![ContentBlock::text(format!("{text}{separator}{next_step}"))])
    }
}

impl Ending {
    pub fn of(outcome: Outcome) -> Self {
        let mut lines = Vec::from_iter(outcome.result.iter().map(ToString::to_string));
        lines.extend(outcome.error.iter().map(|error| format!("error: {error}")));
        lines.extend(outcome.notes().iter().map(|note| format!("note: {note}")));
        let media = outcome.attachments.iter().flat_map(|block| [&block["data"], &block["resource"]["blob"]]);
        let bytes = media.filter_map(Value::as_str).chain(lines.iter().map(String::as_str)).map(str::len).sum();
        let attachments = outcome.attachments.into_iter().map(to_block).collect();
        Self { lines, attachments, is_error: outcome.error.is_some(), bytes }
    }

    /// For a script that has no outcome, such as one that never had its turn.
    pub fn without_outcome(why: String) -> Self {
        Self { bytes: why.len(), lines: vec![why], attachments: Vec::new(), is_error: true }
    }

    pub fn to_result(&self, news: &News<'_>) -> CallToolResult {
        let mut text = news.text_around(&self.lines);
        if text.is_empty() && self.attachments.is_empty() {
            text += if news.follows_output {
                "The script finished with no more output."
            } else {
                "The script finished with no output. Return or console.log what you need."
            };
        }
        let text = (!text.is_empty()).then(|| ContentBlock::text(text));
        let content = text.into_iter().chain(self.attachments.iter().cloned()).collect();
        if self.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }
}

/// Tells the model how to have a held call approved.
pub(super) fn approve_step(run: &Token, tool: &str, arguments: &Value, ask_timeout: Duration) -> String {
    format!(
        "The run is paused: {} needs the user's approval, and has not been sent. The run ends if it has waited \
        {ask_timeout:?}. To refuse, call wait with this run and \"stop\": true. To go on, call approve with exactly:\n{}",
        visible_line(tool),
        visible_json(&json!({ "run": run, "tool": tool, "arguments": portable(arguments) }))
    )
}

/// Tells the model why the run has not ended, and how to hear more of it.
pub(super) fn wait_step(run: &Token, why: &str) -> String {
    let arguments = json!({ "run": run });
    format!(
        "{why} Don't run the script again. To go on, call wait with this; to end it, add \"stop\": true.\n{arguments}"
    )
}

fn to_block(mut block: Value) -> ContentBlock {
    // MCP requires a link to have a name, which a script that builds one may leave out.
    if block["type"] == "resource_link" && !block["name"].is_string() {
        block["name"] = block["uri"].clone();
    }
    serde_json::from_value(block).unwrap_or_else(|error| ContentBlock::text(format!("a block was left out: {error}")))
}
