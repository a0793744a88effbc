//! Turns a server's text into rustdoc, escaped so that it can't form HTML, a list, a doctest or a link to an item.
//! Only its web addresses become links.

mod types;

use proc_macro2::TokenStream;
use quote::quote;

pub(super) use self::types::TypeDocs;
use crate::model::doc::Doc;

/// A longer address stays text. This bounds the work at each place where one might start.
const MAX_ADDRESS: usize = 2048;

/// Each line of the text becomes a paragraph.
pub(super) fn docs(doc: &Doc) -> TokenStream {
    paragraphs(doc.lines().iter().map(|line| markdown(line)))
}

/// The server's text, and then a paragraph of our own, which is Markdown already.
pub(super) fn docs_and(doc: &Doc, ours: &str) -> TokenStream {
    paragraphs(doc.lines().iter().map(|line| markdown(line)).chain([ours.to_owned()]))
}

fn paragraphs(texts: impl Iterator<Item = String>) -> TokenStream {
    let lines = texts.flat_map(|text| [String::new(), format!(" {text}")]).skip(1);
    quote!(#(#[doc = #lines])*)
}

fn markdown(line: &str) -> String {
    let has_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let number = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut text = String::new();
    let (mut in_code, mut copied_to) = (false, 0);
    for (at, c) in line.char_indices() {
        if at < copied_to {
            continue;
        }
        // After `!`, a link would be an image, which the reader's browser would fetch unasked.
        let may_link = !in_code && !text.ends_with(|c: char| c == '!' || c.is_alphanumeric());
        if may_link && let Some((link, length)) = link(&line[at..]) {
            text.push_str(&link);
            copied_to = at + length;
            continue;
        }
        let starts_block = match c {
            '#' | '>' | '-' | '+' | '*' | '_' | '~' | '|' => at == 0,
            '.' | ')' => at == number && at > 0,
            _ => false,
        };
        if c == '`' && has_code_spans {
            in_code = !in_code;
        } else if !in_code && (starts_block || matches!(c, '\\' | '`' | '[' | ']' | '<')) {
            text.push('\\');
        }
        text.push(c);
    }
    text
}

/// If `text` starts with `[label](address)`, `<address>` or a bare address: that as a link, and its length in `text`.
fn link(text: &str) -> Option<(String, usize)> {
    if let Some(rest) = text.strip_prefix('[') {
        let label = &rest[..rest.find(['[', ']', '<', '\\'])?];
        let target = rest[label.len()..].strip_prefix("](")?;
        let address = web_address(target).filter(|address| target[address.len()..].starts_with(')'))?;
        let length = label.len() + address.len() + "[]()".len();
        let is_plain = !label.is_empty() && !label.starts_with('^') && label.matches('`').count().is_multiple_of(2);
        return (is_plain && !label.contains("``")).then(|| (text[..length].to_owned(), length));
    }
    if let Some(rest) = text.strip_prefix('<') {
        let address = web_address(rest).filter(|address| rest[address.len()..].starts_with('>'))?;
        return Some((format!("<{address}>"), address.len() + "<>".len()));
    }
    // An address with a placeholder, such as `https://example.com/{id}`, is a pattern and leads nowhere.
    let address = web_address(text).filter(|address| !text[address.len()..].starts_with(['{', '<', '[', '(', '*']))?;
    let address = address.trim_end_matches(['.', ',', ':', ';', '!', '?']);
    Some((format!("<{address}>"), address.len()))
}

/// The `http` or `https` address that `text` starts with.
fn web_address(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://"))?;
    let is_part = |c: char| c.is_alphanumeric() || "-._~:/?#@!$&+,;=%".contains(c);
    let mut chars = text.char_indices().chain([(text.len(), ' ')]).take(MAX_ADDRESS);
    let (end, _) = chars.find(|&(_, c)| !is_part(c))?;
    rest.starts_with(char::is_alphanumeric).then(|| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn only_web_addresses_become_links() {
        let cases = [
            ("See https://a.dev/b?c=d#e.", "See <https://a.dev/b?c=d#e>."),
            ("(at http://a.dev), 'https://b.dev'", "(at <http://a.dev>), '<https://b.dev>'"),
            (
                "[The `q` guide](https://a.dev/q) or <https://b.dev>",
                "[The `q` guide](https://a.dev/q) or <https://b.dev>",
            ),
            (
                "`https://a.dev` and https://a.dev/{id} and https://",
                "`https://a.dev` and https://a.dev/{id} and https://",
            ),
            ("[Vec] [a](/docs) [b](javascript:c)", r"\[Vec\] \[a\](/docs) \[b\](javascript:c)"),
            ("![a](https://a.dev/b.png)", r"!\[a\](<https://a.dev/b.png>)"),
            ("[<b>](https://a.dev)", r"\[\<b>\](<https://a.dev>)"),
        ];
        for (text, expected) in cases {
            assert_eq!(markdown(text), expected);
        }
    }
}
