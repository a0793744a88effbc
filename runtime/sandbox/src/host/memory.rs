//! Returns the memory that replies used to the operating system. glibc would otherwise keep it for as long as the host
//! runs.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Trimming walks the heap, so it is done only after this many bytes of replies have been read.
const WORTH_GIVING_BACK: usize = 1 << 20;

/// How many bytes of replies had been read when memory was last given back.
static READ_BY_THEN: AtomicUsize = AtomicUsize::new(0);

/// Trims the heap when it is dropped, so that it also happens after a run is cancelled.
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
