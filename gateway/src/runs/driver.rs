//! The task that takes one run from the queue to its outcome, whether or not a host is listening.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolbind_sandbox::{Clock, Job, Outcome, ScriptErrorKind};

use super::live_run::LiveRun;
use super::pause::{Resolution, Subject};
use super::results::Ending;
use super::runner::Slot;
use super::state::RunState;
use super::{MOST_PAUSED, Shared};
use crate::prompt::Prompt;

/// How long the writes under way get to end when a run is stopped, so that its outcome can say whether they ran.
const GRACE: Duration = Duration::from_secs(2);
/// How long they get before the next approval is shown. It must be short: the pause itself can hold one of them back.
const SETTLING: Duration = Duration::from_millis(250);

pub(super) struct Driver {
    pub shared: Arc<Shared>,
    pub run: Arc<LiveRun>,
    pub cancelled: CancellationToken,
}

impl Driver {
    pub async fn drive(self, job: Job, prompts: mpsc::Receiver<Prompt>) {
        let outcome = self.run_in_turn(job, prompts).await;
        if let Some(journal) = &self.run.journal {
            // A script that never had its turn has no calls, which is all that another replica needs to know.
            journal.end(outcome.as_ref().unwrap_or(&Outcome::default())).await;
        }
        let ending = outcome.map_or_else(Ending::without_outcome, Ending::of);
        self.run.update(|state| state.end(ending));
        if self.run.read(RunState::has_given_tokens) {
            self.shared.table.prune();
        }
    }

    async fn run_in_turn(&self, job: Job, prompts: mpsc::Receiver<Prompt>) -> Result<Outcome, String> {
        let slot = tokio::select! {
            biased;
            slot = self.shared.runner.admit() => slot?,
            () = self.cancelled.cancelled() => return Err("the script was cancelled before it ran".to_owned()),
            () = self.told_to_stop() => return Err("the script was stopped before it ran".to_owned()),
        };
        self.run.update(|state| state.is_queued = false);
        let clock = job.clock();
        let mut job = job.layer(self.run.unfinished.clone());
        if let Some(journal) = &self.run.journal {
            job = job.layer(journal.clone());
        }
        let mut outcome = tokio::select! {
            biased;
            outcome = self.shared.runner.run(job, slot.clone(), self.cancelled.clone()) => outcome?,
            never = self.cancel_when_told(&clock) => match never {},
            never = self.take_prompts(prompts, &slot) => match never {},
        };
        if let Some(error) = outcome.error.as_mut().filter(|error| error.kind == ScriptErrorKind::Cancelled)
            && let Some(reason) = self.run.read(RunState::stop_reason)
        {
            error.message = reason;
        }
        Ok(outcome)
    }

    async fn told_to_stop(&self) {
        let given_up = async {
            match &self.run.journal {
                Some(journal) => journal.given_up().await,
                None => pending().await,
            }
        };
        tokio::select! {
            _ = self.run.until(|state| state.stop_reason()) => {}
            () = given_up => {
                self.run.update(|state| state.stop("another replica has reported this run as lost".to_owned()));
            }
        }
    }

    async fn cancel_when_told(&self, clock: &Clock) -> Infallible {
        self.told_to_stop().await;
        // While its clock is paused, the script can send no further call.
        clock
            .pause_during(async {
                self.run.unfinished.settle(GRACE).await;
                self.cancelled.cancel();
                pending().await
            })
            .await
    }

    async fn take_prompts(&self, mut prompts: mpsc::Receiver<Prompt>, slot: &Slot) -> Infallible {
        while let Some(mut prompt) = prompts.recv().await {
            if matches!(prompt, Prompt::Approval(_)) {
                self.run.unfinished.settle(SETTLING).await;
            }
            if prompt.is_withdrawn() {
                continue;
            }
            let resolution = self.pause_for(&mut prompt, slot).await;
            self.run.update(|state| {
                // Under the lock, so that the note is there before any reply that the script's next step leads to.
                if let Some(note) = resolution.and_then(|resolution| resolution.send_to(prompt)) {
                    state.add_note(note);
                }
            });
        }
        pending().await
    }

    /// Waits for a person, and then for the run's next turn. It gives `None` if the script gave up the call meanwhile.
    ///
    /// If the run is stopped, it never returns: a script that was given a denial could catch it and go on.
    async fn pause_for(&self, prompt: &mut Prompt, slot: &Slot) -> Option<Resolution> {
        let Shared { runner, paused, ask_timeout, answers_ended, .. } = &*self.shared;
        let subject = match Subject::of(prompt) {
            Ok(subject) => subject,
            Err(why) => return Some(Resolution::Unasked(why)),
        };
        let Ok(_paused) = paused.try_acquire() else {
            return Some(Resolution::Unasked(format!("{MOST_PAUSED} other runs are already waiting for a person")));
        };
        slot.give_back();
        let mut resolved = self.run.update(|state| state.begin_pause(subject));
        let stop = |reason: String| self.run.update(|state| state.stop_if_paused(reason));
        let mut resolution = None;
        tokio::select! {
            biased;
            result = &mut resolved => resolution = result.ok(),
            () = prompt.withdrawn() => self.run.update(RunState::withdraw_pause),
            () = answers_ended.cancelled() => stop("the script was ended because toolbind is stopping".to_owned()),
            () = tokio::time::sleep(*ask_timeout) => {
                stop(format!("the script was ended because nobody answered within {ask_timeout:?} (--ask-timeout)"));
            }
        }
        if self.run.read(RunState::stop_reason).is_some() {
            return pending().await;
        }
        // A request may have resolved the pause just before it was withdrawn or ran out.
        let resolution = resolution.or_else(|| resolved.try_recv().ok());
        self.run.update(|state| state.is_queued = true);
        runner.readmit(slot).await;
        self.run.update(|state| state.is_queued = false);
        resolution
    }
}
