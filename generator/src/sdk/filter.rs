//! The `filter` setting: entries that miss their tool.

use crate::catalog::Catalog;
use crate::model::server_slug;
use crate::settings::ServerSettings;

/// A warning for each tool that stays on because its name in the filter is slightly off.
pub(crate) fn misspelt_exclusions(server: &str, catalog: &Catalog, settings: &ServerSettings) -> Vec<String> {
    let tools: Vec<&str> = catalog.tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
    let excluded = settings.filter.iter().filter_map(|glob| glob.strip_prefix('!'));
    let idle = excluded.filter(|name| !name.contains(['*', '?']) && !tools.contains(name));
    idle.filter_map(|name| {
        let meant =
            tools.iter().find(|tool| strsim::damerau_levenshtein(&server_slug(tool), &server_slug(name)) <= 1)?;
        Some(format!("server `{server}` has no tool {name:?} to disable, and `{meant}` stays on"))
    })
    .collect()
}
