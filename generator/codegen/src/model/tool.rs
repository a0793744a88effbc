//! One tool: its names, its types, and how it may be called.

use serde_json::{Value, json};

use super::data::{LearnedData, may_wrap_text};
use super::diagnostic::Warning;
use super::doc::Doc;
use super::graph::{Graph, Kind, Object, TypeId};
use super::lock::ServerLock;
use super::names;
use super::output::Output;
use super::paging::Paging;
use super::schema::{self, Role};
use super::subject::Subject;
use crate::learn::ToolShapes;
use crate::settings::{PagingSetting, ResultFormat, ToolSettings};

/// A tool, as both languages see it.
#[derive(Debug, Clone)]
pub struct Tool {
    /// The name on the wire.
    pub name: String,
    /// How it pages, if it does.
    pub paging: Option<Paging>,
    pub(crate) method: String,
    pub(crate) function: String,
    pub(crate) doc: Doc,
    pub(crate) input: Root,
    /// The result's type, without any `{"result": ...}` wrapper. Any JSON if it is neither declared nor learned.
    pub(crate) output: Root,
    /// The type of `.data()`, if that was learned and is not the result's type.
    pub(crate) data: Option<LearnedData>,
    pub(crate) wrapped: bool,
    pub(crate) json_text: bool,
    /// The `format` setting.
    pub(crate) format: Option<ResultFormat>,
    /// The tool's own `errorText` setting.
    pub(crate) error_text: Option<bool>,
    pub(crate) repeatable: bool,
    pub(crate) header_params: bool,
    /// The server runs it only as an MCP task.
    pub(crate) requires_task: bool,
    /// The server lists a task as optional for it.
    pub(crate) allows_task: bool,
    /// The setting `task` asks for one.
    pub(crate) wants_task: bool,
    read_only: bool,
    typed: bool,
    can_learn: bool,
    can_learn_data: bool,
    needs_arguments: bool,
}

/// The type of a tool's input, output or data.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub name: String,
    pub ty: TypeId,
    pub doc: Doc,
}

impl Tool {
    /// The name of its Rust method.
    pub fn method_name(&self) -> &str {
        &self.method
    }

    /// The names of its input type and its output type.
    pub fn type_names(&self) -> [&str; 2] {
        [&self.input.name, &self.output.name]
    }

    /// The name of the type of its `.data()`, if it has one of its own.
    pub fn data_type_name(&self) -> Option<&str> {
        self.data.as_ref().map(|data| data.root.name.as_str())
    }

    /// Whether the result's structure is known: more than a string or a free-form object.
    pub fn is_typed(&self) -> bool {
        self.typed || self.data.is_some()
    }

    /// Whether the result's type may be learned from replies, because no schema describes its contents.
    pub fn can_learn(&self) -> bool {
        self.can_learn
    }

    /// Whether the type of its `.data()` may be learned from replies.
    pub fn can_learn_data(&self) -> bool {
        self.can_learn_data
    }

    /// Whether its schema may refuse `{}`.
    pub fn needs_arguments(&self) -> bool {
        self.needs_arguments
    }

    /// Whether the tool changes nothing, by its `readOnly` setting or else by what its server says.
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

    /// Its input, its output and then any learned data.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &Root> + Clone {
        [&self.input, &self.output].into_iter().chain(self.data.as_ref().map(|data| &data.root))
    }

    /// The type of a page, if that is the learned data and not the result. A declared result keeps its type.
    pub(crate) fn page_data(&self, graph: &Graph) -> Option<&Root> {
        let output = &graph[self.output.ty];
        let is_declared = output.kind != Kind::Any && !output.learned;
        self.data.as_ref().filter(|data| data.paging.is_some() && !is_declared).map(|data| &data.root)
    }

    /// The type that holds a paged tool's items, and how to find them in it.
    pub(crate) fn item_holder(&self) -> Option<(&Root, &Paging)> {
        let in_data = self.data.as_ref().and_then(|data| Some((&data.root, data.paging.as_ref()?)));
        in_data.or(self.paging.as_ref().map(|paging| (&self.output, paging)))
    }

    /// The type of a paged tool's items, if it is known.
    pub(crate) fn item_type(&self, graph: &Graph) -> Option<TypeId> {
        let (holder, paging) = self.item_holder()?;
        paging.item_type(graph, holder.ty)
    }

    pub(super) fn read(
        name: &str,
        definition: &Value,
        lock: &mut ServerLock,
        settings: &ToolSettings,
        learned: Option<&ToolShapes>,
        graph: &mut Graph,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let names = lock.tools.get_mut(name).expect("every tool has been named");
        let present = |key: &str| definition.get(key).filter(|value| !value.is_null());
        let hint = |key: &str| definition["annotations"][key] == true;
        let read_only = settings.read_only.unwrap_or(hint("readOnlyHint"));
        // MCP gives `idempotentHint` a meaning only on a tool that its server does not mark read-only.
        let is_idempotent = hint("idempotentHint") && !hint("readOnlyHint");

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
        let needs_arguments =
            graph.object(input.ty).is_none_or(|object| object.fields.iter().any(|field| field.required))
                || input.doc.notes().any(|note| note.starts_with("needs "))
                || input_schema["minProperties"].as_u64().is_some_and(|least| least > 0);
        let stated = settings.output_schema.as_ref();
        let mut output = Output::declared(graph, stated, present("outputSchema"), &names.output, warnings);
        let paging = match &settings.paging {
            None => Paging::detect(name, read_only, graph, input.ty)
                .and_then(|found| {
                    // With a `format`, the list may be in a text field of the declared result.
                    let in_text = (settings.format.is_some() && stated.is_none()).then(|| found.clone());
                    found.with_declared_result(graph, output.root.ty).or(in_text)
                })
                .map(|found| with_locked_items(found, graph, output.root.ty, &mut names.items)),
            Some(PagingSetting::Off) => None,
            Some(PagingSetting::Stated(paging)) => match paging.fault(graph, input.ty) {
                None => Some(paging.clone()),
                Some(fault) => {
                    warnings.push((String::new(), format!("the `paging` setting is ignored: {fault}")));
                    None
                }
            },
        };
        let may_hide_data = output.can_learn || (stated.is_none() && may_wrap_text(graph, output.root.ty, settings));
        // One file says nothing about the next, unless the user has said that all are of one format.
        let is_steady = settings.format.is_some() || Subject::of(name, graph, input.ty) != Subject::Anything;
        // Apply the learned shape only after paging is decided, so that samples can't change how a tool pages.
        if let Some(shapes) = learned {
            output.learn(graph, shapes, warnings);
        }
        let Output { root: output, wrapped, json_text, can_learn } = output;
        if graph[output.ty].learned {
            doc.add_note("learned result type");
        }
        let typed = match graph[graph.non_null(output.ty)].kind {
            Kind::Any | Kind::String => false,
            Kind::Map(values) => graph[values].kind != Kind::Any,
            _ => true,
        };
        let mut tool = Self {
            name: name.to_owned(),
            paging,
            method: names::rust_method(&names.name),
            function: names::javascript(&names.name),
            doc,
            input,
            output,
            data: None,
            wrapped,
            json_text,
            format: settings.format,
            error_text: settings.error_text,
            repeatable: settings.repeatable.unwrap_or(read_only || is_idempotent),
            header_params: has_header_params(input_schema),
            requires_task: definition["execution"]["taskSupport"] == "required",
            allows_task: definition["execution"]["taskSupport"] == "optional",
            wants_task: settings.task == Some(true),
            read_only,
            typed,
            can_learn,
            can_learn_data: may_hide_data && is_steady,
            needs_arguments,
        };
        if let Some(shapes) = learned.filter(|_| tool.can_learn_data) {
            tool.data = LearnedData::read(&tool, shapes, settings, lock, graph, warnings);
        }
        tool
    }
}

/// Keeps paging through the list that the lock records, if the result has gained a second list and become ambiguous.
fn with_locked_items(mut paging: Paging, graph: &Graph, output: TypeId, locked: &mut Option<String>) -> Paging {
    if paging.items.is_none() && locked.is_some() {
        let as_before = Paging { items: locked.clone(), ..paging.clone() };
        if as_before.item_type(graph, output).is_some() {
            paging = as_before;
        }
    }
    locked.clone_from(&paging.items);
    paging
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

fn has_header_params(schema: &Value) -> bool {
    match schema {
        Value::Object(map) => map.contains_key("x-mcp-header") || map.values().any(has_header_params),
        Value::Array(list) => list.iter().any(has_header_params),
        _ => false,
    }
}
