//! Keeps of a description what a caller needs. Where the wording gives no clear sign, a sentence stays.

use std::collections::HashSet;

use heck::ToSnakeCase;

/// Past this many bytes, a description keeps only its lists, and the sentences that state a rule or give a value.
const ROOM: usize = 400;

/// Words that mark a constraint, a default or a warning.
const RULE_WORDS: &str = "must only not no never cannot can't won't doesn't isn't unless except instead before first \
    default defaults required requires format unit units max maximum min minimum limit limited limits most least \
    warning caution careful important note deprecated unsafe fail fails overwrite overwrites overwriting replaces \
    deletes permanent permanently irreversible irreversibly always avoid";

/// How a sentence starts that recommends the tool, which the reader has already chosen.
const PITCHES: &str = "use this when|use this to|use this for|use this tool when|use this tool to|use this tool for|\
    use this endpoint to|useful for|useful when|perfect for|great for|ideal for|helpful for|this is useful|\
    this is more efficient|this tool is essential|this tool is useful|this tool is perfect|this tool is ideal|\
    this tool is great|it's particularly useful|this is particularly useful|a powerful|this powerful";

/// Words that add nothing to a field's name and type.
const FILLER: &str = "a an the of to for in on with this that is be and array list string object optional";

/// A description after shortening.
pub(super) struct Description {
    pub text: String,
    /// What a section such as `Args:` says of each argument, by its place among the names that were given.
    pub arguments: Vec<(usize, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Body,
    Arguments,
    Returns,
    Examples,
    Pitch,
}

/// Shortens `text`, which describes something with these `arguments`. If its result `is_typed`, a section on the result
/// only repeats the type.
pub(super) fn description(text: &str, arguments: &[String], is_typed: bool) -> Description {
    let (paragraphs, arguments) = paragraphs(text, arguments);
    let mut short = Description { text: String::new(), arguments };
    for (section, paragraph) in &paragraphs {
        for sentence in sentences(paragraph) {
            let has_room = short.text.len() + sentence.len() <= ROOM;
            let stays = match section {
                Section::Pitch => states_rule(sentence),
                Section::Returns if is_typed => states_rule(sentence),
                Section::Examples => has_room || states_rule(sentence),
                // A list that lost some of its items would pass for the whole list.
                _ => is_needed(sentence) || has_list_item(sentence) || (has_room && !is_pitch(sentence)),
            };
            if stays || short.text.is_empty() {
                short.text.extend([sentence, " "]);
            }
        }
    }
    short
}

/// Whether a sentence states a rule or gives a value. One in another alphabet can't be judged, and counts as needed.
pub(super) fn is_needed(sentence: &str) -> bool {
    let marks_value = |c: char| c.is_ascii_digit() || "`\"_=".contains(c) || (c.is_alphabetic() && !c.is_ascii());
    sentence.contains(marks_value) || sentence.contains(" '") || sentence.contains("e.g.") || states_rule(sentence)
}

/// Whether `text` has no word that `known` lacks, as "The name of the entity" has none beyond `entities` and `name`.
pub(super) fn only_repeats(text: &str, known: &str) -> bool {
    let stems = |text: &str| -> HashSet<String> {
        let words = text.to_snake_case();
        let words = words.split('_').filter(|word| !word.is_empty() && !FILLER.split(' ').any(|it| it == *word));
        words.map(|word| word.trim_end_matches(['s', 'e', 'i', 'y']).to_owned()).collect()
    };
    // Signs such as `*` or `>` can carry the meaning.
    let is_words = text.chars().all(|c| c.is_alphanumeric() || c.is_whitespace() || ".,-_".contains(c));
    is_words && stems(text).is_subset(&stems(known))
}

fn states_rule(sentence: &str) -> bool {
    let mut words = sentence.split(|c: char| !c.is_alphanumeric() && c != '\'');
    words.any(|word| RULE_WORDS.split(' ').any(|rule| rule.eq_ignore_ascii_case(word)))
}

fn has_list_item(sentence: &str) -> bool {
    ["- ", "* ", "• "].iter().any(|mark| sentence.starts_with(mark) || sentence.contains(&format!(": {mark}")))
}

fn is_pitch(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    PITCHES.split('|').any(|start| sentence.trim_start_matches("usage: ").starts_with(start))
}

fn sentences(paragraph: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, _) in paragraph.match_indices(". ") {
        let last_word = paragraph[start..at].rsplit([' ', '(']).next().unwrap_or_default();
        let is_item_number = last_word.len() == at - start && last_word.parse::<u8>().is_ok();
        let goes_on = ["e.g", "i.e", "vs"].contains(&last_word) || paragraph[at + 2..].starts_with(char::is_lowercase);
        if !goes_on && !is_item_number {
            sentences.push(&paragraph[start..=at]);
            start = at + 2;
        }
    }
    sentences.push(&paragraph[start..]);
    sentences
}

type Paragraphs = Vec<(Section, String)>;

/// The paragraphs and list items of a text, and apart from them, its entries for `names` in a section on arguments.
fn paragraphs(text: &str, names: &[String]) -> (Paragraphs, Vec<(usize, String)>) {
    let (mut paragraphs, mut arguments) = (Paragraphs::new(), Vec::<(usize, String)>::new());
    let (mut section, mut heading_indent, mut entry_indent) = (Section::Body, 0, None);
    let mut after_gap = true;
    for whole in text.lines() {
        let (line, indent) = (whole.trim(), whole.len() - whole.trim_start().len());
        if line.chars().all(|c| "-=".contains(c)) {
            after_gap |= line.is_empty();
            continue;
        }
        if let (Some(entry_indent), Some((_, entry))) = (entry_indent, arguments.last_mut())
            && indent > entry_indent
        {
            entry.extend([" ", line]);
            continue;
        }
        entry_indent = None;
        if section == Section::Arguments
            && let Some(entry) = argument(line, names)
        {
            arguments.push(entry);
            (entry_indent, after_gap) = (Some(indent), false);
            continue;
        }

        let heading = heading(line, !names.is_empty());
        if let Some(next) = heading {
            (section, heading_indent) = (next, indent);
        } else if indent <= heading_indent && (after_gap || line.ends_with(':')) {
            section = Section::Body;
        }
        let is_item = line.starts_with(['-', '*', '•']) || line.starts_with(|c: char| c.is_ascii_digit());
        match paragraphs.last_mut() {
            // Python servers describe their context parameter, which a caller never sends.
            _ if section == Section::Arguments && (heading.is_some() || line.starts_with("ctx:")) => {}
            Some((of, last))
                if *of == section && heading.is_none() && (last.ends_with(':') || !(after_gap || is_item)) =>
            {
                last.extend([" ", line]);
            }
            _ => paragraphs.push((section, line.to_owned())),
        }
        after_gap = false;
    }
    (paragraphs, arguments)
}

/// The section that a line such as `Returns:` or `## Parameters` starts.
fn heading(line: &str, has_arguments: bool) -> Option<Section> {
    let (label, rest) = line.split_once(':').or(line.starts_with('#').then_some((line, "")))?;
    let is_alone = !rest.contains(char::is_alphanumeric);
    match label.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase().as_str() {
        "args" | "arguments" | "parameters" | "params" if has_arguments && is_alone => Some(Section::Arguments),
        "returns" => Some(Section::Returns),
        "example" | "examples" | "example usage" => Some(Section::Examples),
        "use this tool when"
        | "use this tool to"
        | "useful for"
        | "when to use"
        | "when to use this tool"
        | "use cases"
        | "common use cases"
        | "key features" => Some(Section::Pitch),
        _ => None,
    }
}

/// Reads `name: text` or `- name (type): text`, if the name is one of `names`.
fn argument(line: &str, names: &[String]) -> Option<(usize, String)> {
    let line = line.trim_start_matches(['-', '*', '`', ' ']);
    let (name, rest) = line.split_at(line.find([':', '(', ' ', '`', '*'])?);
    let at = names.iter().position(|known| known == name)?;
    let rest = rest.trim_start_matches(['*', '`', ' ']);
    let (aside, text) = match rest.strip_prefix('(') {
        Some(rest) => rest.split_once("):")?,
        None => ("", rest.strip_prefix(':')?),
    };
    Some((at, if is_needed(aside) { format!("{} ({aside})", text.trim()) } else { text.trim().to_owned() }))
}
