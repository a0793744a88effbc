//! Reads every page of `tools/list`.

use std::{collections::HashSet, ops::Range, sync::Arc};

use rmcp::model::{ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use super::Connection;
use crate::{ErrorKind, deadline::Deadline, fault::Fault};

const MAX_LIST_PAGES: usize = 10_000;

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
        let (mut tools, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None::<String>);
        // Where each page's tools are in `tools`.
        let mut pages: Vec<Range<usize>> = Vec::new();
        let mut is_asking_again = false;
        while pages.len() < MAX_LIST_PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor.clone()));
            let mut page = self.exchange(ClientRequest::ListToolsRequest(request), Vec::new(), deadline, None).await?;
            let Some(Value::Array(mut listed)) = page.get_mut("tools").map(Value::take) else {
                return Err(faulty("the reply to tools/list has no `tools` array".to_owned()));
            };
            let next = match &page["nextCursor"] {
                Value::Null | Value::Bool(false) => None,
                Value::String(next) => Some(next.clone()),
                other => return Err(faulty(format!("tools/list gives the cursor {other}, which is not a string"))),
            };
            let repeats =
                |earlier: Option<&Range<usize>>| earlier.is_some_and(|earlier| tools[earlier.clone()] == listed);
            // An empty cursor is a valid one, but some servers write it for "no more", and take it for "from the start".
            let started_again = cursor.as_deref() == Some("") && repeats(pages.first());
            let is_same_page = repeats(pages.last());
            if started_again || (is_asking_again && is_same_page && next == cursor) {
                return Ok(tools);
            }
            pages.push(tools.len()..tools.len() + listed.len());
            tools.append(&mut listed);
            let Some(next) = next else { return Ok(tools) };
            // A page that names itself is the last if it then comes again. If it is the first page once more, the
            // server ignores its cursor, and may have more.
            let was_asking_again = is_asking_again;
            is_asking_again = cursor.as_ref() == Some(&next) && !is_same_page && !was_asking_again;
            if was_asking_again || !(is_asking_again || seen.insert(next.clone())) {
                return Err(faulty(format!("tools/list repeats the cursor {next:?}, so the list would never end")));
            }
            cursor = Some(next);
        }
        Err(faulty(format!("tools/list has more than {MAX_LIST_PAGES} pages")))
    }
}
