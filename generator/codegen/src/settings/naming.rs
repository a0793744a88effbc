//! Reads the settings that hold names for generated code, and refuses those that can't be right for any catalog.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};

use crate::model::names;

/// The longest name that crates.io takes.
const MAX_CRATE_NAME: usize = 64;

/// Libraries that a generated crate, or any program, needs under their own names.
const TAKEN_LIBRARIES: [&str; 6] = ["alloc", "core", "proc_macro", "std", "test", "toolbind_runtime"];

pub(super) fn crate_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let Some(name) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let library = name.replace('-', "_");
    let is_well_formed = name.len() <= MAX_CRATE_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && library.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if !is_well_formed {
        return Err(de::Error::custom(format!(
            "`crate` can't be {name:?}: write up to {MAX_CRATE_NAME} lower-case letters, digits, `-` and `_`, \
             starting with a letter"
        )));
    }
    if names::is_rust_keyword(&library) || TAKEN_LIBRARIES.contains(&library.as_str()) {
        return Err(de::Error::custom(format!("`crate` can't be {name:?}: Rust or toolbind uses that name")));
    }
    Ok(Some(name))
}

pub(super) fn renames<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let renames = BTreeMap::<String, String>::deserialize(deserializer)?;
    for (old, new) in &renames {
        let fault = if !names::is_pascal(new) {
            "a type's name is ASCII letters and digits, and starts with a capital".to_owned()
        } else if old != new && !names::is_new_type_name(new) {
            "generated code or the language uses that name; choose another".to_owned()
        } else if old != new && renames.contains_key(new) {
            format!("{new:?} is renamed too, and stays as an alias of its own type; choose another name")
        } else {
            continue;
        };
        return Err(de::Error::custom(format!("`rename` can't turn {old:?} into {new:?}: {fault}")));
    }
    Ok(renames)
}
