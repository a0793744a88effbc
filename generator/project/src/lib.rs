//! Reads and writes an SDK folder, and reads the config files of MCP hosts. It contacts no server.

#![warn(missing_docs)]

mod error;
pub mod hosts;
pub mod paths;
pub mod sdk;

pub use error::Error;
pub use sdk::{Endpoint, Policy};
