//! Connects to the servers that `toolbind-project` has read.

#![warn(missing_docs)]

mod connector;
mod error;
mod event;
mod options;

pub use connector::{BoundServer, Connector, catalog_of, runtime_builder};
pub use error::{Error, ErrorKind};
pub use event::{Event, OnEvent};
pub use options::{Options, sandbox_policy};
