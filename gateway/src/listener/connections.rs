//! Accepts HTTP connections, and keeps clients that stall from using them all up.

use std::io::Write;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use futures::TryFutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::activity::{Activity, Marked, Watched};

const MOST_CONNECTIONS: usize = 512;
/// How long to wait for a client to send a request's headers, to send its body, or to read more of the reply.
const PATIENCE: Duration = Duration::from_secs(30);
/// The same wait, when another connection needs the slot or the server is stopping.
const SHORT_PATIENCE: Duration = Duration::from_secs(1);
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
const REFUSAL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

struct Open {
    activity: Activity,
    task: AbortOnDropHandle<()>,
}

/// After `shutdown` it takes no more connections, and returns once the requests under way are answered.
pub(super) async fn serve(mut socket: TcpListener, routes: Router, shutdown: impl Future<Output = ()>) {
    let (mut open, most, stopping) = (Vec::new(), most_connections(), CancellationToken::new());
    let accept = async {
        loop {
            // Unlike the socket's own `accept`, this waits out errors such as a lack of file descriptors.
            let (stream, _) = axum::serve::Listener::accept(&mut socket).await;
            if make_room(&mut open, most).await {
                let activity = Activity::new();
                let task = tokio::spawn(converse(stream, activity.clone(), routes.clone(), stopping.clone()));
                open.push(Open { activity, task: AbortOnDropHandle::new(task) });
            } else {
                let _ = stream.into_std().and_then(|mut stream| stream.write_all(REFUSAL));
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = shutdown => {}
    }
    drop(socket);
    stopping.cancel();
    for connection in open {
        let _ = connection.task.await;
    }
}

/// If all slots are taken, closes the connection that has stalled longest. Returns false if none has stalled.
async fn make_room(open: &mut Vec<Open>, most: usize) -> bool {
    let started = Instant::now();
    loop {
        open.retain(|connection| !connection.task.is_finished());
        if open.len() < most {
            return true;
        }
        let stalls = open.iter().enumerate().filter_map(|(at, it)| Some((it.activity.stalled_for()?, at)));
        match stalls.max() {
            Some((stall, at)) if stall >= SHORT_PATIENCE => {
                let Open { task, .. } = open.swap_remove(at);
                task.abort();
                let _ = task.await;
            }
            // It has stalled only briefly, and its request may be on the way. Wait a little and look again.
            Some(_) if started.elapsed() <= SHORT_PATIENCE => sleep(SHORT_PATIENCE / 20).await,
            _ => return false,
        }
    }
}

async fn converse(stream: TcpStream, activity: Activity, routes: Router, stopping: CancellationToken) {
    // Replies are streamed in small writes, which Nagle's algorithm would hold back.
    let _ = stream.set_nodelay(true);
    let (routes, marks) = (TowerToHyperService::new(routes), activity.clone());
    let service = service_fn(move |request: hyper::Request<Incoming>| {
        let unanswered = marks.unanswered();
        let response = routes.call(request.map(|body| Marked { body, _mark: marks.unread() }));
        response.map_ok(move |response| response.map(|body| Marked { body, _mark: unanswered }))
    });
    let socket = TokioIo::new(Watched(stream, activity.clone()));
    let mut connection = pin!(http1::Builder::new().serve_connection(socket, service));
    let mut patience = PATIENCE;
    while activity.stalled_for().is_none_or(|stall| stall < patience) {
        tokio::select! {
            _ = &mut connection => return,
            () = stopping.cancelled(), if patience == PATIENCE => {
                patience = SHORT_PATIENCE;
                connection.as_mut().graceful_shutdown();
            }
            () = sleep(CHECK_INTERVAL) => {}
        }
    }
}

/// The limit on connections. It leaves half of the process's file descriptors for workers and servers.
fn most_connections() -> usize {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes to `limit`.
        if unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) } == 0 {
            return usize::try_from(limit.rlim_cur / 2).map_or(MOST_CONNECTIONS, |half| half.min(MOST_CONNECTIONS));
        }
    }
    MOST_CONNECTIONS
}
