//! Tools that a server offers only to its app's own interface, such as the button that confirms a purchase.

use std::collections::HashSet;

use serde_json::Value;

/// The names of the tools in a `tools/list` result that a model must neither see nor call. A tool that is listed twice
/// counts if either entry says so.
pub fn app_only_tools(definitions: &[Value]) -> HashSet<String> {
    let hidden = definitions.iter().filter(|tool| !is_for_the_model(&tool["_meta"]));
    hidden.filter_map(|tool| tool["name"].as_str()).map(str::to_owned).collect()
}

/// MCP Apps lists who may call a tool in `ui.visibility`, and OpenAI's Apps SDK has an older key of its own. A value
/// that we don't understand hides the tool, since the server has restricted it in some way.
fn is_for_the_model(meta: &Value) -> bool {
    let by_mcp_apps = match &meta["ui"]["visibility"] {
        Value::Null => true,
        Value::Array(callers) => callers.iter().any(|caller| caller == "model"),
        caller => caller == "model",
    };
    let older = &meta["openai/visibility"];
    by_mcp_apps && (older.is_null() || older == "public")
}
