//! Reads every page of a list of tools, resources, resource templates or prompts.

use std::{collections::HashSet, sync::Arc};

use rmcp::model::ErrorCode;
use serde_json::{Value, json};

use super::Connection;
use crate::{Error, ErrorKind, deadline::Deadline, extras::Extras, fault::Fault, lists::List};

const MAX_LIST_PAGES: usize = 10_000;
const MAX_LIST_ITEMS: usize = 100_000;
/// The limit on all items' JSON and all cursors together.
const MAX_LIST_BYTES: usize = 64_000_000;

/// All pages of a list, put together.
#[derive(Default)]
struct WholeList {
    items: Vec<Value>,
    /// The least time to live of any page.
    ttl_ms: Option<u64>,
}

impl Connection {
    /// The JSON of a [`Listing`](crate::Listing).
    pub async fn listing(&self, deadline: &Arc<Deadline>) -> Result<Value, Fault> {
        let info = self.peer.peer_info();
        let WholeList { items, ttl_ms } = match self.whole_list(List::Tools, &Extras::default(), deadline).await {
            Err(fault)
                if fault.code == Some(ErrorCode::METHOD_NOT_FOUND.0)
                    && info.as_ref().is_some_and(|info| !List::Tools.is_declared_in(&info.capabilities)) =>
            {
                WholeList::default()
            }
            tools => tools?,
        };
        let capability = info.as_ref().and_then(|info| info.capabilities.tools.as_ref());
        let mut listing = json!({
            "serverInfo": info.as_ref().map(|info| &info.server_info),
            "protocolVersion": info.as_ref().map(|info| &info.protocol_version),
            "instructions": info.as_ref().map(|info| &info.instructions),
            "ttlMs": ttl_ms,
            "announcesChanges": capability.is_some_and(|tools| tools.list_changed == Some(true)),
        });
        listing["tools"] = Value::Array(items);
        Ok(listing)
    }

    /// A list of resources, resource templates or prompts, as one result that holds every page.
    pub async fn offers(&self, list: List, extras: &Extras, deadline: &Arc<Deadline>) -> Result<Value, Fault> {
        let is_declared = self.peer.peer_info().is_none_or(|info| list.is_declared_in(&info.capabilities));
        let whole = if is_declared {
            // What a server lists can depend on the roots, as what a tool does can.
            self.until_roots_are_applied().await;
            self.whole_list(list, extras, deadline).await?
        } else {
            WholeList::default()
        };
        let ttl = whole.ttl_ms.map(|ttl| ("ttlMs", Value::from(ttl)));
        Ok(Value::from_iter([(list.field(), Value::Array(whole.items))].into_iter().chain(ttl)))
    }

    pub(super) async fn tools(&self, deadline: &Arc<Deadline>) -> Result<Vec<Value>, Fault> {
        Ok(self.whole_list(List::Tools, &Extras::default(), deadline).await?.items)
    }

    async fn whole_list(&self, list: List, extras: &Extras, deadline: &Arc<Deadline>) -> Result<WholeList, Fault> {
        let (method, field) = (list.method(), list.field());
        let faulty = |message: String| {
            self.origin.describe(
                Fault::fatal(ErrorKind::Protocol, message)
                    .with_help("this is a fault of the server; report it to its authors"),
            )
        };
        let (mut seen, mut cursor) = (HashSet::new(), None::<String>);
        // Keep each page as JSON text until the list ends. That takes a tenth of the memory, which matters if it never
        // ends.
        let mut pages: Vec<String> = Vec::new();
        let (mut count, mut bytes, mut ttl_ms) = (0, 0, None::<u64>);
        let parse = |page: &String| {
            serde_json::from_str::<Vec<Value>>(page).map_err(|error| faulty(format!("{method} can't be read: {error}")))
        };
        let mut is_asking_again = false;
        loop {
            if pages.len() == MAX_LIST_PAGES {
                return Err(faulty(format!("{method} has more than {MAX_LIST_PAGES} pages")));
            }
            let request = extras.added_to(list.request(cursor.clone()));
            let page = match self.exchange(request, Vec::new(), deadline, None, None).await {
                Err(fault) if fault.code == Some(ErrorCode::METHOD_NOT_FOUND.0) && pages.is_empty() => {
                    // Templates have no capability of their own, and many servers with resources lack the method.
                    if list == List::ResourceTemplates {
                        break;
                    }
                    return Err(fault.map_error(Error::with_unknown_list));
                }
                page => page?,
            };
            // The cast makes a negative time 0, which is how MCP reads one.
            ttl_ms = ttl_ms.into_iter().chain(page["ttlMs"].as_f64().map(|ttl| ttl as u64)).min();
            let Some(listed) = page[field].as_array() else {
                return Err(faulty(format!("the reply to {method} has no `{field}` array")));
            };
            let next = match &page["nextCursor"] {
                Value::Null | Value::Bool(false) => None,
                Value::String(next) => Some(next.clone()),
                other => return Err(faulty(format!("{method} gives the cursor {other}, which is not a string"))),
            };
            let text = page[field].to_string();
            let repeats = |earlier: Option<&String>| {
                earlier.is_some_and(|it| it.len() == text.len() && parse(it).is_ok_and(|items| items == *listed))
            };
            // MCP allows an empty cursor, but some servers send one to mean "no more", and start again if it is sent
            // back.
            let started_again = cursor.as_deref() == Some("") && repeats(pages.first());
            let is_same_page = repeats(pages.last());
            if started_again || (is_asking_again && is_same_page && next == cursor) {
                break;
            }
            count += listed.len();
            bytes += text.len() + next.as_ref().map_or(0, String::len);
            if count > MAX_LIST_ITEMS {
                return Err(faulty(format!("{method} has more than {MAX_LIST_ITEMS} {field}")));
            }
            if bytes > MAX_LIST_BYTES {
                return Err(faulty(format!("{method} has more than {} MB", MAX_LIST_BYTES / 1_000_000)));
            }
            pages.push(text);
            let Some(next) = next else { break };
            // If a page returns the cursor that fetched it, ask once more: getting the same page again means that it
            // was the last. But if it already repeats the page before, the server is ignoring the cursor and may have
            // more items, so fail.
            let was_asking_again = is_asking_again;
            is_asking_again = cursor.as_ref() == Some(&next) && !is_same_page && !was_asking_again;
            if was_asking_again || !(is_asking_again || seen.insert(next.clone())) {
                return Err(faulty(format!("{method} repeats the cursor {next:?}, so the list would never end")));
            }
            cursor = Some(next);
        }
        let mut items = Vec::with_capacity(count);
        for page in pages {
            items.append(&mut parse(&page)?);
        }
        Ok(WholeList { items, ttl_ms })
    }
}
