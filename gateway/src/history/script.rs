//! Tells a script's code from its literals, so that `key: row.id` is not hidden as `key: 'abc'` is.
//!
//! The host never parses a script, so this only follows quotes and comments. In doubt it leaves a place to be hidden.

/// An expression that has not ended after this many bytes may still hold a literal.
const LONGEST_EXPRESSION: usize = 200;

/// `script` with a `|` in place of each `=` and `:` that only code follows. The search for secrets then sees no name
/// with a value there, and all its offsets still fit the script.
pub(super) fn without_assignments_of_code(script: &str) -> String {
    // Around a Markdown fence there may be prose, which has no quotes to tell it by.
    if script.contains("```") {
        return script.to_owned();
    }
    let (mut masked, mut rest) = (String::with_capacity(script.len()), script);
    while let Some(character) = rest.chars().next() {
        let (token, after) = rest.split_at(literal_length(rest).unwrap_or(character.len_utf8()));
        masked.push_str(if matches!(token, "=" | ":") && is_code(after) { "|" } else { token });
        rest = after;
    }
    masked
}

/// The length of the string, template or comment that `text` starts with.
fn literal_length(text: &str) -> Option<usize> {
    let (opening, closing) = match text.as_bytes() {
        [b'/', b'/', ..] => (2, "\n"),
        [b'/', b'*', ..] => (2, "*/"),
        [b'"' | b'\'' | b'`', ..] => (1, &text[..1]),
        _ => return None,
    };
    let mut at = opening;
    while at < text.len() && !text.as_bytes()[at..].starts_with(closing.as_bytes()) {
        at += if text.as_bytes()[at] == b'\\' && opening == 1 { 2 } else { 1 };
    }
    Some((at + closing.len()).min(text.len()))
}

/// Whether what follows a `=` or `:` is the rest of an operator, or an expression that starts with a name and holds no
/// string.
fn is_code(after: &str) -> bool {
    if after.starts_with(['=', '>']) {
        return true;
    }
    let Some(expression) = after.strip_prefix(' ').filter(|it| it.starts_with(|c: char| c.is_ascii_alphabetic()))
    else {
        return false;
    };
    if expression.starts_with("await ") {
        return true;
    }
    let mut depth = 0;
    for byte in expression.bytes().take(LONGEST_EXPRESSION) {
        match byte {
            b'"' | b'\'' | b'`' => return false,
            b',' | b';' | b'\n' | b')' | b']' | b'}' if depth == 0 => return true,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    expression.len() < LONGEST_EXPRESSION
}
