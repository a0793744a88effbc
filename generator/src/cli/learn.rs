//! `toolbind learn`: calls tools, stores the shapes of their results, and regenerates.

use std::path::{Path, PathBuf};

use futures::future::join_all;
use serde_json::{Map, Value};
use toolbind_runtime::call_mcp_tool;

use super::call::{find_tool, pick_server, read_input, unknown_tool};
use super::failure::{Failure, Status};
use super::report;
use super::source::{Bound, DEFAULT_SDK, Source, Target};
use super::terminal::{self, Spinner};
use crate::learn::Learner;
use crate::model::Tool;
use crate::sdk::{Plan, Sdk};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind learn                      Call every read-only tool that needs no argument
  toolbind learn github.get_issue '{"number": 1}' '{"number": 2}'
  toolbind run script.ts --learn      Learn from the calls that a script makes"#;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The tool to call [default: each read-only tool that needs no argument and declares no result]
    #[arg(value_name = "SERVER.TOOL")]
    tool: Option<String>,
    /// The arguments of each call, as a JSON object; `-` reads them from standard input [default: {}]
    #[arg(value_name = "JSON")]
    inputs: Vec<String>,
    #[command(flatten)]
    source: Source,
}

/// Learning whose outcome goes into an SDK folder.
pub(super) struct Lesson {
    dir: PathBuf,
    learner: Learner,
}

impl Lesson {
    /// Learns from each call to `targets` from now on.
    pub(super) fn start(targets: &mut [Target]) -> Result<Self, Failure> {
        let sdk = targets.first().and_then(Target::sdk).ok_or_else(|| {
            Failure::usage("learned types are kept in an SDK folder, and no server of one is named")
                .help("run `toolbind generate` with this source first, then name its folder with --sdk")
        })?;
        let lesson = Self { dir: sdk.dir().to_owned(), learner: Learner::default() };
        targets.iter_mut().for_each(|target| target.learner = Some(lesson.learner.clone()));
        Ok(lesson)
    }

    /// Stores what was seen, and says so on standard error, which leaves standard output to the script.
    pub(super) fn finish_script(self) -> Result<(), Failure> {
        let note = match self.store()? {
            None => "nothing was learned: no tool without a declared result gave one".to_owned(),
            Some((_, plan)) => {
                let (tools, dir) = (self.tools().join(", "), self.dir.display());
                let state = if plan.changes.is_empty() { "was up to date" } else { "is regenerated" };
                format!("learned from {tools}; {dir} {state}")
            }
        };
        terminal::remark("note", note);
        Ok(())
    }

    fn tools(&self) -> Vec<String> {
        let servers = self.learner.all();
        servers.iter().flat_map(|(server, seen)| seen.tools().map(move |tool| format!("{server}.{tool}"))).collect()
    }

    /// Regenerates from the stored catalogs, if anything was seen.
    fn store(&self) -> Result<Option<(Sdk, Plan)>, Failure> {
        let seen = self.learner.all();
        if seen.is_empty() {
            return Ok(None);
        }
        // Opened anew, since the folder may have changed while the calls ran.
        let mut sdk = Sdk::open(&self.dir)?;
        seen.into_iter().for_each(|(server, learned)| sdk.add_learned(&server, learned));
        let plan = sdk.plan()?;
        plan.write()?;
        Ok(Some((sdk, plan)))
    }
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let mut inputs: Vec<_> = args.inputs.into_iter().map(read_input).collect::<Result<_, _>>()?;
    if inputs.is_empty() {
        inputs.push(Map::new());
    }
    let mut targets = args.source.targets(Path::new(DEFAULT_SDK))?;
    let lesson = Lesson::start(&mut targets)?;

    let spinner = Spinner::start("calling tools");
    let failures = match &args.tool {
        Some(name) => call_named(&pick_server(targets, name)?, name, &inputs).await?,
        None => join_all(targets.iter().map(call_harmless)).await.into_iter().flatten().collect(),
    };
    drop(spinner);
    let status = failures.into_iter().map(|failure| failure.report()).fold(Status::Done, Status::max);

    match lesson.store()? {
        Some((sdk, plan)) => {
            lesson.tools().iter().try_for_each(|tool| terminal::print(format_args!("learned from {tool}")))?;
            report::warnings(&plan);
            report::written(&sdk, &plan, &[])?;
        }
        None if status == Status::Done => terminal::print(
            "Nothing to learn: no allowed, read-only tool needs no argument and lacks a result type.\n\
             Name a tool and its arguments: toolbind learn SERVER.TOOL 'JSON'",
        )?,
        None => {}
    }
    Ok(status)
}

async fn call_named(target: &Target, name: &str, inputs: &[Map<String, Value>]) -> Result<Vec<Failure>, Failure> {
    let bound = target.bind().await?;
    let failures = match find_tool(&bound, name) {
        None => vec![unknown_tool(target, &bound, name)],
        Some(tool) if !tool.can_learn() => vec![
            Failure::usage(format!("{}.{} declares its result, so it was not called", bound.name, tool.name))
                .help("to give it another type, set its `outputSchema` in toolbind.json"),
        ],
        Some(tool) => call_each(target, &bound, inputs.iter().map(|input| (tool, input))).await,
    };
    bound.server.close().await;
    Ok(failures)
}

/// Calls the tools that can be called without asking the user.
async fn call_harmless(target: &Target) -> Vec<Failure> {
    let bound = match target.bind().await {
        Ok(bound) => bound,
        Err(failure) => return vec![failure],
    };
    let (policy, _) = target.policy().unwrap_or_default();
    let is_allowed = |tool: &Tool| policy.allows(&bound.name, &tool.name, tool.function_name(), tool.is_read_only());
    let tools = bound.tools.iter().filter(|tool| tool.is_read_only() && !tool.needs_arguments());
    let no_arguments = Map::new();
    let calls = tools.filter(|tool| tool.can_learn() && is_allowed(tool)).map(|tool| (tool, &no_arguments));
    let failures = call_each(target, &bound, calls).await;
    bound.server.close().await;
    failures
}

/// One call at a time, until the server can't be reached.
async fn call_each<'a>(
    target: &Target,
    bound: &Bound,
    calls: impl Iterator<Item = (&'a Tool, &'a Map<String, Value>)>,
) -> Vec<Failure> {
    let mut failures: Vec<Failure> = Vec::new();
    for (tool, input) in calls {
        let result = call_mcp_tool::<Value>(&bound.server, &tool.name, input).await;
        failures.extend(result.err().map(|error| target.failure(&error)));
        if failures.last().is_some_and(|failure| failure.status == Status::Unreachable) {
            break;
        }
    }
    failures
}
