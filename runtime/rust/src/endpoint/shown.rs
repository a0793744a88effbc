//! An endpoint as an error shows it.

use super::{
    recognise::{self, urls::user_info},
    secrets::HIDDEN,
};

/// The URL without its user, password, query and fragment. It need not be a valid one.
pub(crate) fn shown_url(url: &str) -> String {
    let scheme_end = url.find("://").filter(|&at| !url[..at].contains(['?', '#', '@']));
    let (scheme, rest) = url.split_at(scheme_end.map_or(0, |at| at + "://".len()));
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // A password with an unescaped `/`, `?` or `#` makes it unclear where the host starts, so hide everything after the
    // scheme.
    if rest.contains('@') && (scheme.is_empty() || authority.is_empty() || user_info(url).is_some()) {
        return format!("{scheme}{HIDDEN}");
    }
    let host = authority.rsplit('@').next().unwrap_or_default();
    format!("{scheme}{host}{}", shown_argument(&[], rest.split(['?', '#']).next().unwrap_or_default()))
}

pub(super) fn shown_command(command: &str, args: &[String]) -> String {
    let mut shown = vec![shown_argument(&[], command)];
    for (at, arg) in args.iter().enumerate() {
        let safe = shown_argument(&args[..at], arg);
        shown.push(if safe.contains("://") { shown_url(&safe) } else { safe });
    }
    shown.join(" ")
}

fn shown_argument(earlier: &[String], arg: &str) -> String {
    let mut shown = arg.to_owned();
    for found in recognise::in_argument(earlier, arg).into_iter().rev() {
        shown.replace_range(found.range, HIDDEN);
    }
    shown
}
