//! Keeps a config that lists toolbind itself from starting it again and again.

use std::path::Path;

use toolbind_codegen::Catalog;
use toolbind_project::ServerEntry;
use toolbind_project::sdk::Endpoint;

use super::tools::EXECUTE_READ_ONLY;

/// An environment variable that is set for every stdio server. If one of them turns out to be `toolbind serve`, even
/// behind a wrapper script, it sees this and starts no servers of its own.
pub(crate) const MARK: &str = "TOOLBIND_NESTED";

/// Leaves out the servers whose command is `toolbind serve`. If another `serve` started this process, leaves out all.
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

pub(crate) fn is_toolbind(catalog: &Catalog) -> bool {
    catalog.server_info["name"] == "toolbind" && catalog.tools.iter().any(|tool| tool["name"] == EXECUTE_READ_ONLY)
}
