//! Learned shapes as `learned/SERVER.json` has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::shape::Kind;
use super::{Learned, Shape, ToolShapes};

/// The format number of the `data` section. The section has a number of its own, so that a toolbind which does not know
/// it can still open the file.
pub const DATA_FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// The value of each tool's plain call. A tool that is not listed here is forgotten in `data` too.
    tools: BTreeMap<String, Shape>,
    #[serde(rename = "dataFormat", skip_serializing_if = "Option::is_none")]
    data_format: Option<u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    data: BTreeMap<String, StoredData>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct StoredData {
    /// The tool's string has held JSON, and is still not to be parsed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    keeps_text: bool,
    /// The data's shape, by format. `null` stands for the tool's shape in `tools`, which is often the same.
    formats: BTreeMap<String, Option<Shape>>,
}

impl From<Stored> for Learned {
    fn from(Stored { tools, mut data, .. }: Stored) -> Self {
        let read = |(tool, plain): (String, Shape)| {
            let StoredData { keeps_text, formats } = data.remove(&tool).unwrap_or_default();
            // A file without `data` may have a string that was both prose and JSON. Its SDK parses that string, and
            // programs may rely on it, so only a string that has never been JSON is known to be kept.
            let keeps_text = keeps_text || (plain.has(Kind::String) && !plain.has_structure());
            let formats = formats.into_iter().map(|(format, shape)| (format, shape.unwrap_or_else(|| plain.clone())));
            let data = formats.collect();
            (tool, ToolShapes { plain, data, keeps_text })
        };
        Self(tools.into_iter().map(read).collect())
    }
}

impl From<Learned> for Stored {
    fn from(learned: Learned) -> Self {
        let (mut tools, mut all) = (BTreeMap::new(), BTreeMap::new());
        for (tool, ToolShapes { plain, data, keeps_text }) in learned.0 {
            let keeps_text = keeps_text && plain.has_structure();
            if keeps_text || !data.is_empty() {
                let formats = data.into_iter().map(|(format, shape)| (format, (shape != plain).then_some(shape)));
                all.insert(tool.clone(), StoredData { keeps_text, formats: formats.collect() });
            }
            tools.insert(tool, plain);
        }
        Self { tools, data_format: (!all.is_empty()).then_some(DATA_FORMAT), data: all }
    }
}
