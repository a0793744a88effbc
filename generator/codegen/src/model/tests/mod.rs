//! Tables of catalogs, and what the model must make of them.

mod catalogs;
mod coverage;
mod evolution;
mod naming;
mod paging;
mod random;
mod schemas;
mod tools;

use serde_json::{Value, json};

use super::graph::{Kind, TypeId};
use super::{ModelInput, ServerLock, ServerModel, build};
use crate::catalog::Catalog;

fn model_with(tools: Value, settings: Value, lock: &ServerLock) -> ServerModel {
    let catalog = &Catalog::parse(&tools.to_string()).unwrap();
    let settings = &serde_json::from_value(settings).unwrap();
    // Through text, as between two runs.
    let lock = &serde_json::from_str(&serde_json::to_string(lock).unwrap()).unwrap();
    build(ModelInput { name: "test", catalog, endpoint: None, settings, lock, learned: &Default::default() })
}

fn model(tools: Value) -> ServerModel {
    model_with(tools, json!({}), &ServerLock::default())
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

/// A type in short. `^` is a type that encloses itself.
fn sketch(model: &ServerModel, id: TypeId, enclosing: &[TypeId]) -> String {
    let class = model.typescript.class(id);
    if enclosing.contains(&class) {
        return "^".into();
    }
    let inner = |id: &TypeId| sketch(model, *id, &[enclosing, &[class]].concat());
    let list = |ids: &[TypeId], separator| ids.iter().map(inner).collect::<Vec<_>>().join(separator);
    match &model.graph[id].kind {
        Kind::Literal(value) => value.to_string(),
        Kind::Enum { values, open } => format!("<{}{}>", values.join(" "), if *open { " .." } else { "" }),
        Kind::Nullable(id) => format!("{}|null", inner(id)),
        Kind::Array(id) => format!("[{}]", inner(id)),
        Kind::Map(id) => format!("map({})", inner(id)),
        Kind::Tuple(ids) => format!("({})", list(ids, ", ")),
        Kind::Union(ids) => list(ids, "|"),
        Kind::Object(object) => {
            let mark = |required| if required { "" } else { "?" };
            let fields = object.fields.iter().map(|f| format!("{}{}: {}", f.wire, mark(f.required), inner(&f.ty)));
            let rest = object.rest.iter().map(|id| format!("*: {}", inner(id)));
            format!("{{{}}}", fields.chain(rest).collect::<Vec<_>>().join(", "))
        }
        scalar => format!("{scalar:?}").to_lowercase(),
    }
}
