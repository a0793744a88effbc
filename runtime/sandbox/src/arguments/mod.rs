//! What is done to arguments before they are sent, so that a call means what its author meant. The host and the
//! command line share it; it is not a stable interface.

mod integers;
mod keys;
mod outline;

pub use integers::{LargeIntegers, find_rounded_integer};
pub use keys::check_keys;
