//! What holds for a server across all the scripts that share it: `writesAtOnce` and `idleStop`.

mod holds;
mod idle;
mod state;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;
use toolbind_sandbox::{Job, WriteLimit};

use self::holds::Holds;
use self::idle::IdleStop;
use super::PooledServer;

/// Both maps go by the server's name, and have only the servers to which the setting applies.
pub(super) struct Sharing {
    write_limits: HashMap<String, WriteLimit>,
    idle_stops: Arc<HashMap<String, Arc<IdleStop>>>,
    tasks: Vec<AbortOnDropHandle<()>>,
}

impl Sharing {
    /// Begins to stop the `servers` that have not been used for `idle_stop`.
    pub(super) fn start<'a>(servers: impl Iterator<Item = &'a Arc<PooledServer>>, idle_stop: Option<Duration>) -> Self {
        let (mut write_limits, mut idle_stops, mut tasks) = (HashMap::new(), HashMap::new(), Vec::new());
        for server in servers {
            let (name, settings) = (server.name(), &server.entry.settings);
            if let Some(writes) = settings.writes_at_once {
                write_limits.insert(name.to_owned(), WriteLimit::new(writes));
            }
            if let Some(after) = idle_stop.filter(|_| settings.reconnect() != Some(false)) {
                let stop = Arc::new(IdleStop::new(server.clone(), after));
                tasks.push(AbortOnDropHandle::new(tokio::spawn(stop.clone().run())));
                idle_stops.insert(name.to_owned(), stop);
            }
        }
        Self { write_limits, idle_stops: Arc::new(idle_stops), tasks }
    }

    /// Makes `job` take turns at writing with the other jobs, and keep the servers that it uses from being stopped.
    pub(super) fn join(&self, job: Job) -> Job {
        let job = job.map_servers(|binding| match self.write_limits.get(binding.name()) {
            Some(limit) => binding.limit_writes(limit.clone()),
            None => binding,
        });
        if self.idle_stops.is_empty() { job } else { Holds::add_to(job, self.idle_stops.clone()) }
    }

    /// Keeps a server from being stopped until the result is dropped.
    pub(super) async fn hold(&self, server: &str) -> impl Send + use<> {
        match self.idle_stops.get(server) {
            Some(stop) => Some(stop.clone().hold().await),
            None => None,
        }
    }

    /// Stops no more servers, since the pool is about to close them all.
    pub(super) fn stop(&self) {
        self.tasks.iter().for_each(AbortOnDropHandle::abort);
    }
}
