//! Keeps the servers that a script has used from being stopped, until that script ends.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use toolbind_runtime::Error;
use toolbind_runtime::layer::{Layer, Next, Operation, Response};
use toolbind_sandbox::{Job, Notebook};

use super::idle::{Hold, IdleStop};

/// The layer that owns one script's holds. A job's layers are dropped when its run ends, whoever still has its outcome.
pub(super) struct Holds {
    servers: Arc<HashMap<String, Arc<IdleStop>>>,
    _held: Arc<Held>,
    notebook: Notebook,
}

#[derive(Default)]
struct Held(Mutex<HashMap<String, Hold>>);

impl Holds {
    pub(super) fn add_to(job: Job, servers: Arc<HashMap<String, Arc<IdleStop>>>) -> Job {
        let held = Arc::new(Held::default());
        let job = job.map_servers(|binding| {
            let Some(server) = servers.get(binding.name()).cloned() else { return binding };
            // Weak, since the history keeps a run's bindings for longer than the run lasts.
            let (name, held) = (binding.name().to_owned(), Arc::downgrade(&held));
            binding.before_use(move || {
                let (server, name, held) = (server.clone(), name.clone(), held.upgrade());
                async move {
                    let Some(held) = held.filter(|held| !held.lock().contains_key(&name)) else { return };
                    let hold = server.hold().await;
                    held.lock().insert(name, hold);
                }
            })
        });
        let notebook = job.notebook();
        job.layer(Self { servers, _held: held, notebook })
    }
}

impl Held {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Hold>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Layer for Holds {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        if let Some(server) = self.servers.get(operation.server()) {
            server.note_call(&operation, &self.notebook);
        }
        next.run(operation).await
    }
}
