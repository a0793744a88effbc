//! The note that shows what the last calls gave, when a script has failed on a value. Without it, the reader would
//! need one more run just to look.

use serde_json::Value;

use super::Subject;
use super::quote::quote;
use super::value::{Holding, ValueStart};
use crate::protocol::Operation;

const SHOWN_RESULTS: usize = 4;
const VALUE_BYTES: usize = 300;
const ARGUMENT_BYTES: usize = 80;
const KEY_BYTES: usize = 200;

/// How QuickJS says that a value is not what the script took it for.
const WRONG_VALUE: [&str; 9] = [
    "not a function",
    "not an object",
    "not iterable",
    "cannot read property",
    "cannot set property",
    "Cannot convert undefined or null",
    "invalid 'in' operand",
    "empty array",
    "Invalid URL",
];

/// Whether the message of an error that a running script threw points at a value, which may have come from a tool.
pub(in crate::host) fn is_about_a_value(message: &str) -> bool {
    match message.split_once(": ") {
        // Once a script runs, this comes from reading text, as with `JSON.parse`.
        Some(("SyntaxError", _)) => true,
        Some(("TypeError", text)) => WRONG_VALUE.iter().any(|wording| text.contains(wording)),
        Some(("RangeError", text)) => text == "Date value is NaN" || text == "Invalid time value",
        _ => false,
    }
}

/// Oldest first.
#[derive(Default)]
pub(super) struct LastResults(Vec<LastResult>);

struct LastResult {
    subject: Subject,
    operation: Operation,
    arguments: String,
    value: ValueStart,
}

impl LastResults {
    pub fn add(&mut self, subject: &Subject, operation: Operation, arguments: &str, value: ValueStart) {
        let results = &mut self.0;
        results.push(LastResult { subject: subject.clone(), operation, arguments: arguments.to_owned(), value });
        if results.len() > SHOWN_RESULTS {
            // A loop over one tool must not push out the list that it loops over.
            let is_repeated =
                |at: &usize| results[at + 1..].iter().any(|later| later.subject.name == results[*at].subject.name);
            let least_telling = (0..SHOWN_RESULTS).find(is_repeated).unwrap_or(0);
            results.remove(least_telling);
        }
    }

    pub fn note(&self) -> Option<String> {
        let heading = match self.0.len() {
            0 => return None,
            1 => "the script's last result was:",
            _ => "the script's last results were, oldest first:",
        };
        let mut lines: Vec<String> = self.0.iter().map(LastResult::line).collect();
        for help in self.0.iter().filter_map(LastResult::help).map(|help| format!("help: {help}")) {
            if !lines.contains(&help) {
                lines.push(help);
            }
        }
        Some(format!("{heading}\n  {}", lines.join("\n  ")))
    }
}

impl LastResult {
    fn line(&self) -> String {
        let Self { subject: Subject { server, name, .. }, value, .. } = self;
        let form = match self.operation {
            Operation::Data => ".data",
            Operation::Text => ".text",
            Operation::Raw => ".raw",
            Operation::Pages => ".pages",
            Operation::Items => ".items",
            Operation::Call | Operation::Offer(_) => "",
        };
        let call = format!("{name}{form}({})", quote(server, &self.arguments, ARGUMENT_BYTES));
        let string = value.string();
        let text = string.as_ref().unwrap_or(&value.json);
        let kind = match value.json.as_bytes().first() {
            Some(b'"') if text.is_empty() => return format!("{call} gave an empty string"),
            Some(b'"') => "a string",
            Some(b'[') if self.operation == Operation::Items => "a page's items",
            Some(b'[') => "an array",
            Some(b'{') => "an object",
            _ => return format!("{call} gave {}", quote(server, text, VALUE_BYTES)),
        };
        let extent = if text.len() > VALUE_BYTES { self.extent() } else { String::new() };
        format!("{call} gave {kind}{extent}: {}", quote(server, text, VALUE_BYTES))
    }

    /// What the start of a long value does not show.
    fn extent(&self) -> String {
        let bytes = self.value.bytes;
        match self.value.whole() {
            Some(Value::Array(items)) => format!(" (length {}, {bytes} bytes)", items.len()),
            Some(Value::Object(fields)) => {
                let keys = Vec::from_iter(fields.keys().map(String::as_str)).join(", ");
                format!(" (keys {}; {bytes} bytes)", quote(&self.subject.server, &keys, KEY_BYTES))
            }
            _ => format!(" ({bytes} bytes)"),
        }
    }

    fn help(&self) -> Option<String> {
        let callee = &self.subject.callee;
        Some(match (self.operation, self.value.holding()) {
            (Operation::Call | Operation::Text, Holding::RowsInText | Holding::DataInText) => {
                format!("`await {callee}.data(input)` gives the data in this text, parsed")
            }
            (Operation::Call, Holding::Text) => format!(
                "`{callee}.text(input)` gives the reply as one string; if that is CSV or YAML, `.data(input, {{ format: 'csv' }})` or 'yaml' parses it"
            ),
            (Operation::Text, Holding::Text) => {
                format!("if this text is CSV or YAML, `{callee}.data(input, {{ format: 'csv' }})` or 'yaml' parses it")
            }
            (Operation::Raw, _) => {
                format!("`{callee}.data(input)` gives the data in a result, parsed, and `.text(input)` its text")
            }
            (Operation::Call, Holding::Data) => format!(
                "the value of {callee} is already parsed; `.data(input)` always gives data, and `.text(input)` the reply's text"
            ),
            _ => return None,
        })
    }
}
