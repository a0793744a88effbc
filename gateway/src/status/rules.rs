//! Applies the rules of a config or SDK folder to the tools that its servers list.

use serde::Serialize;
use toolbind_codegen::Catalog;
use toolbind_codegen::settings::{InheritEnv, filter, idle_reading_settings};
use toolbind_project::ServerEntry;
use toolbind_project::sdk::misspelt_exclusions;
use toolbind_sandbox::{app_only_tools, read_only_tools};

use crate::scripting::audit::Audit;
use crate::scripting::tool_names;
use crate::{needs_approval, sandbox_policy};

/// How many of a server's tools a script can't call, can call with a person's yes, and can call freely.
#[derive(Debug, Default, Serialize)]
pub(super) struct RuleCounts {
    pub denied: usize,
    pub asked: usize,
    pub allowed: usize,
}

impl RuleCounts {
    /// A tool that the filter leaves out counts as denied, and so does one that is only for an app's interface.
    pub(super) fn of(entry: &ServerEntry, catalog: &Catalog) -> Self {
        let (policy, approval) = (sandbox_policy(entry.policy()), entry.approval_rules());
        let (marked, app_only) = (read_only_tools(&catalog.tools), app_only_tools(&catalog.tools));
        let mut counts = Self::default();
        for [wire, function] in tool_names(entry, catalog) {
            let read_only = entry.settings.read_only(&wire).unwrap_or(marked.contains(wire.as_str()));
            let is_kept = filter::keeps(&entry.settings.filter, &wire) && !app_only.contains(&wire);
            if !is_kept || !policy.allows(&entry.name, &wire, &function, read_only) {
                counts.denied += 1;
            } else if needs_approval(&approval, &entry.name, &wire, &function, read_only) {
                counts.asked += 1;
            } else {
                counts.allowed += 1;
            }
        }
        counts
    }

    pub(super) fn total(&self) -> usize {
        self.denied + self.asked + self.allowed
    }
}

/// A warning for each glob or tool setting that matches no tool. `source` is any server of the config or SDK folder, and
/// `listed` has those that are up. A glob that can only match tools of the others is not judged.
pub(super) fn unmatched(source: &ServerEntry, listed: &[(&ServerEntry, &Catalog)]) -> Vec<String> {
    let (mut audit, mut warnings) = (Audit::default(), Vec::new());
    audit.set_servers(source.neighbours().into_iter().map(|entry| entry.name).collect());
    audit.add_policy(&sandbox_policy(source.policy()));
    audit.add_approval(&source.approval_rules());
    for (entry, catalog) in listed {
        audit.add_tools(&entry.name, tool_names(entry, catalog));
        warnings.extend(misspelt_exclusions(&entry.name, catalog, &entry.settings));
        warnings.extend(idle_reading_settings(&entry.name, catalog, &entry.settings));
        warnings.extend(entry.unmatched_globs(catalog));
        warnings.extend(globs_as_variables(entry));
    }
    warnings.extend(audit.take_warnings(true));
    warnings
}

/// Other settings take globs, so one in `inheritEnv` is a likely mistake. The server would lack those variables in silence.
fn globs_as_variables(entry: &ServerEntry) -> Vec<String> {
    let Some(InheritEnv::Names(names)) = &entry.settings.inherit_env else { return Vec::new() };
    let warning = |glob: &String| {
        format!(
            "server `{}` inherits nothing by `{glob}`, since `inheritEnv` takes no globs; list each name",
            entry.name
        )
    };
    names.iter().filter(|name| name.contains(['*', '?'])).map(warning).collect()
}
