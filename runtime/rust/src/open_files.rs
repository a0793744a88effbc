//! The limit on open files. Each stdio server takes several, and macOS allows only 256 unless a program asks for more.
//!
//! For the command line and the gateway; not a stable interface.

use std::io;

use tokio::process::Command;

/// The pipes of a server and of its watchdog, and a handle for each of the two processes, with one to spare.
const FILES_OF_A_SERVER: usize = 7;
/// Room for the workers of scripts, and for files and sockets that are open only for a moment.
const OTHER_FILES: usize = 128;

/// Raises this process's soft limit if it is too low for that many `servers`, as far as the hard limit allows.
pub fn make_room_for(servers: usize) {
    // The gateway's listener lets its clients take half of the limit.
    system::raise_to(2 * (servers * FILES_OF_A_SERVER + OTHER_FILES));
}

/// Gives a child the limit that this process started with. Some programs fail or slow down under a higher one.
pub fn restore_limit_in(command: &mut Command) {
    system::restore_in(command);
}

/// What to do about `error`, if it says that no more files can be opened.
pub fn advice(error: &io::Error) -> Option<String> {
    system::advice(error)
}

#[cfg(unix)]
mod system {
    use std::{io, sync::OnceLock};

    use tokio::process::Command;

    /// Set only if the limit has been raised.
    static ORIGINAL: OnceLock<libc::rlimit> = OnceLock::new();

    fn current() -> Option<libc::rlimit> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes to `limit`.
        (unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) } == 0).then_some(limit)
    }

    pub fn raise_to(files: usize) {
        let Some(limit) = current() else { return };
        let wanted = libc::rlim_t::try_from(files).map_or(limit.rlim_max, |files| files.min(limit.rlim_max));
        let raised = libc::rlimit { rlim_cur: wanted, ..limit };
        // SAFETY: it only reads `raised`. If it fails, the limit stays, and running out is reported when it happens.
        if wanted > limit.rlim_cur && unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raw const raised) } == 0 {
            ORIGINAL.get_or_init(|| limit);
        }
    }

    pub fn restore_in(command: &mut Command) {
        let Some(&original) = ORIGINAL.get() else { return };
        // SAFETY: `setrlimit` is one system call that takes no lock, so it may run between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_NOFILE, &raw const original);
                Ok(())
            });
        }
    }

    pub fn advice(error: &io::Error) -> Option<String> {
        let fewer = "or use fewer servers at once, with --server or `idleStop`";
        match error.raw_os_error()? {
            libc::EMFILE => Some(format!(
                "this process may have {} files open; raise that with `ulimit -n`, {fewer}",
                current()?.rlim_cur
            )),
            libc::ENFILE => Some(format!("the whole system has too many files open; end other programs, {fewer}")),
            _ => None,
        }
    }
}

/// Windows has no such limit.
#[cfg(not(unix))]
mod system {
    pub fn raise_to(_: usize) {}

    pub fn restore_in(_: &mut tokio::process::Command) {}

    pub fn advice(_: &std::io::Error) -> Option<String> {
        None
    }
}
