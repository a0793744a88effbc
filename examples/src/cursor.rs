//! Paging for the example servers.
//!
//! A cursor holds its position and a checksum of the search that it belongs to. The server keeps
//! nothing, so a cursor outlives a restart.

/// The page of `items` that starts at `cursor`, and the cursor of the page after it.
///
/// `None` if this `scope` never gave out that cursor.
pub(super) fn page<'a, T>(
    items: &'a [T],
    size: usize,
    scope: &str,
    cursor: Option<&str>,
) -> Option<(&'a [T], Option<String>)> {
    let start = match cursor {
        None => 0,
        Some(cursor) => (size..items.len()).step_by(size).find(|&start| encode(scope, start) == cursor)?,
    };
    let end = items.len().min(start + size);
    Some((&items[start..end], (end < items.len()).then(|| encode(scope, end))))
}

fn encode(scope: &str, start: usize) -> String {
    let checksum = scope.bytes().fold(7_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{checksum:08x}{start:02x}")
}
