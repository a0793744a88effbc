//! Tells the servers of the pool which of their questions somebody can answer.

use std::time::Duration;

use tokio::time::Instant;
use toolbind_project::ServerEntry;
use toolbind_sandbox::Job;

use super::{JobSettings, Scripting};
use crate::prompt::{Abilities, Prompter};
use crate::questions::LinkNotes;
use crate::{Error, Options, QuestionLayer};

impl JobSettings {
    /// Offers servers only the questions that a user with `abilities` can be shown.
    pub(crate) fn asking(self, abilities: Abilities) -> Self {
        Self { connector: self.connector.asking(abilities), ..self }
    }

    /// Also offers these to the servers that are connected from now on.
    pub(crate) fn offer_questions(&self, abilities: Abilities) {
        self.connector.offer_also(abilities);
    }
}

impl Scripting {
    /// Like [`start`](Self::start), for jobs whose user can be shown these of a server's questions. The servers are
    /// offered no others, where `start` always offers forms.
    pub async fn start_asking(
        entries: Vec<ServerEntry>,
        options: &Options,
        abilities: Abilities,
    ) -> Result<Self, Error> {
        Self::with_settings(JobSettings::new(options, &entries)?.asking(abilities), entries).await
    }

    /// Brings the servers that are connected up to date with what is offered now. A server's tools can depend on that, so
    /// it waits up to `patience` for those to which the offer is new to be listed again.
    pub(crate) async fn expect_questions(&self, patience: Duration) {
        let listings = Vec::from_iter(self.servers().filter_map(|server| server.renew_offer()));
        let deadline = Instant::now() + patience;
        for mut listing in listings {
            // A server that is slow to start again only keeps its earlier tools a little longer.
            let _ = tokio::time::timeout_at(deadline, listing.changed()).await;
        }
    }

    /// Sends the questions that servers ask during the calls of `job` to `prompter`.
    pub(super) fn with_questions(&self, job: Job, prompter: Prompter) -> Job {
        let link_notes = LinkNotes(job.notebook());
        let job = job.layer(link_notes);
        if prompter.is_nobody() && self.settings.connector.declines_questions() {
            return job;
        }
        let layer = QuestionLayer::of_job(&job, prompter);
        job.layer(layer)
    }
}
