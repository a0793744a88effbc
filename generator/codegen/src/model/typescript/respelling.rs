//! Replaces the keys in a layout by the names to show.

use std::collections::{HashMap, HashSet};

use super::Layout;
use crate::model::lock::ServerLock;
use crate::model::naming::Spellings;

impl Layout {
    /// `roots` are the keys of the tools' inputs, outputs and data. `chosen` has the names without the `rename` setting.
    pub(in crate::model) fn respell(
        &mut self,
        roots: &HashSet<String>,
        chosen: &Spellings,
        spellings: &Spellings,
        lock: &mut ServerLock,
    ) {
        let mut aliases: HashMap<&str, Vec<&str>> = HashMap::new();
        for (alias, key) in &lock.aliases {
            aliases.entry(key).or_default().push(alias);
        }
        let mut own_names = Vec::from_iter(roots.iter().cloned());
        for name in own_names.iter_mut().chain(self.names.values_mut()) {
            // The second of two types that are one in Rust has a suffix, such as `_2`.
            let (key, suffix) = name.split_at(name.find('_').unwrap_or(name.len()));
            let (shown, is_root) = (spellings.of(key), roots.contains(key));
            if !is_root {
                lock.exported.extend([chosen.of(key), shown].map(str::to_owned));
            }
            // Rust has an alias for each place, but TypeScript needs only those that it has exported.
            let others = aliases.get(key).into_iter().flatten().copied();
            let former = others.filter(|alias| is_root || lock.exported.contains(*alias)).chain([key]);
            let former = Vec::from_iter(former.filter(|old| *old != shown).map(|old| format!("{old}{suffix}")));
            *name = format!("{shown}{suffix}");
            self.former_names.insert(name.clone(), former);
        }
    }
}
