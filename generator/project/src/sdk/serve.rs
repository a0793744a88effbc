//! Reads `serve` in `toolbind.json` or a host's config: defaults for the flags of `serve` and `run`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::strays::{edits, pairs, split_dotted};

const BLOCK: &str = "serve";
const KEYS: [&str; 9] =
    ["timeZone", "maxOutput", "askTimeout", "yieldAfter", "idleStop", "cache", "history", "store", "roots"];

/// What a file sets under `serve`. A value is checked by the command that uses it, so a bad one stops no other command.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServeSettings {
    /// The file, for errors.
    pub file: PathBuf,
    /// The local time zone of scripts: an IANA name, or `local`.
    pub time_zone: Option<String>,
    /// How much a script may put out: a number of bytes, or a size such as `20KB`.
    pub max_output: Option<String>,
    /// For how many seconds a run waits for a person's answer.
    pub ask_timeout: Option<String>,
    /// After how many seconds `execute` returns while its run goes on.
    pub yield_after: Option<String>,
    /// After how many seconds without a call a server is stopped.
    pub idle_stop: Option<String>,
    /// Whether catalogs and learned shapes are kept on disk: `true` or `false`.
    pub cache: Option<String>,
    /// Whether runs are recorded: `true` or `false`.
    pub history: Option<String>,
    /// The URL of the store that replicas share, with its variables not yet expanded.
    pub store: Option<String>,
    /// Whether a stdio host's roots are passed on to the servers: `true` or `false`.
    pub roots: Option<String>,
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
        let [time_zone, max_output, ask_timeout, yield_after, idle_stop, cache, history, store, roots] = KEYS.map(text);
        Self {
            file: path.to_owned(),
            time_zone,
            max_output,
            ask_timeout,
            yield_after,
            idle_stop,
            cache,
            history,
            store,
            roots,
        }
    }
}

/// Unknown keys in the block, and our keys at the top level, in a misspelt block, or joined to the block's name by a dot.
fn ineffective_keys(root: &Map<String, Value>) -> Vec<String> {
    let is_like_ours = |key: &str| KEYS.iter().any(|known| edits(key, known) <= 1);
    let mut found = Vec::new();
    for (outer, value) in root {
        let (block, name) = split_dotted(outer);
        let is_dotted = block == Some(BLOCK) && is_like_ours(name);
        if is_dotted || (is_like_ours(outer) && !may_be_the_hosts(outer, value)) {
            found.push(outer.clone());
        }
        let is_stray = |key: &str| {
            if outer == BLOCK { !KEYS.contains(&key) } else { edits(outer, BLOCK) <= 1 && is_like_ours(key) }
        };
        found.extend(pairs(value).filter(|(key, _)| is_stray(key)).map(|(key, _)| format!("{outer}.{key}")));
    }
    found
}

/// `history`, `cache`, `store` and `roots` are everyday words: Codex has a table `history`. So at the top level, they are
/// taken for ours only with a value like ours.
fn may_be_the_hosts(key: &str, value: &Value) -> bool {
    let is_store_url = value.as_str().is_some_and(|url| url.starts_with("redis"));
    ((edits(key, "history") <= 1 || edits(key, "roots") <= 1) && *value != true)
        || (edits(key, "cache") <= 1 && *value != false)
        || (edits(key, "store") <= 1 && !is_store_url)
}
