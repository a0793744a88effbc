//! The `filter` setting: which of a server's tools get bindings.

use wildmatch::WildMatch;

use crate::catalog::Catalog;
use crate::model::server_slug;
use crate::settings::ServerSettings;

/// `catalog` with only the tools that the filter keeps. The last glob that matches a tool decides.
pub(crate) fn filtered(mut catalog: Catalog, settings: &ServerSettings) -> Catalog {
    let rule = |glob: &String| (WildMatch::new(glob.strip_prefix('!').unwrap_or(glob)), !glob.starts_with('!'));
    let rules: Vec<_> = settings.filter.iter().map(rule).collect();
    // A list that starts by naming tools means "only these".
    let keeps_others = rules.first().is_none_or(|(_, keeps)| !keeps);
    catalog.tools.retain(|tool| {
        let name = tool["name"].as_str().unwrap_or_default();
        rules.iter().rfind(|(glob, _)| glob.matches(name)).map_or(keeps_others, |(_, keeps)| *keeps)
    });
    catalog
}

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
