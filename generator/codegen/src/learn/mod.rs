//! Infers result types from real replies. It keeps shapes, never values, and does no I/O.

mod keys;
mod sample;
mod shape;
mod stored;
#[cfg(test)]
mod tests;
mod tool;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::shape::Kind;
pub(crate) use self::shape::Shape;
pub use self::stored::DATA_FORMAT;
pub(crate) use self::tool::{DataShape, ToolShapes};

/// The shapes of one server's results, by the tool's wire name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::Stored", into = "stored::Stored")]
pub struct Learned(BTreeMap<String, ToolShapes>);

impl Learned {
    pub(crate) fn get(&self, tool: &str) -> Option<&ToolShapes> {
        self.0.get(tool)
    }

    /// The tools of which a result was seen.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Stored shapes, as the [`Learner::in_passing`] that gathered them had them. Reading a file takes a string for
    /// one that must not be parsed, which such a learner never decides.
    #[must_use]
    pub fn in_passing(mut self) -> Self {
        self.0.values_mut().for_each(|shapes| shapes.keeps_text = false);
        self
    }

    /// Widens these shapes so that they also fit what `other` has seen.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(tool, shapes)| self.0.entry(tool).or_default().merge(shapes));
    }
}

/// What `.data()` makes of a reply.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum DataSample<'a> {
    /// The reply's structured content.
    Structured(&'a Value),
    /// What was read from the reply's text, and the name of the format that it was in.
    Parsed(&'a Value, &'a str),
    /// The reply's text holds no data.
    Prose,
}

/// Gathers shapes from calls as they return. Clones share what was seen.
#[derive(Debug, Clone, Default)]
pub struct Learner {
    seen: Arc<Mutex<BTreeMap<String, Learned>>>,
    is_in_passing: bool,
}

impl Learner {
    /// A learner that never changes what a call returns. Any other decides whether later calls parse a string that
    /// holds JSON.
    pub fn in_passing() -> Self {
        Self { is_in_passing: true, ..Self::default() }
    }

    /// Takes in the value of one successful plain call, in a bounded number of steps.
    pub fn observe(&self, server: &str, tool: &str, result: &Value) {
        match (!self.is_in_passing).then(|| sample::json_in_text(result)).flatten() {
            Some(json) if !sample::is_empty(&json) => self.add_plain(server, tool, &json),
            _ => self.observe_as_is(server, tool, result),
        }
    }

    /// Like [`observe`](Self::observe), but never makes later calls parse a string. It is for the value that a plain
    /// call would have had, where the caller asked for the data or the text, or said that the text is not JSON.
    pub fn observe_as_is(&self, server: &str, tool: &str, result: &Value) {
        // A reader who is shown `any[]` would not look for Python's values in the next reply.
        let misleads = self.is_in_passing && sample::is_empty(result);
        if !misleads && !sample::is_json_in_text(result) {
            self.add_plain(server, tool, result);
        }
    }

    /// Takes in the data of one successful result, in a bounded number of steps.
    pub fn observe_data(&self, server: &str, tool: &str, data: DataSample<'_>) {
        let (source, shape) = match data {
            DataSample::Structured(value) => (tool::STRUCTURED, sample::shape_of(value)),
            DataSample::Parsed(rows, format @ ("csv" | "markdown")) => (format, sample::shape_of_table(rows)),
            DataSample::Parsed(value, format) => (format, sample::shape_of(value)),
            DataSample::Prose => (tool::PROSE, Shape::of(Kind::String)),
        };
        let data = BTreeMap::from([(source.to_owned(), shape)]);
        self.add(server, tool, ToolShapes { data, ..ToolShapes::default() });
    }

    /// What has been seen of a server so far.
    pub fn of(&self, server: &str) -> Learned {
        self.servers().get(server).cloned().unwrap_or_default()
    }

    /// Each server of which something was seen.
    pub fn all(&self) -> BTreeMap<String, Learned> {
        self.servers().clone()
    }

    fn add_plain(&self, server: &str, tool: &str, value: &Value) {
        let keeps_text = value.is_string() && !self.is_in_passing;
        self.add(server, tool, ToolShapes { plain: sample::shape_of(value), keeps_text, ..ToolShapes::default() });
    }

    fn add(&self, server: &str, tool: &str, shapes: ToolShapes) {
        self.servers().entry(server.to_owned()).or_default().0.entry(tool.to_owned()).or_default().merge(shapes);
    }

    fn servers(&self) -> MutexGuard<'_, BTreeMap<String, Learned>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
