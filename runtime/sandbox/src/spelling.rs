//! Matches a glob with a name that may differ in case, punctuation or spaces. Only rules that forbid are matched this
//! loosely, so that a typo can't allow more.

use heck::ToSnakeCase;
use wildmatch::WildMatch;

const WILDCARDS: [char; 2] = ['*', '?'];

/// Whether `glob` matches `name`, apart from case, punctuation and spaces.
///
/// Punctuation beside a wildcard still stands for the edge of a word: `set_*` matches `setVolume`, but not `settings`.
pub fn matches_loosely(glob: &str, name: &str) -> bool {
    let (glob, name) = (in_words(glob.trim()), name.to_snake_case());
    let needs_word_edges = ["_*", "*_", "?"].iter().any(|it| glob.contains(it));
    let matches = |glob: &str, name: &str| !name.is_empty() && WildMatch::new(glob).matches(name);
    matches(&glob, &name) || (!needs_word_edges && matches(&glob.replace('_', ""), &name.replace('_', "")))
}

/// Each way to read `glob` as a glob over servers and one over their tools: `SERVER.TOOL` or, as Claude Code
/// writes it, `mcp__SERVER__TOOL` and `mcp__SERVER`. A name may have the separator in it, so there can be several.
pub fn server_and_tool(glob: &str) -> Vec<(&str, &str)> {
    let glob = glob.trim();
    let mut readings = Vec::from_iter(glob.match_indices('.').map(|(at, _)| (&glob[..at], &glob[at + 1..])));
    match glob.strip_prefix("mcp__") {
        Some(rest) if rest.contains("__") => {
            readings.extend(rest.match_indices("__").map(|(at, _)| (&rest[..at], &rest[at + 2..])));
        }
        Some(server) if !server.contains('.') => readings.push((server, "*")),
        _ => {}
    }
    readings
}

/// The glob in snake_case, with its wildcards.
fn in_words(glob: &str) -> String {
    let is_separator = |it: char| !it.is_alphanumeric();
    let mut spelled = String::new();
    for (at, piece) in glob.split_inclusive(WILDCARDS).enumerate() {
        let (text, wildcard) = piece.split_at(piece.trim_end_matches(WILDCARDS).len());
        if at > 0 && text.starts_with(is_separator) {
            spelled.push('_');
        }
        spelled += &text.to_snake_case();
        if !wildcard.is_empty() && text.ends_with(is_separator) && !spelled.ends_with('_') {
            spelled.push('_');
        }
        spelled += wildcard;
    }
    spelled
}

#[cfg(test)]
mod tests {
    use super::matches_loosely;

    #[test]
    fn spelling_does_not_count_but_words_do() {
        for glob in ["delete-all", "Delete_All", " delete all. ", "DELETEALL", "Delete-*", "*-ALL", "delete?all"] {
            assert!(matches_loosely(glob, "delete_all") && matches_loosely(glob, "deleteAll"), "{glob}");
        }
        for (glob, name) in [("set_*", "settings"), ("*_all", "install"), ("a?", "a_b"), ("-", "+"), ("wipe", "wiped")]
        {
            assert!(!matches_loosely(glob, name), "{glob}");
        }
    }
}
