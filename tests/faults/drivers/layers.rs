//! The layers that a case can ask for. See ../README.md.

use std::time::Duration;

use serde_json::{Value, json};
use toolbind_runtime::Error;
use toolbind_runtime::layer::{Layer, Layers, Next, Operation, OperationKind, Response};

pub fn of(request: &Value) -> Layers {
    request["layers"].as_array().into_iter().flatten().cloned().map(Described).fold(Layers::new(), Layers::layer)
}

/// An object with one key, which says what the layer does.
struct Described(Value);

impl Layer for Described {
    async fn call(&self, mut operation: Operation, next: Next) -> Result<Response, Error> {
        let (action, value) = self.0.as_object().unwrap().iter().next().unwrap();
        match action.as_str() {
            "tag" => {
                let via = operation.arguments().get("via").and_then(Value::as_str).unwrap_or_default();
                let via = format!("{via}{}", value.as_str().unwrap());
                operation.arguments_mut().insert("via".to_owned(), via.into());
            }
            "answer" => return Ok(Response::new(value.clone())),
            "fail" => return Err(Error::new(serde_json::from_value(value.clone()).unwrap(), "stopped by a layer")),
            "waitMs" => tokio::time::sleep(Duration::from_millis(value.as_u64().unwrap())).await,
            "twice" => drop(next.run(operation.clone()).await?),
            "report" if operation.kind() == OperationKind::Resource => {
                return Ok(Response::new(json!({ "contents": [{ "uri": operation.name(), "text": "resource" }] })));
            }
            "report" => {
                let result = next.run(operation.clone()).await?.into_json();
                return Ok(Response::structured(json!({
                    "kind": "tool",
                    "name": operation.name(),
                    "arguments": operation.arguments(),
                    "readOnly": operation.is_read_only(),
                    "result": result,
                })));
            }
            other => panic!("unknown layer {other}"),
        }
        next.run(operation).await
    }
}
