//! The host's end of a nursery: the process that forks workers. See `worker/nursery.rs`.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sendfd::SendWithFd;
use tokio::process::Child;

use super::process::{self, Process, Worker};
use crate::Limits;
use crate::protocol::NURSERY_ARGUMENT;

/// The timeout for sending an order. A write blocks only if the nursery has stopped reading.
const PATIENCE: Duration = Duration::from_secs(1);

/// Dropping it kills the nursery process, and with it all its workers. Each [`Fork`] holds a reference to prevent that.
pub(super) struct Nursery {
    _process: Child,
    orders: UnixStream,
    last_number: AtomicU64,
}

/// Dropping it kills the worker.
pub(super) struct Fork {
    nursery: Arc<Nursery>,
    number: u64,
}

impl Nursery {
    pub fn start(program: Option<&Path>, limits: &Limits) -> Option<Arc<Self>> {
        let (orders, theirs) = UnixStream::pair().ok()?;
        orders.set_write_timeout(Some(PATIENCE)).ok()?;
        let mut command = process::command(program, limits).ok()?;
        command.arg(NURSERY_ARGUMENT).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        Some(Arc::new(Self { _process: process::spawn(&mut command).ok()?, orders, last_number: AtomicU64::new(0) }))
    }

    pub fn fork(self: &Arc<Self>, limits: &Limits) -> io::Result<Worker> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let (output, input) = tokio::net::UnixStream::from_std(ours)?.into_split();
        let number = self.last_number.fetch_add(1, Ordering::Relaxed);
        self.orders.send_with_fd(&number.to_ne_bytes(), &[theirs.as_raw_fd()])?;
        Ok(Worker::new(Process::Forked { _handle: Fork { nursery: self.clone(), number } }, input, output, limits))
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        // Ignore a failure: if the nursery is gone, its workers have died with it.
        let _ = io::Write::write_all(&mut &self.nursery.orders, &self.number.to_ne_bytes());
    }
}
