//! Reads and writes an SDK folder, and reads the config files of MCP hosts. It contacts no server.
//!
//! [`source`] gives the servers that those files describe, and [`sdk`] brings a folder's generated files up to date.

#![warn(missing_docs)]

pub mod adopt;
mod error;
pub mod hosts;
pub mod paths;
pub mod sdk;
pub mod setup;
pub mod source;

pub use error::Error;
pub use sdk::{ApprovalRules, Endpoint, Policy, ServeSettings};
pub use source::ServerEntry;
