//! A server's `filter`: globs over wire names, of which the last that matches decides.

use wildmatch::WildMatch;

use crate::{matches_loosely, server_and_tool};

/// How many steps it may take to combine two globs.
const MOST_STEPS: usize = 10_000;

/// Whether `filter` keeps the tool. An exclusion also matches if it differs in case or separators.
pub fn keeps(filter: &[String], tool: &str) -> bool {
    let matches = |rule: &&String| match rule.strip_prefix('!') {
        Some(glob) => {
            let pattern = WildMatch::new(glob);
            pattern.matches(tool)
                || matches_loosely(glob, tool)
                || (!tool.is_ascii() && pattern.matches(&as_hosts_spell(tool)))
        }
        None if rule.contains(['*', '?']) => WildMatch::new(rule).matches(tool),
        None => *rule == tool,
    };
    match filter.iter().rfind(matches) {
        Some(rule) => !is_exclusion(rule),
        // A list that starts by naming tools means "only these".
        None => filter.first().is_none_or(|rule| is_exclusion(rule)),
    }
}

/// A tool's name as it stands in a host's rules, which have `_` for each UTF-16 unit that a model's API would refuse.
fn as_hosts_spell(tool: &str) -> String {
    let kept = |unit: u16| u8::try_from(unit).ok().filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    tool.encode_utf16().map(|unit| kept(unit).map_or('_', char::from)).collect()
}

/// Adds `!TOOL` after each exclusion that is written as `!SERVER.TOOL`, where SERVER is one of `names`.
///
/// The original stays too, since a tool's own name may have a dot in it.
pub fn with_bare_exclusions(filter: &[String], names: &[&str]) -> Vec<String> {
    let mut rules = Vec::new();
    for (at, rule) in filter.iter().enumerate() {
        let mut readings = rule.strip_prefix('!').map(server_and_tool).unwrap_or_default().into_iter();
        let own = readings.find(|(server, _)| names.iter().any(|name| matches_loosely(server, name)));
        rules.push(rule.clone());
        rules.extend(own.map(|(_, tool)| format!("!{tool}")).filter(|bare| filter.get(at + 1) != Some(bare)));
    }
    rules
}

/// A filter that keeps only the tools that both keep, or `None` if their wildcards are too complex to combine.
///
/// Concatenating the lists would be wrong: the second could bring back a tool that the first leaves out.
pub fn intersection(first: &[String], second: &[String]) -> Option<Vec<String>> {
    let ((first, first_exclusions), (second, second_exclusions)) = (split(first), split(second));
    let mut both = Vec::new();
    if first.is_empty() || second.is_empty() {
        both.extend(first.iter().chain(second).cloned());
    } else {
        for rule in with_default(second) {
            if is_exclusion(&rule) {
                both.push(rule);
            } else if !rule.contains(['*', '?']) {
                both.extend(keeps(first, &rule).then_some(rule));
            } else {
                // Among the tools that this rule keeps, the first filter decides.
                for inner in with_default(first) {
                    let (sign, glob) = inner.split_at(usize::from(is_exclusion(&inner)));
                    both.extend(common(glob, &rule)?.into_iter().map(|glob| format!("{sign}{glob}")));
                }
            }
        }
    }
    both.extend(first_exclusions.iter().cloned());
    both.extend(second_exclusions.iter().filter(|rule| !first_exclusions.contains(rule)).cloned());
    Some(both)
}

/// The exclusions at the end of a filter. They always hold, also for tools that a server adds later.
pub fn final_exclusions(filter: &[String]) -> &[String] {
    split(filter).1
}

fn is_exclusion(rule: &str) -> bool {
    rule.starts_with('!')
}

/// Splits a filter after its last rule that keeps tools. The exclusions after that can't be overridden.
fn split(filter: &[String]) -> (&[String], &[String]) {
    filter.split_at(filter.iter().rposition(|rule| !is_exclusion(rule)).map_or(0, |last| last + 1))
}

/// The filter, with its default for unmatched tools written out as a first rule: `*` or `!*`.
fn with_default(filter: &[String]) -> impl Iterator<Item = String> {
    let default = if filter.first().is_none_or(|rule| is_exclusion(rule)) { "*" } else { "!*" };
    std::iter::once(default.to_owned()).chain(filter.iter().cloned())
}

/// Globs that together match exactly the names that both `first` and `second` match.
fn common(first: &str, second: &str) -> Option<Vec<String>> {
    let [first, second] = [first, second].map(|glob| Vec::from_iter(glob.chars()));
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), &first[..], &second[..])];
    for _ in 0..MOST_STEPS {
        let Some((done, left, right)) = pending.pop() else { return Some(found) };
        match (left, right) {
            (['*'], rest) | (rest, ['*']) => found.push(done + &String::from_iter(rest)),
            ([], []) => found.push(done),
            (['*', after_left @ ..], ['*', after_right @ ..]) => {
                pending.extend([(format!("{done}*"), after_left, right), (format!("{done}*"), left, after_right)]);
            }
            (starred @ ['*', ..], other) | (other, starred @ ['*', ..]) => {
                pending.extend(other.split_first().map(|(next, rest)| (format!("{done}{next}"), starred, rest)));
                pending.push((done, &starred[1..], other));
            }
            ([one, left @ ..], [other, right @ ..]) if one == other || *one == '?' || *other == '?' => {
                pending.push((format!("{done}{}", if *one == '?' { other } else { one }), left, right));
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intersection_keeps_just_what_both_filters_keep() {
        let rules = ["*", "!*", "a*", "!a*", "*b", "!*b", "ab", "!ab", "?b*", "*a*"];
        let pairs = rules.iter().flat_map(|one| rules.map(|other| vec![one.to_string(), other.to_owned()]));
        let filters: Vec<_> = pairs.step_by(3).chain([Vec::new()]).collect();
        for (first, second) in filters.iter().flat_map(|first| filters.iter().map(move |second| (first, second))) {
            let both = intersection(first, second).unwrap();
            for tool in ["a", "b", "ab", "ba", "cb", "abc", "c"] {
                let expected = keeps(first, tool) && keeps(second, tool);
                assert_eq!(keeps(&both, tool), expected, "{tool}: {first:?} and {second:?} gave {both:?}");
            }
        }
    }
}
