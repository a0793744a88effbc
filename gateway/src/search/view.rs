//! Search results as text.

use serde::Deserialize;
use toolbind_codegen::emit::Declarations;
use toolbind_codegen::model::Length;

use super::index::Hit;
use super::needs::{MOST_NEEDS, Match, NEEDED};
use super::server::{IndexedServer, shortened};

/// How many bytes of declarations, or of lines, one answer holds.
const SIZE_CAP: usize = 8_000;
/// A runner-up is a tool that the query may need. One is declared only while the answer has fewer tools than this.
const MOST_WITH_RUNNERS_UP: usize = 5;
/// Nor is one declared if the declarations would then have more bytes than this.
const BYTES_WITH_RUNNERS_UP: usize = 2_800;
/// How many bytes a runner-up's declaration may have, times the promise of that tool.
const RUNNER_UP_BYTES: f32 = 3_600.0;
/// While the declarations stay within this size, any runner-up of at least `FAIR_RELEVANCE` is worth its bytes.
const SHORT_ANSWER_BYTES: usize = 1_300;
const FAIR_RELEVANCE: f32 = 0.5;
/// How many tools each later answer declares.
const PAGE: usize = 5;
/// How many further matches are named after the declarations.
const NAMED: usize = 8;
const INSTRUCTIONS_CHARACTERS: usize = 600;

/// How much of a tool is shown.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    /// Function names.
    Names,
    /// Names with the start of their descriptions.
    Summary,
    /// TypeScript declarations.
    Types,
}

impl Hit<'_> {
    /// The tool as text.
    pub fn show(&self, detail: Detail) -> String {
        let name = format!("{}.{}", self.server.global, self.tool.function);
        match detail {
            Detail::Types => self.server.declaration(self.tool),
            Detail::Summary if !self.tool.summary.is_empty() => format!("{name}: {}", self.tool.summary),
            _ => name,
        }
    }
}

/// One answer to a search.
pub(crate) struct Page<'a> {
    pub text: String,
    /// The tools that it shows, apart from those that it only offers as the next best.
    pub shown: Vec<Hit<'a>>,
}

/// The declarations of these tools with all of their text, and with each type once.
pub fn declare_in_full(hits: &[Hit<'_>]) -> String {
    declare(&Vec::from_iter(hits.iter().map(|hit| (*hit, Length::Full)))).text()
}

/// As many matches from `start` on as a model should read at once, and how to get the rest.
pub(crate) fn page<'a>(matches: &[Match<'a>], detail: Detail, start: usize) -> Page<'a> {
    let (mut parts, shown, left) = match detail {
        Detail::Types => declarations(matches, start),
        _ => lines(matches, detail, start),
    };
    if left > 0 {
        parts.push(format!("// {left} more with cursor \"{}\"", start + shown.len()));
    }
    Page { text: parts.join("\n"), shown }
}

/// The parts of an answer's text, the tools that they show, and how many matches come after those.
type Answer<'a> = (Vec<String>, Vec<Hit<'a>>, usize);

fn lines<'a>(matches: &[Match<'a>], detail: Detail, start: usize) -> Answer<'a> {
    let rest = matches.get(start..).unwrap_or_default();
    let (mut parts, mut shown, mut size) = (Vec::new(), Vec::new(), 0);
    for Match { hit, .. } in rest {
        let line = hit.show(detail);
        size += line.len() + 1;
        if size > SIZE_CAP && !parts.is_empty() {
            break;
        }
        parts.push(line);
        shown.push(*hit);
    }
    let left = rest.len() - shown.len();
    (parts, shown, left)
}

fn declarations<'a>(matches: &[Match<'a>], start: usize) -> Answer<'a> {
    // A cursor counts in this order too, so that a tool which the first answer passes over comes in a later one.
    let first = first_answer(matches);
    let later = (0..matches.len()).filter(|at| !first.contains(at));
    let rest = Vec::from_iter(first.iter().copied().chain(later).skip(start).map(|at| matches[at].hit));
    let (shown, next) = rest.split_at(if start == 0 { first.len() } else { PAGE.min(rest.len()) });

    let (mut declared, mut remarks, mut room) = (Vec::new(), Vec::new(), SIZE_CAP);
    for &hit in shown {
        let lengths = [Length::Full, Length::Brief, Length::Bare].into_iter().skip(usize::from(!hit.is_exact));
        // A tool that was asked for by its exact name is shown in full, however long.
        let is_due = hit.is_exact && declared.is_empty();
        let fitting = lengths.map(|length| (length, size(hit, length))).find(|(_, size)| is_due || *size <= room);
        let name = hit.show(Detail::Names);
        let Some((length, size)) = fitting else {
            remarks.push(format!("// {}\n// Search \"{name}\" for its types.", hit.show(Detail::Summary)));
            continue;
        };
        remarks.extend((length == Length::Bare).then(|| format!("// Search \"{name}\" for its fields' comments.")));
        room = room.saturating_sub(size);
        declared.push((hit, length));
    }

    let names = Vec::from_iter(next.iter().take(NAMED).map(|hit| hit.show(Detail::Names)));
    remarks.extend((!names.is_empty()).then(|| format!("// Next best: {}", names.join(", "))));
    let text = (!declared.is_empty()).then(|| declare(&declared).text());
    (text.into_iter().chain(remarks).collect(), shown.to_vec(), next.len())
}

/// The places of the matches that the first answer declares.
fn first_answer(matches: &[Match<'_>]) -> Vec<usize> {
    let exact = matches.iter().take_while(|found| found.hit.is_exact).count();
    // A blank query makes no tool more relevant than another.
    let is_unranked = matches.first().is_none_or(|best| best.relevance == 0.0);
    if exact > 0 || is_unranked {
        return (0..PAGE.min(if exact > 0 { exact } else { matches.len() })).collect();
    }
    let candidates = &matches[..MOST_NEEDS.min(matches.len())];
    let (mut chosen, mut total) = (Vec::new(), 0);
    for (at, (Match { hit, relevance }, promise)) in candidates.iter().zip(promises(candidates)).enumerate() {
        let is_needed = at == 0 || *relevance >= NEEDED;
        if !is_needed && chosen.len() >= MOST_WITH_RUNNERS_UP {
            break;
        }
        let worth = (RUNNER_UP_BYTES * promise) as usize;
        let size = size(*hit, Length::Brief);
        let is_cheap = *relevance >= FAIR_RELEVANCE && total + size <= SHORT_ANSWER_BYTES;
        if is_needed || is_cheap || (size <= worth && total + size <= BYTES_WITH_RUNNERS_UP) {
            chosen.push(at);
            total += size;
        }
    }
    chosen
}

/// A measure of how likely each match is to be needed. That falls much faster than its relevance, and is also less
/// if many others match as well.
fn promises(matches: &[Match<'_>]) -> Vec<f32> {
    let weights = matches.iter().map(|found| found.relevance.powi(3));
    let rivalry = weights.clone().sum::<f32>().sqrt();
    weights.map(|weight| weight / rivalry).collect()
}

fn size(hit: Hit<'_>, length: Length) -> usize {
    declare(&[(hit, length)]).size()
}

/// One namespace for each server, in the order of their first tools.
fn declare(tools: &[(Hit<'_>, Length)]) -> Declarations {
    let (mut declarations, mut rest) = (Declarations::default(), tools.to_vec());
    while let Some(server) = rest.first().map(|(hit, _)| hit.server) {
        let own = rest.extract_if(.., |(hit, _)| hit.server.name() == server.name());
        let own = Vec::from_iter(own.map(|(hit, length)| (hit.tool, length)));
        let model = server.model(&Vec::from_iter(own.iter().map(|(tool, _)| *tool)));
        let wanted = Vec::from_iter(own.iter().map(|(tool, length)| (tool.name.as_str(), *length)));
        declarations.add(&server.global, model, &wanted);
    }
    declarations
}

/// A server's name, size and instructions.
pub(crate) fn overview(server: &IndexedServer, in_full: bool) -> String {
    let characters = if in_full { SIZE_CAP } else { INSTRUCTIONS_CHARACTERS };
    let instructions = server.about.instructions.as_deref().map(|text| format!(": {}", shortened(text, characters)));
    format!("{} ({} tools){}", server.global, server.tools().count(), instructions.unwrap_or_default())
}
