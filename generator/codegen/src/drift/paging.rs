//! How a tool's way of paging has changed.

use serde_json::Value;

use super::{Change, Side};
use crate::model::{Paging, PagingStyle};

pub(super) const LOST: &str = "no longer pages";

pub(super) fn compare(old: &Side<'_>, new: &Side<'_>) -> Vec<Change> {
    let change = |breaking: bool, message: String| Change::new("", breaking, message);
    let (was, is) = match (&old.tool.paging, &new.tool.paging) {
        (None, None) => return Vec::new(),
        (Some(_), None) => return vec![change(true, LOST.into())],
        (None, Some(_)) => return vec![change(false, "now pages".into())],
        (Some(was), Some(is)) => (was, is),
    };
    let mut changes = Vec::new();
    if was.argument != is.argument {
        // Not breaking in itself. If the old argument is gone, that is reported separately; if not, the old SDK can
        // still page by it.
        changes.push(change(false, format!("now pages by {}", Value::from(is.argument.as_str()))));
    } else if was.style != is.style {
        changes.push(change(true, "pages in another style".into()));
    } else {
        if first(was) != first(is) {
            changes.push(change(true, format!("pages from {}, not from {}", first(is), first(was))));
        }
        if was.omit_first != is.omit_first {
            // Breaking only if the first position must now be left out, since the old SDK still sends it.
            let message =
                format!("asks for the first page {} a position", if is.omit_first { "without" } else { "with" });
            changes.push(change(is.omit_first, message));
        }
        if was.as_text != is.as_text {
            changes.push(change(true, format!("pages by a {}", if is.as_text { "string" } else { "number" })));
        }
        if was.or_cursor != is.or_cursor {
            let message = match &is.or_cursor {
                Some(cursor) => format!("now also pages by {}", Value::from(cursor.as_str())),
                None => "no longer pages by a cursor too".to_owned(),
            };
            changes.push(change(false, message));
        }
    }

    let pointers = [
        ("its items", items(old, was), items(new, is)),
        ("the next position", was.next.clone(), is.next.clone()),
        ("whether there is more", was.more.clone(), is.more.clone()),
    ];
    for (what, was, is) in pointers.into_iter().filter(|(_, was, is)| was != is) {
        let place = |pointer: &Option<String>| match pointer.as_deref() {
            None => "wherever a reply has it".to_owned(),
            Some("") => "the result itself".to_owned(),
            Some(pointer) => pointer.to_owned(),
        };
        let message = format!("paging takes {what} from {}, not from {}", place(&is), place(&was));
        changes.push(change(was.is_some() && is.is_some(), message));
    }
    changes
}

fn first(paging: &Paging) -> i64 {
    paging.first.unwrap_or((paging.style == PagingStyle::Page).into())
}

/// Where the items are, by the setting or by the result's type, which may be a learned one.
fn items(side: &Side<'_>, paging: &Paging) -> Option<String> {
    let keys = paging.item_path(&side.model.graph, side.tool.output.ty)?;
    Some(keys.iter().map(|key| format!("/{key}")).collect())
}
