//! Turns the rows of a Markdown table or CSV into objects.

use std::collections::HashSet;

use serde_json::Value;

use super::{Format, Found, refusal::Refusal, text::excerpt};

/// Every row repeats the names of the columns, so a small text with a long header could fill the memory.
const MOST_KEY_BYTES: usize = 256 << 20;

pub(super) type Rows = Vec<Vec<String>>;

pub(super) fn ragged_row(row: usize, cells: usize, columns: usize) -> Refusal {
    let unit = if columns == 1 { "cell" } else { "cells" };
    Refusal::new(format!("the header has {columns} {unit}, but row {row} has {cells}"))
}

/// The first row is the header, and all are equally long.
pub(super) fn table_of(rows: Rows, format: Format) -> Result<Found, Refusal> {
    let mut rows = rows.into_iter();
    let header = rows.next().unwrap_or_default();
    let mut names = HashSet::new();
    if let Some(name) = header.iter().find(|name| !names.insert(*name)) {
        return Err(Refusal::new(format!("two columns are both named `{}`", excerpt(name, 40))));
    }
    if header.iter().map(String::len).sum::<usize>().saturating_mul(rows.len()) > MOST_KEY_BYTES {
        return Err(Refusal::new("the names of the columns, repeated for each row, come to more than 256 MiB"));
    }
    let objects = rows.map(|row| header.iter().cloned().zip(row).collect::<Value>());
    Ok(Found::new(objects.collect(), format))
}
