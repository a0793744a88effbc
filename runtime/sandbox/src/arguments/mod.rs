//! Checks on arguments before they are sent, so that a call means what its author meant. The sandbox's host and the
//! command line share them; this is not a stable interface.

mod keys;
pub(crate) mod meter;
pub(crate) mod metered;
pub(crate) mod narrow;
mod outline;

pub use keys::check_keys;
pub use toolbind_runtime::{LargeIntegers, find_rounded_integer};
