//! The SDK's README, with an example from its own tools.

use serde_json::{Value, json};

use super::{EmitError, EmitOptions, Package, rust, templates, typescript};
use crate::model::graph::Kind;
use crate::model::names::capitals;
use crate::model::{ServerModel, Tool};

pub(super) fn readme(servers: &[ServerModel], options: &EmitOptions, package: &Package) -> Result<String, EmitError> {
    let rows = servers.iter().map(|server| {
        let variable = format!("{}_MCP_URL", capitals(&server.name));
        json!({ "name": server.name, "tools": server.tools.len(), "variable": variable })
    });
    let tools = servers.iter().flat_map(|server| server.tools.iter().map(move |tool| (server, tool)));
    let candidates = tools.filter_map(|(server, tool)| Some((server, tool, sample_arguments(server, tool)?)));
    let best =
        candidates.min_by_key(|(_, tool, arguments)| (!tool.is_read_only(), tool.paging.is_none(), arguments.len()));
    let mut examples = Vec::new();
    if let Some((server, tool, arguments)) = best {
        examples.push(json!({
            "server": server.name,
            "namespace": server.global_name(),
            "function": tool.function_name(),
            "paged": tool.paging.is_some(),
            "input": typescript::object_literal(&arguments),
            "rust": rust::example(server, tool, &arguments)?,
        }));
    }
    let EmitOptions { rust, typescript, .. } = options;
    let data = json!({
        "servers": Vec::from_iter(rows),
        "rust": rust,
        "typescript": typescript,
        "examples": examples,
        "npm": package.npm.as_deref().unwrap_or("mcp-sdk"),
        "endpoint": package.endpoint,
    });
    templates::render("README.md", &data)
}

/// Example values for the arguments of the input's `new`, if they are all strings, numbers or booleans.
fn sample_arguments<'a>(server: &'a ServerModel, tool: &Tool) -> Option<Vec<(&'a str, Value)>> {
    let structure = server.rust.structure(&tool.input.name)?;
    let object = server.graph.object(tool.input.ty)?;
    if structure.fields.iter().any(|field| field.preset.is_some()) {
        return None;
    }
    let arguments = structure.arguments.iter().map(|&position| {
        let field = object.field(&structure.fields[position?].wire)?;
        let value = match server.graph[field.ty].kind {
            Kind::String => json!("example"),
            Kind::Integer => json!(1),
            Kind::Number => json!(1.0),
            Kind::Boolean => json!(false),
            _ => return None,
        };
        Some((field.wire.as_str(), value))
    });
    arguments.collect()
}
