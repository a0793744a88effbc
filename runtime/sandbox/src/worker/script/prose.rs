//! Tells the prose around a fenced block from code.
//!
//! This text has already failed to parse, so a parser can't decide. Prose mistaken for code gives an error, but code
//! mistaken for prose would be silently dropped. So a line with any sign of code counts as code, unless it reads as a
//! sentence.

const STATEMENT_WORDS: [&str; 14] = [
    "async", "await", "class", "const", "export", "for", "function", "if", "import", "let", "return", "throw", "var",
    "while",
];
/// How Markdown's headings, lists, quotes, tables and HTML start, and a sample result such as `=> 7`.
const MARKDOWN_MARKS: [char; 8] = ['#', '=', '-', '*', '+', '>', '|', '<'];

/// Whether a line looks like code: a statement, part of a statement, or part of a block comment.
pub(super) fn is_code(line: &str) -> bool {
    let line = line.trim();
    // A complete comment is safe to drop: it does nothing, and the fence can't be inside it.
    if line.starts_with("//") || line.starts_with("/*") && line.find("*/") == Some(line.len() - 2) {
        return false;
    }
    let outside_backticks = line.split('`').step_by(2);
    let mut pieces = outside_backticks.flat_map(str::split_whitespace);
    if pieces.any(|piece| piece.starts_with("/*") || piece == "*/") || opens_string(line) || closes_call(line) {
        return true;
    }
    let head = before_free_text(line);
    let starts_statement = starts_statement(head);
    // A line that starts with a brace may be a sample of the output.
    let has_brace = head.find('{').is_some_and(|at| at > 0);
    let has_syntax = head.contains('=') || has_brace || has_call(head) || line.ends_with([';', '(', '[']);
    match (starts_statement, has_syntax) {
        (true, true) => true,
        (false, false) => false,
        _ => !is_sentence(line, head),
    }
}

fn starts_statement(head: &str) -> bool {
    let word = head.split([' ', '(', '{']).next().unwrap_or_default();
    match word {
        // Without a bracket after them, these words start a sentence, as in `for each item, call remove()`.
        "for" | "if" | "while" => head[word.len()..].trim_start().trim_start_matches("await ").starts_with('('),
        _ => STATEMENT_WORDS.contains(&word),
    }
}

fn opens_string(line: &str) -> bool {
    ['\'', '"'].into_iter().any(|quote| line.strip_prefix(quote).is_some_and(|rest| !rest.contains(quote)))
}

/// Whether a line only closes a call, such as `})`. It needs a round bracket, since a lone `}` may end a sample of
/// JSON.
fn closes_call(line: &str) -> bool {
    line.contains(')') && line.chars().all(|it| ")]}'\"`;, ".contains(it))
}

/// Whether a template string is open at the end of these lines. Prose closes the backticks that it opens.
pub(super) fn leaves_template_open<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let runs_of_backticks = lines.flat_map(|line| line.split(|it| it != '`'));
    runs_of_backticks.filter(|run| run.len() == 1).count() % 2 == 1
}

/// The line up to its first string or comment. Words inside those say nothing about whether the line is prose.
fn before_free_text(line: &str) -> &str {
    let starts_text = |(at, character): &(usize, char)| match character {
        '"' | '`' => true,
        // In `here's`, it is an apostrophe.
        '\'' => !line[..*at].ends_with(char::is_alphanumeric),
        _ => line[*at..].starts_with("//") || line[*at..].starts_with("/*"),
    };
    line.char_indices().find(starts_text).map_or(line, |(at, _)| &line[..at])
}

/// Whether the text has a call such as `f(`. In prose, a space comes before an opening bracket.
fn has_call(head: &str) -> bool {
    head.starts_with("(await ") || head.match_indices('(').any(|(at, _)| head[..at].ends_with(char::is_alphanumeric))
}

fn is_sentence(line: &str, head: &str) -> bool {
    let words: Vec<_> = head.split_whitespace().map(|word| word.trim_end_matches([',', ':', '.'])).collect();
    let is_plain = |word: &&str| {
        !word.is_empty() && !STATEMENT_WORDS.contains(word) && word.chars().all(|it| it.is_alphabetic() || it == '\'')
    };
    let starts_with_capital = head.starts_with(char::is_uppercase) && words.first().is_some_and(is_plain);
    let starts_with_number = words.first().is_some_and(|word| word.trim_end_matches(')').parse::<u32>().is_ok());
    line.starts_with(MARKDOWN_MARKS)
        || starts_with_number
        || starts_with_capital && words.get(1) != Some(&"=")
        || words.windows(3).any(|run| run.iter().all(is_plain))
        || head.ends_with(['.', ':', '!', '?']) && head.len() == line.len() && !head.contains(['=', '{'])
        // Chinese and Japanese have neither capitals nor spaces.
        || head.starts_with(|first: char| !first.is_ascii()) && !head.contains('=')
}
