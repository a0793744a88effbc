//! Words that a query may use for what tools call something else.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::terms::terms;

/// Each word on the left also searches for the words on the right.
const SYNONYMS: &[(&str, &str)] = &[
    ("find search", "find search"),
    ("delete remove", "delete remove"),
    ("run execute", "run execute"),
    ("create add make", "create add make"),
    ("new", "create"),
    ("save store insert append update", "write"),
    ("write", "save"),
    ("edit update modify replace", "edit update modify replace"),
    ("folder", "directory"),
    ("metadata", "info"),
    ("history", "log"),
    ("uncommitted", "unstaged status"),
    ("remember recall", "memory observations"),
    ("picture photo", "image"),
    ("today", "current time"),
    ("spreadsheet xlsx", "excel workbook"),
    ("worksheet", "sheet"),
    ("sheet worksheet", "cell range"),
    ("db", "database"),
    ("sql select insert", "sql query"),
    ("query", "execute sql"),
    ("columns schema", "describe details"),
    ("url visit web website webpage", "browser navigate"),
    ("scrape", "browser evaluate snapshot"),
    ("submit button", "click"),
];

static STEMS: LazyLock<Vec<(String, String)>> =
    LazyLock::new(|| SYNONYMS.iter().map(|(from, to)| (terms(from), terms(to))).collect());

/// The other terms that these may stand for.
pub(super) fn synonyms(terms: &BTreeSet<&str>) -> BTreeSet<&'static str> {
    let meant = STEMS.iter().filter(|(from, _)| from.split(' ').any(|term| terms.contains(term)));
    meant.flat_map(|(_, to)| to.split(' ')).filter(|term| !terms.contains(*term)).collect()
}
