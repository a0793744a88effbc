//! Writes learned shapes to the cache soon after they are seen, since a host may end `serve` without warning.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use crate::scripting::PooledServer;

/// The pause after a save, so that a burst of calls causes few writes.
const REST: Duration = Duration::from_millis(250);

pub(super) struct ShapeKeeper {
    servers: Vec<Arc<PooledServer>>,
    tasks: Vec<AbortOnDropHandle<()>>,
}

impl ShapeKeeper {
    pub fn start(servers: &[Arc<PooledServer>]) -> Self {
        let servers: Vec<_> = servers.iter().filter(|server| server.cache.is_some()).cloned().collect();
        let keep = |server: &Arc<PooledServer>| {
            let server = server.clone();
            let shapes = server.connector.shapes_of(server.name());
            AbortOnDropHandle::new(tokio::spawn(async move {
                loop {
                    shapes.has_news.notified().await;
                    save(server.clone()).await;
                    tokio::time::sleep(REST).await;
                }
            }))
        };
        Self { tasks: servers.iter().map(keep).collect(), servers }
    }

    /// Saves what is not saved yet.
    pub async fn finish(&self) {
        self.tasks.iter().for_each(AbortOnDropHandle::abort);
        for server in &self.servers {
            save(server.clone()).await;
        }
    }
}

async fn save(server: Arc<PooledServer>) {
    let save = move || server.cache.iter().for_each(|cache| cache.save_shapes(server.connector.learned(server.name())));
    // This fails only if the process is ending.
    let _ = tokio::task::spawn_blocking(save).await;
}
