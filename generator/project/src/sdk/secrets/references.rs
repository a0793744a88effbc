//! The `${VAR}` references in a stored endpoint.

use toolbind_codegen::model::names::capitals;

/// Expands to `$`. It is how a stored value spells a `${` that is no reference.
pub(crate) const DOLLAR: &str = "${TOOLBIND_DOLLAR:-$}";
/// The variable that stands for a host's `${workspaceFolder}`.
pub(crate) const WORKSPACE: &str = "TOOLBIND_WORKSPACE";

/// Replaces each byte of every `${VAR}` reference with `$`. Offsets stay the same, and punctuation inside a reference
/// is not mistaken for part of a URL or argument.
pub(super) fn mask_references(text: &str) -> String {
    let mut mask = text.to_owned();
    for (start, _) in text.match_indices("${") {
        let Some((inside, _)) = text[start + 2..].split_once('}') else { break };
        let name = inside.split_once(":-").map_or(inside.strip_suffix('?').unwrap_or(inside), |(name, _)| name);
        if name.starts_with(|first: char| !first.is_ascii_digit()) && capitals(name) == name.to_ascii_uppercase() {
            let length = inside.len() + "${}".len();
            mask.replace_range(start..start + length, &"$".repeat(length));
        }
    }
    mask
}

pub(super) fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}
