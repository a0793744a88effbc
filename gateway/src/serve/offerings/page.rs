//! Joins the servers' lists into the pages that a host gets.

use std::sync::Arc;

use serde_json::{Value, json};

use super::list::FollowedList;

/// Large, since some hosts read only the first page. The official client drops a stdio server whose reply is over 10 MiB.
const PAGE_BYTES: usize = 4_000_000;

/// Where a page starts. It names a server, so a change in the list of an earlier one does not shift it.
#[derive(Default)]
pub(super) struct Position {
    list: usize,
    item: usize,
}

impl Position {
    pub fn of(cursor: &str, lists: &[&Arc<FollowedList>]) -> Option<Self> {
        let (server, item) = cursor.split_once(':')?;
        Some(Self { list: lists.iter().position(|list| list.server.name() == server)?, item: item.parse().ok()? })
    }
}

/// The result of a list request, with the items in `field`.
pub(super) fn page(field: &str, lists: &[&Arc<FollowedList>], start: Position) -> Value {
    let (mut items, mut bytes, mut skipped) = (Vec::new(), 0, start.item);
    let mut result = json!({});
    'lists: for list in &lists[start.list..] {
        let (server, snapshot) = (list.server.name(), list.show());
        for (at, item) in snapshot.items.iter().enumerate().skip(std::mem::take(&mut skipped)) {
            let item = list.kind.for_host(server, item);
            bytes += item.to_string().len();
            if bytes > PAGE_BYTES && !items.is_empty() {
                result["nextCursor"] = format!("{server}:{at}").into();
                break 'lists;
            }
            items.push(item);
        }
        items.extend(snapshot.trouble.map(|trouble| list.kind.notice(server, &trouble)));
    }
    result[field] = items.into();
    result
}
