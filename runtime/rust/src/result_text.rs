//! The text of an MCP result: in its content blocks, or in structured content that only wraps text.

use std::borrow::Cow;

use serde_json::Value;

use crate::{endpoint::Secrets, folded, formats::reads_as_error};

/// How many characters of a server's text an error quotes.
const QUOTED_CHARACTERS: usize = 300;
/// The fields of a text block. `meta` is how some Python servers write `_meta`.
const TEXT_BLOCK_FIELDS: [&str; 5] = ["type", "text", "annotations", "_meta", "meta"];

/// What a value holds, if it is no more than a wrapper around text.
pub(crate) struct Wrapper<'a> {
    pub texts: Vec<Cow<'a, str>>,
    /// The texts were in a list of content blocks, not in one string.
    pub is_block_list: bool,
}

/// The text of each text block and each embedded resource.
pub(crate) fn block_texts(result: &Value) -> impl Iterator<Item = &str> {
    result["content"].as_array().into_iter().flatten().filter_map(text_of)
}

fn text_of(block: &Value) -> Option<&str> {
    match block["type"].as_str()? {
        "text" => block["text"].as_str(),
        "resource" => block["resource"]["text"].as_str(),
        _ => None,
    }
}

/// The text inside `value`, a part of `result`, if `value` is a string or a list of content blocks, or has one of those
/// as its only field.
pub(crate) fn wrapper<'a>(value: &'a Value, result: &Value) -> Option<Wrapper<'a>> {
    if let Some(json) = folded::text(value) {
        // Try a sample first, so that no tree is built of large data.
        wrapper(&folded::sample(json), result)?;
        let mut whole = value.clone();
        folded::unfold(&mut whole);
        let Wrapper { texts, is_block_list } = wrapper(&whole, result)?;
        let texts = texts.into_iter().map(|text| Cow::Owned(text.into_owned())).collect();
        return Some(Wrapper { texts, is_block_list });
    }
    let (field, inner) = match value {
        Value::Object(fields) if fields.len() == 1 => fields.iter().next().map(|(key, inner)| (key.as_str(), inner))?,
        _ => ("result", value),
    };
    let (texts, is_block_list): (Vec<&str>, bool) = match inner {
        Value::String(text) => (vec![text.as_str()], false),
        Value::Array(blocks) if blocks.iter().all(is_content_block) => {
            (blocks.iter().filter_map(text_of).collect(), true)
        }
        _ => return None,
    };
    // Under any other name the field may be real data, such as `{"title": "..."}`, unless the blocks say the same.
    let is_named_as_wrapper = field == "result" || (is_block_list && field == "content");
    let repeats_blocks = || texts.join("\n").trim() == Vec::from_iter(block_texts(result)).join("\n").trim();
    let is_wrapper = !texts.is_empty() && (is_named_as_wrapper || repeats_blocks());
    is_wrapper.then(|| Wrapper { texts: texts.into_iter().map(Cow::Borrowed).collect(), is_block_list })
}

fn is_content_block(block: &Value) -> bool {
    let Some(fields) = block.as_object() else { return false };
    match block["type"].as_str() {
        // Records such as `{"id": 1, "type": "text", "text": "..."}` are data.
        Some("text") => block["text"].is_string() && fields.keys().all(|key| TEXT_BLOCK_FIELDS.contains(&key.as_str())),
        Some("image" | "audio") => block["data"].is_string(),
        Some("resource") => block["resource"].is_object(),
        Some("resource_link") => block["uri"].is_string(),
        _ => false,
    }
}

/// All the text of a result, joined by line ends. A result with none in its blocks may have it in a wrapper.
pub(crate) fn all_text(result: &Value) -> String {
    let texts = Vec::from_iter(block_texts(result));
    if !texts.is_empty() {
        return texts.join("\n");
    }
    wrapper(&result["structuredContent"], result).map(|wrapper| wrapper.texts.join("\n")).unwrap_or_default()
}

/// The text of a result that reads as an error, although `isError` is not set.
pub(crate) fn error_text(result: &Value) -> Option<String> {
    if result["isError"] == true {
        return None;
    }
    let (own, structured) = (Vec::from_iter(block_texts(result)), &result["structuredContent"]);
    if starts_with_error(&own) {
        return Some(own.join("\n"));
    }
    // Opening a large wrapper is slow, and it would only repeat the blocks' text.
    if !own.is_empty() && folded::text(structured).is_some() {
        return None;
    }
    let texts = wrapper(structured, result)?.texts;
    starts_with_error(&texts).then(|| texts.join("\n"))
}

/// Only the first text counts: a later block may be one line of a log.
fn starts_with_error(texts: &[impl AsRef<str>]) -> bool {
    texts.iter().map(AsRef::<str>::as_ref).find(|text| !text.trim_start().is_empty()).is_some_and(reads_as_error)
}

/// The start of a server's text, for a message. Secrets are hidden first, since half of one would not be recognised.
pub(crate) fn quote(text: &str, secrets: &Secrets) -> String {
    let safe = secrets.hide(text.trim());
    match safe.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &safe[..end]),
        None => safe,
    }
}
