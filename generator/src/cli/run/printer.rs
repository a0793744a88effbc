//! Prints a script's output as it comes.

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::cli::failure::Failure;
use crate::cli::terminal;

/// Prints on its own thread, so that a slow reader delays neither the script's limits nor its calls. The output limit
/// bounds its queue.
pub(super) struct Printer {
    queue: mpsc::UnboundedSender<(String, bool)>,
    thread: JoinHandle<Result<(), Failure>>,
}

impl Printer {
    pub(super) fn start() -> Self {
        let (queue, mut texts) = mpsc::unbounded_channel::<(String, bool)>();
        let thread = tokio::task::spawn_blocking(move || {
            let mut printed = Ok(());
            while let Some((text, to_stderr)) = texts.blocking_recv() {
                if to_stderr {
                    terminal::tell(text.strip_suffix('\n').unwrap_or(&text));
                } else {
                    printed = printed.and_then(|()| terminal::pass_on(&text));
                }
            }
            printed
        });
        Self { queue, thread }
    }

    /// Takes a text, and whether it is for standard error.
    pub(super) fn sink(&self) -> impl Fn(&str, bool) + Send + Sync + use<> {
        let queue = self.queue.downgrade();
        move |text, to_stderr| drop(queue.upgrade().map(|queue| queue.send((text.to_owned(), to_stderr))))
    }

    /// Waits until everything is printed.
    pub(super) async fn finish(self) -> Result<(), Failure> {
        drop(self.queue);
        self.thread.await.map_err(|error| Failure::failed(format!("can't print the script's output: {error}")))?
    }
}
