//! The servers, tools and modules that a script can name.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::channel::{self, Channel};
use super::script::{Import, NameOwner, NameUse, Script};
use crate::names::nearest;
use crate::protocol::{Answer, Failure, FailureKind, FromWorker, ServerName, ToolName};

/// The values that `client.js` exports. On Node it has more, such as `connect`, which only a host program may use.
const CLIENT: [&str; 8] =
    ["McpError", "callMcpTool", "closeMcp", "configureMcp", "pagedTool", "readMcpResource", "tool", "toolbind"];
/// More of them. A server of the same name takes the global's place.
const OFFERS: [&str; 4] = ["getMcpPrompt", "listMcpPrompts", "listMcpResourceTemplates", "listMcpResources"];
/// The functions of the global `toolbind`.
const TOOLBIND: [&str; 3] = ["parse", "store", "load"];
const TOOLBIND_HELP: &str =
    "it has only `parse(text, format?)`, `store(value)` and `load(handle)`; a tool has `.data()` and `.text()`";

pub(super) struct ScriptNames {
    servers: Vec<ServerName>,
    /// Each server's tools, fetched from the host when first needed. `None` means that the server is unavailable.
    tools: HashMap<String, Option<Vec<ToolName>>>,
}

/// The module that an import names. Without a server it is `client.js`; with only a server it is that server's index.
#[derive(Default, Serialize)]
pub(super) struct Module {
    server: Option<String>,
    function: Option<String>,
}

impl ScriptNames {
    pub fn new(servers: Vec<ServerName>) -> Self {
        Self { servers, tools: HashMap::new() }
    }

    pub fn tools(&mut self, server: &str, channel: &mut Channel) -> Option<&[ToolName]> {
        self.fetch([server], channel);
        self.tools.get(server)?.as_deref()
    }

    pub fn resolve(&mut self, specifier: &str, channel: &mut Channel) -> Result<Module, Failure> {
        let module = self.locate(specifier)?;
        if let Module { server: Some(server), function: Some(function) } = &module {
            self.fetch([server.as_str()], channel);
            self.function(server, function)?;
        }
        Ok(module)
    }

    /// Whether a global is a server, or a function of the client.
    pub fn has_global(&self, name: &str) -> bool {
        CLIENT.contains(&name) || OFFERS.contains(&name) || self.servers.iter().any(|server| server.global == name)
    }

    /// Checks that every server, tool and import that the script names exists, and returns the servers that it uses.
    pub fn check(
        &mut self,
        script: &Script,
        channel: &mut Channel,
        is_global: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Failure> {
        let mut used = BTreeSet::new();
        for (specifier, offset) in &script.specifiers {
            used.extend(self.locate(specifier).map_err(|failure| failure.at(*offset))?.server);
        }
        for ServerName { name, global } in &self.servers {
            let is_called = |it: &NameUse| matches!(&it.owner, NameOwner::Named(server) if server == name);
            used.extend(
                (script.free_names.contains(global) || script.uses.iter().any(is_called)).then(|| name.clone()),
            );
        }
        self.fetch(used.iter().map(String::as_str), channel);
        for import in &script.imports {
            self.check_import(import).map_err(|failure| failure.at(import.offset))?;
        }
        for it in &script.uses {
            self.check_use(it, script, &is_global).map_err(|failure| failure.at(it.offset))?;
        }
        Ok(used.into_iter().collect())
    }

    /// Fetches tool lists. It sends every request before it waits, so that the host can start the servers in parallel.
    fn fetch<'a>(&mut self, servers: impl IntoIterator<Item = &'a str>, channel: &mut Channel) {
        let missing = servers.into_iter().filter(|server| !self.tools.contains_key(*server));
        let missing: Vec<&str> = missing.collect();
        missing.iter().for_each(|server| channel::send(&FromWorker::Describe((*server).to_owned())));
        for _ in missing {
            if let Answer::Described { server, tools } = channel.answer() {
                self.tools.insert(server, tools);
            }
        }
    }

    /// Finds the module for an import path. Only the end of the path counts, so that a script can be kept in any
    /// folder.
    fn locate(&self, specifier: &str) -> Result<Module, Failure> {
        let path = specifier.strip_suffix(".js").or(specifier.strip_suffix(".ts")).unwrap_or(specifier);
        let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let (server, function) = match parts[..] {
            ["." | "..", .., "servers", server, "index" | "types"] => (server, None),
            ["." | "..", .., "servers", server, function] => (server, Some(function.to_owned())),
            ["." | "..", .., "servers", server] => (server, None),
            ["." | "..", .., "client"] => return Ok(Module::default()),
            _ => {
                return Err(Failure::new(
                    FailureKind::Import,
                    format!("`{specifier}` can't be imported in the sandbox"),
                )
                .help("there are only ./servers/NAME/index.js and ./client.js: no files, network or packages"));
            }
        };
        self.require_server(server)?;
        Ok(Module { server: Some(server.to_owned()), function })
    }

    fn check_import(&self, import: &Import) -> Result<(), Failure> {
        let module = self.locate(&import.specifier)?;
        if let Module { server: Some(server), function: Some(function) } = &module {
            self.function(server, function)?;
        }
        match &import.name {
            Some(name) if name == "default" => {
                Err(Failure::new(FailureKind::Import, format!("`{}` has no default export", import.specifier))
                    .help(format!("write `import * as {} from`, or name the functions in braces", import.local)))
            }
            Some(name) => self.check_members(&module, name, None),
            None => Ok(()),
        }
    }

    fn check_use(&self, it: &NameUse, script: &Script, is_global: &impl Fn(&str) -> bool) -> Result<(), Failure> {
        let (first, second) = (it.members[0].as_str(), it.members.get(1).map(String::as_str));
        match &it.owner {
            NameOwner::Import(index) => {
                let import = &script.imports[*index];
                let module = self.locate(&import.specifier)?;
                match &import.name {
                    Some(name) => self.check_members(&module, name, Some(first)),
                    None => self.check_members(&module, first, second),
                }
            }
            NameOwner::Free(name) if is_global(name) => Ok(()),
            NameOwner::Free(name) => match self.servers.iter().find(|server| server.global == *name) {
                Some(server) => {
                    self.check_members(&Module { server: Some(server.name.clone()), function: None }, first, second)
                }
                None if script.may_define(name) || OFFERS.contains(&name.as_str()) => Ok(()),
                None if name == "toolbind" && TOOLBIND.contains(&first) => Ok(()),
                None if name == "toolbind" => Err(unknown(format!("`toolbind` has no `{first}`")).help(TOOLBIND_HELP)),
                None => Err(unknown(format!("there is no server or variable `{name}`"))
                    .help(nearest(name, self.servers.iter().map(|server| server.global.as_str())))),
            },
            NameOwner::Named(server) => {
                self.require_server(server)?;
                let Some(tools) = self.listed(server) else { return Ok(()) };
                if tools.iter().any(|tool| tool.name == first || tool.function == first) {
                    return Ok(());
                }
                Err(no_tool(server, first).help(nearest(first, tools.iter().map(|tool| tool.name.as_str()))))
            }
        }
    }

    /// Checks a module's export `name`, and the `member` of it that is called.
    fn check_members(&self, module: &Module, name: &str, member: Option<&str>) -> Result<(), Failure> {
        let not_exported = |exports: &[&str]| {
            unknown(format!("that module exports no `{name}`")).help(nearest(name, exports.iter().copied()))
        };
        let Some(server) = &module.server else {
            let exports = [&CLIENT[..], &OFFERS[..]].concat();
            return if exports.contains(&name) { Ok(()) } else { Err(not_exported(&exports)) };
        };
        if let Some(function) = module.function.as_deref().filter(|function| *function != name) {
            return Err(not_exported(&[function]));
        }
        match (self.function(server, name)?, member) {
            (Some(tool), Some(member @ ("pages" | "items"))) if !tool.paged => {
                Err(unknown(format!("`{name}` does not page, so it has no `{member}`"))
                    .help("call it directly, or state its `paging` in toolbind.json"))
            }
            _ => Ok(()),
        }
    }

    /// Looks up a tool by its function name. On an unavailable server every name passes, and the call reports the real
    /// cause.
    fn function(&self, server: &str, function: &str) -> Result<Option<&ToolName>, Failure> {
        let Some(tools) = self.listed(server) else { return Ok(None) };
        tools.iter().find(|tool| tool.function == function).map(Some).ok_or_else(|| {
            let help = match (server, function) {
                ("toolbind", _) if TOOLBIND.contains(&function) => {
                    "this server hides the global; write `import { toolbind as reader } from './client.js'`".to_owned()
                }
                _ => nearest(function, tools.iter().map(|tool| tool.function.as_str())),
            };
            no_tool(server, function).help(help)
        })
    }

    fn listed(&self, server: &str) -> Option<&[ToolName]> {
        self.tools.get(server)?.as_deref()
    }

    fn require_server(&self, name: &str) -> Result<(), Failure> {
        let names = self.servers.iter().map(|server| server.name.as_str());
        if names.clone().any(|known| known == name) {
            return Ok(());
        }
        Err(unknown(format!("there is no server `{name}`")).help(nearest(name, names)))
    }
}

fn unknown(message: String) -> Failure {
    Failure::new(FailureKind::UnknownName, message)
}

fn no_tool(server: &str, name: &str) -> Failure {
    unknown(format!("server `{server}` has no tool `{name}`"))
}
