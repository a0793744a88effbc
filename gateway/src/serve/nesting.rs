//! Keeps a config that lists toolbind itself from starting it again and again.

use std::path::Path;

use toolbind_codegen::Catalog;
use toolbind_project::ServerEntry;
use toolbind_project::sdk::Endpoint;

use super::tools::EXECUTE_READ_ONLY;

/// Set for every stdio server, so that a `serve` knows that it is one of them, whatever wraps it.
const MARK: &str = "TOOLBIND_NESTED";

/// Leaves out the servers that plainly run `toolbind serve`, and all if this process is such a server.
pub(super) fn without_toolbind(mut entries: Vec<ServerEntry>) -> Vec<ServerEntry> {
    let is_nested = std::env::var_os(MARK).is_some();
    entries.retain_mut(|entry| match &mut entry.endpoint {
        _ if is_nested => false,
        Some(Endpoint::Stdio { command, args, env, .. }) => {
            env.insert(MARK.to_owned(), "1".to_owned());
            let is_toolbind = Path::new(command).file_stem().is_some_and(|name| name == "toolbind");
            !(is_toolbind && args.first().is_some_and(|first| first == "serve"))
        }
        _ => true,
    });
    entries
}

pub(super) fn is_toolbind(catalog: &Catalog) -> bool {
    catalog.server_info["name"] == "toolbind" && catalog.tools.iter().any(|tool| tool["name"] == EXECUTE_READ_ONLY)
}
