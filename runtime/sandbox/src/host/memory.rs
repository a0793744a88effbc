//! Gives the memory that replies took back to the system. glibc would keep it for as long as the host runs.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Giving back takes a walk over the heap, so scripts with small replies don't pay for it each time.
const WORTH_GIVING_BACK: usize = 1 << 20;

/// How many bytes of replies had been read when memory was last given back.
static READ_BY_THEN: AtomicUsize = AtomicUsize::new(0);

/// Gives back when it is dropped, so also after a run that is given up.
pub(super) struct GiveBack;

impl Drop for GiveBack {
    fn drop(&mut self) {
        let read = toolbind_runtime::reply_bytes_read();
        if read.wrapping_sub(READ_BY_THEN.load(Ordering::Relaxed)) < WORTH_GIVING_BACK {
            return;
        }
        READ_BY_THEN.store(read, Ordering::Relaxed);
        // SAFETY: this only releases pages that are free.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            libc::malloc_trim(0);
        }
    }
}
