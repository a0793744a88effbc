//! Finds a remark such as "Showing 20 of 500 rows" in the prose that `.data()` skips. Without a note on it, a script
//! would take a part of a list for the whole.

use toolbind_runtime::Format;
use toolbind_runtime::layer::{Form, Operation, Response};

use super::Subject;
use super::quote::{kept, quote, spaced, start_of};

/// How many lines are looked at, at each end of a text, and how much of each.
const OUTER_LINES: usize = 3;
const LINE_BYTES: usize = 200;
/// Phrases that say that there is more, and words that deny it. They are written as [`spaced`] gives them.
const MORE: [&str; 8] = [
    " truncated ",
    " omitted ",
    " limited to ",
    " next page ",
    " next cursor ",
    " more results ",
    " more rows ",
    " more items ",
];
const DENIALS: [&str; 5] = [" no ", " not ", " false ", " none ", " null "];

/// The line of a reply that says that its data is not all.
pub(super) fn find(response: &Response, operation: &Operation) -> Option<String> {
    let result = response.folded_json();
    let is_text_read =
        || operation.form() == Form::Data && (result["structuredContent"].is_null() || response.may_wrap_text());
    // In CSV and YAML, words without quotes are data too.
    if matches!(operation.format(), Some(Format::Csv | Format::Yaml)) || !is_text_read() {
        return None;
    }
    let blocks = result["content"].as_array()?;
    let texts = blocks.first().into_iter().chain(blocks.last()).filter_map(|block| block["text"].as_str());
    let mut lines = texts.flat_map(|text| {
        let filled = text.lines().map(str::trim).filter(|line| !line.is_empty());
        filled.clone().take(OUTER_LINES).chain(filled.rev().take(OUTER_LINES))
    });
    lines.find(|line| says_there_is_more(line)).map(|line| kept(line).to_owned())
}

pub(super) fn note(Subject { server, name, callee }: &Subject, line: &str) -> String {
    let line = quote(server, line, LINE_BYTES);
    format!(
        "the data of {name} may not be all, since the text around it says: {line}; `{callee}.text(input)` gives that text"
    )
}

fn says_there_is_more(line: &str) -> bool {
    // From a quote or a table's bar on, the words may be data.
    let prose = spaced(start_of(line, LINE_BYTES).split(['"', '\'', '|']).next().unwrap_or_default());
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| prose.contains(phrase));
    let number = |word: &str| word.parse::<u64>().ok();
    let words = Vec::from_iter(prose.split_whitespace());
    let counts_a_part = (0..words.len()).any(|at| match words[at..] {
        [part, "of", whole, ..] | [part, "out" | "rows" | "results" | "items", "of", whole, ..] => {
            number(part).zip(number(whole)).is_some_and(|(part, whole)| part != whole)
        }
        [count, "more", ..] | ["first", count, ..] => number(count).is_some_and(|count| count > 0),
        _ => false,
    });
    counts_a_part || (has_any(&MORE) && !has_any(&DENIALS))
}
