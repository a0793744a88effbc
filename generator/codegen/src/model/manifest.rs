//! All that a runtime knows about a server, as JSON.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::ServerModel;
use super::graph::{Kind, TypeId};
use super::paging::CONVENTIONS;
use super::tool::Tool;

impl ServerModel {
    /// The manifest that both runtimes read. Fields that have their default are left out.
    pub fn manifest(&self) -> Value {
        let mut shapes = Shapes { model: self, named: IndexSet::new() };
        let tools: Vec<_> = self.tools.iter().map(|tool| shapes.tool(tool)).collect();
        let mut named = Vec::new();
        while let Some(&id) = shapes.named.get_index(named.len()) {
            named.push(shapes.expanded(id));
        }
        let pages = self.tools.iter().any(|tool| tool.paging.is_some());
        present([
            ("format", json!(1)),
            ("name", json!(self.name)),
            ("endpoint", json!(self.endpoint)),
            ("protocolVersion", json!(self.protocol_version)),
            ("reconnect", json!(self.settings.reconnect)),
            ("timeoutMs", json!(self.settings.timeout_ms)),
            ("maxTries", json!(self.settings.max_tries)),
            ("errorText", json!(self.settings.error_text)),
            ("inheritEnv", json!(self.settings.inherit_env)),
            ("tools", Value::Array(tools)),
            ("shapes", Value::Array(named)),
            ("conventions", json!(pages.then_some(&CONVENTIONS.replies))),
        ])
    }
}

struct Shapes<'a> {
    model: &'a ServerModel,
    named: IndexSet<TypeId>,
}

impl Shapes<'_> {
    fn tool(&mut self, tool: &Tool) -> Value {
        let flag = |set: bool| json!(set.then_some(true));
        let output = &self.model.graph[tool.output.ty];
        let declared = output.kind != Kind::Any && !output.learned;
        present([
            ("name", json!(tool.name)),
            ("function", json!(tool.function)),
            ("readOnly", flag(tool.is_read_only())),
            ("readOnlyIsSet", flag(self.model.settings.read_only(&tool.name).is_some())),
            ("repeatable", flag(tool.repeatable)),
            ("wrapped", flag(tool.wrapped)),
            ("jsonText", flag(tool.json_text)),
            ("format", json!(tool.format)),
            ("errorText", json!(tool.error_text)),
            ("headerParams", flag(tool.header_params)),
            ("requiresTask", flag(tool.requires_task)),
            ("allowsTask", flag(tool.allows_task)),
            ("wantsTask", flag(tool.wants_task)),
            ("output", json!(declared.then(|| self.shape(tool.output.ty)))),
            ("paging", json!(tool.paging)),
        ])
    }

    fn shape(&mut self, id: TypeId) -> Value {
        match self.model.graph[id].kind {
            Kind::Object(_) | Kind::Union(_) | Kind::Tuple(_) => {
                json!({ "ref": self.named.insert_full(self.model.typescript.class(id)).0 })
            }
            _ => self.expanded(id),
        }
    }

    fn expanded(&mut self, id: TypeId) -> Value {
        match &self.model.graph[id].kind {
            Kind::Any | Kind::Never => json!("any"),
            Kind::Null => json!("null"),
            Kind::Boolean | Kind::Literal(Value::Bool(_)) => json!("boolean"),
            Kind::Integer => json!("integer"),
            Kind::Literal(value) if value.is_i64() => json!("integer"),
            Kind::Number | Kind::Literal(_) => json!("number"),
            Kind::String | Kind::Enum { .. } => json!("string"),
            Kind::Nullable(inner) => json!({ "union": [self.shape(*inner), "null"] }),
            Kind::Array(item) => json!({ "array": self.shape(*item) }),
            Kind::Map(values) => json!({ "object": [], "rest": self.shape(*values) }),
            Kind::Tuple(items) => json!({ "tuple": items.iter().map(|id| self.shape(*id)).collect::<Vec<_>>() }),
            Kind::Union(members) => {
                json!({ "union": members.iter().map(|id| self.shape(*id)).collect::<IndexSet<_>>() })
            }
            Kind::Object(object) => {
                let fields =
                    object.fields.iter().map(|field| json!([field.wire, self.shape(field.ty), field.required]));
                present([("object", fields.collect()), ("rest", json!(object.rest.map(|id| self.shape(id))))])
            }
        }
    }
}

fn present<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let entries = entries.into_iter().filter(|(_, value)| !value.is_null());
    Value::Object(entries.map(|(key, value)| (key.to_owned(), value)).collect::<Map<_, _>>())
}
