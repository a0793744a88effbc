//! Finds the one value or table amid prose, in a single pass. Anything that looks like the rest of a larger value ends
//! the search, so that a part is never taken for the whole.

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

struct Candidate<'a> {
    found: Found,
    /// The candidate's line up to the value, or else the line above it.
    label: &'a str,
    /// True if it would be no surprise as one field of a YAML text.
    fits_yaml: bool,
}

/// `text` is trimmed, and has Unix line ends. With a format, only that kind of data is looked for.
pub(super) fn find(text: &str, format: Option<Format>) -> Result<Found, Refusal> {
    Search { text, format, candidate: None, table: None, previous: "" }.run()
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
}

impl<'a> Search<'a> {
    fn run(mut self) -> Result<Found, Refusal> {
        let text = self.text;
        let mut fence: Option<Fence<'_>> = None;
        let (mut at, mut yaml_keys, mut has_stray_row, mut is_only_table) = (0, 0, false, false);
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
                yaml_keys += usize::from(is_yaml_key(line));
                if self.format != Some(Format::Markdown) && !self.take_scalar(line, end)? {
                    end = self.take_containers(at, end, line)?;
                }
            }
            self.previous = line;
            at = end + 1;
        }

        match (self.table, self.candidate) {
            (Some(_), _) if has_stray_row => Err(Refusal::new("the text has a row outside its table")),
            (Some(lines), _) => Ok(Found { amid_prose: !is_only_table, ..read_table(&lines)? }),
            (None, Some(Candidate { found, label, fits_yaml }))
                if self.format.is_some() || yaml_keys < 2 || !fits_yaml =>
            {
                if reads_as_failure(label) {
                    Err(Refusal::failure())
                } else {
                    Ok(Found { amid_prose: true, ..found })
                }
            }
            (None, _) => Err(Refusal::no_data(self.format)),
        }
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
        self.candidate = Some(Candidate { found, label: self.previous, fits_yaml: true });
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
            let is_introduced = starts_line || before.ends_with([':', '>']);
            let scan = if self.format == Some(Format::Python) { python::scan(text, at) } else { json::scan(text, at) };
            let (found, value_end) = match scan? {
                Scan::Value { found, end } => (found, end),
                Scan::Failed { at: failed_at } if failed_at > end || failed_at == text.len() => return Err(damaged()),
                Scan::Failed { at: failed_at } => {
                    let scanned = &bytes[at..=failed_at];
                    let starts_as_data = starts_line && (bytes[at] == b'{' || scanned.contains(&b','));
                    if starts_as_data || (is_introduced && has_string(scanned)) {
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
                if line.starts_with(['"', '\'']) && (before.ends_with("\":") || before.ends_with("':")) {
                    return Err(damaged());
                }
                if has_passed_data {
                    return Err(Refusal::several_values());
                }
                self.check_is_first()?;
                let label = if starts_line { self.previous } else { &text[start..value_end] };
                let fits_yaml = text[start..].starts_with(SPACES) || (!starts_line && !source.contains(':'));
                self.candidate = Some(Candidate { found, label, fits_yaml });
                return Ok(value_end + line_from(text, value_end).len());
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

/// Whether brackets at the end of a sentence are a footnote (`see [1]`), a box to tick (`- [ ]`) or an index (`a[0]`).
fn is_prose(source: &str, before: u8) -> bool {
    source[1..source.len() - 1].bytes().all(|byte| byte.is_ascii_digit() || byte == b' ')
        || (source.starts_with('[') && (is_word_byte(before) || matches!(before, b']' | b')')))
}

fn is_yaml_key(line: &str) -> bool {
    let key = line.strip_prefix("- ").unwrap_or(line);
    let rest = key.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '.' | '-'));
    key.starts_with(|first: char| first.is_ascii_lowercase() || first == '_') && (rest == ":" || rest.starts_with(": "))
}
