//! Reads every page of `tools/list`.

use std::{collections::HashSet, sync::Arc};

use rmcp::model::{ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use super::Connection;
use crate::{ErrorKind, deadline::Deadline, fault::Fault};

const MAX_LIST_PAGES: usize = 10_000;
const MAX_LIST_TOOLS: usize = 100_000;
/// The limit on all tools' JSON and all cursors together.
const MAX_LIST_BYTES: usize = 64_000_000;

impl Connection {
    /// The JSON of a [`Listing`](crate::Listing).
    pub async fn listing(&self, deadline: &Arc<Deadline>) -> Result<Value, Fault> {
        let info = self.peer.peer_info();
        let tools = match self.tools(deadline).await {
            Err(fault)
                if fault.code == Some(ErrorCode::METHOD_NOT_FOUND.0)
                    && info.as_ref().is_some_and(|info| info.capabilities.tools.is_none()) =>
            {
                Vec::new()
            }
            tools => tools?,
        };
        let mut listing = json!({
            "serverInfo": info.as_ref().map(|info| &info.server_info),
            "protocolVersion": info.as_ref().map(|info| &info.protocol_version),
            "instructions": info.as_ref().map(|info| &info.instructions),
        });
        listing["tools"] = Value::Array(tools);
        Ok(listing)
    }

    pub(super) async fn tools(&self, deadline: &Arc<Deadline>) -> Result<Vec<Value>, Fault> {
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
        let (mut count, mut bytes) = (0, 0);
        let parse = |page: &String| {
            serde_json::from_str::<Vec<Value>>(page)
                .map_err(|error| faulty(format!("tools/list can't be read: {error}")))
        };
        let mut is_asking_again = false;
        loop {
            if pages.len() == MAX_LIST_PAGES {
                return Err(faulty(format!("tools/list has more than {MAX_LIST_PAGES} pages")));
            }
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor.clone()));
            let page =
                self.exchange(ClientRequest::ListToolsRequest(request), Vec::new(), deadline, None, None).await?;
            let Some(listed) = page["tools"].as_array() else {
                return Err(faulty("the reply to tools/list has no `tools` array".to_owned()));
            };
            let next = match &page["nextCursor"] {
                Value::Null | Value::Bool(false) => None,
                Value::String(next) => Some(next.clone()),
                other => return Err(faulty(format!("tools/list gives the cursor {other}, which is not a string"))),
            };
            let text = page["tools"].to_string();
            let repeats = |earlier: Option<&String>| {
                earlier.is_some_and(|it| it.len() == text.len() && parse(it).is_ok_and(|tools| tools == *listed))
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
            if count > MAX_LIST_TOOLS {
                return Err(faulty(format!("tools/list has more than {MAX_LIST_TOOLS} tools")));
            }
            if bytes > MAX_LIST_BYTES {
                return Err(faulty(format!("tools/list has more than {} MB", MAX_LIST_BYTES / 1_000_000)));
            }
            pages.push(text);
            let Some(next) = next else { break };
            // If a page returns the cursor that fetched it, ask once more: getting the same page again means that it
            // was the last. But if it already repeats the page before, the server is ignoring the cursor and may have
            // more tools, so fail.
            let was_asking_again = is_asking_again;
            is_asking_again = cursor.as_ref() == Some(&next) && !is_same_page && !was_asking_again;
            if was_asking_again || !(is_asking_again || seen.insert(next.clone())) {
                return Err(faulty(format!("tools/list repeats the cursor {next:?}, so the list would never end")));
            }
            cursor = Some(next);
        }
        let mut tools = Vec::with_capacity(count);
        for page in pages {
            tools.append(&mut parse(&page)?);
        }
        Ok(tools)
    }
}
