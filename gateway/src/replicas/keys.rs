//! The names of all that replicas keep in the store, and of their channels.
//!
//! Anyone who may list keys sees these names, so a handle or a token is in one only as its digest.

use sha2::{Digest, Sha256};
use toolbind_sandbox::values::Handle;

/// The number is the format of the keys' contents and of the messages. Raise it when either changes, so that replicas
/// of two formats never misread each other.
const PREFIX: &str = "toolbind:1";

/// A string: the record of a stored value.
pub(super) fn value(handle: Handle) -> String {
    format!("{PREFIX}:value:{}", digest(&handle.to_string()))
}

/// A sorted set: the size and the key of each value, by its time of expiry.
pub(super) fn value_index() -> String {
    format!("{PREFIX}:values")
}

/// A hash: the [record](super::record) of a run.
pub(super) fn run(replica_id: &str, run_id: &str) -> String {
    format!("{PREFIX}:run:{replica_id}.{run_id}")
}

/// A string: the number of the replica's current subscription.
pub(super) fn heartbeat(replica_id: &str) -> String {
    format!("{PREFIX}:replica:{replica_id}")
}

/// A string: a message that is too large for a channel.
pub(super) fn parcel(id: &str) -> String {
    format!("{PREFIX}:parcel:{id}")
}

/// A key that never exists.
pub(super) fn never_set() -> String {
    format!("{PREFIX}:never-set")
}

/// The channel to one replica.
pub(super) fn inbox(replica_id: &str) -> String {
    format!("{PREFIX}:inbox:{replica_id}")
}

/// The channel to all replicas.
pub(super) fn everyone() -> String {
    format!("{PREFIX}:everyone")
}

pub(super) fn digest(secret: &str) -> String {
    format!("{:x}", Sha256::digest(secret))
}
