//! Finds content that a plain call or `.data()` leaves out. Both give the structured content, which most servers only
//! repeat or sum up in their content blocks. But some put a file's body or an image there, beside mere metadata.

use serde_json::Value;
use toolbind_runtime::layer::{Form, Response};
use toolbind_runtime::parse_json;

use super::Subject;
use super::quote::{KEPT_BYTES, spaced, start_of};

/// How many blocks are looked at, and how much of each.
const COMPARED_BLOCKS: usize = 16;
const COMPARED_BYTES: usize = 1024;
const COMPARED_WORDS: usize = 40;
/// So much of a link, or of base64, shows whether the value has it too.
const IDENTIFYING_BYTES: usize = 100;
/// A summary may be twice as long as the value's JSON, and this much more.
const SUMMARY_SLACK: usize = 200;
/// Words that report an outcome, besides those that end in "ed".
const OUTCOME_WORDS: [&str; 10] = ["complete", "done", "found", "here", "no", "ok", "sent", "set", "written", "wrote"];

pub(super) enum Block {
    /// The start of a text block or an embedded text, and its whole size.
    Text { start: String, bytes: usize },
    /// What a note calls any other block, and the start of its data or URI.
    Other { name: &'static str, start: String },
}

/// What a value leaves out.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub text: bool,
    pub other: Option<&'static str>,
}

/// The content blocks that a caller does not get, since it gets the structured content in their place.
pub(super) fn blocks_beside_structured_content(response: &Response, form: Form) -> Vec<Block> {
    let result = response.folded_json();
    if result["structuredContent"].is_null() || !matches!(form, Form::Plain | Form::Data) {
        return Vec::new();
    }
    let is_text_read = form == Form::Data && response.may_wrap_text();
    let blocks = result["content"].as_array().into_iter().flatten().take(COMPARED_BLOCKS).filter_map(Block::of);
    blocks.filter(|block| !(is_text_read && matches!(block, Block::Text { .. }))).collect()
}

/// What is in `blocks`, but not in the value that has this JSON.
pub(super) fn find(blocks: &[Block], json: &str) -> Option<Parts> {
    let mut parts = Parts { text: false, other: None };
    for block in blocks {
        match block {
            // A long value is no mere metadata.
            Block::Text { .. } if parts.text || json.len() > KEPT_BYTES => {}
            Block::Text { start, bytes } => parts.text = !is_covered(start, *bytes, json),
            Block::Other { name, start } => parts.other = parts.other.or((!json.contains(start)).then_some(*name)),
        }
    }
    (parts.text || parts.other.is_some()).then_some(parts)
}

impl Block {
    fn of(block: &Value) -> Option<Self> {
        let text = |text: &Value| {
            text.as_str().map(|text| Self::Text { start: start_of(text, COMPARED_BYTES).to_owned(), bytes: text.len() })
        };
        let other = |name: &'static str, data: &Value| {
            data.as_str().map(|data| Self::Other { name, start: start_of(data, IDENTIFYING_BYTES).to_owned() })
        };
        let resource = &block["resource"];
        match block["type"].as_str()? {
            "text" => text(&block["text"]),
            "image" => other("an image", &block["data"]),
            "audio" => other("audio", &block["data"]),
            "resource" => text(&resource["text"]).or_else(|| other("a binary resource", &resource["blob"])),
            "resource_link" => other("a link to a resource", &block["uri"]),
            _ => None,
        }
    }
}

impl Parts {
    pub fn note(self, Subject { name, callee, .. }: &Subject) -> Option<String> {
        let (what, way) = match (self.text, self.other) {
            (true, None) => ("text".to_owned(), format!("`{callee}.text(input)` gives it")),
            (false, Some(other)) => (other.to_owned(), format!("it is in `(await {callee}.raw(input)).content`")),
            (true, Some(other)) => {
                (format!("text and {other}"), format!("`{callee}.text(input)` gives the text, and `.raw(input)` all"))
            }
            (false, None) => return None,
        };
        Some(format!("{name} also sent {what}, which its value leaves out; {way}"))
    }
}

/// Whether a text of `bytes` bytes, with this start, says no more than the JSON does.
fn is_covered(start: &str, bytes: usize, json: &str) -> bool {
    if bytes > 2 * json.len() + SUMMARY_SLACK {
        // Only indented JSON is that much longer. Other text has more, even if the value has its start as a preview.
        return start.trim_start().starts_with(['{', '[']) && repeats(start, json);
    }
    repeats(start, json) || sums_up(start, json)
}

/// Whether at least half of the text's first words are in the JSON.
fn repeats(text: &str, json: &str) -> bool {
    let json = json.to_lowercase();
    let text = text.to_lowercase();
    // A word with a backslash is skipped, since the value may spell an escape such as `\u00e9` as the letter itself.
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '\\');
    let words = words.filter(|word| word.len() > 2 && !word.contains('\\')).take(COMPARED_WORDS);
    let (known, new): (Vec<&str>, Vec<&str>) = words.partition(|word| json.contains(word));
    known.len() >= new.len()
}

/// Whether the text is about the value: "Found 3 rows", or its fields with labels.
fn sums_up(text: &str, json: &str) -> bool {
    let is_sentence = text.len() <= SUMMARY_SLACK && !text.trim().contains('\n');
    let value = parse_json(json).unwrap_or_default();
    let mut facts = Vec::new();
    gather_facts(&value, &mut facts);
    let text = spaced(text);
    let mentioned = facts.iter().filter(|fact| text.contains(fact.as_str())).count();
    let is_rendering = mentioned * 2 >= facts.len().max(1);
    is_rendering || has_a_list(&value) || (is_sentence && (mentioned > 0 || reports_an_outcome(&text)))
}

/// The strings and numbers of a value, in the form that [`spaced`] gives.
fn gather_facts(value: &Value, facts: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather_facts(item, facts)),
        Value::Object(fields) => fields.values().for_each(|field| gather_facts(field, facts)),
        Value::String(text) if text.contains(char::is_alphanumeric) => facts.push(spaced(text)),
        Value::Number(number) => facts.push(spaced(&number.to_string())),
        _ => {}
    }
}

/// Whether the value is mainly a list, or has a list of records. Then it holds the results itself.
fn has_a_list(value: &Value) -> bool {
    let Value::Object(fields) = value else { return value.is_array() };
    let mut lists = fields.values().filter_map(Value::as_array);
    lists.any(|items| fields.len() <= 2 || items.first().is_some_and(Value::is_object))
}

fn reports_an_outcome(spaced_text: &str) -> bool {
    let words: Vec<&str> = spaced_text.split_whitespace().collect();
    let mut telling = words.iter().take(2).chain(words.last());
    telling.any(|word| word.ends_with("ed") || word.starts_with("success") || OUTCOME_WORDS.contains(word))
}
