//! The note for a script that may have taken text for the rows in it. A string has a `length` and can be looped over,
//! so such a script gives a wrong answer and no error.
//!
//! The engine does not tell how a string was used, so this goes by the script's text. A wrong guess costs one line.

use super::Subject;
use super::quote::start_of;
use super::value::{Holding, ValueStart};
use crate::Outcome;

/// What works on a string as it does on a list. `@` stands for the value.
const LIST_USES: [&str; 7] = ["@.length", " of @", "@[", "@.at(", "[...@", "Array.from(@", "] = @"];
/// Signs that the script knows the value to be text, or text blocks.
const TEXT_USES: [&str; 6] = ["parse(@", "@.split(", "@.match", "@.replace", "@[0].text", "@.includes("];
/// If the script has printed this much of the text's start, its reader can see what it is.
const RECOGNISED_BYTES: usize = 20;
/// How many of the places that call one tool are looked at. Each costs a few searches through the script.
const MOST_SITES: usize = 20;

pub(super) fn note(subject: &Subject, value: &ValueStart, script: &str, outcome: &Outcome) -> Option<String> {
    let Subject { name, callee, .. } = subject;
    if !may_use_as_list(script, callee) {
        return None;
    }
    let text = value.text()?;
    let printed = outcome.result.iter().map(ToString::to_string).chain([outcome.output.clone()]).collect::<String>();
    let start = start_of(&text, RECOGNISED_BYTES);
    let in_json = serde_json::Value::from(start).to_string();
    let is_printed = printed.contains(start) || printed.contains(&in_json[1..in_json.len() - 1]);
    if is_printed || value.holding() != Holding::RowsInText {
        return None;
    }
    let kind = if value.string().is_some() { "a string" } else { "text blocks" };
    Some(format!("{name} gave {kind}, not rows; to count or loop over the rows, call `{callee}.data(input)`"))
}

fn may_use_as_list(script: &str, callee: &str) -> bool {
    let has =
        |uses: &[&str], variable: &str| uses.iter().any(|pattern| script.contains(&pattern.replace('@', variable)));
    let is_only_list = |variable: &str| has(&LIST_USES, variable) && !has(&TEXT_USES, variable);
    let call = format!("{callee}(");
    let sites = script.match_indices(&call).map(|(at, _)| script[..at].trim_end().trim_end_matches("await").trim_end());
    let sites: Vec<&str> = sites.take(MOST_SITES).collect();
    if sites.iter().filter_map(|before| assigned_variable(before)).any(is_only_list) {
        return true;
    }
    // The value may have gone anywhere, so the script's uses of any value count.
    let is_used = sites.is_empty() || sites.iter().any(|before| takes_a_value(before));
    is_used && is_only_list("") && !script.contains(".text")
}

/// The name in `const rows =`, if the text before a call ends so.
fn assigned_variable(before: &str) -> Option<&str> {
    let target = before.strip_suffix('=')?.trim_end();
    target.rsplit(|character: char| !character.is_alphanumeric() && character != '_').next().filter(|it| !it.is_empty())
}

/// False if the call starts a statement, as in `await db.write(…);`, so that nothing gets its value.
fn takes_a_value(before: &str) -> bool {
    before.ends_with(['=', '(', '[', ',', ':', '?', '>', '.', '|', '&', '+'])
        || ["return", " of"].iter().any(|keyword| before.ends_with(keyword))
}
