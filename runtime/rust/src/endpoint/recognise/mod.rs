//! Finds secrets in an endpoint's text, by their names and by where they stand.
//!
//! The generator compiles these files too, so they use nothing but `std`. `runtime/typescript/src/recognise/` does
//! the same job, and `tests/e2e/secrets/cases.ts` holds all three to one table.

pub mod escapes;
pub mod names;
pub mod urls;

use std::ops::Range;

use names::{is_known_token, is_mode, is_name_char, is_plain_header, is_setter, looks_random, names_a_secret};

/// Where a secret is, and what it is called there.
pub struct Found {
    #[allow(dead_code, reason = "only the generator reads it, to name a variable")]
    pub name: String,
    pub range: Range<usize>,
}

impl Found {
    fn new(name: &str, range: Range<usize>) -> Self {
        Self { name: name.to_owned(), range }
    }
}

/// The secrets in a command's argument, in order. `earlier` has the arguments before it.
pub fn in_argument(earlier: &[String], arg: &str) -> Vec<Found> {
    if let [.., flag, name] = earlier
        && is_value_of_pair(flag, name, arg)
    {
        return tidy(vec![Found::new(name, 0..arg.len())]);
    }
    let previous = earlier.last().map_or("", String::as_str);
    if previous.starts_with('-') && names_a_secret(previous) && !arg.starts_with("--") && !is_mode(arg) {
        return tidy(vec![Found::new(previous, 0..arg.len())]);
    }
    let (flag, value) = arg.split_once('=').filter(|_| arg.starts_with('-')).unwrap_or((previous, arg));
    let by_flag = match flag {
        "-H" | "--header" | "--headers" => value.split_once(':').filter(|(name, _)| !is_plain_header(name)),
        "-e" | "--env" => value.split_once('=').filter(|(_, value)| looks_random(value)),
        "-u" | "--user" => {
            value.split_once(':').filter(|(_, group)| group.parse::<u32>().is_err()).map(|(_, it)| ("password", it))
        }
        _ => None,
    };
    let by_flag = by_flag.filter(|(name, value)| name.chars().all(is_name_char) && !value.starts_with("//"));
    let mut found =
        Vec::from_iter(by_flag.map(|(name, value)| Found::new(name, arg.len() - value.trim_start().len()..arg.len())));
    found.extend(in_text(arg));
    tidy(found)
}

/// Whether `value` is a secret in three arguments such as `--set apiKey VALUE`.
fn is_value_of_pair(flag: &str, name: &str, value: &str) -> bool {
    let is_name = name.starts_with(|c| c != '-') && name.chars().all(is_name_char);
    let is_flag = value.starts_with("--") || (value.starts_with('-') && value.len() == 2);
    let is_secret = match flag {
        "-H" | "--header" | "--headers" => !is_plain_header(name),
        // In `docker run -e TOKEN IMAGE`, the name has no value.
        "-e" | "--env" => names_a_secret(name) && looks_random(value) && !value.contains(['/', ':']),
        _ => is_setter(flag) && names_a_secret(name),
    };
    is_name && is_secret && !is_flag && !is_mode(value)
}

/// The secrets in a URL, a connection string, JSON or a shell line, in order.
pub fn in_text(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for (at, _) in text.match_indices("://") {
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        let url = text[start..].split(|c| start > 0 && matches!(c, ' ' | '"')).next().unwrap_or_default();
        found.extend(urls::credential(url).map(|(name, range)| Found::new(name, shifted(range, start))));
    }
    let address = text.find('=').filter(|&at| text[..at].chars().all(is_name_char)).map_or(0, |at| at + 1);
    found.extend(urls::bare_password(&text[address..]).map(|range| Found::new("password", shifted(range, address))));
    let mut done = 0;
    for (at, separator) in text.match_indices(['=', ':', ' ', ',']) {
        if at >= done
            && let Some(named) = named_value(text, at, separator)
        {
            done = named.range.end;
            found.push(named);
        }
    }
    let mut start = 0;
    for word in text.split(|c: char| !is_name_char(c) && c != '%') {
        start += text[start..].find(word).unwrap_or_default();
        let (plain, escapes) = escapes::unescaped(word);
        if is_known_token(word) || (!escapes.is_empty() && !plain.contains("%25") && !in_text(&plain).is_empty()) {
            found.push(Found::new("token", start..start + word.len()));
        }
        start += word.len();
    }
    tidy(found)
}

/// The value after the separator at `at`, if the name before it is a secret's.
fn named_value(text: &str, at: usize, separator: &str) -> Option<Found> {
    let assigns = matches!(separator, "=" | ":");
    let head = if assigns { text[..at].trim_end_matches(' ') } else { &text[..at] };
    let unquoted = head.trim_end_matches(['"', '\'', '\\']);
    let before = unquoted.trim_end_matches(is_name_char);
    let name = &unquoted[before.len()..];
    let is_field = unquoted.len() < head.len();
    let rest = text[at + 1..].trim_start();
    let has_value = match separator {
        "=" => true,
        // A colon also follows a URL's scheme, a host before its port, and an image before its tag. Skip those.
        ":" => !rest.starts_with("//") && !before.ends_with(['/', '@']),
        " " => (name.starts_with('-') || name == "Bearer") && !rest.starts_with(['-', '=', ':']),
        _ => name.starts_with('-') && is_field && !rest.starts_with("\"-"),
    };
    let is_value_field = is_field && separator == ":" && name.eq_ignore_ascii_case("value");
    if !has_value || !(is_value_field || names_a_secret(name)) {
        return None;
    }
    // In `--token=X` and `--env=TOKEN=X`, all that follows is the value, whatever is in it.
    let is_whole = before.is_empty() || (before.starts_with('-') && before.ends_with('=') && !before.contains(' '));
    let until = |ends: &[char]| 0..rest.find(ends).unwrap_or(rest.len());
    let range = match (enclosed(rest), before.chars().last()) {
        _ if is_whole && assigns => 0..rest.len(),
        (Some(range), _) => range,
        _ if is_field => until(&[',', '}', ']', ' ', '\n']),
        (_, Some(quote @ ('"' | '\''))) => until(&[quote]),
        (_, Some('?' | '&' | '#')) => until(&['&', '#', '"', ' ']),
        (_, Some(',')) => until(&[',']),
        _ if before.trim_end().ends_with(';') => until(&[';']),
        _ if separator == ":" => until(&['\n']),
        _ => until(&[' ', '\n']),
    };
    let name = if is_value_field { secret_name_beside(before, &rest[range.end..])? } else { name };
    (!is_mode(&rest[range.clone()])).then(|| Found::new(name, shifted(range, text.len() - rest.len())))
}

/// The `API_KEY` of `{"name": "API_KEY", "value": "X"}`, from the text on both sides of the value's field.
fn secret_name_beside<'a>(before: &'a str, after: &'a str) -> Option<&'a str> {
    let fields = before.rsplit('{').take(1).chain(after.split('}').take(1));
    let words = Vec::from_iter(fields.flat_map(|it| it.split(|c| !is_name_char(c))).filter(|word| !word.is_empty()));
    let is_label = |word: &str| word.eq_ignore_ascii_case("name") || word.eq_ignore_ascii_case("key");
    words.windows(2).find(|pair| is_label(pair[0]) && names_a_secret(pair[1])).map(|pair| pair[1])
}

/// The range of the quoted or bracketed value that `text` starts with. Quotes are left out, and brackets included.
fn enclosed(text: &str) -> Option<Range<usize>> {
    if let Some(inside) = text.strip_prefix("\\\"") {
        return Some(2..2 + inside.find("\\\"").unwrap_or(inside.len()));
    }
    let bytes = text.as_bytes();
    let first = *bytes.first().filter(|first| b"\"'{[".contains(first))?;
    let (mut at, mut depth, mut quote) = (0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        match (quote, byte) {
            (Some(_), b'\\') => at += 1,
            // In a connection string, a doubled quote is an escaped one.
            (Some(open), _) if byte == open && bytes.get(at + 1) == Some(&open) => at += 1,
            (Some(open), _) if byte == open && depth == 0 => return Some(1..at),
            (Some(open), _) if byte == open => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'[') => depth += 1,
            (None, b'}' | b']') if depth == 1 => return Some(0..at + 1),
            (None, b'}' | b']') => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(usize::from(matches!(first, b'"' | b'\''))..text.len())
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// Sorts the ranges, merges those that overlap, and drops empty ones.
fn tidy(mut found: Vec<Found>) -> Vec<Found> {
    found.retain(|it| !it.range.is_empty());
    found.sort_by_key(|it| it.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}
