//! Reads `serve` in `toolbind.json` or a host's config: defaults for the flags of `serve` and `run`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::strays::{edits, pairs};

const BLOCK: &str = "serve";
const TIME_ZONE: &str = "timeZone";
const KEYS: [&str; 1] = [TIME_ZONE];

/// What a file sets under `serve`. A value is checked by the command that uses it, so a bad one stops no other command.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServeSettings {
    /// The file, for errors.
    pub file: PathBuf,
    /// The local time zone of scripts: an IANA name, or `local`.
    pub time_zone: Option<String>,
}

impl ServeSettings {
    /// A key that has no effect gets a warning. It can't be refused, since format 1 lets users have a `serve` of their own.
    pub(super) fn read(path: &Path, root: &Map<String, Value>, warnings: &mut Vec<String>) -> Self {
        let (file, keys) = (path.display(), KEYS.join(", "));
        warnings.extend(ineffective_keys(root).into_iter().map(|key| {
            format!(
                "{file} has a key `{key}` that has no effect; a top-level `{BLOCK}` object takes these keys: {keys}"
            )
        }));
        let text = |key: &str| match root.get(BLOCK)?.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        Self { file: path.to_owned(), time_zone: text(TIME_ZONE) }
    }
}

/// Unknown keys in the block, and our keys at the top level or in a misspelt block.
fn ineffective_keys(root: &Map<String, Value>) -> Vec<String> {
    let is_like_ours = |key: &str| KEYS.iter().any(|known| edits(key, known) <= 1);
    let mut found = Vec::new();
    for (outer, value) in root {
        if is_like_ours(outer) {
            found.push(outer.clone());
        }
        let is_stray = |key: &str| {
            if outer == BLOCK { !KEYS.contains(&key) } else { edits(outer, BLOCK) <= 1 && is_like_ours(key) }
        };
        found.extend(pairs(value).filter(|(key, _)| is_stray(key)).map(|(key, _)| format!("{outer}.{key}")));
    }
    found
}
