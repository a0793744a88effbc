//! `toolbind log`: the runs that were recorded with `--history`.

use toolbind_gateway::history::{Approval, Call, Ending, History, RecordedRun, RunStatus, Step};
use toolbind_gateway::prompt::{visible_line, visible_text};

use super::failure::{Failure, Status};
use super::terminal::{print, remark};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind log                 The latest runs, newest first
  toolbind log last            The latest run, with its script, calls, approvals and outcome
  toolbind log 3fa9c1d2 --json";

/// How many characters of a script stand for it in the list.
const SCRIPT_WIDTH: usize = 60;
/// Recorded text never starts a line, so it can't pass for a heading.
const MARGIN: &str = "  ";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run's id, the start of one, or `last`; without it, the latest runs are listed
    run: Option<String>,
    /// How many runs to list
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "run", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print JSON: the run, or an array of runs
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Result<Status, Failure> {
    let history = History::of_user()?;
    let printed = match &args.run {
        Some(wanted) if args.json => print_json(&history.find(wanted)?),
        Some(wanted) => print(in_full(&history.find(wanted)?)),
        None => list(&history, args),
    };
    printed.map(|()| Status::Done)
}

fn list(history: &History, args: &Args) -> Result<(), Failure> {
    let listing = history.recent(args.limit as usize)?;
    listing.unreadable.iter().for_each(|error| remark("warning", error));
    if listing.runs.is_empty() && listing.unreadable.is_empty() {
        let how = "give `serve` or `run` the flag --history, or set `serve.history`";
        remark("note", format_args!("no run is recorded in {}; {how}", history.folder().display()));
    }
    if args.json { print_json(&listing.runs) } else { listing.runs.iter().try_for_each(|run| print(summary(run))) }
}

fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    serde_json::to_string(value).map_err(|error| Failure::failed(format!("can't write JSON: {error}"))).and_then(print)
}

fn summary(run: &RecordedRun) -> String {
    let recorded_calls = || run.steps.iter().filter(|step| matches!(step, Step::Call(_))).count();
    let calls = match run.outcome.as_ref().map_or_else(recorded_calls, |ending| ending.calls) {
        1 => "1 call ".to_owned(),
        calls => format!("{calls} calls"),
    };
    let took = run.outcome.as_ref().map(|ending| seconds(ending.milliseconds)).unwrap_or_default();
    let script = Vec::from_iter(run.script.split_whitespace()).join(" ");
    let start: String = script.chars().take(SCRIPT_WIDTH).collect();
    let more = if start.len() < script.len() { "..." } else { "" };
    let status: &str = run.status.into();
    format!("{}  {}  {status:10} {took:>8} {calls:>11}  {}{more}", run.id, run.started, visible_line(&start))
}

fn in_full(run: &RecordedRun) -> String {
    let took = run.outcome.as_ref().map(|ending| format!(" after {}", seconds(ending.milliseconds)));
    let status: &str = run.status.into();
    let mut parts = vec![format!("run {}, started {}: {status}{}", run.id, run.started, took.unwrap_or_default())];
    parts.extend(section("script", &run.script));
    let steps = run.steps.iter().filter_map(step).map(|line| visible_line(&line));
    parts.extend(section("calls and approvals", &Vec::from_iter(steps).join("\n")));
    parts.extend(run.outcome.iter().flat_map(outcome));
    parts.extend(gaps(run).map(|gap| format!("note: {gap}")));
    parts.join("\n\n")
}

fn section(heading: &str, text: &str) -> Option<String> {
    (!text.is_empty()).then(|| format!("{heading}:\n{}", visible_text(&text.replace('\t', "    "), MARGIN)))
}

fn step(step: &Step) -> Option<String> {
    let (at, what) = match step {
        Step::Call(call) => (call.at, call_line(call)),
        Step::Approval(approval) => (approval.at, approval_line(approval)),
        _ => return None,
    };
    Some(format!("{:>8}  {what}", seconds(at)))
}

fn call_line(Call { server, tool, arguments, status, reads_as_error, unused, milliseconds, .. }: &Call) -> String {
    let doubt = if *reads_as_error { " (reads as an error)" } else { "" };
    let fate = if *unused { " (fetched ahead, and unused)" } else { "" };
    format!("call      {server}.{tool}({arguments}): {status}{doubt}{fate}, {milliseconds} ms")
}

fn approval_line(Approval { server, tool, arguments, verdict, reason, .. }: &Approval) -> String {
    let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("approval  {server}.{tool}({arguments}): {}{reason}", verdict.replace('_', " "))
}

fn outcome(ending: &Ending) -> impl Iterator<Item = String> {
    let error = ending.error.as_ref().and_then(|error| {
        let place = error.line.map(|line| format!(", at line {line}")).unwrap_or_default();
        section(&format!("error ({}{place})", visible_line(&error.kind)), &error.message)
    });
    let result = ending.result.as_ref().and_then(|result| section("result", result));
    [section("output", &ending.output), result, error].into_iter().flatten()
}

/// What the record lacks.
fn gaps(run: &RecordedRun) -> impl Iterator<Item = String> {
    let (left_out, dropped) = run.outcome.as_ref().map_or((0, 0), |it| (it.steps_left_out, it.dropped_bytes));
    let unfinished = "the record ends early, as when toolbind is killed; a call that is not listed may have run";
    let gaps = [
        (run.status == RunStatus::Unfinished).then(|| unfinished.to_owned()),
        (left_out > 0).then(|| format!("{left_out} more calls and approvals were not recorded")),
        (dropped > 0).then(|| format!("{dropped} more bytes were past the output limit")),
        (run.damaged_lines > 0).then(|| format!("{} of the record's lines can't be read", run.damaged_lines)),
    ];
    gaps.into_iter().flatten()
}

fn seconds(milliseconds: u64) -> String {
    format!("{:.2} s", milliseconds as f64 / 1000.0)
}
