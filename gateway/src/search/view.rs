//! Search results as text.

use serde::Deserialize;

use super::index::Hit;
use super::server::{IndexedServer, shortened};

/// How many bytes of declarations, or of lines, one answer holds.
const SIZE_CAP: usize = 8_000;
const DECLARED: usize = 5;
/// How many further matches are named after the declarations.
const NAMED: usize = 15;
const INSTRUCTIONS_CHARACTERS: usize = 600;

/// How much of a tool is shown.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    /// Function names.
    Names,
    /// Names with the start of their descriptions.
    Summary,
    /// TypeScript declarations.
    Types,
}

impl Hit<'_> {
    /// The tool as text.
    pub fn show(&self, detail: Detail) -> String {
        let name = format!("{}.{}", self.server.global, self.tool.function);
        match detail {
            Detail::Types => self.server.declaration(self.tool),
            Detail::Summary if !self.tool.summary.is_empty() => format!("{name}: {}", self.tool.summary),
            _ => name,
        }
    }
}

/// As many hits from `start` on as a model should read at once, and how to get the rest.
pub(crate) fn page(hits: &[Hit<'_>], detail: Detail, start: usize) -> String {
    let rest = hits.get(start..).unwrap_or_default();
    let exact = rest.iter().take_while(|hit| hit.is_exact).count();
    let most = match detail {
        Detail::Types if exact > 0 => exact.min(DECLARED),
        Detail::Types => DECLARED,
        _ => usize::MAX,
    };
    let (mut parts, mut room) = (Vec::new(), SIZE_CAP);
    for hit in rest.iter().take(most) {
        let mut text = hit.show(detail);
        // A tool that was asked for by its exact name is shown in full, however long.
        if text.len() > room && !(hit.is_exact && parts.is_empty()) {
            if detail != Detail::Types {
                break;
            }
            text = abridged(hit, &text, room);
        }
        room = room.saturating_sub(text.len() + 1);
        parts.push(text);
    }
    let shown = parts.len();
    if shown < rest.len() {
        let named = rest[shown..].iter().take(if detail == Detail::Types { NAMED } else { 0 });
        let names: Vec<String> = named.map(|hit| hit.show(Detail::Names)).collect();
        parts.extend((!names.is_empty()).then(|| format!("// Next best: {}", names.join(", "))));
        parts.push(format!("// {} more with cursor \"{}\"", rest.len() - shown, start + shown));
    }
    parts.join("\n")
}

/// A declaration without the comments on its fields or, if that is still too long, a summary.
fn abridged(hit: &Hit<'_>, declaration: &str, room: usize) -> String {
    let lines = declaration.lines().filter(|line| !(line.starts_with(' ') && line.trim_start().starts_with("/**")));
    let bare = lines.collect::<Vec<_>>().join("\n");
    let (text, missing) = match bare.len() <= room {
        true => (bare, "its fields' comments"),
        false => (format!("// {}", hit.show(Detail::Summary)), "its types"),
    };
    format!("{text}\n// Search \"{}\" for {missing}.", hit.show(Detail::Names))
}

/// A server's name, size and instructions.
pub(crate) fn overview(server: &IndexedServer, in_full: bool) -> String {
    let characters = if in_full { SIZE_CAP } else { INSTRUCTIONS_CHARACTERS };
    let instructions = server.about.instructions.as_deref().map(|text| format!(": {}", shortened(text, characters)));
    format!("{} ({} tools){}", server.global, server.tools().count(), instructions.unwrap_or_default())
}
