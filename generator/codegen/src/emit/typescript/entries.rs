//! The files that make the tools' modules a package, with one entry for Node and one that needs only `fetch`.

use serde_json::{Value, json};

use super::printer::{comment, string};
use super::{factory, function_doc};
use crate::emit::templates::render;
use crate::emit::{EmitError, Files, Package, manifest_text};
use crate::model::ServerModel;

const DEFAULT_NAME: &str = "mcp-sdk";
const DEFAULT_VERSION: &str = "0.1.0";
const OFFER_FUNCTIONS: [&str; 4] = ["listMcpResources", "listMcpResourceTemplates", "listMcpPrompts", "getMcpPrompt"];

/// The files at the top of the package, and the `fetch` entry's client.
pub(super) fn shared_files(servers: &[ServerModel], package: &Package) -> Result<Files, EmitError> {
    let names: Vec<_> = servers.iter().map(|server| server.name.as_str()).collect();
    let quoted: Vec<_> = names.iter().map(|name| string(name)).collect();
    let members =
        format!("closeMcp, configureMcp, toolbind, {}, {}", member(servers, "connect"), member(servers, "fake"));
    let offers = Value::from_iter(OFFER_FUNCTIONS.map(|name| (name, exported_name(servers, name))));
    let client =
        |root: &str, runtime: &str| json!({ "root": root, "runtime": runtime, "members": members, "names": offers });
    render_all([
        ("client.ts".into(), "client.ts", client(".", "runtime")),
        ("fetch/client.ts".into(), "client.ts", client("..", "runtime/web")),
        ("client-instance.ts".into(), "client-instance.ts", json!({ "names": quoted.join(", ") })),
        ("manifest.ts".into(), "manifest.ts", json!({ "servers": names })),
        ("package.json".into(), "package.json", json!({ "fields": package_fields(package) })),
        ("tsconfig.json".into(), "tsconfig.json", json!({})),
    ])
}

/// A server's manifest, the factories that its tools' modules import, and its module in the `fetch` entry.
pub(super) fn server_files(server: &ServerModel) -> Result<Files, EmitError> {
    let name = &server.name;
    let tools = server.tools.iter().map(|tool| {
        json!({
            "doc": comment(&function_doc(tool), ""),
            "function": tool.function_name(),
            "factory": factory(tool),
            "server": string(name),
            "wire": string(&tool.name),
        })
    });
    let tools: Vec<_> = tools.collect();
    render_all([
        (format!("manifests/{name}.ts"), "server-manifest.ts", json!({ "manifest": manifest_text(server) })),
        (format!("factories/{name}.ts"), "factories.ts", json!({ "server": name })),
        (format!("fetch/servers/{name}.ts"), "fetch-server.ts", json!({ "server": name, "tools": tools })),
    ])
}

/// Renders each path from its template and data.
fn render_all(files: impl IntoIterator<Item = (String, &'static str, Value)>) -> Result<Files, EmitError> {
    files
        .into_iter()
        .map(|(path, template, data)| Ok((path, render(&format!("typescript/{template}"), &data)?)))
        .collect()
}

/// The name under which `client.ts` exports one of the client's functions. A program may re-export that module beside a
/// server's with `export *`, so where a tool has the name, the function gets `Mcp` after it.
fn exported_name(servers: &[ServerModel], name: &str) -> String {
    let mut exported = name.to_owned();
    while servers.iter().flat_map(|server| &server.tools).any(|tool| tool.function_name() == exported) {
        exported += "Mcp";
    }
    exported
}

/// A function's place in the pattern that takes the client apart.
fn member(servers: &[ServerModel], name: &str) -> String {
    let exported = exported_name(servers, name);
    if exported == name { exported } else { format!("{name}: {exported}") }
}

/// The first lines of `package.json`. A package that the user has not named can be packed, but not published.
fn package_fields(package: &Package) -> Vec<String> {
    let fields = [
        ("name", Some(json!(package.npm.as_deref().unwrap_or(DEFAULT_NAME)))),
        ("version", Some(json!(package.version.as_deref().unwrap_or(DEFAULT_VERSION)))),
        ("description", package.description.as_deref().map(Value::from)),
        ("license", package.license.as_deref().map(Value::from)),
        ("private", package.npm.is_none().then_some(Value::Bool(true))),
    ];
    fields.into_iter().filter_map(|(key, value)| Some(format!("\"{key}\": {}", value?))).collect()
}
