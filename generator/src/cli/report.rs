//! What `generate` says when it is done.

use std::path::Path;

use super::failure::Failure;
use super::terminal::{print, remark};
use crate::model::ServerModel;
use crate::sdk::{ChangeKind, Language, Plan, Sdk};

/// How many of the changed files `--check` names.
const LISTED_CHANGES: usize = 20;

pub(super) fn warnings(plan: &Plan) {
    for warning in all_warnings(plan) {
        remark("warning", warning);
    }
}

pub(super) fn written(sdk: &Sdk, plan: &Plan, failed: &[&str]) -> Result<(), Failure> {
    let dir = sdk.dir().display();
    let tools = plan.models.iter().map(|model| model.tools.len()).sum();
    print(format_args!(
        "{dir}: {}, {}, {}; {}",
        count(plan.models.len(), "server"),
        count(tools, "tool"),
        count(all_warnings(plan).count(), "warning"),
        match plan.changes.len() {
            0 => "already up to date".to_owned(),
            files => format!("{} changed", count(files, "file")),
        }
    ))?;
    let width = plan.models.iter().map(|model| model.name.len()).max().unwrap_or(0);
    for model in &plan.models {
        let kept = if failed.contains(&model.name.as_str()) { " (not refreshed)" } else { "" };
        print(format_args!("  {:width$}  {}{kept}", model.name, figures(model)))?;
    }
    match plan.models.first() {
        Some(example) if !plan.changes.is_empty() => next_steps(sdk, &example.name),
        _ => Ok(()),
    }
}

pub(super) fn checked(sdk: &Sdk, plan: &Plan, failed: &[&str]) -> Result<(), Failure> {
    let dir = sdk.dir().display();
    if plan.changes.is_empty() {
        return match failed {
            [] => print(format_args!("{dir} is up to date")),
            _ => print(format_args!("{dir} is up to date, but for {}", failed.join(", "))),
        };
    }
    print(format_args!("{dir} is out of date: {} would change", count(plan.changes.len(), "file")))?;
    for change in plan.changes.iter().take(LISTED_CHANGES) {
        let verb = match change.kind {
            ChangeKind::Add => "add",
            ChangeKind::Update => "update",
            ChangeKind::Remove => "remove",
        };
        print(format_args!("  {verb:6}  {}", change.path))?;
    }
    if plan.changes.len() > LISTED_CHANGES {
        print(format_args!("  and {} more", plan.changes.len() - LISTED_CHANGES))?;
    }
    print("Run the same command without --check to update it.")
}

fn all_warnings(plan: &Plan) -> impl Iterator<Item = String> {
    let diagnostics = plan.models.iter().flat_map(|model| &model.diagnostics);
    let literals = plan.secrets.iter().map(|secret| {
        let variable = secret.variable();
        format!(
            "{secret} is a literal in toolbind.json, so generated code reads {variable} instead; \
             write ${{{variable}}} there or, if it is no secret, ${{{variable}:-VALUE}}"
        )
    });
    diagnostics.map(ToString::to_string).chain(literals).chain(plan.warnings.iter().cloned())
}

fn figures(model: &ServerModel) -> String {
    let typed = model.tools.iter().filter(|tool| tool.is_typed()).count();
    let paged = model.tools.iter().filter(|tool| tool.paging.is_some()).count();
    format!("{}, {typed} with a typed result, {paged} paged", count(model.tools.len(), "tool"))
}

fn next_steps(sdk: &Sdk, server: &str) -> Result<(), Failure> {
    let path = |inside: &str| for_shell(&sdk.dir().join(inside));
    print(format_args!("\nNext, read {}, or:", path("README.md")))?;
    if sdk.languages().contains(&Language::TypeScript) {
        let folder = path("typescript");
        print(format_args!("  TypeScript  npm install in {folder}, and import ./servers/{server}/index.js"))?;
    }
    if sdk.languages().contains(&Language::Rust) {
        print(format_args!("  Rust        cargo add --path {}", path(&format!("rust/{server}"))))?;
    }
    print(format_args!("  A script    toolbind run --sdk {} script.ts", for_shell(sdk.dir())))?;
    print(format_args!("  One call    toolbind call --sdk {} {server}.TOOL '{{}}'", for_shell(sdk.dir())))
}

pub(super) fn for_shell(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), String::from)
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
