//! Finds globs that match no tool, since a mistyped deny or ask would protect nothing.

use std::collections::{BTreeMap, BTreeSet};

use toolbind_project::ApprovalRules;
use toolbind_sandbox::{Policy, matches_loosely, server_and_tool};
use wildmatch::WildMatch;

use crate::serve::ListKind;

/// The tools of a server, each by its wire name and its function name.
pub(crate) type ToolNames = Vec<[String; 2]>;

/// Tracks each glob until some tool matches it. Servers list their tools at different times, and some never do.
#[derive(Default)]
pub(crate) struct Audit {
    servers: Vec<String>,
    listed: BTreeMap<String, ToolNames>,
    seen: BTreeSet<(&'static str, String)>,
    unmatched: Vec<(&'static str, String)>,
}

impl Audit {
    pub(crate) fn set_servers(&mut self, servers: Vec<String>) {
        self.servers = servers;
    }

    /// Starts tracking the globs of `policy` that are new.
    pub(crate) fn add_policy(&mut self, policy: &Policy) {
        self.add_globs(("allow", &policy.allow), ("deny", &policy.deny));
    }

    pub(crate) fn add_approval(&mut self, rules: &ApprovalRules) {
        self.add_globs(("approved", &rules.approved), ("ask", &rules.ask));
    }

    /// Takes a rule that must be spelt exactly and one that [`is_loose`], each as its name and its globs.
    fn add_globs(&mut self, exact: (&'static str, &[String]), loose: (&'static str, &[String])) {
        let exact = exact.1.iter().map(|glob| (exact.0, glob.clone()));
        let loose = loose.1.iter().flat_map(|globs| globs.split(',')).map(|glob| (loose.0, glob.trim().to_owned()));
        self.unmatched.extend(exact.chain(loose).filter(|rule| self.seen.insert(rule.clone())));
        self.drop_matched();
    }

    pub(crate) fn add_tools(&mut self, server: &str, tools: ToolNames) {
        self.listed.insert(server.to_owned(), tools);
        self.drop_matched();
    }

    /// Whether `server` has yet to list its tools, and one of them could match a glob that is still unmatched.
    pub(crate) fn awaits(&self, server: &str) -> bool {
        !self.listed.contains_key(server) && self.unmatched.iter().any(|(rule, glob)| names_server(rule, glob, server))
    }

    /// A warning for each glob that is now known to match nothing. `is_last` means that no more servers will list their
    /// tools.
    pub(crate) fn take_warnings(&mut self, is_last: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for (rule, glob) in std::mem::take(&mut self.unmatched) {
            let named = self.servers.iter().map(String::as_str).filter(|server| names_server(rule, &glob, server));
            let (listed, unlisted): (Vec<_>, Vec<_>) = named.partition(|server| self.listed.contains_key(*server));
            let is_known = unlisted.is_empty() || (is_last && !listed.is_empty());
            if !is_known {
                self.unmatched.push((rule, glob));
                continue;
            }
            let mut warning = format!("the {rule} glob `{glob}` matches no tool");
            if !unlisted.is_empty() {
                warning += &format!(" of the servers that were asked ({})", listed.join(", "));
            }
            if let Some(nearest) = self.nearest(&glob) {
                warning += &format!("; the nearest is `{nearest}`");
            }
            if listed.is_empty() {
                warning +=
                    &format!("; write SERVER.TOOL or *.TOOL, where SERVER is one of: {}", self.servers.join(", "));
            }
            warnings.push(warning);
        }
        warnings
    }

    fn drop_matched(&mut self) {
        self.unmatched.retain(|(rule, glob)| {
            let mut policy = Policy::default();
            let is_allow = !is_loose(rule);
            (if is_allow { &mut policy.allow } else { &mut policy.deny }).push(glob.clone());
            let matches =
                |server: &str, wire: &str, function: &str| policy.allows(server, wire, function, true) == is_allow;
            let matches_server = |server: &String| {
                let mut tools = self.listed.get(server).into_iter().flatten();
                ListKind::ALL
                    .into_iter()
                    .flat_map(ListKind::names_in_rules)
                    .any(|method| matches(server, method, method))
                    || tools.any(|[wire, function]| matches(server, wire, function))
            };
            !self.servers.iter().any(matches_server)
        });
    }

    /// The known tool whose name is most like `glob`.
    fn nearest(&self, glob: &str) -> Option<String> {
        let tools = self
            .listed
            .iter()
            .flat_map(|(server, tools)| tools.iter().map(move |[wire, _]| format!("{server}.{wire}")));
        let likeness = |name: &String| strsim::sorensen_dice(glob, name) + strsim::normalized_levenshtein(glob, name);
        tools.map(|name| (likeness(&name), name)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
    }
}

/// Whether the globs of this rule match whatever their spelling.
fn is_loose(rule: &str) -> bool {
    matches!(rule, "deny" | "ask")
}

/// Whether the glob could match a tool of `server`.
fn names_server(rule: &str, glob: &str, server: &str) -> bool {
    if is_loose(rule) {
        let readings = server_and_tool(glob);
        let is_named = |name: &str| WildMatch::new(name).matches(server) || matches_loosely(name, server);
        // Such a glob without a server's name applies to every server.
        return readings.is_empty() || readings.iter().any(|(name, _)| is_named(name));
    }
    // The server's part ends at the first dot. A glob without one can still match `SERVER.TOOL`, as `docs*` or
    // `docs_search` do.
    let end = glob.find('.').or_else(|| Some(glob.find('*')? + 1));
    end.is_some_and(|end| WildMatch::new(&glob[..end]).matches(server) || matches_loosely(&glob[..end], server))
        || (!glob.contains('.') && matches_loosely(&format!("{server}_*"), glob))
}
