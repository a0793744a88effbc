//! Where `toolbind.store` keeps a value for `toolbind.load` in a later script.
//!
//! Give a [`Job`](crate::Job) a [`ValueStore`] with [`Job::values`](crate::Job::values). [`MemoryStore`] is one.

mod handle;
mod memory;
mod outline;
mod record;

use std::fmt;
use std::time::Duration;

use futures::future::BoxFuture;

pub use self::handle::Handle;
pub use self::memory::MemoryStore;
pub(crate) use self::outline::outline;
pub(crate) use self::record::{Encoding, Record, Unreadable};

/// Keeps records under their handles. A record is a value with its format number, which a store need not understand.
///
/// The sandbox makes the handles, and checks a value's size and a handle's age. It gives up on a store that has not
/// answered within ten seconds, by dropping the future.
pub trait ValueStore: Send + Sync + 'static {
    /// Keeps `record` for [`Handle::time_left`].
    ///
    /// To stay within [`ValueLimits::total`] and [`ValueLimits::count`], it drops the oldest records.
    fn put(&self, handle: Handle, record: String) -> BoxFuture<'_, Result<(), StoreError>>;

    /// The record that was put, or `None` if the store answered and does not have it.
    fn get(&self, handle: Handle) -> BoxFuture<'_, Result<Option<String>, StoreError>>;

    /// What this store holds at most.
    fn limits(&self) -> ValueLimits {
        ValueLimits::default()
    }
}

/// How much a store holds, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueLimits {
    /// Bytes of one value, as JSON. The default is 16 MB, and more than 20 MB counts as 20 MB.
    pub size: usize,
    /// Bytes of all records together. The default is 128 MB.
    pub total: usize,
    /// How many records there may be. The default is 4,000.
    pub count: usize,
    /// How long a value can be loaded after it was stored. The default is 24 hours.
    pub age: Duration,
}

impl Default for ValueLimits {
    fn default() -> Self {
        Self { size: 16_000_000, total: 128_000_000, count: 4_000, age: Duration::from_secs(24 * 60 * 60) }
    }
}

/// Why a store could not answer. A script and its model read this, so it must hold no password.
#[derive(Debug, Clone)]
pub struct StoreError(String);

impl StoreError {
    /// `reason` completes "the store of values is unavailable: ".
    pub fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string())
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for StoreError {}
