//! Warnings about entries of the `filter` setting that match no tool.

use toolbind_codegen::Catalog;
use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::ServerSettings;
use toolbind_codegen::settings::filter::keeps;
use toolbind_codegen::{matches_loosely, server_and_tool};
use wildmatch::WildMatch;

/// A warning for each tool that stays on because its name in the filter is slightly off.
pub fn misspelt_exclusions(server: &str, catalog: &Catalog, settings: &ServerSettings) -> Vec<String> {
    let tools = tool_names(catalog);
    let excluded = idle(&settings.filter, &tools).filter_map(|glob| glob.strip_prefix('!'));
    excluded.filter_map(|glob| near_miss(server, glob, &tools, settings)).collect()
}

/// A warning for each glob that the user has `written`, that matches no tool and is no [near miss](misspelt_exclusions).
pub fn unmatched_globs(server: &str, catalog: &Catalog, settings: &ServerSettings, written: &[String]) -> Vec<String> {
    let tools = tool_names(catalog);
    let is_near_miss =
        |rule: &str| rule.strip_prefix('!').and_then(|glob| near_miss(server, glob, &tools, settings)).is_some();
    let warning = |rule: &str| {
        let nearest = tools.iter().min_by_key(|tool| strsim::levenshtein(rule, tool));
        let hint = nearest.map(|tool| format!("; the nearest is `{tool}`")).unwrap_or_default();
        format!("the filter glob `{rule}` matches no tool of server `{server}`{hint}")
    };
    idle(written, &tools).filter(|rule| !is_near_miss(rule)).map(warning).collect()
}

fn tool_names(catalog: &Catalog) -> Vec<&str> {
    catalog.tools.iter().filter_map(|tool| tool["name"].as_str()).collect()
}

/// The rules that match no tool as they are spelt. `!SERVER.TOOL` and the `!TOOL` that follows it count as one.
fn idle<'a>(filter: &'a [String], tools: &[&str]) -> impl Iterator<Item = &'a str> {
    let matches = |rule: &str| {
        let glob = WildMatch::new(rule.strip_prefix('!').unwrap_or(rule));
        tools.iter().any(|tool| glob.matches(tool))
    };
    let is_pair = |first: &String, second: &String| match (first.strip_prefix('!'), second.strip_prefix('!')) {
        (Some(whole), Some(bare)) => server_and_tool(whole).iter().any(|(_, tool)| *tool == bare),
        _ => false,
    };
    let unmatched = filter.chunk_by(is_pair).filter(move |rules| !rules.iter().any(|rule| matches(rule)));
    unmatched.filter_map(|rules| rules.last()).map(String::as_str)
}

/// A warning for an exclusion that nearly matches a tool's name. Others get none here, since a host's list may also
/// name the host's built-in tools.
fn near_miss(server: &str, glob: &str, tools: &[&str], settings: &ServerSettings) -> Option<String> {
    if let Some(tool) = tools.iter().find(|tool| matches_loosely(glob, tool)) {
        return Some(format!("server `{server}` has no tool {glob:?} to disable, so it is taken to mean `{tool}`"));
    }
    let wanted = server_slug(glob);
    let is_near = |tool: &&&str| {
        let tool = server_slug(tool);
        let compared = if glob.ends_with('*') {
            wanted.len().saturating_sub(1)..=wanted.len() + 1
        } else {
            tool.len()..=tool.len()
        };
        compared.filter_map(|end| tool.get(..end)).any(|start| strsim::damerau_levenshtein(start, &wanted) <= 1)
    };
    let meant = tools.iter().filter(|tool| keeps(&settings.filter, tool)).find(is_near)?;
    Some(format!("server `{server}` has no tool {glob:?} to disable, and `{meant}` stays on"))
}
