//! Keeps a server's lists of prompts, resources and resource templates, all in one file.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::ServerCache;
use crate::serve::{Fetched, ListKind};

/// By the method that gives them. They stay text, since only one is needed at a time.
type Lists = BTreeMap<String, Box<RawValue>>;

impl ServerCache {
    /// `None` if the list is not known. An empty one is known.
    pub fn list(&self, kind: ListKind) -> Option<Vec<Value>> {
        let items: Vec<Value> =
            serde_json::from_str(self.read_lists(&self.lists_file()?).get(kind.method())?.get()).ok()?;
        items.iter().all(Value::is_object).then_some(items)
    }

    /// Replaces one list. If it holds a secret, the earlier one is only removed.
    pub fn save_list(&self, kind: ListKind, fetched: &Fetched) {
        let _saving = self.saving_lists.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(file) = self.lists_file() else { return };
        let mut lists = self.read_lists(&file);
        match to_raw_value(&fetched.items) {
            Ok(items) if !fetched.has_secret => lists.insert(kind.method().to_owned(), items),
            _ => lists.remove(kind.method()),
        };
        self.folder.write(&file, &lists);
    }

    fn lists_file(&self) -> Option<String> {
        Some(format!("{}.lists.json", self.key.digest()?))
    }

    fn read_lists(&self, file: &str) -> Lists {
        self.folder.read(file).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }
}
