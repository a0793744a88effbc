//! A process that prepares a VM once, and forks a worker from it for each script. It never sees a script itself.
//!
//! Starting this program and QuickJS anew takes several times as long as a fork.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rquickjs::Ctx;
use sendfd::RecvWithFd;

use super::{modules, script};

/// Most scripts need these, so they are compiled before the fork.
const USUAL_MODULES: [&str; 3] = ["client.js", "result.js", "web/console.js"];

/// Follows the host's orders until the host is gone. It returns only in a newly forked worker, whose standard input and
/// output are then its channel.
///
/// An order is a worker's number. With a socket attached it means "start this worker", and without one "kill it".
pub(super) fn fork_workers(ctx: &Ctx<'_>) {
    // A module that fails here fails again for the script that needs it.
    USUAL_MODULES.iter().for_each(|name| drop(modules::load(ctx, name)));
    drop(script::compile("const warm: number = await 0"));
    // SAFETY: standard input is open, and stays so.
    let orders = unsafe { BorrowedFd::borrow_raw(libc::STDIN_FILENO) }.try_clone_to_owned().map(UnixStream::from);
    let (mut living, mut dying) = (HashMap::new(), Vec::new());
    let nursery = std::process::id();
    while let Some((number, channel)) = orders.as_ref().ok().and_then(next_order) {
        // SAFETY: the only other thread just waits for this one, and holds no lock. A child is reaped only after it is
        // killed, so its id is never another process's.
        unsafe {
            match channel {
                Some(channel) => match libc::fork() {
                    0 => return become_worker(&channel, nursery),
                    // The fork failed. Dropping the channel closes it, which the host reports as an error.
                    -1 => {}
                    child => drop(living.insert(number, child)),
                },
                None => dying.extend(living.remove(&number).inspect(|child| _ = libc::kill(*child, libc::SIGKILL))),
            }
            dying.retain(|child| libc::waitpid(*child, std::ptr::null_mut(), libc::WNOHANG) == 0);
        }
    }
    std::process::exit(0)
}

fn next_order(orders: &UnixStream) -> Option<(u64, Option<OwnedFd>)> {
    let (mut number, mut files) = ([0; 8], [0]);
    let (bytes, file_count) = orders.recv_with_fd(&mut number, &mut files).ok()?;
    // SAFETY: a received file is this process's own.
    let channel = (file_count == 1).then(|| unsafe { OwnedFd::from_raw_fd(files[0]) });
    (bytes == number.len()).then_some((u64::from_ne_bytes(number), channel))
}

fn become_worker(channel: &OwnedFd, nursery: u32) {
    // SAFETY: these calls take only numbers. Without its nursery, nothing could kill a worker, so it dies with it.
    let is_ready = unsafe {
        [libc::STDIN_FILENO, libc::STDOUT_FILENO].iter().all(|file| libc::dup2(channel.as_raw_fd(), *file) == *file)
            && libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) == 0
    };
    if !is_ready || std::os::unix::process::parent_id() != nursery {
        std::process::exit(1);
    }
}
