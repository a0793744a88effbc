//! The servers and tools that the user has turned off in a host.

use serde_json::Value;
use toolbind_codegen::settings::filter::{intersection, with_bare_exclusions};
use wildmatch::WildMatch;

use super::document::{Document, Dialect};
use crate::sdk::strays::{self, EXCEPT, FILTER, ONLY, pairs};

/// A glob over a server's tools, and whether they are kept. The last that matches decides.
type Rule = (String, bool);

pub(super) fn is_enabled(document: &Document, key: &str, entry: &Value) -> bool {
    let lists = |list: &Value| strings(list).any(|name| name == key);
    let gemini = &document.root["mcp"];
    let off_in_claude =
        |settings: &Value| lists(&settings["disabledMcpServers"]) || lists(&settings["disabledMcpjsonServers"]);
    !(is_disabled(entry)
        || lists(&gemini["excluded"])
        || (gemini["allowed"].is_array() && !lists(&gemini["allowed"]))
        || document.claude_settings.iter().any(off_in_claude))
}

/// Whether the entry itself turns its server off.
pub(crate) fn is_disabled(entry: &Value) -> bool {
    entry["disabled"] == true || entry["enabled"] == false
}

/// The filter that an entry of an SDK folder amounts to, or `None` if its lists are too complex to combine. A list that
/// can't be read is skipped here, and gets a warning from [`strays`].
pub(crate) fn sdk_filter(name: &str, entry: &Value) -> Option<Vec<String>> {
    let filter = combine(entry_filter(name, entry), tool_lists(entry).flatten())?;
    Some(with_bare_exclusions(&filter, &[name]))
}

/// Builds the server's `filter` setting. A tool is kept only if `own` and each of the host's lists keep it.
///
/// The error continues the sentence "FILE has a server `name` ...".
pub(super) fn filter(document: &Document, key: &str, entry: &Value, own: &[String]) -> Result<Vec<String>, String> {
    let is_unclear = |flag: &&str| !entry[flag].is_boolean() && !entry[flag].is_null();
    if let Some(flag) = ["disabled", "enabled"].into_iter().find(is_unclear) {
        return Err(format!("whose `{flag}` is not true or false"));
    }
    let mut places: Vec<Vec<Rule>> = tool_lists(entry).collect::<Result<_, _>>()?;
    if !document.is_stored
        && let Some(problem) = strays::in_host_entry(entry)
    {
        return Err(problem);
    }
    let root = &document.root;
    if document.dialect == Dialect::Opencode {
        places.push(opencode(root, key));
    }
    // No other host uses Zed's or Gemini's keys, so apply them even if the file was taken to be another host's.
    places.extend([zed(&root["agent"], key), gemini(root, key)]);
    places.extend(document.claude_settings.iter().chain([root]).map(|settings| claude(settings, key)));
    let combined = intersection(own, &entry_filter(key, entry)).and_then(|own| combine(own, places));
    combined.ok_or_else(|| "whose lists of tools have too many wildcards to be combined; keep one list".to_owned())
}

fn combine(own: Vec<String>, places: impl IntoIterator<Item = Vec<Rule>>) -> Option<Vec<String>> {
    places.into_iter().try_fold(own, |filter, rules| {
        let rules = rules.into_iter().skip_while(|(_, keeps)| *keeps);
        intersection(&filter, &Vec::from_iter(rules.map(|(glob, keeps)| if keeps { glob } else { format!("!{glob}") })))
    })
}

/// The rules of each list of tools in a server's entry.
fn tool_lists(entry: &Value) -> impl Iterator<Item = Result<Vec<Rule>, String>> {
    // In Codex, `tools` is a table of approvals.
    let fields = ONLY.into_iter().chain(EXCEPT).filter(|field| *field != "tools" || entry[field].is_array());
    fields.map(|field| {
        let (names, keeps) = (names(entry, field)?, ONLY.contains(&field));
        let others = (keeps && names.is_some()).then(|| ("*".to_owned(), false));
        Ok(others.into_iter().chain(names.into_iter().flatten().map(|name| (name, keeps))).collect())
    })
}

/// A `filter` that is written in the server's entry instead of under `settings`.
fn entry_filter(key: &str, entry: &Value) -> Vec<String> {
    with_bare_exclusions(&names(entry, FILTER).ok().flatten().unwrap_or_default(), &[key])
}

/// Gemini's `tools.exclude`, which has bare tool names and names prefixed with their server's.
fn gemini(root: &Value, key: &str) -> Vec<Rule> {
    let prefixes = [format!("{key}__"), format!("mcp_{key}_")];
    let names = strings(&root["tools"]["exclude"]).chain(strings(&root["excludeTools"]));
    names.map(|name| (prefixes.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name).to_owned(), false)).collect()
}

/// A list that can't be read is an error, since ignoring it would turn tools on.
fn names(entry: &Value, field: &str) -> Result<Option<Vec<String>>, String> {
    serde_json::from_value(entry[field].clone()).map_err(|_| format!("whose `{field}` is not a list of tool names"))
}

/// opencode's `tools` and `permission`, which have globs over `SERVER_TOOL`.
fn opencode(root: &Value, key: &str) -> Vec<Rule> {
    let tools = pairs(&root["tools"]).map(|(glob, on)| (glob, *on != false));
    let everything = (root["permission"] == "deny").then_some(("*", false));
    let permissions =
        pairs(&root["permission"]).map(|(glob, action)| (glob, action != "deny" && action["*"] != "deny"));
    let prefix = format!("{}_", identifier(key));
    let rules = tools.chain(everything).chain(permissions);
    rules.flat_map(|(glob, keeps)| after_prefix(glob, &prefix).into_iter().map(move |glob| (glob, keeps))).collect()
}

/// Zed's choice of tools in the default profile, and its `tool_permissions`.
fn zed(agent: &Value, key: &str) -> Vec<Rule> {
    let profile = &agent["profiles"][agent["default_profile"].as_str().unwrap_or("write")];
    let others = (profile["enable_all_context_servers"] == false).then(|| ("*".to_owned(), false));
    let chosen = pairs(&profile["context_servers"][key]["tools"]).map(|(tool, on)| (tool.to_owned(), *on == true));
    let denied = pairs(&agent["tool_permissions"]["tools"]).filter(|(_, rule)| rule["default"] == "deny");
    let denied = denied.filter_map(|(tool, _)| Some((tool.strip_prefix(&format!("mcp:{key}:"))?.to_owned(), false)));
    others.into_iter().chain(chosen).chain(denied).collect()
}

/// Claude Code's `permissions.deny`, which has `mcp__SERVER` and globs over `mcp__SERVER__TOOL`.
fn claude(settings: &Value, key: &str) -> Vec<Rule> {
    let server = format!("mcp__{}", identifier(key));
    let globs =
        |rule: &str| if rule == server { vec!["*".to_owned()] } else { after_prefix(rule, &format!("{server}__")) };
    strings(&settings["permissions"]["deny"]).flat_map(globs).map(|glob| (glob, false)).collect()
}

/// Turns a glob over prefixed names into globs over the names alone. With the prefix `docs_`, `docs_get*` gives `get*`.
fn after_prefix(glob: &str, prefix: &str) -> Vec<String> {
    let cuts = glob.char_indices().filter(|(at, first)| {
        // A `*` can match both the end of the prefix and the start of the name, so it belongs to both sides.
        WildMatch::new(&glob[..at + usize::from(*first == '*')]).matches(prefix)
    });
    cuts.map(|(at, _)| glob[at..].to_owned()).collect()
}

/// A server's name as hosts put it into a tool's name.
fn identifier(key: &str) -> String {
    key.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_")
}

/// A lone name counts as a list of one.
fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().chain([list]).filter_map(Value::as_str)
}
