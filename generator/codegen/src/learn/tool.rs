//! All that samples have shown of one tool: the value of its plain call, and its data in each format.

use std::collections::BTreeMap;

use serde_json::json;

use super::shape::{Kind, Shape};
use crate::settings::ResultFormat;

/// The keys of [`ToolShapes::data`] that are not the name of a format.
pub(super) const STRUCTURED: &str = "structured";
pub(super) const PROSE: &str = "prose";

/// `.data()` reads these formats only if it is told to.
const NEVER_GUESSED: [&str; 2] = ["csv", "yaml"];
/// These formats give a list. Unless `.data()` is told the format, it takes a list of one for the item itself.
const LISTS: [&str; 2] = ["blocks", "jsonl"];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ToolShapes {
    /// The value of a plain call. A string that holds an object or array counts as that JSON.
    pub plain: Shape,
    /// What `.data()` gives, by the format that it came in.
    pub(super) data: BTreeMap<String, Shape>,
    /// The value has been a string that is not JSON, so a plain call leaves any string as it is.
    pub(super) keeps_text: bool,
}

/// The shape of what one form of `.data()` gives.
pub(crate) struct DataShape {
    pub shape: Shape,
    /// The `format` that the call must state.
    pub format: Option<String>,
}

impl ToolShapes {
    pub(super) fn merge(&mut self, other: Self) {
        let widen = |known: &mut Shape, shape: Shape| {
            known.merge(shape);
            known.fit_size_limit();
        };
        widen(&mut self.plain, other.plain);
        other.data.into_iter().for_each(|(source, shape)| widen(self.data.entry(source).or_default(), shape));
        self.keeps_text |= other.keeps_text;
    }

    /// Whether a plain call should parse a string that holds JSON.
    pub fn parses_text(&self) -> bool {
        self.plain.has_structure() && !self.keeps_text
    }

    /// Whether the plain call's value has been this data, and never text.
    pub fn plain_call_gives(&self, data: &Shape) -> bool {
        !self.plain.has(Kind::String) && self.plain.covers(data)
    }

    /// Whether some reply held no data.
    pub fn has_prose(&self) -> bool {
        self.data.contains_key(PROSE)
    }

    /// The form of `.data()` that fits the samples, if they hold an object or array. `setting` is the tool's `format`.
    pub fn data(&self, setting: Option<ResultFormat>) -> Option<DataShape> {
        let setting = json!(setting);
        let setting = setting.as_str();
        let seen = self.data.iter().map(|(source, shape)| (source.as_str(), shape));
        let seen = seen.filter(|(source, _)| match setting {
            Some(format) => [format, STRUCTURED].contains(source),
            None => *source != PROSE,
        });
        let (named, guessed): (Vec<_>, Vec<_>) =
            seen.partition(|(source, _)| setting.is_none() && NEVER_GUESSED.contains(source));
        let mut found = match (&named[..], &guessed[..]) {
            ([(format, shape)], []) => DataShape { shape: (*shape).clone(), format: Some((*format).to_owned()) },
            _ if setting.is_some() => merged(&guessed),
            _ => as_list(&guessed).unwrap_or_else(|| merged(&guessed)),
        };
        found.shape.fit_size_limit();
        found.shape.has_structure().then_some(found)
    }
}

fn merged(samples: &[(&str, &Shape)]) -> DataShape {
    let mut shape = Shape::default();
    samples.iter().for_each(|(_, sample)| shape.merge((*sample).clone()));
    DataShape { shape, format: None }
}

/// The list of a tool that gives a block or a line for each item. A sample that is a lone object was a list of one.
fn as_list(samples: &[(&str, &Shape)]) -> Option<DataShape> {
    let (format, list) = samples.iter().find(|(source, _)| LISTS.contains(source))?;
    let mut shape = (*list).clone();
    for (source, item) in samples.iter().filter(|(source, _)| source != format) {
        if *source == STRUCTURED || item.has(Kind::Array) {
            return None;
        }
        shape.merge(Shape { items: Some(Box::new((*item).clone())), ..Shape::of(Kind::Array) });
    }
    Some(DataShape { shape, format: Some((*format).to_owned()) })
}
