//! The global under which a script finds each server.

use toolbind_codegen::model::names;

/// The name of the global for each of `servers`, in order. None is reserved, and no two are the same.
pub fn assign(servers: &[&str]) -> Vec<String> {
    let wanted: Vec<String> = servers.iter().map(|server| names::global(server)).collect();
    let mut given: Vec<String> = Vec::new();
    for own in &wanted {
        // A numbered name such as `docs2` must not take the name of a server that is really called that.
        let is_free = |name: &str| {
            given.iter().all(|other| other != name) && (name == own || wanted.iter().all(|other| other != name))
        };
        given.push(names::numbered(own, "", is_free));
    }
    given
}
