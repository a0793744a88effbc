//! The global under which a script finds each server.

use toolbind_codegen::model::names;

/// A global for each of `servers`, in their order. Each is free, and no two are the same.
pub fn assign(servers: &[&str]) -> Vec<String> {
    let wanted: Vec<String> = servers.iter().map(|server| names::global(server)).collect();
    let mut given: Vec<String> = Vec::new();
    for own in &wanted {
        // A numbered name must not take what a later server wants.
        let is_free = |name: &str| {
            given.iter().all(|other| other != name) && (name == own || wanted.iter().all(|other| other != name))
        };
        given.push(names::numbered(own, "", is_free));
    }
    given
}
