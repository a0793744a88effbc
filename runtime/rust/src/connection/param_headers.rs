//! Arguments marked `x-mcp-header`, which MCP 2026-07-28 requires to be sent as HTTP headers too.

use std::collections::HashMap;

use http::HeaderName;
use serde_json::{Map, Value};

use crate::{ErrorKind, fault::Fault};

/// For each tool, its marked arguments, or why its marks are invalid.
pub(super) struct ParamHeaders(HashMap<String, Result<Vec<Marked>, String>>);

struct Marked {
    path: Vec<String>,
    header: String,
}

impl ParamHeaders {
    pub fn from_tools(tools: &[Value]) -> Self {
        let marks = tools.iter().filter_map(|tool| {
            let mut marked = Vec::new();
            let collected = collect(&tool["inputSchema"], &[], &mut marked);
            Some((tool["name"].as_str()?.to_owned(), collected.map(|()| marked)))
        });
        Self(marks.collect())
    }

    pub fn of(&self, tool: &str, arguments: &Map<String, Value>) -> Result<Vec<(String, String)>, Fault> {
        let marked = match self.0.get(tool) {
            None => return Ok(Vec::new()),
            Some(Ok(marked)) => marked,
            Some(Err(cause)) => {
                return Err(Fault::fatal(ErrorKind::Protocol, format!("MCP forbids calling this tool: {cause}")));
            }
        };
        let header = |Marked { path, header }: &Marked| {
            let (first, rest) = path.split_first()?;
            let text = match rest.iter().try_fold(arguments.get(first)?, |value, key| value.get(key))? {
                Value::String(text) => text.clone(),
                scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
                _ => return None,
            };
            Some((format!("Mcp-Param-{header}"), text))
        };
        Ok(marked.iter().filter_map(header).collect())
    }
}

fn collect(schema: &Value, parent: &[String], marked: &mut Vec<Marked>) -> Result<(), String> {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = [parent, std::slice::from_ref(name)].concat();
        collect(property, &path, marked)?;
        let Some(mark) = property.get("x-mcp-header") else { continue };
        let header = mark.as_str().filter(|header| HeaderName::try_from(*header).is_ok());
        let header = header.ok_or_else(|| format!("the `x-mcp-header` of `{name}` is not a header name"))?;
        if marked.iter().any(|earlier| earlier.header.eq_ignore_ascii_case(header)) {
            return Err(format!("two arguments have the `x-mcp-header` {header}"));
        }
        if !matches!(property["type"].as_str(), Some("string" | "integer" | "boolean")) {
            return Err(format!("`{name}` has an `x-mcp-header`, but is not a string, an integer or a boolean"));
        }
        marked.push(Marked { path, header: header.to_owned() });
    }
    Ok(())
}
