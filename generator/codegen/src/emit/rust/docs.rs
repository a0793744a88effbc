//! Turns a server's text into rustdoc, escaped so that it can't form a link, HTML, a list or a doctest.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::doc::Doc;

/// Each line of the text becomes a paragraph.
pub(super) fn docs(doc: &Doc) -> TokenStream {
    let paragraphs = doc.lines().into_iter().flat_map(|line| [String::new(), format!(" {}", plain(&line))]);
    let lines = paragraphs.skip(1);
    quote!(#(#[doc = #lines])*)
}

fn plain(line: &str) -> String {
    let has_code_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let number = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut text = String::new();
    let mut in_code = false;
    for (at, c) in line.char_indices() {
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
