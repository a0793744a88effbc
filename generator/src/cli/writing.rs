//! How every command writes an SDK folder: one at a time, and not cut short by Ctrl-C.

use std::path::Path;

use toolbind_project::Error;
use toolbind_project::sdk::{Hold, Plan};

use super::terminal;

pub(super) fn say_waiting(dir: &Path) {
    terminal::remark("note", format!("waiting for another toolbind that is writing {}", dir.display()));
}

/// Writes the plan and releases the lock. A signal such as Ctrl-C takes effect only after that.
pub(super) fn write(plan: &Plan, hold: Hold) -> Result<(), Error> {
    with_signals_put_off(move || plan.write(&hold))
}

#[cfg(unix)]
fn with_signals_put_off<T>(work: impl FnOnce() -> T) -> T {
    use std::sync::atomic::{AtomicI32, Ordering};

    static RECEIVED: AtomicI32 = AtomicI32::new(0);
    extern "C" fn remember(signal: libc::c_int) {
        RECEIVED.store(signal, Ordering::SeqCst);
    }
    let replace = |signal, action: &libc::sigaction| {
        // SAFETY: all zeroes is a valid `sigaction`, both pointers are live, and `remember` only stores an atomic.
        unsafe {
            let mut before: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, action, &mut before);
            before
        }
    };
    // SAFETY: as above.
    let mut put_off: libc::sigaction = unsafe { std::mem::zeroed() };
    put_off.sa_sigaction = remember as extern "C" fn(libc::c_int) as libc::sighandler_t;
    put_off.sa_flags = libc::SA_RESTART;

    // Install a handler instead of blocking the signals. A block applies to one thread, and another could still receive
    // them.
    let before = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(|signal| (signal, replace(signal, &put_off)));
    let outcome = work();
    for (signal, action) in &before {
        replace(*signal, action);
    }
    let received = RECEIVED.swap(0, Ordering::SeqCst);
    if received != 0 {
        // SAFETY: `raise` takes any number.
        unsafe { libc::raise(received) };
    }
    outcome
}

/// Signals are not delayed on this platform. The next command repairs an interrupted write.
#[cfg(not(unix))]
fn with_signals_put_off<T>(work: impl FnOnce() -> T) -> T {
    work()
}
