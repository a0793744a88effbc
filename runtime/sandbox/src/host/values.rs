//! A script's use of the store: `toolbind.store`, `toolbind.load`, and a result that is too long to print.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, ready};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use toolbind_runtime::ErrorKind;

use super::worker_error;
use crate::protocol::CallError;
use crate::values::{Encoding, Handle, Record, StoreError, Unreadable, ValueLimits, ValueStore};
use crate::{Limit, ScriptError, ScriptErrorKind};

/// No store takes a larger value, since it might not fit in one message of the worker.
const LARGEST_VALUE: usize = 20_000_000;
const STORE_PATIENCE: Duration = Duration::from_secs(10);
/// Each request that is under way may hold a whole value in memory.
const AT_ONCE: usize = 4;
const MOST_WAITING: usize = 10_000;
const STORE_AGAIN: &str = "get the data again, and store it anew";

/// What the script gets: a handle or a value, as JSON.
pub(super) type Settled = Result<Box<RawValue>, CallError>;

pub(super) struct Values {
    store: Option<Arc<dyn ValueStore>>,
    limits: ValueLimits,
    /// What this script has stored so far.
    stored_bytes: usize,
    stored_count: usize,
    waiting: VecDeque<BoxFuture<'static, (u64, Settled)>>,
    under_way: FuturesUnordered<BoxFuture<'static, (u64, Settled)>>,
}

/// A value on its way to `js/values/index.js`. The JSON goes as a string, so that what a store holds can never be taken
/// for a part of the message.
#[derive(Serialize)]
struct Loaded<'a> {
    encoding: Encoding,
    json: &'a str,
}

impl Values {
    pub fn new(store: Option<Arc<dyn ValueStore>>) -> Self {
        let mut limits = store.as_ref().map(|store| store.limits()).unwrap_or_default();
        limits.size = limits.size.min(LARGEST_VALUE);
        let (waiting, under_way) = (VecDeque::new(), FuturesUnordered::new());
        Self { store, limits, stored_bytes: 0, stored_count: 0, waiting, under_way }
    }

    pub fn largest(&self) -> usize {
        self.limits.size
    }

    /// How long a value is kept, in words.
    pub fn age(&self) -> String {
        in_words(self.limits.age)
    }

    /// Queues `toolbind.store`.
    pub fn store(&mut self, id: u64, json: String) -> Result<(), ScriptError> {
        let value = RawValue::from_string(json).map_err(|_| worker_error("the worker's value is not JSON"))?;
        let stored = match self.take_share(value.get().len()) {
            Ok(()) => self.put(Encoding::Tagged, &value),
            Err(refusal) => ready(Err(refusal)).boxed(),
        };
        self.queue(id, stored.map(|handle| handle.map(|handle| as_json(&handle.to_string()))))
    }

    /// Queues `toolbind.load`.
    pub fn load(&mut self, id: u64, handle: &str) -> Result<(), ScriptError> {
        let (store, handle, age) = (self.store.clone(), Handle::parse(handle), self.age());
        self.queue(id, async move { get(store, handle, &age).await })
    }

    /// The next request to be settled, or `None` if there is none. Nothing is lost if the future is dropped.
    pub async fn next_settled(&mut self) -> Option<(u64, Settled)> {
        while self.under_way.len() < AT_ONCE
            && let Some(request) = self.waiting.pop_front()
        {
            self.under_way.push(request);
        }
        self.under_way.next().await
    }

    /// Stores a value under a new handle.
    pub fn put(&self, encoding: Encoding, value: &RawValue) -> BoxFuture<'static, Result<Handle, CallError>> {
        if let Err(refusal) = self.check_size(value.get().len()) {
            return ready(Err(refusal)).boxed();
        }
        let (store, age, record) = (self.store.clone(), self.limits.age, Record::write(encoding, value));
        let put = async move {
            let (store, handle) = (store.ok_or_else(no_store)?, Handle::new(age));
            in_time(store.put(handle, record)).await.map(|()| handle)
        };
        put.boxed()
    }

    pub fn check_size(&self, bytes: usize) -> Result<(), CallError> {
        if bytes <= self.limits.size {
            return Ok(());
        }
        let text = format!("not stored: the value is past the limit of {} bytes of JSON", self.limits.size);
        Err(refusal(text, "store it in parts, or only the fields that you need"))
    }

    /// A script may fill half of the store. So it never pushes out its own values, nor all those of others, and the
    /// values that wait in the queue are bounded.
    fn take_share(&mut self, bytes: usize) -> Result<(), CallError> {
        self.check_size(bytes)?;
        let (most_bytes, most_values) = (self.limits.size.max(self.limits.total / 2), self.limits.count.div_ceil(2));
        if self.stored_bytes + bytes > most_bytes || self.stored_count >= most_values {
            let text = format!("not stored: one script may store {most_values} values, and {most_bytes} bytes in all");
            return Err(refusal(text, "store fewer or smaller values"));
        }
        self.stored_bytes += bytes;
        self.stored_count += 1;
        Ok(())
    }

    fn queue(&mut self, id: u64, request: impl Future<Output = Settled> + Send + 'static) -> Result<(), ScriptError> {
        if self.waiting.len() >= MOST_WAITING {
            let message = format!("the script met its limit of {MOST_WAITING} unfinished calls of `store` and `load`");
            return Err(ScriptError::new(ScriptErrorKind::Limit(Limit::Memory), message).with_help("await some"));
        }
        self.waiting.push_back(request.map(move |settled| (id, settled)).boxed());
        Ok(())
    }
}

async fn get(store: Option<Arc<dyn ValueStore>>, handle: Option<Handle>, age: &str) -> Settled {
    let handle = handle.ok_or_else(|| {
        refusal("unknown handle: this is not a handle at all", "pass the whole string that `toolbind.store` gave")
    })?;
    let expired = || refusal(format!("the handle has expired: a value is kept for {age}"), STORE_AGAIN);
    handle.time_left().ok_or_else(expired)?;
    let store = store.ok_or_else(no_store)?;
    let Some(text) = in_time(store.get(handle)).await? else {
        handle.time_left().ok_or_else(expired)?;
        let causes = "it may be mistyped, or its value was dropped to make room, lost in a restart or stored elsewhere";
        return Err(refusal(format!("unknown handle: {causes}"), STORE_AGAIN));
    };
    let record = Record::read(&text).map_err(|why| {
        let text = match why {
            Unreadable::Newer => "the value was stored by a newer version of toolbind",
            Unreadable::Damaged => "the stored value is damaged",
        };
        CallError::new(ErrorKind::Decode, text, Some(STORE_AGAIN.to_owned()))
    })?;
    Ok(as_json(&Loaded { encoding: record.encoding, json: record.value.get() }))
}

async fn in_time<T>(answer: BoxFuture<'_, Result<T, StoreError>>) -> Result<T, CallError> {
    let late = |_| Err(StoreError::new(format!("it did not answer within {STORE_PATIENCE:?}")));
    tokio::time::timeout(STORE_PATIENCE, answer).await.unwrap_or_else(late).map_err(|error| {
        let help = "tools can still be called, and a handle may work again later";
        let text = format!("the store of values is unavailable: {error}");
        CallError::new(ErrorKind::Unreachable, text, Some(help.to_owned()))
    })
}

fn no_store() -> CallError {
    CallError::new(ErrorKind::Unreachable, "the program that runs this script has no store of values", None)
}

fn refusal(text: impl Into<String>, help: &str) -> CallError {
    CallError::new(ErrorKind::InvalidArguments, text, Some(help.to_owned()))
}

fn as_json(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("it has only string keys")
}

fn in_words(age: Duration) -> String {
    const HOUR: u64 = 60 * 60;
    match age.as_secs() {
        seconds if seconds > HOUR && seconds.is_multiple_of(HOUR) => format!("{} hours", seconds / HOUR),
        _ => format!("{age:?}"),
    }
}
