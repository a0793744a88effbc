//! Finds a field such as `"truncated": true`, by which a value says that it is only a part. A script that never reads
//! the field would count or sum that part as if it were the whole.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::Subject;
use super::quote::{kept, quote};
use crate::Outcome;

/// A longer value is not looked at, since its fields could take far more memory than its text.
const LONGEST_VALUE: usize = 1 << 20;
const QUOTED_BYTES: usize = 100;
/// The names of fields, in lower case and without punctuation.
const CUT_FLAGS: [&str; 5] = ["truncated", "istruncated", "wastruncated", "resultstruncated", "incompleteresults"];
const MORE_FLAGS: [&str; 2] = ["hasmore", "hasnextpage"];
const POSITIONS: [&str; 6] = ["nextcursor", "nextoffset", "nextpage", "nextpagetoken", "nextrange", "nexttoken"];

pub(super) struct Field {
    name: String,
    json: String,
}

/// The field that says that the object with this JSON is not all. The object may be inside a string.
pub(super) fn find(json: &str, is_paged: bool) -> Option<Field> {
    if json.len() > LONGEST_VALUE {
        return None;
    }
    let inner = json.starts_with("\"{").then(|| serde_json::from_str::<String>(json).ok()).flatten();
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(inner.as_deref().unwrap_or(json)).ok()?;
    let (name, value) = fields.into_iter().find(|(name, value)| says_there_is_more(name, value.get(), is_paged))?;
    Some(Field { name, json: kept(value.get()).to_owned() })
}

fn says_there_is_more(name: &str, json: &str, is_paged: bool) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let is_among = |names: &[&str]| names.contains(&name.as_str());
    let is_position = is_among(&POSITIONS) && !["null", "false", "0", "-1", "\"\""].contains(&json);
    let has_next_page = is_position || (is_among(&MORE_FLAGS) && json == "true");
    // A script that calls a paged tool without `items` has asked for one page.
    (is_among(&CUT_FLAGS) && json == "true") || (has_next_page && !is_paged)
}

impl Field {
    /// There is none if the script names the field, or has printed it.
    pub fn note(&self, Subject { server, name, .. }: &Subject, script: &str, outcome: &Outcome) -> Option<String> {
        let is_in = |text: &str| text.contains(&self.name);
        if is_in(script) || is_in(&outcome.output) || outcome.result.iter().any(|result| is_in(&result.to_string())) {
            return None;
        }
        let field = quote(server, &format!("{}: {}", self.name, self.json), QUOTED_BYTES);
        Some(format!(
            "the data of {name} may not be all, since it has `{field}`, which the script does not read; \
             fetch the rest, or have the tool count or filter"
        ))
    }
}
