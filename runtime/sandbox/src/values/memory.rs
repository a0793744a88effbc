//! A store that lasts as long as its process.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use super::{Handle, StoreError, ValueLimits, ValueStore};

/// Keeps values in this process's memory.
#[derive(Default)]
pub struct MemoryStore {
    limits: ValueLimits,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    records: HashMap<Handle, String>,
    oldest_first: VecDeque<Handle>,
    bytes: usize,
}

impl MemoryStore {
    /// An empty store with these limits.
    pub fn new(limits: ValueLimits) -> Self {
        Self { limits, contents: Mutex::default() }
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn trim(&mut self, limits: &ValueLimits) {
        while let Some(&oldest) = self.oldest_first.front()
            && (self.bytes > limits.total || self.records.len() > limits.count || oldest.time_left().is_none())
        {
            self.oldest_first.pop_front();
            self.bytes -= self.records.remove(&oldest).map_or(0, |record| record.len());
        }
    }
}

impl ValueStore for MemoryStore {
    fn put(&self, handle: Handle, record: String) -> BoxFuture<'_, Result<(), StoreError>> {
        let mut contents = self.contents();
        contents.bytes += record.len();
        match contents.records.insert(handle, record) {
            Some(replaced) => contents.bytes -= replaced.len(),
            None => contents.oldest_first.push_back(handle),
        }
        contents.trim(&self.limits);
        ready(Ok(())).boxed()
    }

    fn get(&self, handle: Handle) -> BoxFuture<'_, Result<Option<String>, StoreError>> {
        let mut contents = self.contents();
        contents.trim(&self.limits);
        ready(Ok(contents.records.get(&handle).cloned())).boxed()
    }

    fn limits(&self) -> ValueLimits {
        self.limits
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").field("limits", &self.limits).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_oldest_records_make_room() {
        let store = MemoryStore::new(ValueLimits { total: 10, count: 3, ..ValueLimits::default() });
        let put = |age: u64, record: &str| {
            let handle = Handle::new(Duration::from_secs(age));
            store.put(handle, record.to_owned()).now_or_never().unwrap().unwrap();
            handle
        };
        let has = |handle: Handle| store.get(handle).now_or_never().unwrap().unwrap().is_some();

        assert!(!has(put(0, "expired")));
        let small = ["a", "b", "c", "d"].map(|record| put(600, record));
        assert_eq!(small.map(has), [false, true, true, true]);
        let large = put(600, "123456789");
        assert_eq!((small.map(has), has(large)), ([false, false, false, true], true));
    }
}
