//! Learning from calls, for `learn` and `run --learn`.

use std::path::PathBuf;

use toolbind_codegen::learn::Learner;
use toolbind_project::ServerEntry;
use toolbind_project::sdk::{Hold, Plan, Sdk};

use super::failure::Failure;
use super::{terminal, writing};

/// Samples the results of calls, and stores their shapes in an SDK folder.
pub(super) struct Sampling {
    dir: PathBuf,
    learner: Learner,
}

impl Sampling {
    /// Fails unless `entries` are servers of an SDK folder.
    pub(super) fn start(entries: &[ServerEntry]) -> Result<Self, Failure> {
        let sdk = entries.first().and_then(ServerEntry::sdk).ok_or_else(|| {
            Failure::usage("learned types are kept in an SDK folder, and no server of one is named")
                .help("run `toolbind generate` with this source first, then name its folder with --sdk")
        })?;
        Ok(Self { dir: sdk.dir().to_owned(), learner: Learner::default() })
    }

    /// The learner to give to calls. `store` saves whatever it has seen.
    pub(super) fn learner(&self) -> Learner {
        self.learner.clone()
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

    pub(super) fn tools(&self) -> Vec<String> {
        let servers = self.learner.all();
        servers.iter().flat_map(|(server, seen)| seen.tools().map(move |tool| format!("{server}.{tool}"))).collect()
    }

    /// Regenerates from the stored catalogs, if anything was seen.
    pub(super) fn store(&self) -> Result<Option<(Sdk, Plan)>, Failure> {
        let seen = self.learner.all();
        if seen.is_empty() {
            return Ok(None);
        }
        // Opened anew, since the folder may have changed while the calls ran.
        let hold = Hold::take(&self.dir, writing::say_waiting)?;
        let mut sdk = hold.open()?;
        seen.into_iter().for_each(|(server, learned)| sdk.add_learned(&server, learned));
        let plan = sdk.plan()?;
        writing::write(&plan, hold)?;
        Ok(Some((sdk, plan)))
    }
}
