//! Finds the server and the tool that a typed `SERVER.TOOL` means.

use toolbind_codegen::model::{Tool, server_slug};
use toolbind_gateway::BoundServer;
use toolbind_project::source::{self, Origin, ServerEntry};

use super::failure::Failure;

const SUGGESTIONS: usize = 3;

pub(super) fn pick_server(mut entries: Vec<ServerEntry>, name: &str) -> Result<ServerEntry, Failure> {
    let named = entries.iter().position(|entry| without_server(name, &entry.name).is_some());
    match (named.or((entries.len() == 1).then_some(0)), name.split_once('.')) {
        (Some(index), _) => Ok(entries.swap_remove(index)),
        (None, None) if entries.iter().any(|entry| entry.name == name) => {
            Err(Failure::usage(format!("`{name}` is a server, not a tool"))
                .help(format!("write {name}.TOOL; `toolbind search --server {name}` lists its tools")))
        }
        (None, None) if !entries.is_empty() => {
            Err(Failure::usage(format!("`{name}` does not say which server it is on"))
                .help(format!("write SERVER.TOOL, such as {}.{name}", entries[0].name)))
        }
        (None, parts) => Err(source::unknown_server(parts.map_or(name, |parts| parts.0), &entries).into()),
    }
}

/// The tool's part of `name`, if `name` starts with this server.
fn without_server<'a>(name: &'a str, server: &str) -> Option<&'a str> {
    name.split_once('.').filter(|(head, _)| server_slug(head) == server).map(|(_, tool)| tool)
}

/// Finds a tool by its wire name or, failing that, its function name. A wire name may have dots, so `name` is also
/// tried whole.
pub(super) fn find_tool<'a>(bound: &'a BoundServer, name: &str) -> Option<&'a Tool> {
    without_server(name, &bound.name).into_iter().chain([name]).find_map(|name| {
        let by_wire_name = bound.tools.iter().find(|tool| tool.name == name);
        by_wire_name
            .or_else(|| bound.tools.iter().find(|tool| tool.function_name() == name || tool.method_name() == name))
    })
}

pub(super) fn unknown_tool(entry: &ServerEntry, bound: &BoundServer, name: &str) -> Failure {
    let server = &bound.name;
    let name = without_server(name, server).unwrap_or(name);
    let wanted = name.to_lowercase();
    let likeness = |tool: &&Tool| strsim::sorensen_dice(&wanted, &tool.name.to_lowercase());
    let mut tools: Vec<(f64, &Tool)> = bound.tools.iter().map(|it| (likeness(&it), it)).collect();
    tools.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest = tools.iter().take(SUGGESTIONS).map(|(_, tool)| format!("{server}.{}", tool.name));

    let mut failure = Failure::usage(format!("server `{server}` has no tool `{name}`"));
    if !tools.is_empty() {
        failure = failure.detail("nearest", nearest.collect::<Vec<_>>().join(", "));
    }
    match entry.origin {
        Origin::Sdk(_) => failure.help("if the tool is new, run `toolbind generate` first"),
        _ => failure,
    }
}
