//! The `parse` request, which needs no client.

use serde_json::{Value, json};
use toolbind_runtime::formats::{parse_blocks, reads_as_error};

/// What the readers make of each of the request's `inputs`. Values are JSON text, so that integers keep every digit.
pub fn answer(request: &Value) -> Value {
    let read = |input: &Value| {
        let texts: Vec<_> = input["texts"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
        let mut outcome = match parse_blocks(&texts, input["format"].as_str().map(|name| name.parse().unwrap())) {
            Ok(found) => {
                json!({ "json": found.value.to_string(), "format": found.format, "amidProse": found.amid_prose })
            }
            Err(error) => json!({ "error": error.to_string() }),
        };
        outcome["readsAsError"] = reads_as_error(&texts.join("\n")).into();
        outcome
    };
    json!({ "id": request["id"], "value": request["inputs"].as_array().unwrap().iter().map(read).collect::<Value>() })
}
