//! What `generate` and `diff` say when they are done.

use std::path::Path;

use toolbind_codegen::drift::Change;
use toolbind_codegen::model::ServerModel;
use toolbind_project::sdk::{ChangeKind, Language, Plan, Sdk};

use super::failure::Failure;
use super::terminal::{print, remark};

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

/// What changed on a server, by tool. A server's text never starts a line, so it can't pass for one of ours.
pub(super) fn drift(server: &str, changes: &[Change]) -> Result<(), Failure> {
    if changes.is_empty() {
        return print(format_args!("{server}: no changes"));
    }
    let breaking = changes.iter().filter(|change| change.breaking).count();
    let in_rust = match changes.iter().filter(|change| !change.rust.is_empty()).count() {
        0 => String::new(),
        marked => format!(", {marked} that may stop Rust compiling"),
    };
    print(format_args!("{server}: {}, {breaking} breaking{in_rust}", count(changes.len(), "change")))?;
    for of_tool in changes.chunk_by(|a, b| a.tool == b.tool) {
        let heading = of_tool[0].tool.as_ref().map_or_else(|| "server".to_owned(), |tool| format!("tool {tool}"));
        print(format_args!("  {}", visible(&heading)))?;
        for Change { path, breaking, message, rust, text, .. } in of_tool {
            let label = match (breaking, rust.is_empty()) {
                (true, _) => "breaking",
                (false, false) => "rust",
                (false, true) => "ok",
            };
            let place = if path.is_empty() { String::new() } else { format!("{path}: ") };
            print(format_args!("    {label:8}  {}", visible(&(place + message))))?;
            rust.iter().try_for_each(|mark| print(format_args!("{:14}Rust: {mark}", "")))?;
            for (sign, text) in text.iter().flat_map(|text| [('-', &text.old), ('+', &text.new)]) {
                text.lines().try_for_each(|line| print(format_args!("{:14}{sign} {}", "", visible(line))))?;
            }
        }
    }
    Ok(())
}

/// Spells out line breaks, and the characters that a model reads but a terminal does not show.
fn visible(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' | '\u{200b}'..='\u{200f}' | '\u{2028}' | '\u{2029}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        '\u{e0000}'..='\u{e01ef}' => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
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
