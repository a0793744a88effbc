//! Infers result types from real replies. It keeps shapes, never values, and does no I/O.

mod keys;
mod sample;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::shape::Shape;

/// The shapes of one server's results, by the tool's wire name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Learned(BTreeMap<String, Shape>);

impl Learned {
    pub(crate) fn get(&self, tool: &str) -> Option<&Shape> {
        self.0.get(tool)
    }

    /// The tools of which a result was seen.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Widens these shapes so that they also fit what `other` has seen.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(tool, shape)| self.add(tool, shape));
    }

    fn add(&mut self, tool: String, shape: Shape) {
        let known = self.0.entry(tool).or_default();
        known.merge(shape);
        known.fit_size_limit();
    }
}

/// Gathers shapes from calls as they return. Clones share what was seen.
#[derive(Debug, Clone, Default)]
pub struct Learner {
    seen: Arc<Mutex<BTreeMap<String, Learned>>>,
    skips_json_text: bool,
}

impl Learner {
    /// A learner that skips results which are JSON in a string. Learning their shape would make later calls return
    /// parsed data instead of the string.
    pub fn in_passing() -> Self {
        Self { skips_json_text: true, ..Self::default() }
    }

    /// Takes in one successful result, in a bounded number of steps.
    pub fn observe(&self, server: &str, tool: &str, result: &Value) {
        if self.skips_json_text && result.as_str().is_some_and(|text| text.trim_start().starts_with(['{', '['])) {
            return;
        }
        let shape = sample::shape_of_result(result);
        self.servers().entry(server.to_owned()).or_default().add(tool.to_owned(), shape);
    }

    /// What has been seen of a server so far.
    pub fn of(&self, server: &str) -> Learned {
        self.servers().get(server).cloned().unwrap_or_default()
    }

    /// Each server of which something was seen.
    pub fn all(&self) -> BTreeMap<String, Learned> {
        self.servers().clone()
    }

    fn servers(&self) -> MutexGuard<'_, BTreeMap<String, Learned>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
