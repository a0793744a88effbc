//! Handles the signals that ask a command to stop.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::failure::{Failure, Status};

/// After a second signal, the time that is left to report what scripts have changed.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Listens for Ctrl-C, SIGTERM and SIGHUP. Once it has been created, they no longer end the process by themselves.
pub(super) struct Interrupts {
    #[cfg(unix)]
    signals: Vec<tokio::signal::unix::Signal>,
    /// The index of the signal that has come, if one has.
    heard: Option<usize>,
}

impl Interrupts {
    /// Cancelled at the first signal. A second ends the process, and its workers and servers with it.
    pub(super) fn into_token(self) -> CancellationToken {
        let [first, _] = self.into_tokens();
        first
    }

    /// Two tokens: one is cancelled at the first signal, the other at the second. The process ends soon after the
    /// second.
    pub(super) fn into_tokens(mut self) -> [CancellationToken; 2] {
        let tokens = [CancellationToken::new(), CancellationToken::new()];
        let signalled = tokens.clone();
        tokio::spawn(async move {
            for token in signalled {
                self.next().await;
                token.cancel();
            }
            tokio::time::sleep(LAST_WORDS).await;
            std::process::exit(Status::Failed as i32);
        });
        tokens
    }
}

#[cfg(unix)]
impl Interrupts {
    pub(super) fn listen() -> Result<Self, Failure> {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(|error| Failure::failed(format!("can't listen for signals: {error}")));
        let mut signals = vec![listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?];
        // Under `nohup`, SIGHUP is ignored, and listening for it would undo that.
        if !is_ignored(libc::SIGHUP) {
            signals.push(listen(SignalKind::hangup())?);
        }
        Ok(Self { signals, heard: None })
    }

    pub(super) async fn next(&mut self) {
        let (_, index, _) = futures::future::select_all(self.signals.iter_mut().map(|it| Box::pin(it.recv()))).await;
        self.heard = Some(index);
    }

    /// Lets the signals end the process again. If one has come, it does so after `clean_up`, so that a shell sees it.
    pub(super) async fn release(self, clean_up: impl Future<Output = ()>) {
        let numbers = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
        for number in &numbers[..self.signals.len()] {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(*number, libc::SIG_DFL) };
        }
        if let Some(index) = self.heard {
            clean_up.await;
            // SAFETY: as above.
            unsafe { libc::raise(numbers[index]) };
        }
    }
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
impl Interrupts {
    pub(super) fn listen() -> Result<Self, Failure> {
        Ok(Self { heard: None })
    }

    pub(super) async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
        self.heard = Some(0);
    }

    pub(super) async fn release(self, clean_up: impl Future<Output = ()>) {
        if self.heard.is_some() {
            clean_up.await;
        }
    }
}
