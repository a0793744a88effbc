//! Spreads independent work over the cores.

use std::cmp::Reverse;

use rayon::ThreadPoolBuilder;
use rayon::iter::{ParallelBridge, ParallelIterator};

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
    let run = |(at, item)| (at, work(item));
    // Rayon's global pool would have smaller stacks, and would panic where no thread can be started.
    let pool = (items.len() > 1).then(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok()).flatten();
    let mut results: Vec<(usize, R)> = match pool {
        Some(pool) => pool.install(|| items.into_iter().par_bridge().map(run).collect()),
        None => items.into_iter().map(run).collect(),
    };
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
