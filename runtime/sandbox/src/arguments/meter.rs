//! Counts the steps of a check, and ends the check when they run out or its script has ended.
//!
//! The validator has no way to be interrupted, so [`spend`] unwinds through it to the nearest [`within`].

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

/// Asking whether the script has ended takes a lock, so it is done only this often.
const STEPS_BETWEEN_POLLS: u64 = 64;
const BYTES_PER_STEP: u64 = 64;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
    /// Work stops when `SPENT` passes this. `None` outside [`within`].
    static LIMIT: Cell<Option<u64>> = const { Cell::new(None) };
    static ENDED: RefCell<Option<CancellationToken>> = const { RefCell::new(None) };
}

/// Runs `work` until it is done or `ended` is cancelled.
pub(crate) fn until<T>(ended: CancellationToken, work: impl FnOnce() -> T) -> Option<T> {
    ENDED.set(Some(ended));
    let result = within(u64::MAX, work);
    ENDED.set(None);
    result
}

/// Runs `work` for at most `steps`, which also count against any enclosing limit. `None` if it runs out or panics.
pub(crate) fn within<T>(steps: u64, work: impl FnOnce() -> T) -> Option<T> {
    let outer = LIMIT.get();
    LIMIT.set(Some(SPENT.get().saturating_add(steps).min(outer.unwrap_or(u64::MAX))));
    let result = catch_unwind(AssertUnwindSafe(work));
    LIMIT.set(outer);
    if result.is_err() && outer.is_some() {
        stop_if_ended();
        spend(0);
    }
    result.ok()
}

pub(crate) fn spend(steps: u64) {
    let Some(limit) = LIMIT.get() else { return };
    let before = SPENT.replace(SPENT.get() + steps);
    if before + steps > limit {
        stop();
    }
    if before / STEPS_BETWEEN_POLLS != (before + steps) / STEPS_BETWEEN_POLLS {
        stop_if_ended();
    }
}

/// The steps that it takes to read or copy a value.
pub(crate) fn weight(value: &Value) -> u64 {
    1 + match value {
        Value::String(text) => text_weight(text),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, field)| text_weight(key) + weight(field)).sum(),
        _ => 0,
    }
}

pub(super) fn text_weight(text: &str) -> u64 {
    text.len() as u64 / BYTES_PER_STEP
}

#[cfg(test)]
pub(crate) fn spent() -> u64 {
    SPENT.get()
}

fn stop_if_ended() {
    if ENDED.with_borrow(|ended| ended.as_ref().is_some_and(CancellationToken::is_cancelled)) {
        stop();
    }
}

/// Unwinds to the nearest `within`. Unlike `panic!`, `resume_unwind` prints nothing.
fn stop() -> ! {
    resume_unwind(Box::new(()))
}
