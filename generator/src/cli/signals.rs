//! The user's or the system's wish that a command stop.

use tokio_util::sync::CancellationToken;

use super::failure::{Failure, Status};

/// Ctrl-C and SIGTERM. From its making on, they no longer end the process by themselves.
pub(super) struct Interrupts {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
}

impl Interrupts {
    /// Cancelled at the first signal. A second ends the process, and its workers and servers with it.
    pub(super) fn into_token(mut self) -> CancellationToken {
        let token = CancellationToken::new();
        let signalled = token.clone();
        tokio::spawn(async move {
            self.next().await;
            signalled.cancel();
            self.next().await;
            std::process::exit(Status::Failed as i32);
        });
        token
    }
}

#[cfg(unix)]
impl Interrupts {
    pub(super) fn listen() -> Result<Self, Failure> {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(|error| Failure::failed(format!("can't listen for signals: {error}")));
        Ok(Self { signals: [listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?] })
    }

    pub(super) async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Interrupts {
    pub(super) fn listen() -> Result<Self, Failure> {
        Ok(Self {})
    }

    pub(super) async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
