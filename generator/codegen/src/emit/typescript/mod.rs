//! Generates the `typescript/` folder, with one file for each tool.

mod entries;
mod printer;
mod reading;

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use self::printer::{Printer, comment, key, string};
pub use self::reading::Declarations;
use super::templates::render;
use super::{EmitError, Files, Package, add_copies, parallel};
use crate::model::doc::Doc;
use crate::model::graph::TypeId;
use crate::model::{LEARNED, Root, ServerModel, Tool};

const RUNTIME: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/typescript_runtime.rs"));

#[derive(Serialize)]
struct TypeDeclaration {
    doc: String,
    name: String,
    body: String,
}

pub(super) fn add_files(files: &mut Files, servers: &[ServerModel], package: &Package) -> Result<(), EmitError> {
    add_copies(files, "typescript/runtime", RUNTIME);
    let mut parts = parallel::map(servers, |server| server.tools.len(), server_files);
    parts.push(entries::shared_files(servers, package));
    for part in parts {
        files.extend(part?.into_iter().map(|(path, text)| (format!("typescript/{path}"), text)));
    }
    Ok(())
}

/// All that an SDK has for one server. None of it imports another server's files, so a bundle can do without those.
fn server_files(server: &ServerModel) -> Result<Files, EmitError> {
    let mut files = tool_modules(server, &format!("factories/{}", server.name), |_| true)?;
    files.extend(entries::server_files(server)?);
    Ok(files)
}

/// The folder `servers/NAME/`, with the tools that are `wanted`. It imports only `client.js`.
pub fn server_modules(server: &ServerModel, wanted: impl Fn(&Tool) -> bool) -> Result<Files, EmitError> {
    tool_modules(server, "client", wanted)
}

/// The folder `servers/NAME/`, whose files take `tool` and `pagedTool` from the module `factories`.
fn tool_modules(server: &ServerModel, factories: &str, wanted: impl Fn(&Tool) -> bool) -> Result<Files, EmitError> {
    let mut files = Files::new();
    let mut add = |name: &str, text: String| files.insert(format!("servers/{}/{name}", server.name), text);
    let mut modules = Vec::new();
    for tool in server.tools.iter().filter(|tool| wanted(tool)) {
        add(&tool.file_name(), tool_file(server, tool, factories)?);
        modules.push(tool.function_name());
    }
    let mut printer = Printer::new(server);
    let types: Vec<_> = server.typescript.shared().iter().filter_map(|&id| named(&mut printer, id)).collect();
    if !types.is_empty() {
        let types = with_former_names(server, types);
        add("types.ts", render("typescript/types.ts", &json!({ "types": types }))?);
        modules.push("types");
    }
    add("index.ts", render("typescript/index.ts", &json!({ "modules": modules }))?);
    Ok(files)
}

/// The declarations of `client.js` that those modules need in order to be type-checked, without Node's types or any
/// package.
pub fn client_types() -> Files {
    let mut files = Files::from([("client.d.ts".to_owned(), include_str!("client.d.ts").to_owned())]);
    let standalone = RUNTIME.iter().filter(|(name, _)| matches!(*name, "error.ts" | "types.ts"));
    add_copies(&mut files, "runtime", &standalone.copied().collect::<Vec<_>>());
    files
}

/// One tool's function with every type that it needs, as the body of a `declare namespace`.
pub fn typescript_declarations(server: &ServerModel, tool: &Tool) -> Result<String, EmitError> {
    let mut printer = Printer::new(server);
    let needs_input =
        server.graph.object(tool.input.ty).is_none_or(|input| input.fields.iter().any(|field| field.required));
    let parameter = format!("input{}: {}", if needs_input { "" } else { "?" }, tool.input.name);
    let data = json!({
        "types": declarations(&mut printer, tool, &BTreeSet::new()),
        "doc": comment(&tool.doc, ""),
        "function": tool.function_name(),
        "parameter": parameter,
        "output": tool.output.name,
        "forms": other_forms(&mut printer, tool, &parameter, &tool.output.name, tool.data_type_name()),
    });
    render("typescript/declarations.ts", &data)
}

fn tool_file(server: &ServerModel, tool: &Tool, factories: &str) -> Result<String, EmitError> {
    let shared = server.typescript.shared();
    let mut printer = Printer::new(server);
    let types = with_former_names(server, declarations(&mut printer, tool, shared));
    let generics = generics(&mut printer, tool);
    let imports: BTreeSet<_> =
        printer.mentioned.intersection(shared).filter_map(|&id| server.typescript.name(id)).collect();
    let data = json!({
        "factory": factory(tool),
        "factories": factories,
        "imports": Vec::from_iter(imports).join(", "),
        "types": types,
        "doc": comment(&function_doc(tool), ""),
        "function": tool.function_name(),
        "generics": generics.join(", "),
        "server": string(&server.name),
        "wire": string(&tool.name),
    });
    render("typescript/tool.ts", &data)
}

fn factory(tool: &Tool) -> &'static str {
    if tool.paging.is_some() { "pagedTool" } else { "tool" }
}

/// Follows each type with an alias for every name that it had before, so that programs which use one still compile.
fn with_former_names(server: &ServerModel, types: Vec<TypeDeclaration>) -> Vec<TypeDeclaration> {
    let mut all = Vec::new();
    for declaration in types {
        let name = declaration.name.clone();
        all.push(declaration);
        all.extend(server.typescript.former_names(&name).iter().map(|former| TypeDeclaration {
            doc: format!("/** @deprecated Use `{name}`. */\n"),
            name: former.clone(),
            body: name.clone(),
        }));
    }
    all
}

/// The type arguments of `tool` or `pagedTool`.
fn generics(printer: &mut Printer<'_>, tool: &Tool) -> Vec<String> {
    let mut generics = vec![printer.root_name(&tool.input), printer.root_name(&tool.output)];
    generics.extend(item_type(printer, tool));
    if let Some(data) = &tool.data {
        generics.push(printer.root_name(&data.root));
        let page = tool.page_data(&printer.server.graph).unwrap_or(&tool.output);
        generics.extend(tool.paging.is_some().then(|| page.name.clone()));
        generics.extend(data.format.as_deref().map(string));
    }
    generics
}

/// The tool's doc, and the form of the call that gives its learned data.
fn function_doc(tool: &Tool) -> Doc {
    let mut doc = tool.doc.clone();
    if let Some(data) = &tool.data {
        let options = data.format.as_ref().map(|format| format!(", {{ format: {} }}", string(format)));
        doc.add_text(&format!("`.data(input{})` gives `{}`.", options.unwrap_or_default(), data.root.name));
    }
    doc
}

/// The namespace that declares `data`, `items` and `pages`, as far as they have types. The input's `parameter`,
/// the `output` and the `data` come as the caller has written them.
fn other_forms(printer: &mut Printer<'_>, tool: &Tool, parameter: &str, output: &str, data: Option<&str>) -> String {
    let parameters = match tool.data.as_ref().and_then(|data| data.format.as_deref()) {
        // A required parameter can't follow an optional one.
        Some(format) => {
            let input = parameter.trim_start_matches("input").trim_start_matches('?');
            format!("input{input}, options: {{ format: {} }}", string(format))
        }
        None => parameter.to_owned(),
    };
    let mut forms = Vec::from_iter(data.map(|data| format!("function data({parameters}): Promise<{data}>")));
    if let Some(item) = item_type(printer, tool) {
        let page = data.filter(|_| tool.page_data(&printer.server.graph).is_some()).unwrap_or(output);
        forms.push(format!("function items({parameters}): AsyncIterable<{item}>"));
        forms.push(format!("function pages({parameters}): AsyncIterable<{page}>"));
    }
    if forms.is_empty() {
        String::new()
    } else {
        format!("namespace {} {{ {} }}", tool.function_name(), forms.join("; "))
    }
}

/// Declares a tool's input, output and data, then the named types that they need, except those declared `elsewhere`.
fn declarations(printer: &mut Printer<'_>, tool: &Tool, elsewhere: &BTreeSet<TypeId>) -> Vec<TypeDeclaration> {
    let server = printer.server;
    let mut types: Vec<_> = tool.roots().filter_map(|own| root(printer, own)).collect();
    let within = server.typescript.named_within(&server.graph, tool);
    types.extend(within.difference(elsewhere).filter_map(|&id| named(printer, id)));
    types
}

fn root(printer: &mut Printer<'_>, root: &Root) -> Option<TypeDeclaration> {
    (printer.server.typescript.name(root.ty) != Some(&root.name)).then(|| TypeDeclaration {
        doc: comment(&root.doc, ""),
        name: root.name.clone(),
        body: printer.reference(root.ty, ""),
    })
}

fn named(printer: &mut Printer<'_>, id: TypeId) -> Option<TypeDeclaration> {
    let server = printer.server;
    let name = server.typescript.name(id)?;
    let mut doc = Doc::default();
    doc.add(&server.graph[id].doc);
    if server.graph[id].learned {
        doc.add_text(LEARNED);
    }
    if let Some(root) = server.typescript.root_doc(id) {
        doc.add(root);
    }
    Some(TypeDeclaration { doc: comment(&doc, ""), name: name.to_owned(), body: printer.definition(id, "") })
}

fn item_type(printer: &mut Printer<'_>, tool: &Tool) -> Option<String> {
    let item = tool.item_type(&printer.server.graph);
    tool.paging.is_some().then(|| item.map_or("any".to_owned(), |item| printer.reference(item, "")))
}

/// Arguments as a script writes them; nothing if there are none.
pub(super) fn object_literal(entries: &[(&str, Value)]) -> String {
    let entries = entries
        .iter()
        .map(|(wire, value)| format!("{}: {}", key(wire), value.as_str().map_or(value.to_string(), string)));
    match entries.collect::<Vec<_>>().join(", ") {
        nothing if nothing.is_empty() => nothing,
        entries => format!("{{ {entries} }}"),
    }
}
