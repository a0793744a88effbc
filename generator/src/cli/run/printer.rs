//! Prints a script's output as it comes.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::cli::failure::Failure;
use crate::cli::terminal;

/// Prints on its own thread, so that a slow reader delays neither the script's limits nor its calls. The output limit
/// bounds its queue.
pub(super) struct Printer {
    queue: mpsc::UnboundedSender<Task>,
    thread: JoinHandle<Result<(), Failure>>,
}

enum Task {
    Print {
        text: String,
        to_stderr: bool,
    },
    /// Reports that all earlier texts are printed, by dropping `reached`. Then waits for `released` to be closed.
    Wait {
        reached: oneshot::Sender<()>,
        released: oneshot::Receiver<()>,
    },
}

/// Keeps a [`Printer`] from printing until it is dropped.
pub(super) struct Hold {
    _release: oneshot::Sender<()>,
}

impl Printer {
    pub(super) fn start() -> Self {
        let (queue, mut tasks) = mpsc::unbounded_channel();
        let thread = tokio::task::spawn_blocking(move || {
            let mut printed = Ok(());
            while let Some(task) = tasks.blocking_recv() {
                match task {
                    Task::Print { text, to_stderr: true } => terminal::tell(text.strip_suffix('\n').unwrap_or(&text)),
                    Task::Print { text, .. } => printed = printed.and_then(|()| terminal::pass_on(&text)),
                    Task::Wait { reached, released } => {
                        drop(reached);
                        let _ = released.blocking_recv();
                    }
                }
            }
            printed
        });
        Self { queue, thread }
    }

    /// Takes a text, and whether it is for standard error.
    pub(super) fn sink(&self) -> impl Fn(&str, bool) + Send + Sync + use<> {
        let queue = self.queue.downgrade();
        move |text, to_stderr| {
            drop(queue.upgrade().map(|queue| queue.send(Task::Print { text: text.to_owned(), to_stderr })))
        }
    }

    /// Waits, for at most `patience`, until the texts so far are printed. Later ones wait for the end of the hold.
    pub(super) async fn hold(&self, patience: Duration) -> Hold {
        let ((reached, is_reached), (release, released)) = (oneshot::channel(), oneshot::channel());
        drop(self.queue.send(Task::Wait { reached, released }));
        let _ = tokio::time::timeout(patience, is_reached).await;
        Hold { _release: release }
    }

    /// Waits until everything is printed.
    pub(super) async fn finish(self) -> Result<(), Failure> {
        drop(self.queue);
        self.thread.await.map_err(|error| Failure::failed(format!("can't print the script's output: {error}")))?
    }
}
