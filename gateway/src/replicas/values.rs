//! Stored values that all replicas share.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use toolbind_sandbox::values::{Handle, StoreError, ValueLimits, ValueStore};

use super::keys;
use super::store::Store;

/// Puts a value and drops the oldest ones in one step, so that the limits hold for all replicas together.
const PUT: &str = include_str!("put_value.lua");

pub(super) struct SharedValues(pub Arc<Store>);

impl ValueStore for SharedValues {
    fn put(&self, handle: Handle, record: String) -> BoxFuture<'_, Result<(), StoreError>> {
        async move {
            let Some(age) = handle.time_left() else { return Ok(()) };
            let ValueLimits { total, count, .. } = self.limits();
            let mut commands = redis::pipe();
            commands.cmd("EVAL").arg(PUT).arg(2).arg(keys::value(handle)).arg(keys::value_index());
            commands.arg(record).arg(age.as_millis().max(1) as u64).arg(total).arg(count);
            self.0.query(&commands).await.map_err(StoreError::new)
        }
        .boxed()
    }

    fn get(&self, handle: Handle) -> BoxFuture<'_, Result<Option<String>, StoreError>> {
        async move {
            let (record,) = self.0.query(redis::pipe().get(keys::value(handle))).await.map_err(StoreError::new)?;
            Ok(record)
        }
        .boxed()
    }
}
