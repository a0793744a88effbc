//! The runs of a gateway. A run can outlive the request that started it, and later requests find it by a token.
//!
//! Each run has a [`Driver`], a task that takes it from the queue to its outcome. The driver and the host's requests
//! meet in the run's [`RunState`], under one lock, so that of two requests at once only one can end a pause.

mod arguments;
mod backlog;
mod driver;
mod live_run;
mod messages;
mod pause;
mod results;
mod runner;
mod state;
mod table;
mod tokens;
mod unfinished;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::CallToolResult;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use toolbind_sandbox::{Job, Outcome};
use uuid::Uuid;

pub(crate) use self::backlog::Backlog;
use self::driver::Driver;
pub(crate) use self::live_run::LiveRun;
pub(crate) use self::messages::{Action, Asking, Host, HostResponse, RunReply, RunRequest, Token};
use self::runner::Runner;
use self::state::RunState;
use self::table::{RESULT_LIFETIME, Table};
use self::tokens::{Grant, Tokens};
use crate::Options;
use crate::prompt::Prompter;
use crate::replicas::Replicas;

/// How many runs may wait for a person at once. Each keeps its worker process, but has no slot.
const MOST_PAUSED: usize = 64;

/// The tools for live runs that the host has been given. A reply must not point to one that it lacks.
#[derive(Clone, Copy, Default)]
pub(crate) struct RunTools {
    pub approve: bool,
    pub wait: bool,
}

/// Clones share the runs.
#[derive(Clone)]
pub(crate) struct Runs(Arc<Shared>);

struct Shared {
    runner: Runner,
    table: Table,
    replicas: Option<Replicas>,
    replica_id: String,
    tools: RunTools,
    ask_timeout: Duration,
    /// One permit for each run that is paused, or waits for its turn after a pause.
    paused: Semaphore,
    /// Cancelled once no host can send an answer any more.
    answers_ended: CancellationToken,
}

impl Runs {
    pub fn new(options: &Options, tools: RunTools, replicas: Option<Replicas>) -> Self {
        Self(Arc::new(Shared {
            runner: Runner::new(options),
            table: Table::default(),
            replica_id: replicas.as_ref().map_or_else(new_id, |replicas| replicas.id().to_owned()),
            replicas,
            tools,
            ask_timeout: options.ask_timeout,
            paused: Semaphore::new(MOST_PAUSED),
            answers_ended: CancellationToken::new(),
        }))
    }

    pub fn backlog(&self) -> Backlog {
        self.0.runner.backlog.clone()
    }

    /// Runs a script that has no host, to its end. Dropping the future cancels it.
    pub async fn run_to_end(&self, job: Job) -> Result<Outcome, String> {
        let slot = self.0.runner.admit().await?;
        let cancelled = self.0.runner.cancellation();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        self.0.runner.run(job, slot, cancelled).await
    }

    /// Starts a run for a host, and returns what it does first. Until then, dropping the future cancels the run.
    ///
    /// The job must send its prompts to the prompter that `make_job` is given, and its events to [`LiveRun::observe`].
    pub async fn start(&self, host: Host, make_job: impl FnOnce(Prompter, Arc<LiveRun>) -> Job) -> RunReply {
        let Shared { runner, replicas, replica_id, tools, ask_timeout, .. } = &*self.0;
        let id = new_id();
        let state = RunState::new(Tokens::new(replica_id, &id), *tools, *ask_timeout);
        let journal = replicas.as_ref().map(|replicas| replicas.journal(&id));
        let run = Arc::new(LiveRun::new(id, state, journal));
        let (prompter, prompts) = Prompter::new(host.abilities);
        let job = make_job(prompter, run.clone());
        let cancelled = runner.cancellation();
        let cancel_on_drop = cancelled.clone().drop_guard();
        runner.spawn(Driver { shared: self.0.clone(), run: run.clone(), cancelled }.drive(job, prompts));
        let reply = self.next_reply(&run, Grant::default(), host).await;
        cancel_on_drop.disarm();
        reply
    }

    /// Handles a request here, or at the replica that holds its run.
    pub async fn dispatch(&self, request: RunRequest) -> RunReply {
        match &self.0.replicas {
            Some(replicas) if self.is_held_elsewhere(&request.run) => {
                replicas.forward(request, self.0.tools.wait).await
            }
            _ => self.handle(request).await,
        }
    }

    /// Handles a request for a run of this process.
    pub async fn handle(&self, RunRequest { run: token, action, host }: RunRequest) -> RunReply {
        let run = token.ids().and_then(|(_, run_id)| self.0.table.find(run_id));
        let Some((grant, run)) = run.and_then(|run| Some((run.read(|state| state.grant(&token))?, run))) else {
            return match action {
                Action::Deliver { .. } if !self.is_held_elsewhere(&token) => RunReply::Delivered,
                Action::Follow => RunReply::Withdrawn,
                _ => RunReply::error(self.unknown_run(&token)),
            };
        };
        match action {
            Action::Wait => self.next_reply(&run, grant, host).await,
            Action::Stop => {
                run.update(|state| state.stop("the script was stopped".to_owned()));
                // The end is near, and its report is worth waiting for.
                self.next_reply(&run, grant, Host { time_left: None, ..host }).await
            }
            Action::Approve { tool, arguments } => {
                match run.update(|state| state.approve(&token, grant, &tool, &arguments)) {
                    Ok(()) => self.next_reply(&run, grant, host).await,
                    Err(refusal) => RunReply::Result(CallToolResult::error(refusal)),
                }
            }
            Action::Deliver { response } => {
                run.update(|state| state.deliver(&token, grant, response));
                RunReply::Delivered
            }
            Action::Follow => {
                let end = run.until(|state| state.end_of_elicitation(&token, grant));
                within(host.time_left, end).await.unwrap_or(RunReply::Delivered)
            }
        }
    }

    /// Ends each run that waits for a person, now or later.
    pub fn end_waiting(&self) {
        self.0.answers_ended.cancel();
    }

    /// Cancels every run, and waits for their outcomes. No script starts after it.
    pub async fn stop(&self) {
        self.0.runner.stop().await;
    }

    /// What the run does after the reply that gave `since`, or else a result for `wait` when the host's time is up.
    async fn next_reply(&self, run: &Arc<LiveRun>, since: Grant, host: Host) -> RunReply {
        let next = run.until(|state| state.next_reply(since, host, &run.unfinished));
        let (reply, token) = match within(host.time_left, next).await {
            Some(reply) => reply,
            None => run.update(|state| {
                let next = state.next_reply(since, host, &run.unfinished);
                next.unwrap_or_else(|| state.yield_reply(since, &run.unfinished))
            }),
        };
        if let Some(token) = token {
            self.0.table.keep(run);
            if let Some(journal) = &run.journal {
                journal.publish(&token).await;
            }
        }
        reply
    }

    fn is_held_elsewhere(&self, token: &Token) -> bool {
        token.ids().is_some_and(|(replica_id, _)| replica_id != self.0.replica_id)
    }

    fn unknown_run(&self, token: &Token) -> String {
        let cause = if self.is_held_elsewhere(token) {
            "It belongs to another toolbind process: one that has exited, or a replica with which this one shares no \
            --store."
                .to_owned()
        } else {
            let minutes = RESULT_LIFETIME.as_secs() / 60;
            format!(
                "Either `run` is not as it was given, or the run has ended; results are kept up to {minutes} minutes."
            )
        };
        format!(
            "There is no such run, and nothing was sent. {cause} Check which of its writes ran before you repeat any."
        )
    }
}

fn new_id() -> String {
    // An id need only be unique. The secret is another part of the token, and the model pays for each character.
    Uuid::new_v4().simple().to_string().split_off(20)
}

async fn within<T>(time: Option<Duration>, future: impl Future<Output = T>) -> Option<T> {
    match time {
        Some(time) => tokio::time::timeout(time, future).await.ok(),
        None => Some(future.await),
    }
}
