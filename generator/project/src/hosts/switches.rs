//! Turns the lists of tools in an entry, and its host's rules, into one `filter`.

use serde_json::Value;
use toolbind_codegen::settings::filter::{intersection, with_bare_exclusions};

use super::document::Document;
use super::rules::{Switch, Verdict};
use crate::sdk::strays::{self, EXCEPT, FILTER, ONLY};

/// Whether the entry itself turns its server off.
pub(crate) fn is_disabled(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

/// The filter that an entry of an SDK folder amounts to, or `None` if its lists are too complex to combine. A list that
/// can't be read is skipped here, and gets a warning from [`strays`].
pub(crate) fn sdk_filter(name: &str, entry: &Value) -> Option<Vec<String>> {
    let filter = combine(entry_filter(name, entry), tool_lists(entry).flatten())?;
    Some(with_bare_exclusions(&filter, &[name]))
}

/// Builds the server's `filter` setting. A tool is kept only if `own` and each of the host's lists keep it.
///
/// The error continues the sentence "FILE has a server `name` ...".
pub(super) fn filter(document: &Document, key: &str, own: &[String], verdict: &Verdict) -> Result<Vec<String>, String> {
    let entry = &document.servers[key];
    let is_unclear = |flag: &&str| !entry[flag].is_boolean() && !entry[flag].is_null();
    if let Some(flag) = ["disabled", "enabled"].into_iter().find(is_unclear) {
        return Err(format!("whose `{flag}` is not true or false"));
    }
    let mut places: Vec<Vec<Switch>> = tool_lists(entry).collect::<Result<_, _>>()?;
    if !document.is_stored
        && let Some(problem) = strays::in_host_entry(entry)
    {
        return Err(problem);
    }
    if let Some(problem) = &verdict.unclear {
        return Err(problem.clone());
    }
    places.extend(verdict.switches());
    let combined = intersection(own, &entry_filter(key, entry)).and_then(|own| combine(own, places));
    combined.ok_or_else(|| "whose lists of tools have too many wildcards to be combined; keep one list".to_owned())
}

fn combine(own: Vec<String>, places: impl IntoIterator<Item = Vec<Switch>>) -> Option<Vec<String>> {
    places.into_iter().try_fold(own, |filter, rules| {
        let rules = rules.into_iter().skip_while(|(_, keeps)| *keeps);
        intersection(&filter, &Vec::from_iter(rules.map(|(glob, keeps)| if keeps { glob } else { format!("!{glob}") })))
    })
}

/// The rules of each list of tools in a server's entry.
pub(super) fn tool_lists(entry: &Value) -> impl Iterator<Item = Result<Vec<Switch>, String>> {
    // In Codex, `tools` is a table of approvals.
    let fields = ONLY.into_iter().chain(EXCEPT).filter(|field| *field != "tools" || entry[field].is_array());
    fields.map(|field| {
        let (names, keeps) = (names(entry, field)?, ONLY.contains(&field));
        let others = (keeps && names.is_some()).then(|| ("*".to_owned(), false));
        Ok(others.into_iter().chain(names.into_iter().flatten().map(|name| (name, keeps))).collect())
    })
}

/// A `filter` that is written in the server's entry instead of under `settings`.
fn entry_filter(key: &str, entry: &Value) -> Vec<String> {
    with_bare_exclusions(&names(entry, FILTER).ok().flatten().unwrap_or_default(), &[key])
}

/// A list that can't be read is an error, since ignoring it would turn tools on.
fn names(entry: &Value, field: &str) -> Result<Option<Vec<String>>, String> {
    serde_json::from_value(entry[field].clone()).map_err(|_| format!("whose `{field}` is not a list of tool names"))
}
