//! Keeps prompts and resources short enough for a host on stdio. At a line of more than 10 MiB, the official TypeScript
//! client ends its connection, and so loses all the servers behind the gateway.

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;

/// A little less than 10 MiB, since that client also counts what it has read of the next line.
const MOST_BYTES: usize = 10_000_000;

/// The answer to a request for prompts or resources, or an error if it is too long.
pub(super) fn limit_answer<T: Serialize>(answer: Result<T, ErrorData>) -> Result<T, ErrorData> {
    let Some(problem) = excess(&answer) else { return answer };
    let advice = "Read it in a script, as with `readMcpResource` or `getMcpPrompt`, and return only what you need.";
    Err(ErrorData::internal_error(format!("{problem}. {advice}"), None))
}

/// Leaves the binary resources out of a script's result, if it is too long. Images and audio stay, since a host that
/// can read longer lines may rely on them.
pub(super) fn limit_resources_in(result: &mut CallToolResult) {
    let is_resource = |block: &ContentBlock| matches!(block, ContentBlock::Resource(_));
    if result.content.iter().any(is_resource)
        && let Some(problem) = excess(result)
    {
        result.content.retain(|block| !is_resource(block));
        result.content.push(ContentBlock::text(format!(
            "error: the script ran, but its binary resources are left out: {problem}. Return only what you need."
        )));
        result.is_error = Some(true);
    }
}

fn excess(reply: &impl Serialize) -> Option<String> {
    let bytes = serde_json::to_vec(reply).ok()?.len();
    (bytes > MOST_BYTES).then(|| format!("the reply has {bytes} bytes, and the limit over stdio is {MOST_BYTES}"))
}
