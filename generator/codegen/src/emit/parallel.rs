//! Spreads independent work over the cores.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::Mutex;
use std::{panic, thread};

/// As much as a main thread has, since schemas are walked by recursion.
const STACK_BYTES: usize = 8 << 20;

/// Maps the items in parallel, keeping their order. The largest start first, so that a large one is not left running
/// alone at the end.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    size: impl Fn(&T) -> usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut items = Vec::from_iter(items.into_iter().enumerate());
    items.sort_by_key(|(_, item)| Reverse(size(item)));
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(items.len());
    let queue = Mutex::new(items.into_iter());
    let take = || queue.lock().ok()?.next();
    let drain = || Vec::from_iter(std::iter::from_fn(take).map(|(at, item)| (at, work(item))));
    let mut results = thread::scope(|scope| {
        // A thread that can't be started leaves its share to the others.
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
