//! Applies the `rename` setting.

use std::collections::{BTreeMap, HashMap};

use super::{Spellings, is_available, reserve};
use crate::model::lock::ServerLock;

pub(super) struct Renamed {
    pub spellings: Spellings,
    /// One for each entry that names no type. A server may have dropped that type, so generation goes on.
    pub warnings: Vec<String>,
    /// Why the first entry that can't be obeyed was left out.
    pub refusal: Option<String>,
}

/// An entry may call its type by any name that it has, or has had.
pub(super) fn apply(renames: &BTreeMap<String, String>, chosen: &Spellings, lock: &mut ServerLock) -> Renamed {
    let (mut warnings, mut refusal) = (Vec::new(), None);
    // For each chosen name that is replaced, the entry that replaces it.
    let mut entries: HashMap<String, (&String, &String)> = HashMap::new();
    for (old, new) in renames {
        if !lock.types.contains_key(old) && !lock.aliases.contains_key(old) {
            warnings.push(unknown(old, chosen));
            continue;
        }
        let as_shown = chosen.0.values().find(|name| *name == old).or(chosen.0.get(old));
        let shown = as_shown.map_or_else(|| chosen.of(lock.target(old)).to_owned(), String::clone);
        let fault = match entries.get(&shown) {
            Some((other, name)) if *name != new => {
                format!("{other:?} is the same type, and becomes {name:?}; keep one of the two entries")
            }
            _ if !is_available(lock, new, old) => {
                let owner = chosen.of(lock.target(new));
                let kept = if owner == new { String::new() } else { format!(", as an alias of `{owner}`") };
                format!("another type has that name{kept}, and code that uses it must keep its meaning; choose another")
            }
            _ => {
                reserve(lock, new, old);
                entries.insert(shown, (old, new));
                continue;
            }
        };
        refusal.get_or_insert(format!("`rename` can't turn {old:?} into {new:?}: {fault}"));
    }
    let renamed = |name: &String| entries.get(name).map_or(name, |(_, new)| *new).clone();
    let spellings = Spellings(chosen.0.iter().map(|(key, name)| (key.clone(), renamed(name))).collect());
    Renamed { spellings, warnings, refusal }
}

fn unknown(old: &str, chosen: &Spellings) -> String {
    let folded = old.replace(['_', '-'], "").to_lowercase();
    let alike = chosen.0.values().filter(|name| name.to_lowercase().contains(&folded));
    let advice = match alike.min_by_key(|name| (name.len(), *name)) {
        Some(name) => format!("did you mean {name:?}?"),
        None => "write a type's name as the generated code has it".to_owned(),
    };
    format!("`rename` has {old:?}, but no type has that name, so the entry has no effect; {advice}")
}
