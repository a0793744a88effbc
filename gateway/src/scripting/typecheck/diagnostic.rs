//! Reads what `tsc --pretty false` prints.

const MAX_SUMMARY: usize = 600;

pub(super) struct Diagnostic {
    pub code: u32,
    /// The headline, then each reason for the line before it.
    pub text: Vec<String>,
    /// In bytes, from the start of the source.
    pub offset: usize,
    pub line: usize,
    /// In UTF-16 units.
    pub units: usize,
    /// In characters.
    pub column: usize,
}

impl Diagnostic {
    /// The headline and the deepest reason.
    pub(super) fn summary(&self) -> String {
        let parts = self.text.first().into_iter().chain(self.text.iter().skip(1).next_back()).map(String::as_str);
        // An input without fields is a `Record<string, never>`, so tsc's message about an extra field only mentions
        // `never`.
        let is_unwanted = self.text.last().is_some_and(|reason| reason.ends_with("to type 'never'."));
        let parts = parts.chain(is_unwanted.then_some("No such field is accepted here."));
        parts.map(|part| part.chars().take(MAX_SUMMARY).collect::<String>()).collect::<Vec<_>>().join(" ")
    }
}

/// The diagnostics in `file`, whose text is `source`.
pub(super) fn parse(output: &str, file: &str, source: &str) -> Vec<Diagnostic> {
    let starts = line_starts(source);
    let mut diagnostics = Vec::new();
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((line, units, code, headline)) = line.strip_prefix(file).and_then(fields) else { continue };
        let reasons = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
        let text = std::iter::once(headline).chain(reasons).map(|text| text.trim().to_owned()).collect();
        let Some(&start) = line.checked_sub(1).and_then(|index| starts.get(index)) else { continue };
        let (mut offset, mut column, mut passed) = (start, 1, 1);
        for character in source[start..].chars() {
            if passed >= units {
                break;
            }
            (offset, column, passed) = (offset + character.len_utf8(), column + 1, passed + character.len_utf16());
        }
        diagnostics.push(Diagnostic { code, text, offset, line, units, column });
    }
    diagnostics
}

/// Splits `(3,14): error TS2339: Text`.
fn fields(rest: &str) -> Option<(usize, usize, u32, &str)> {
    let (position, rest) = rest.strip_prefix('(')?.split_once("): error TS")?;
    let ((line, column), (code, text)) = (position.split_once(',')?, rest.split_once(": ")?);
    Some((line.parse().ok()?, column.parse().ok()?, code.parse().ok()?, text))
}

/// The offset at which each line starts, counting line breaks as JavaScript does.
fn line_starts(source: &str) -> Vec<usize> {
    let breaks = source.match_indices(['\n', '\r', '\u{2028}', '\u{2029}']);
    let breaks = breaks.filter(|(at, _)| !source[*at..].starts_with("\r\n"));
    std::iter::once(0).chain(breaks.map(|(at, end)| at + end.len())).collect()
}
