//! The allocator that limits a script's memory. It ends the process at the limit, since a script could catch the error
//! from QuickJS's own limit.

use std::sync::OnceLock;

use rquickjs::allocator::{Allocator, RustAllocator};

use super::channel;
use crate::protocol::{Failure, FailureKind, FromWorker};

static LIMIT: OnceLock<usize> = OnceLock::new();

/// Ends the process as the allocator would, if native code is about to take more than the limit for the script.
pub(super) fn require_room(bytes: usize) {
    if LIMIT.get().is_some_and(|limit| bytes > *limit) {
        give_up();
    }
}

pub(super) struct Heap {
    limit: usize,
    used: usize,
}

impl Heap {
    pub fn new(limit: u64) -> Self {
        Self { limit: *LIMIT.get_or_init(|| limit.try_into().unwrap_or(usize::MAX)), used: 0 }
    }

    fn allocate(&mut self, size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if size > self.limit.saturating_sub(self.used) {
            give_up();
        }
        let block = allocate();
        if block.is_null() && size > 0 {
            give_up();
        }
        // SAFETY: the block has just come from `RustAllocator`.
        self.used += if block.is_null() { 0 } else { unsafe { Self::usable_size(block) } };
        block
    }
}

fn give_up() -> ! {
    channel::exit_with(&FromWorker::Failed(Failure::new(FailureKind::Memory, "")))
}

// SAFETY: every block comes from `RustAllocator` and goes back to it.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.allocate(size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.allocate(count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a block of this allocator.
        unsafe {
            self.used -= Self::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a block of this allocator.
        unsafe {
            self.used -= Self::usable_size(block);
            self.allocate(size, || RustAllocator.realloc(block, size))
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
