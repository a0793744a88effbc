//! Finds globs that can never match, since a mistyped `--deny` would protect nothing.

use toolbind_sandbox::Policy;
use wildmatch::WildMatch;

/// A warning for each glob that names none of `servers`.
pub(super) fn idle_globs(policy: &Policy, servers: &[&str]) -> Vec<String> {
    let globs = [("allow", &policy.allow), ("deny", &policy.deny)];
    let globs = globs.into_iter().flat_map(|(rule, globs)| globs.iter().map(move |glob| (rule, glob)));
    let idle = globs.filter(|(_, glob)| !servers.iter().any(|server| names_server(glob, server)));
    idle.map(|(rule, glob)| {
        let servers = servers.join(", ");
        format!(
            "the {rule} glob `{glob}` matches no tool; write SERVER.TOOL or *.TOOL, where SERVER is one of: {servers}"
        )
    })
    .collect()
}

/// Without a dot, only a `*` can reach from the server's name into the tool's.
fn names_server(glob: &str, server: &str) -> bool {
    let end = glob.find('.').or_else(|| Some(glob.find('*')? + 1));
    end.is_some_and(|end| WildMatch::new(&glob[..end]).matches(server))
}
