//! The `filter` setting: entries that miss their tool.

use crate::catalog::Catalog;
use crate::model::server_slug;
use crate::settings::ServerSettings;

/// A warning for each tool that stays on because its name in the filter is slightly off.
pub(crate) fn misspelt_exclusions(server: &str, catalog: &Catalog, settings: &ServerSettings) -> Vec<String> {
    let tools: Vec<&str> = catalog.tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
    let excluded = settings.filter.iter().filter_map(|glob| glob.strip_prefix('!'));
    let idle = excluded.filter(|glob| !tools.iter().any(|tool| wildmatch::WildMatch::new(glob).matches(tool)));
    idle.filter_map(|glob| {
        if let Some(tool) = tools.iter().find(|tool| toolbind_sandbox::matches_loosely(glob, tool)) {
            return Some(format!("server `{server}` has no tool {glob:?} to disable, so it is taken to mean `{tool}`"));
        }
        // A host's list may also name its own tools, so only a near miss is worth a warning.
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
        let meant = tools.iter().filter(|tool| crate::settings::filter::keeps(&settings.filter, tool)).find(is_near)?;
        Some(format!("server `{server}` has no tool {glob:?} to disable, and `{meant}` stays on"))
    })
    .collect()
}
