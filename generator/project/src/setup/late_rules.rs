//! Finds the rules that the host has for servers that have already moved. The host can't apply them any more.

use serde_json::{Value, json};
use toolbind_codegen::settings::filter::keeps;
use wildmatch::WildMatch;

use super::host_file::{self, Edit};
use super::record::Entry;
use super::survey::Survey;
use crate::hosts::Host;
use crate::hosts::facts::HostFacts;

/// A note for each kind of rule that `config`, the file behind `entry`, lacks.
pub(super) fn notes(survey: &Survey, entry: &Entry, config: &Value, config_path: &str) -> Vec<String> {
    let (mut denied, mut asked) = (Vec::new(), Vec::new());
    let table = entry.table.iter().fold(&survey.root, |value, key| &value[key]);
    let moved =
        || entry.keys.iter().filter(|(name, key)| table[key].is_null() && !config["mcpServers"][name].is_null());
    // Ask what the host would do with these servers if they were back in its file.
    let stand_in = match survey.facts.host {
        Host::Opencode => json!({ "type": "local", "command": ["server"] }),
        _ => json!({ "command": "server" }),
    };
    let put_back = |(_, key): (&String, &String)| Edit::Set {
        path: entry.table.iter().chain([key]).cloned().collect(),
        value: stand_in.clone(),
    };
    let text = host_file::apply(&survey.text, &Vec::from_iter(moved().map(put_back)));
    let facts = text.ok().and_then(|text| HostFacts::read(&survey.file, &text).ok());
    let scopes = facts.iter().flat_map(|facts| &facts.scopes).filter(|scope| scope.table == entry.table);
    for server in scopes.flat_map(|scope| &scope.servers) {
        let Some((name, _)) = moved().find(|(_, key)| **key == server.key) else { continue };
        let Ok(movable) = &server.movable else { continue };
        let (filter, wanted) = (globs(&config["settings"][name]["filter"]), globs(&json!(movable.settings)["filter"]));
        let lacks = |rule: &str, tool: &str| {
            let has = |glob: &String| WildMatch::new(glob).matches(&format!("{name}.{tool}"));
            keeps(&filter, tool) && !["deny", rule].iter().any(|it| globs(&config["policy"][it]).iter().any(has))
        };
        let off = wanted.iter().filter_map(|glob| glob.strip_prefix('!')).filter(|tool| !keeps(&wanted, tool));
        denied.extend(off.filter(|tool| lacks("deny", tool)).map(|tool| format!("{name}.{tool}")));
        let asks = movable.asked.iter().filter(|tool| lacks("ask", tool));
        asked.extend(asks.map(|tool| format!("{name}.{tool}")));
    }
    let rules = [("denies", "deny", denied), ("asks for", "ask", asked)];
    let note = |(verb, rule, tools): (&str, &str, Vec<String>)| {
        let tools = tools.join(", ");
        format!(
            "the host {verb} {tools}, which has no effect behind the entry; add that to `policy.{rule}` in {config_path}"
        )
    };
    rules.into_iter().filter(|(.., tools)| !tools.is_empty()).map(note).collect()
}

fn globs(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}
