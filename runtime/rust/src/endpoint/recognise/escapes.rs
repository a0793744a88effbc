//! Reads through the escapes of URLs, JSON and HTML.

const NAMED: [(&str, char); 10] = [
    ("\\\"", '"'),
    ("\\'", '\''),
    ("\\/", '/'),
    ("\\\\", '\\'),
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&quot;", '"'),
    ("&#39;", '\''),
    ("&#x27;", '\''),
];

/// `text` with its escapes decoded, and the offset at which each escape ends, in the new text and in the old.
pub fn unescaped(text: &str) -> (String, Vec<(usize, usize)>) {
    let (mut plain, mut ends, mut done) = (String::new(), Vec::new(), 0);
    for (at, _) in text.match_indices(['%', '\\', '&']) {
        if at >= done
            && let Some((c, length)) = escape(&text[at..])
        {
            plain.push_str(&text[done..at]);
            plain.push(c);
            done = at + length;
            ends.push((plain.len(), done));
        }
    }
    (plain + &text[done..], ends)
}

/// The character that the start of `text` stands for, and the length of its escape.
fn escape(text: &str) -> Option<(char, usize)> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
    if let Some((spelling, c)) = NAMED.iter().find(|(spelling, _)| text.starts_with(spelling)) {
        return Some((*c, spelling.len()));
    }
    if let Some(digits) = text.strip_prefix("\\u") {
        return Some((char::from_u32(hex(digits.get(..4)?)?)?, "\\u0000".len()));
    }
    let mut bytes = Vec::new();
    for at in [0, 3, 6, 9] {
        bytes.push(u8::try_from(hex(text.get(at..at + 3)?.strip_prefix('%')?)?).ok()?);
        if let Ok(decoded) = std::str::from_utf8(&bytes) {
            return Some((decoded.chars().next()?, at + 3));
        }
    }
    None
}
