//! The ways in which a server may repeat a secret: in part, escaped, or in base64.

use std::ops::Range;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

use super::recognise::{escapes::unescaped, names::is_mode};

/// A URL inside JSON is escaped twice.
const ESCAPE_LAYERS: usize = 2;

/// What a server may cut out of a credential: the token after `Bearer`, a cookie's value, the password in `Basic`.
pub(super) fn parts(credential: &str) -> Vec<String> {
    let basic = credential.strip_prefix("Basic ").and_then(|it| STANDARD_NO_PAD.decode(it.trim_end_matches('=')).ok());
    let login = basic.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
    let pieces = credential.split([' ', '\n', ';', ',', '&']).chain([login.as_str()]);
    pieces
        .flat_map(|piece| [piece, piece.split_once(['=', ':']).map_or("", |(_, value)| value)])
        .map(|part| part.trim_matches(['"', '\'', '{', '}']).to_owned())
        .filter(|part| !is_mode(part))
        .collect()
}

/// Other ways to write a secret: base64, and `+` for a space. [`occurrences`] handles escapes itself.
pub(super) fn spellings(secret: &str) -> Vec<String> {
    let plain = unescaped(secret).0;
    let mut spellings = vec![plain.replace(' ', "+"), plain.replace('+', " ")];
    // Base64 encodes three bytes at a time, so a secret inside a longer text has three encodings, depending on its
    // offset.
    for offset in 0..3 {
        let bytes = [&[0; 2][..offset], plain.as_bytes()].concat();
        let encoded = STANDARD_NO_PAD.encode(&bytes);
        let own = encoded.get((offset * 4).div_ceil(3)..bytes.len() * 4 / 3).unwrap_or_default();
        spellings.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
    }
    spellings.push(plain);
    spellings
}

/// Where each of `secrets` is in `text`, plain or escaped, with its label.
pub(super) fn occurrences<'a>(text: &str, secrets: &[(&str, &'a str)]) -> Vec<(Range<usize>, &'a str)> {
    search(text, secrets, ESCAPE_LAYERS)
}

fn search<'a>(text: &str, secrets: &[(&str, &'a str)], layers: usize) -> Vec<(Range<usize>, &'a str)> {
    let mut found = Vec::new();
    for &(secret, label) in secrets.iter().filter(|(secret, _)| secret.len() <= text.len()) {
        found.extend(text.match_indices(secret).map(|(at, _)| (at..at + secret.len(), label)));
    }
    if layers > 0 && text.contains(['%', '\\', '&']) {
        let (plain, ends) = unescaped(text);
        let original = |at: usize| match ends[..ends.partition_point(|(end, _)| *end <= at)].last() {
            Some((plain_end, end)) => end + (at - plain_end),
            None => at,
        };
        let escaped = search(&plain, secrets, layers - 1);
        found.extend(escaped.into_iter().map(|(range, label)| (original(range.start)..original(range.end), label)));
    }
    found
}
