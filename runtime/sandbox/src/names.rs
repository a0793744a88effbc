//! What to say about a name that doesn't exist.

const SUGGESTIONS: usize = 3;
const LONGEST_COMPARED: usize = 200;

/// A help line that lists the few `known` names most like `wanted`.
pub(crate) fn nearest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = folded(wanted);
    let likeness = |name: &str| strsim::jaro(&wanted, name) + strsim::sorensen_dice(&wanted, name);
    let mut ranked: Vec<_> = known.into_iter().map(|name| (likeness(&folded(name)), name)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let names: Vec<_> = ranked.iter().take(SUGGESTIONS).map(|(_, name)| *name).collect();
    if names.is_empty() { "there are none".to_owned() } else { format!("the nearest: {}", names.join(", ")) }
}

/// A name without its case and its separators.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).take(LONGEST_COMPARED).flat_map(char::to_lowercase).collect()
}
