//! One tool: its names, its types, and how it may be called.

use serde_json::{Value, json};

use super::diagnostic::Warning;
use super::doc::Doc;
use super::graph::{Graph, Kind, Object, TypeId};
use super::lock::ToolLock;
use super::names;
use super::paging::Paging;
use super::schema::{self, Role};
use crate::settings::{PagingSetting, ToolSettings};

/// A tool, as both languages see it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Tool {
    /// The name on the wire.
    pub name: String,
    /// How it pages, if it does.
    pub paging: Option<Paging>,
    pub(crate) method: String,
    pub(crate) function: String,
    pub(crate) doc: Doc,
    pub(crate) input: Root,
    /// After unwrapping. Any JSON, if the result is undeclared.
    pub(crate) output: Root,
    pub(crate) wrapped: bool,
    pub(crate) repeatable: bool,
    pub(crate) header_params: bool,
    read_only: bool,
    typed: bool,
}

/// The type of a tool's input or output.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub name: String,
    pub ty: TypeId,
    pub doc: Doc,
}

impl Tool {
    /// Whether the result's structure is known: more than a string or a free-form object.
    pub fn is_typed(&self) -> bool {
        self.typed
    }

    /// Whether the server says that the tool changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// The name of the TypeScript function.
    pub fn function_name(&self) -> &str {
        &self.function
    }

    /// The name of the TypeScript file, within the server's folder.
    pub fn file_name(&self) -> String {
        format!("{}.ts", self.function)
    }

    pub(super) fn read(
        name: &str,
        definition: &Value,
        names: &ToolLock,
        settings: &ToolSettings,
        graph: &mut Graph,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let present = |key: &str| definition.get(key).filter(|value| !value.is_null());
        let hint = |key: &str| definition["annotations"][key] == true;
        let read_only = hint("readOnlyHint");

        let mut doc = Doc::default();
        doc.add_text(definition["description"].as_str().or(definition["title"].as_str()).unwrap_or_default());
        if read_only {
            doc.add_note("read-only");
        } else if hint("destructiveHint") {
            doc.add_note("destructive");
        }

        let anything = json!({});
        let input_schema = present("inputSchema").unwrap_or(&anything);
        let input = read_input(graph, input_schema, &names.input, warnings);
        let output_schema = settings.output_schema.as_ref().or(present("outputSchema"));
        let (output, wrapped) = read_output(graph, output_schema.unwrap_or(&anything), &names.output, warnings);
        let paging = match &settings.paging {
            None => Paging::detect(name, read_only, graph, input.ty)
                .and_then(|found| found.with_declared_result(graph, output.ty)),
            Some(PagingSetting::Off) => None,
            Some(PagingSetting::Stated(paging)) => match paging.fault(graph, input.ty) {
                None => Some(paging.clone()),
                Some(fault) => {
                    warnings.push((String::new(), format!("the `paging` setting is ignored: {fault}")));
                    None
                }
            },
        };
        let typed = match graph[graph.non_null(output.ty)].kind {
            Kind::Any | Kind::String => false,
            Kind::Map(values) => graph[values].kind != Kind::Any,
            _ => true,
        };
        Self {
            name: name.to_owned(),
            paging,
            method: names::rust_method(&names.name),
            function: names::javascript(&names.name),
            doc,
            input,
            output,
            wrapped,
            repeatable: settings.repeatable.unwrap_or(read_only || hint("idempotentHint")),
            header_params: has_header_params(input_schema),
            read_only,
            typed,
        }
    }
}

fn read_input(graph: &mut Graph, schema: &Value, name: &str, warnings: &mut Vec<Warning>) -> Root {
    let ty = schema::read(graph, schema, "/inputSchema", Role::Input, warnings);
    if !matches!(graph[ty].kind, Kind::Object(_) | Kind::Union(_)) {
        warnings.push(("/inputSchema".into(), "does not describe an object; any arguments are accepted".into()));
        let rest = Some(graph.add_kind(Kind::Any));
        graph[ty].kind = Kind::Object(Object { fields: Vec::new(), rest });
    }
    Root { name: name.to_owned(), ty, doc: std::mem::take(&mut graph[ty].doc) }
}

/// The result's type, and whether it may arrive inside `{"result": ...}`.
fn read_output(graph: &mut Graph, schema: &Value, name: &str, warnings: &mut Vec<Warning>) -> (Root, bool) {
    let ty = schema::read(graph, schema, "/outputSchema", Role::Output, warnings);
    let mut root = Root { name: name.to_owned(), ty, doc: std::mem::take(&mut graph[ty].doc) };
    if let Kind::Object(Object { fields, .. }) = &graph[ty].kind
        && let [only] = &fields[..]
        && only.wire == "result"
        && only.required
    {
        root.ty = only.ty;
        root.doc.add(&only.doc);
        return (root, true);
    }
    let is_object = |id: &TypeId| matches!(graph[*id].kind, Kind::Object(_) | Kind::Map(_) | Kind::Any);
    let wrapped = match &graph[graph.non_null(ty)].kind {
        Kind::Union(members) => !members.iter().any(is_object),
        _ => !is_object(&graph.non_null(ty)),
    };
    (root, wrapped)
}

fn has_header_params(schema: &Value) -> bool {
    match schema {
        Value::Object(map) => map.contains_key("x-mcp-header") || map.values().any(has_header_params),
        Value::Array(list) => list.iter().any(has_header_params),
        _ => false,
    }
}
