//! The requests for resources and prompts. See ../README.md.

use serde_json::{Value, json};
use toolbind_runtime::layer::{Layers, Next, Operation};
use toolbind_runtime::{Error, Server};

pub async fn fetch(server: &Server, request: &Value) -> Result<Value, Error> {
    let max_tries = request["maxTries"].as_u64();
    let limit = move |mut operation: Operation, next: Next| async move {
        if let Some(tries) = max_tries {
            operation.set_max_tries(tries as u32);
        }
        next.run(operation).await
    };
    let server = server.with_first_layer(Layers::new().layer(limit).layer(crate::layers::of(request)));
    let text = |field: &str| request[field].as_str().unwrap();
    Ok(match text("op") {
        "read" => json!(server.read_resource(text("uri")).await?),
        "prompt" => json!(server.get_prompt(text("name"), &request["input"]).await?),
        _ => match text("method") {
            "resources/list" => json!(server.list_resources().await?),
            "resources/templates/list" => json!(server.list_resource_templates().await?),
            "prompts/list" => json!(server.list_prompts().await?),
            method => panic!("unknown list {method}"),
        },
    })
}
