//! `toolbind run`: one script in the sandbox.

mod printer;
mod prompts;
mod script;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use toolbind_gateway::prompt::Prompt;
use toolbind_gateway::{CancellationToken, FolderStore, Scripting};
use toolbind_sandbox::{Event, Job, Outcome, Sandbox, ScriptErrorKind};

use self::printer::Printer;
use super::asking::{self, Terminal};
use super::failure::{Failure, Status};
use super::sampling::Sampling;
use super::script_flags::{ScriptFlags, flag_of};
use super::setting::Settings;
use super::signals::Interrupts;
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, tell_ending};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind run script.ts
  toolbind run script.ts --read-only --typecheck --timeout 10
  toolbind run script.ts --allow 'docs.*' --deny '*.delete_*' --trace calls.jsonl
  toolbind run script.ts --ask-writes
  echo 'return (await rooms.listRooms()).roomIds' | toolbind run - -- toolbind demo rooms"#;

/// After a signal, how long to wait for the script's output to be read.
const READER_PATIENCE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub(super) struct Args {
    /// A TypeScript or JavaScript file; `-` is standard input
    script: PathBuf,
    /// Print output, result, error and calls as one JSON object, at the end
    #[arg(long)]
    json: bool,
    /// Infer result types from the replies that the script gets, and regenerate the SDK
    #[arg(long)]
    learn: bool,
    #[command(flatten)]
    flags: ScriptFlags,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let entries = args.source.entries(DEFAULT_SDK.as_ref())?;
    let sampling = args.learn.then(|| Sampling::start(&entries)).transpose()?;
    let mut options = args.flags.options(&Settings::of(&entries))?;
    options.values = Some(Arc::new(FolderStore::of_user()));
    options.learner = sampling.as_ref().map(Sampling::learner);
    let script = match script::read(&args.script, options.limits.script_size)? {
        Ok(script) => script,
        Err(refusal) => {
            let mut outcome = Outcome::default();
            outcome.error = Some(refusal);
            return report(outcome, args.json).map(|()| Status::Failed);
        }
    };
    let (prompter, asked) = asking::open(options.ask_timeout);
    let mut interrupts = Interrupts::listen()?;
    let scripting = tokio::select! {
        started = Scripting::start_asking(entries, &options, prompter.abilities()) => started?,
        () = interrupts.next() => return Err(Failure::failed("cancelled before the script started")),
    };
    let cancelled = interrupts.into_token();

    let printer = Printer::start();
    let (print, streams) = (printer.sink(), !args.json);
    let job = scripting.job_with(script, prompter, move |event| {
        if let (true, Event::Output { text, to_stderr }) = (streams, event) {
            print(text, to_stderr);
        }
    });
    let outcome = match asked {
        Some((user, prompts)) => run_asking(job, cancelled.child_token(), &user, prompts, &printer).await,
        None => Sandbox::new().run(job.cancel_on(cancelled.clone().cancelled_owned())).await,
    };

    let status = outcome.error.as_ref().map_or(Status::Done, |error| scripting.kind_of(error).into());
    let given_up = async {
        cancelled.cancelled().await;
        tokio::time::sleep(READER_PATIENCE).await;
    };
    let reported = tokio::select! {
        printed = printer.finish() => printed.and(report(outcome, args.json)),
        () = given_up => {
            tell_ending(&outcome);
            Err(Failure::failed("cancelled before all of the script's output was read"))
        }
    };
    let finished = scripting.finish().await.map_err(Failure::from);
    // Learn even if the script failed. It has still seen replies, and missing types are often why it failed.
    let learned = sampling.map_or(Ok(()), Sampling::finish_script);
    reported.and(finished).and(learned).map(|()| status)
}

/// Runs a job while `user` answers its prompts. If one gets no answer in time, the run is stopped.
async fn run_asking(
    job: Job,
    stop: CancellationToken,
    user: &Terminal,
    mut prompts: mpsc::Receiver<Prompt>,
    printer: &Printer,
) -> Outcome {
    let sandbox = Sandbox::new();
    let mut running = std::pin::pin!(sandbox.run(job.cancel_on(stop.clone().cancelled_owned())));
    let _unanswered = tokio::select! {
        outcome = &mut running => return outcome,
        unanswered = prompts::answer_all(user, &mut prompts, printer) => unanswered,
    };
    stop.cancel();
    let mut outcome = running.await;
    if let Some(error) = outcome.error.as_mut().filter(|error| error.kind == ScriptErrorKind::Cancelled) {
        let seconds = user.patience().as_secs_f64();
        error.message = format!("the script was stopped, since nobody answered within {seconds}s (--ask-timeout)");
    }
    outcome
}

/// Prints what follows the script's own output.
fn report(mut outcome: Outcome, json: bool) -> Result<(), Failure> {
    if let Some(error) = &mut outcome.error
        && let ScriptErrorKind::Limit(limit) = error.kind
        && let Some(flag) = flag_of(limit)
    {
        error.message = format!("{} ({flag})", error.message);
    }
    // Report a failed run's writes first, since printing may block for ever if nothing is reading the output.
    if outcome.error.is_some() {
        tell_ending(&outcome);
    }
    let printed = match &outcome.result {
        _ if json => serde_json::to_string(&outcome)
            .map_err(|error| Failure::failed(format!("can't write JSON: {error}")))
            .and_then(terminal::print),
        Some(result) => terminal::pass_on(&format!("{result}\n")),
        None => Ok(()),
    };
    if outcome.error.is_none() {
        tell_ending(&outcome);
    }
    printed
}
