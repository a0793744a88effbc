//! Which calls a script may make.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{matches_loosely, server_and_tool};

/// Rules for a script's calls. The default allows all.
///
/// A glob has `*` and `?`, and is matched with `server.tool`, by the tool's wire name and by its function name.
/// Resources and prompts count as read-only tools that are named after their methods: `resources/read`,
/// `resources/list`, `resources/templates/list`, `prompts/get` and `prompts/list`. A rule on `resources/read` or
/// `prompts/get` also holds for the lists of what it fetches.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// Allows only the tools that are read-only, by their `readOnly` setting or else by their server's mark.
    pub read_only: bool,
    /// If not empty, allows only the tools that match one of these globs.
    pub allow: Vec<String>,
    /// Forbids the tools that match one of these globs, whatever else allows them.
    /// Case, punctuation and spaces don't count here, and a comma separates globs.
    /// A glob can also be `mcp__server__tool`, or a tool's name alone, which holds for every server.
    pub deny: Vec<String>,
}

impl Policy {
    /// Whether a script may call the tool of `server` that has this wire name and function name.
    pub fn allows(&self, server: &str, wire_name: &str, function: &str, read_only: bool) -> bool {
        self.objection(server, [wire_name, function], read_only).is_none()
    }

    /// Why the tool with these names may not be called.
    pub(crate) fn objection(&self, server: &str, names: [&str; 2], read_only: bool) -> Option<String> {
        let matches = |glob: &&String| {
            let glob = WildMatch::new(glob);
            names.iter().any(|name| glob.matches(&format!("{server}.{name}")))
        };
        let denies = |globs: &&String| {
            matches(globs) || globs.split(',').any(|glob| names.iter().any(|name| nearly_matches(glob, server, name)))
        };
        if let Some(glob) = self.deny.iter().find(denies) {
            Some(format!("it is denied by the rule `{glob}`"))
        } else if self.read_only && !read_only {
            Some("only read-only tools are allowed, and it does not count as one".to_owned())
        } else if !self.allow.is_empty() && !self.allow.iter().any(|glob| matches(&glob)) {
            Some(format!("it is not among the allowed tools: {}", self.allow.join(", ")))
        } else {
            None
        }
    }
}

/// The server and the tool are matched apart, so that `a.bc` does not deny `ab.c`. A server's own name may have a dot.
fn nearly_matches(glob: &str, server: &str, tool: &str) -> bool {
    let matches_whole = || matches_loosely(glob, &format!("{server}.{tool}")) || matches_loosely(glob, tool);
    let matches_apart = |(servers, tools)| matches_loosely(servers, server) && matches_loosely(tools, tool);
    (!glob.contains('.') && matches_whole()) || server_and_tool(glob).into_iter().any(matches_apart)
}
