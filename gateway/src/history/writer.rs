//! The thread that hides secrets and writes the files, so that neither holds up a script.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;

use super::files::{self, RunName};
use super::lines::Line;
use crate::{Event, OnEvent, private_folder};

/// While this many bytes wait to be written, new runs are not recorded.
const MOST_WAITING_BYTES: usize = 64 << 20;
/// How long anything waits for the disk.
const PATIENCE: Duration = Duration::from_secs(5);

type Task = Box<dyn FnOnce() + Send>;

/// Does its tasks one at a time, in order. Its thread ends once it has been dropped and they are done.
pub(super) struct Writer {
    tasks: mpsc::Sender<(usize, Task)>,
    waiting_bytes: Arc<AtomicUsize>,
}

impl Writer {
    pub fn start() -> io::Result<Self> {
        let (tasks, queue) = mpsc::channel::<(usize, Task)>();
        let waiting_bytes = Arc::new(AtomicUsize::new(0));
        let waiting = waiting_bytes.clone();
        std::thread::Builder::new().name("history".to_owned()).spawn(move || {
            for (bytes, task) in queue {
                task();
                waiting.fetch_sub(bytes, Ordering::Relaxed);
            }
        })?;
        Ok(Self { tasks, waiting_bytes })
    }

    /// Queues a task that holds about `bytes` of memory.
    pub fn queue(&self, bytes: usize, task: impl FnOnce() + Send + 'static) {
        self.waiting_bytes.fetch_add(bytes, Ordering::Relaxed);
        // If the thread is gone, `catch_up` reports that.
        let _ = self.tasks.send((bytes, Box::new(task)));
    }

    pub fn is_far_behind(&self) -> bool {
        self.waiting_bytes.load(Ordering::Relaxed) > MOST_WAITING_BYTES
    }

    /// Waits for the tasks that are queued now. False if they were not done in time.
    pub async fn catch_up(&self) -> bool {
        let (done, is_done) = oneshot::channel();
        self.queue(0, move || _ = done.send(()));
        matches!(tokio::time::timeout(PATIENCE, is_done).await, Ok(Ok(())))
    }
}

/// One run's file. A failure is reported once, and nothing more is written after it, since a line may be half written.
pub(super) struct RunFile {
    open: Option<(File, PathBuf)>,
    on_event: OnEvent,
}

impl RunFile {
    pub fn create(name: &RunName, on_event: OnEvent) -> Self {
        let created = private_folder::of_user(files::FOLDER).and_then(|folder| {
            let file = files::create(&folder, name).map_err(private_folder::naming(&folder))?;
            Ok((file, folder))
        });
        let open = created.inspect_err(|error| warn(&on_event, "this run is not recorded", error)).ok();
        Self { open, on_event }
    }

    pub fn add(&mut self, line: &Line) {
        let Some((file, folder)) = &mut self.open else { return };
        let mut json = serde_json::to_vec(line).expect("a line has only string keys");
        json.push(b'\n');
        if let Err(error) = file.write_all(&json).map_err(private_folder::naming(folder)) {
            warn(&self.on_event, "the record of this run is incomplete", &error);
            self.open = None;
        }
    }

    /// Makes room in the folder, by removing old runs.
    pub fn trim_folder(&self) {
        let Some((_, folder)) = &self.open else { return };
        if let Err(error) = files::trim(folder).map_err(private_folder::naming(folder)) {
            warn(&self.on_event, "old runs can't be removed", &error);
        }
    }
}

pub(super) fn warn(on_event: &OnEvent, what: &str, why: &dyn std::fmt::Display) {
    on_event(Event::Warning(&format!("history: {what}: {why}")));
}
