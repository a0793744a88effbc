//! Finds the one value or table amid prose, in a single pass. Anything that looks like the rest of a larger value ends
//! the search, so that a part is never taken for the whole.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{
    Format, Found,
    error_text::reads_as_failure,
    json::{self, Scan},
    markdown::{is_rule, read_table},
    python,
    refusal::Refusal,
    text::{Fence, SPACES, filled_lines, is_word_byte, line_from, trim},
};

/// A fence in any other language holds code.
const DATA_LANGUAGES: [&str; 7] = ["", "json", "text", "txt", "plaintext", "markdown", "md"];
const MOST_CLOSING_TAGS: usize = 8;
/// A line of a log starts with its level or its time, within this many characters.
const LOG_START: usize = 20;
static LOG_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\[?(?:(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b|\d{4}-\d\d-\d\d[ T](?:\d|[A-Z]{4}))")
        .expect("the pattern is valid")
});

struct Candidate<'a> {
    found: Found,
    /// The candidate's line up to the value, or else the line above it.
    label: &'a str,
    /// True if it would be no surprise as one field of a YAML text.
    fits_yaml: bool,
    /// True if it is one item of a list (`- [1, 2]`), is on one line of a log, or is assigned in a program or a
    /// file of settings.
    is_part: bool,
}

/// `text` is trimmed, and has Unix line ends. With a format, only that kind of data is looked for.
pub(super) fn find(text: &str, format: Option<Format>) -> Result<Found, Refusal> {
    Search { text, format, candidate: None, table: None, previous: "", yaml_keys: 0, is_diff: false }.run()
}

fn damaged() -> Refusal {
    Refusal::new("the text holds data that is damaged, cut short or in another format")
        .with_help("ask the tool for less, or read it as text; for a Python value amid prose, give the format `python`")
}

struct Search<'a> {
    text: &'a str,
    format: Option<Format>,
    candidate: Option<Candidate<'a>>,
    table: Option<Vec<&'a str>>,
    /// The last line that was not blank.
    previous: &'a str,
    /// The lines that look like a field of YAML.
    yaml_keys: usize,
    is_diff: bool,
}

impl<'a> Search<'a> {
    fn run(mut self) -> Result<Found, Refusal> {
        let text = self.text;
        let mut fence: Option<Fence<'_>> = None;
        let (mut at, mut has_stray_row, mut has_stray_pipe, mut is_only_table) = (0, false, false, false);
        while at < text.len() {
            let mut end = at + line_from(text, at).len();
            let line = trim(&text[at..end]);
            if fence.as_ref().map_or_else(|| Fence::of(line).is_some(), |open| open.is_closed_by(line)) {
                fence = if fence.is_some() { None } else { Fence::of(line) };
            } else if line.is_empty() || fence.as_ref().is_some_and(|open| !self.may_hold_data(open)) {
                at = end + 1;
                continue;
            } else if line.contains('|') && is_rule(trim(line_from(text, end + 1))) {
                end = self.take_table(at)?;
                is_only_table = at == 0 && end == text.len();
            } else {
                has_stray_row |= line.starts_with('|');
                has_stray_pipe |= line.contains('|');
                self.is_diff |= line.starts_with("@@ -");
                self.yaml_keys += usize::from(is_yaml_key(line));
                if self.format != Some(Format::Markdown) && !self.take_scalar(line, end)? {
                    end = self.take_containers(at, end, line)?;
                }
            }
            self.previous = line;
            at = end + 1;
        }

        if let Some(lines) = &self.table {
            // A row starts with `|` only if the header does.
            let is_broken = if lines[0].starts_with('|') { has_stray_row } else { has_stray_pipe };
            if is_broken {
                return Err(Refusal::new("the text has a row outside its table"));
            }
            return Ok(Found { amid_prose: !is_only_table, ..read_table(lines)? });
        }
        let candidate = self.candidate.take().filter(|found| self.format.is_some() || !self.is_in_other_text(found));
        let Candidate { found, label, .. } = candidate.ok_or_else(|| Refusal::no_data(self.format))?;
        if reads_as_failure(label) { Err(Refusal::failure()) } else { Ok(Found { amid_prose: true, ..found }) }
    }

    /// Whether the text around a value is not prose but YAML, code, a list, a log or a diff, of which the value is a part.
    fn is_in_other_text(&self, candidate: &Candidate<'_>) -> bool {
        candidate.is_part || self.is_diff || (candidate.fits_yaml && self.yaml_keys > 1)
    }

    fn may_hold_data(&self, fence: &Fence<'_>) -> bool {
        let language = fence.language.as_str();
        DATA_LANGUAGES.contains(&language)
            || (self.format == Some(Format::Python) && matches!(language, "python" | "py"))
    }

    fn check_is_first(&self) -> Result<(), Refusal> {
        if self.candidate.is_some() || self.table.is_some() { Err(Refusal::several_values()) } else { Ok(()) }
    }

    /// Takes the lines from `start` on that have a `|`, and gives the end of the last.
    fn take_table(&mut self, start: usize) -> Result<usize, Refusal> {
        let text = self.text;
        let lines: Vec<&'a str> = text[start..].split('\n').take_while(|line| line.contains('|')).collect();
        let end = start + lines.iter().map(|line| line.len() + 1).sum::<usize>() - 1;
        if matches!(self.format, None | Some(Format::Markdown)) {
            self.check_is_first()?;
            self.table = Some(lines.into_iter().map(trim).collect());
        }
        Ok(end)
    }

    /// Prose is full of numbers and quotations, so one counts only if it is all that a section, tag or fence holds.
    fn take_scalar(&mut self, line: &str, end: usize) -> Result<bool, Refusal> {
        let is_heading_or_fence = |line: &str| ["#", "```", "~~~"].iter().any(|start| line.starts_with(start));
        let opens_tag = self.previous.strip_prefix('<').is_some_and(|name| !name.is_empty() && !name.starts_with('/'));
        if line.starts_with(['[', '{'])
            || !(is_heading_or_fence(self.previous) || opens_tag || self.previous.ends_with(':'))
        {
            return Ok(false);
        }
        let Some(found) = json::read(line)? else { return Ok(false) };
        if filled_lines(&self.text[end..])
            .next()
            .is_some_and(|next| !is_heading_or_fence(next) && !next.starts_with("</"))
        {
            return Ok(false);
        }
        let inner = found.value.as_str().map_or(Ok(None), |inner| json::read(trim(inner)))?;
        self.check_is_first()?;
        let found = inner.filter(Found::is_container).unwrap_or(found);
        self.candidate = Some(Candidate { found, label: self.previous, fits_yaml: true, is_part: false });
        Ok(true)
    }

    /// Looks at each bracket of a line. Gives the line's end, which is a later one if a value ran over several lines.
    fn take_containers(&mut self, start: usize, end: usize, line: &str) -> Result<usize, Refusal> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let has_string = |part: &[u8]| part.iter().any(|byte| matches!(byte, b'"' | b'\''));
        // Brackets that are prose, such as `[INFO]`. Nothing inside them is a candidate.
        let mut open = 0_usize;
        let mut has_passed_data = false;
        // No text is scanned twice, or a line of many brackets would take quadratic time.
        let mut scanned_to = start;
        let mut next = start;
        while next < end {
            let at = next;
            next += 1;
            match bytes[at] {
                b']' | b'}' if open > 0 => open -= 1,
                b']' | b'}' if matches!(&text[next..end], "" | ",") => return Err(damaged()),
                b'[' | b'{' => open += 1,
                _ => {}
            }
            if open != 1 || at < scanned_to || !matches!(bytes[at], b'[' | b'{') {
                continue;
            }

            let before = text[start..at].trim_end_matches(SPACES);
            let starts_line = before.is_empty();
            let is_introduced = starts_line || before.ends_with(':') || ends_with_tag(before);
            let scan = if self.format == Some(Format::Python) { python::scan(text, at) } else { json::scan(text, at) };
            let (found, value_end) = match scan? {
                Scan::Value { found, end } => (found, end),
                Scan::Failed { at: failed_at } if failed_at > end || failed_at == text.len() => return Err(damaged()),
                Scan::Failed { at: failed_at } => {
                    let scanned = &bytes[at..=failed_at];
                    let starts_as_data = starts_line && (bytes[at] == b'{' || scanned.contains(&b','));
                    if starts_as_data || (is_introduced && (has_string(scanned) || starts_as_python(text, failed_at))) {
                        return Err(damaged());
                    }
                    if has_string(scanned) {
                        break;
                    }
                    scanned_to = failed_at;
                    continue;
                }
            };

            let (source, rest) = (&text[at..value_end], &text[value_end..]);
            if !ends_line(rest) {
                let is_data = has_string(source.as_bytes());
                let is_link = rest.starts_with('(');
                if starts_line && !is_link && (is_data || rest.starts_with(',')) {
                    return Err(damaged());
                }
                has_passed_data |= is_data;
            } else if is_introduced || !is_prose(source, bytes[at - 1]) {
                let follows_key = line.starts_with(['"', '\'']) && (before.ends_with("\":") || before.ends_with("':"));
                if follows_key || before.ends_with(',') {
                    return Err(damaged());
                }
                if has_passed_data {
                    return Err(Refusal::several_values());
                }
                self.check_is_first()?;
                let label = if starts_line { self.previous } else { &text[start..value_end] };
                let fits_yaml = text[start..].starts_with(SPACES) || (!starts_line && !source.contains(':'));
                let value_line_end = value_end + line_from(text, value_end).len();
                let has_other_lines = start > 0 || value_line_end < text.len();
                let is_part = has_other_lines
                    && (before.ends_with('=') || matches!(trim(before), "-" | "*" | "+") || is_log_line(before));
                self.candidate = Some(Candidate { found, label, fits_yaml, is_part });
                return Ok(value_line_end);
            }
            if value_end > end {
                return Err(damaged());
            }
            (open, next) = (0, value_end);
        }
        if open > 0 && line.ends_with(['[', '{', '(', ',']) { Err(damaged()) } else { Ok(end) }
    }
}

/// Whether the line holds no more than closing tags or a closing fence.
fn ends_line(mut rest: &str) -> bool {
    for _ in 0..MOST_CLOSING_TAGS {
        let Some(tag) = rest.trim_start_matches([' ', '\t']).strip_prefix("</") else { break };
        let Some(after) = tag.find(['<', '>', '\n']).and_then(|at| tag[at..].strip_prefix('>')) else { break };
        rest = after;
    }
    let rest = rest.trim_start_matches([' ', '\t']);
    matches!(rest.strip_prefix("```").unwrap_or(rest).bytes().next(), None | Some(b'\n'))
}

/// An arrow, as in `GET /a => [200]`, is no tag.
fn ends_with_tag(text: &str) -> bool {
    text.strip_suffix('>').is_some_and(|rest| !rest.ends_with(['=', '-']))
}

/// Whether a tuple, a call or one of Python's constants starts at `at`.
fn starts_as_python(text: &str, at: usize) -> bool {
    let word = json::word_at(text, at);
    text[at + word.len()..].starts_with('(') || matches!(word, "None" | "True" | "False")
}

/// Whether brackets at the end of a sentence are a footnote (`see [1]`), a box to tick (`- [ ]`) or an index (`a[0]`).
fn is_prose(source: &str, before: u8) -> bool {
    source[1..source.len() - 1].bytes().all(|byte| byte.is_ascii_digit() || byte == b' ')
        || (source.starts_with('[') && (is_word_byte(before) || matches!(before, b']' | b')')))
}

fn is_log_line(line: &str) -> bool {
    LOG_LINE.is_match(&String::from_iter(line.chars().take(LOG_START)))
}

fn is_yaml_key(line: &str) -> bool {
    let key = line.strip_prefix("- ").unwrap_or(line);
    let rest = key.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '.' | '-'));
    key.starts_with(|first: char| first.is_ascii_lowercase() || first == '_') && (rest == ":" || rest.starts_with(": "))
}
