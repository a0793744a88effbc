//! Programs that a host runs around a tool's call. Behind toolbind they would see a script, and not its calls.

use serde_json::Value;

use super::files::RuleFile;
use super::verdict::{Verdict, items};

/// Notes the hooks of these `events` that may run for a server whose tools' names start with `prefix`.
pub(super) fn apply(file: &RuleFile, events: &[&str], prefix: &str, verdict: &mut Verdict) {
    for hook in events.iter().flat_map(|event| items(&file.root["hooks"][event])) {
        match &hook["matcher"] {
            Value::String(matcher) if !["", "*", ".*"].contains(&matcher.trim()) => {
                if may_match(matcher, prefix) {
                    verdict.note_hook(&file.path);
                }
            }
            // This one still runs, for toolbind's own tools, so the server may move.
            _ => verdict.notes.push(format!(
                "{} has a hook for every tool; it will see toolbind's scripts, and not the calls in them",
                file.path.display()
            )),
        }
    }
}

/// Whether a regular expression may be meant for a name that starts with `prefix`. It is judged by the plain text with
/// which each alternative starts, so `Edit|Write` is not, and `.*delete.*` is.
fn may_match(matcher: &str, prefix: &str) -> bool {
    matcher.split(['|', ',']).any(|alternative| {
        let alternative = alternative.trim_start_matches([' ', '^', '(']).trim_start_matches("?:");
        let is_plain = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
        let start = alternative.split(|it| !is_plain(it)).next().unwrap_or_default();
        prefix.starts_with(start) || alternative.contains(prefix)
    })
}
