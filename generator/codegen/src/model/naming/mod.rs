//! Names each type for its place and meaning.
//!
//! The layouts first give each type a *key*: the first free name that they come upon, such as `State` or `Item2`. Keys
//! identify types in the lock, and they are the names that released programs use, so the way they are made must never
//! change. This module then chooses the name that is shown. Each new name becomes an alias in the lock, so no name
//! can pass from one type to another.

mod choice;
mod labels;
mod paths;
mod rename;
mod words;

use std::collections::{HashMap, HashSet};

use super::lock::ServerLock;
use super::{Diagnostic, ServerModel};

/// The name to show for each key that is in use.
pub(super) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of<'a>(&'a self, key: &'a str) -> &'a str {
        self.0.get(key).map_or(key, String::as_str)
    }
}

/// Replaces the keys in a model by names, and keeps every other name of a type as a hidden alias.
pub(super) fn name_types(model: &mut ServerModel) {
    let chosen = choice::choose(&model.graph, &model.tools, &model.rust, &mut model.lock);
    let renamed = rename::apply(&model.settings.rename, &chosen, &mut model.lock);
    let warning =
        |message| Diagnostic { server: model.name.clone(), tool: String::new(), pointer: String::new(), message };
    model.diagnostics.extend(renamed.warnings.into_iter().map(warning));
    model.refused_rename = renamed.refusal;
    let spellings = renamed.spellings;

    let roots: HashSet<_> = model.tools.iter().flat_map(|tool| tool.roots()).map(|root| root.name.clone()).collect();
    model.rust.respell(&spellings, &model.lock);
    model.typescript.respell(&roots, &chosen, &spellings, &mut model.lock);
    for tool in &mut model.tools {
        let data = tool.data.as_mut().map(|data| &mut data.root);
        for root in [&mut tool.input, &mut tool.output].into_iter().chain(data) {
            root.name = spellings.of(&root.name).to_owned();
        }
    }
}

/// Whether the type that has the key `key` may be called `name`: no other type has ever had that name.
fn is_available(lock: &ServerLock, name: &str, key: &str) -> bool {
    lock.target(name) == lock.target(key) || (lock.is_free_type_name(name) && super::names::is_new_type_name(name))
}

/// Keeps an available name for the type that has the key `key`, for good.
fn reserve(lock: &mut ServerLock, name: &str, key: &str) {
    let target = lock.target(key).to_owned();
    if name != target {
        lock.aliases.insert(name.to_owned(), target);
    }
}
