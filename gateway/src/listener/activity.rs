//! Tells whether an HTTP connection is waiting for its client or for the server, and since when.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::body::{Body, Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<State>>);

struct State {
    /// Requests whose reply is not complete.
    unanswered: usize,
    /// Requests whose body has not all been read.
    unread: usize,
    is_write_blocked: bool,
    /// When the state last changed. Incoming bytes don't reset it, or a client could hold the connection by sending one
    /// now and then.
    since: Instant,
}

/// Counts one unanswered or unread request in its [`Activity`], until it is dropped.
pub(super) struct Mark(Activity, fn(&mut State) -> &mut usize);

impl Activity {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State { unanswered: 0, unread: 0, is_write_blocked: false, since: Instant::now() })))
    }

    /// How long the server has been waiting for the client. `None` while the client is waiting for the server.
    pub fn stalled_for(&self) -> Option<Duration> {
        let state = self.state();
        (state.unanswered == 0 || state.unread > 0 || state.is_write_blocked).then(|| state.since.elapsed())
    }

    pub fn unanswered(&self) -> Mark {
        self.mark(|state| &mut state.unanswered)
    }

    pub fn unread(&self) -> Mark {
        self.mark(|state| &mut state.unread)
    }

    fn mark(&self, count: fn(&mut State) -> &mut usize) -> Mark {
        let mut state = self.state();
        *count(&mut state) += 1;
        state.since = Instant::now();
        Mark(self.clone(), count)
    }

    fn note_write<T>(&self, write: Poll<T>) -> Poll<T> {
        let mut state = self.state();
        if write.is_ready() || !state.is_write_blocked {
            state.since = Instant::now();
        }
        state.is_write_blocked = write.is_pending();
        write
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let mut state = self.0.state();
        *(self.1)(&mut state) -= 1;
        state.since = Instant::now();
    }
}

/// A body that keeps a mark for as long as it is in use.
pub(super) struct Marked<B> {
    pub body: B,
    pub _mark: Mark,
}

impl<B: Body + Unpin> Body for Marked<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A socket that notes when its client stops reading.
pub(super) struct Watched(pub TcpStream, pub Activity);

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Watched {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.0).poll_write_vectored(cx, slices);
        self.1.note_write(write)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
