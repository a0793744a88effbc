//! Prepares a login: its options, and the sockets that the browser comes back to. The runtime does the rest.

mod options;
mod sockets;

pub use options::{LoginFlags, LoginPlan};
pub use sockets::RedirectSockets;
