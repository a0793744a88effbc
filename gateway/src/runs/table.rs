//! The runs that have given out a token. One that has ended stays for a while, so that a lost reply can be had again.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::live_run::LiveRun;
use super::state::RunState;

pub(super) const RESULT_LIFETIME: Duration = Duration::from_secs(15 * 60);
/// Past either limit, the runs that ended first are forgotten early.
const MOST_RESULTS: usize = 256;
const MOST_RESULT_BYTES: usize = 64_000_000;

type RunsById = HashMap<String, Arc<LiveRun>>;

#[derive(Default)]
pub(super) struct Table(Mutex<RunsById>);

impl Table {
    pub fn keep(&self, run: &Arc<LiveRun>) {
        self.runs().insert(run.id.clone(), run.clone());
    }

    pub fn find(&self, run_id: &str) -> Option<Arc<LiveRun>> {
        let run = self.runs().get(run_id).cloned()?;
        let has_expired = run.read(RunState::age_and_size_of_result).is_some_and(|(age, _)| age >= RESULT_LIFETIME);
        (!has_expired).then_some(run)
    }

    /// Forgets the ended runs that are past the limits. The latest stays whatever its size, as its host may come for it.
    pub fn prune(&self) {
        let mut runs = self.runs();
        let mut ended: Vec<_> =
            runs.values().filter_map(|run| Some((run.read(RunState::age_and_size_of_result)?, run.clone()))).collect();
        ended.sort_by_key(|((age, _), _)| Reverse(*age));
        let mut total_bytes: usize = ended.iter().map(|((_, bytes), _)| bytes).sum();
        for (index, ((age, bytes), run)) in ended.iter().enumerate() {
            let count = ended.len() - index;
            if *age < RESULT_LIFETIME && count <= MOST_RESULTS && (total_bytes <= MOST_RESULT_BYTES || count == 1) {
                break;
            }
            runs.remove(&run.id);
            total_bytes -= bytes;
        }
    }

    fn runs(&self) -> MutexGuard<'_, RunsById> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
