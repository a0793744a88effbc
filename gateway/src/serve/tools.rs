//! The tools and instructions that a model sees. The tools never change, so a host's prompt cache stays valid.

use rmcp::model::Tool;
use serde_json::{Value, json};

use crate::runs::RunTools;

pub(super) const SEARCH: &str = "search";
pub(super) const EXECUTE: &str = "execute";
pub(super) const EXECUTE_READ_ONLY: &str = "execute_read_only";
pub(super) const APPROVE: &str = "approve";
pub(super) const WAIT: &str = "wait";

/// The list of servers in the instructions is cut off after this many bytes.
const NAMES_CAP: usize = 600;

const SEARCH_TEXT: &str = "Find tools for execute, as TypeScript. A query may list several needs. \
    No query lists the servers, or with server its tools. An exact name gives a tool in full.";
const EXECUTE_READ_ONLY_TEXT: &str = "As execute, for tools marked (read-only). Prefer it for reading.";
const APPROVE_TEXT: &str = "Send the call that a paused run waits with, once, and get what the run does next. \
    Pass exactly the last line of the result that paused it.";
const WAIT_TEXT: &str = "Get what an unfinished run does next. With stop, end it and get the writes that ran.";

fn execute_text(time_zone: &str) -> String {
    format!(
        "Run TypeScript. Servers are globals: \
        `await server.tool({{arg: 1}})`. Failures throw, or come as text. \
        `server.tool.data(input)` parses a text reply: JSON, Python, a table, \
        or with `(input, {{format: 'csv'}})` csv or yaml. Table and csv cells are strings. \
        `.text(input)` gives text; `toolbind.parse(text, format?)` parses any. \
        If a tool has items, `for await (const x of server.tool.items({{}}))` pages. \
        Only what you return or log comes back, so summarise. Check unknown fields. \
        Returned images are shown. Local time is {time_zone}; Intl takes timeZone. \
        No fetch, files, packages, Buffer, crypto, process. \
        `await toolbind.store(v)` gives later runs a handle to `toolbind.load`."
    )
}

/// The gateway's own tools, as a host lists them if scripts run in UTC, and no run can outlive its request.
pub fn tools() -> Vec<Tool> {
    tools_in("UTC", RunTools::default())
}

/// The gateway's own tools, for scripts whose local time is that of `time_zone`.
pub(super) fn tools_in(time_zone: &str, run_tools: RunTools) -> Vec<Tool> {
    let text = json!({ "type": "string" });
    let detail = json!({ "type": "string", "enum": ["names", "summary", "types"] });
    let search =
        json!({ "type": "object", "properties": { "query": text, "server": text, "detail": detail, "cursor": text } });
    let code = json!({ "type": "object", "properties": { "code": text }, "required": ["code"] });
    let tool = |name: &str, description: &str, input: &Value, read_only: bool| {
        let annotations = json!({ "readOnlyHint": read_only });
        let tool =
            json!({ "name": name, "description": description, "inputSchema": input, "annotations": annotations });
        serde_json::from_value(tool).expect("it has a tool's fields")
    };
    let mut tools = vec![
        tool(SEARCH, SEARCH_TEXT, &search, true),
        tool(EXECUTE, &execute_text(time_zone), &code, false),
        tool(EXECUTE_READ_ONLY, EXECUTE_READ_ONLY_TEXT, &code, true),
    ];
    if run_tools.approve {
        let properties = json!({ "run": text, "tool": text, "arguments": { "type": "object" } });
        let call = json!({ "type": "object", "properties": properties, "required": ["run", "tool", "arguments"] });
        tools.push(tool(APPROVE, APPROVE_TEXT, &call, false));
    }
    if run_tools.wait {
        let properties = json!({ "run": text, "stop": { "type": "boolean" } });
        let run = json!({ "type": "object", "properties": properties, "required": ["run"] });
        tools.push(tool(WAIT, WAIT_TEXT, &run, true));
    }
    tools
}

/// The gateway's instructions for a model, which name the servers by their `globals`.
pub fn instructions<'a>(mut globals: impl Iterator<Item = &'a str>) -> String {
    let mut names = String::new();
    while let Some(global) = globals.next() {
        names += if names.is_empty() { " Servers: " } else { ", " };
        if names.len() + global.len() > NAMES_CAP {
            names += &format!("and {} more", globals.count() + 1);
            break;
        }
        names += global;
    }
    format!("Search for tools first, then script them.{names}")
}
