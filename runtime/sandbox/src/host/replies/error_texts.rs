//! The notes on replies that read as errors, although the server did not set `isError`. A script takes them for
//! successes, so these notes may be the only sign that some of its writes failed.

use std::collections::{BTreeMap, HashSet};

use super::quote::{cut, escaped, start_of};
use super::{MOST_TOOLS, Subject};
use crate::CallRecord;

/// The most calls that one note quotes, and that all notes quote together.
const QUOTED_OF_A_TOOL: usize = 10;
const QUOTED_IN_ALL: usize = 20;
/// The most numbers, or ranges of numbers, that are given for the calls that are not quoted.
const LISTED_RANGES: usize = 40;
const TEXT_BYTES: usize = 400;
const ARGUMENT_BYTES: usize = 200;
/// Where the middle of long arguments is left out, this much is shown on each side of the gap.
const CONTEXT_BYTES: usize = 40;

/// A server's name, and a tool's.
type Key = (String, String);

#[derive(Default)]
pub(super) struct ErrorTexts(BTreeMap<Key, FailingTool>);

struct FailingTool {
    subject: Subject,
    /// The first calls, and the first of each further kind.
    calls: Vec<Call>,
    kinds: HashSet<String>,
    /// The last of `calls` is the tool's latest reply.
    awaits_neighbour: bool,
}

pub(super) struct Call {
    /// Its place among the run's records.
    index: usize,
    arguments: String,
    /// The arguments of the calls to the same tool that were answered just before and after it.
    neighbours: Vec<String>,
    text: String,
    is_first_of_kind: bool,
}

impl ErrorTexts {
    pub fn add(&mut self, key: Key, subject: &Subject, mut call: Call) {
        if self.0.len() >= MOST_TOOLS && !self.0.contains_key(&key) {
            return;
        }
        let tool = self.0.entry(key).or_insert_with(|| FailingTool {
            subject: subject.clone(),
            calls: Vec::new(),
            kinds: HashSet::new(),
            awaits_neighbour: false,
        });
        call.is_first_of_kind = tool.kinds.len() < QUOTED_OF_A_TOOL && tool.kinds.insert(kind_of(&call.text));
        if call.is_first_of_kind || tool.calls.len() < QUOTED_OF_A_TOOL {
            tool.calls.push(call);
            tool.awaits_neighbour = true;
        }
    }

    /// Takes the arguments of every answered call, before that call is [added](Self::add).
    pub fn add_neighbour(&mut self, key: &Key, arguments: &str) {
        if let Some(tool) = self.0.get_mut(key)
            && std::mem::take(&mut tool.awaits_neighbour)
            && let Some(call) = tool.calls.last_mut()
        {
            call.neighbours.push(arguments.to_owned());
        }
    }

    pub fn notes(&self, records: &[CallRecord]) -> Vec<String> {
        let quoted = (QUOTED_IN_ALL / self.0.len().max(1)).min(QUOTED_OF_A_TOOL);
        let mut notes: Vec<_> = self.0.iter().map(|(key, tool)| tool.note(key, records, quoted)).collect();
        let mut others = BTreeMap::<Key, usize>::new();
        for record in records.iter().filter(|record| record.reads_as_error) {
            *others.entry((record.server.clone(), record.tool.clone())).or_default() += 1;
        }
        others.retain(|key, _| !self.0.contains_key(key));
        if !others.is_empty() {
            let counts = others.iter().map(|((server, tool), count)| format!("{count} of {server}.{tool}"));
            let (total, counts) = (others.values().sum::<usize>(), cut(&Vec::from_iter(counts).join(", "), 1000));
            notes.push(format!("{total} calls to other tools also gave text that reads as an error: {counts}"));
        }
        notes
    }
}

impl FailingTool {
    fn note(&self, (server, tool): &Key, records: &[CallRecord], room: usize) -> String {
        let is_of_tool = |index: &usize| records[*index].server == *server && records[*index].tool == *tool;
        let all: Vec<usize> = (0..records.len()).filter(is_of_tool).collect();
        let number_of = |index: usize| all.partition_point(|other| *other <= index);
        let failed: Vec<usize> = all.iter().copied().filter(|index| records[*index].reads_as_error).collect();

        // One failure of another kind must not vanish behind a hundred of the same.
        let mut quoted: Vec<&Call> = self.calls.iter().collect();
        quoted.sort_by_key(|call| !call.is_first_of_kind);
        quoted.truncate(room);
        quoted.sort_by_key(|call| call.index);

        let share = if all.len() > 1 { format!("{} of {} calls to ", failed.len(), all.len()) } else { String::new() };
        let mut note = format!("{share}{} gave text that reads as an error, without `isError`:", self.subject.name);
        let mut last_text = None;
        for call in &quoted {
            let number = if all.len() > 1 { format!("call {} ", number_of(call.index)) } else { String::new() };
            let text = match last_text.replace(&call.text) == Some(&call.text) {
                true => "(the same text)".to_owned(),
                false => cut(&call.text, TEXT_BYTES),
            };
            note += &format!("\n  {number}with {}: {text}", call.telling_arguments(&self.subject));
        }
        let rest = failed.iter().filter(|index| quoted.iter().all(|call| call.index != **index));
        let rest: Vec<usize> = rest.map(|index| number_of(*index)).collect();
        if !rest.is_empty() {
            note += &format!("\n  and {} more, by number: {}", rest.len(), ranges(&rest));
        }
        note
    }
}

impl Call {
    pub fn new(index: usize, arguments: &str, previous: Option<String>, text: String) -> Self {
        let neighbours = Vec::from_iter(previous);
        Self { index, arguments: arguments.to_owned(), neighbours, text, is_first_of_kind: false }
    }

    /// The part of the arguments that tells this call from its neighbours. In a long `INSERT`, that is near the end.
    fn telling_arguments(&self, Subject { server, .. }: &Subject) -> String {
        let arguments = server.hide_secrets(&self.arguments);
        let differs_at = |other: &String| {
            arguments.bytes().zip(server.hide_secrets(other).bytes()).position(|(own, other)| own != other)
        };
        match self.neighbours.iter().filter_map(differs_at).max() {
            Some(at) if arguments.len() > ARGUMENT_BYTES && at > ARGUMENT_BYTES / 2 => {
                let rest = &arguments[arguments.floor_char_boundary(at - CONTEXT_BYTES)..];
                let start = escaped(start_of(&arguments, CONTEXT_BYTES));
                format!("{start}...{}", cut(rest, ARGUMENT_BYTES - CONTEXT_BYTES))
            }
            _ => cut(&arguments, ARGUMENT_BYTES),
        }
    }
}

/// What texts share if they differ only in the row that they are about: the plain words of the first line.
fn kind_of(text: &str) -> String {
    let words = text.lines().next().unwrap_or_default().split_whitespace();
    words.filter(|word| word.trim_end_matches([':', ',', '.']).chars().all(char::is_alphabetic)).collect()
}

/// Rising numbers, written as `3, 7-9, 12`.
fn ranges(numbers: &[usize]) -> String {
    let mut runs = numbers.chunk_by(|number, next| number + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let listed = Vec::from_iter(runs.by_ref().take(LISTED_RANGES)).join(", ");
    listed + if runs.next().is_some() { ", ..." } else { "" }
}
