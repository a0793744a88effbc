//! Runs an agent's TypeScript against MCP servers, in a process that can do nothing else.
//!
//! The script's calls come back to this process, which checks each one and makes it with
//! [`toolbind_runtime::call_mcp_tool`].
//!
//! ```no_run
//! use toolbind_sandbox::{Binding, Job, Sandbox};
//!
//! # async fn example(docs: toolbind_runtime::Server) -> Result<(), toolbind_runtime::Error> {
//! toolbind_sandbox::run_worker_if_asked(); // the first line of `main`
//!
//! let tools = docs.list_tools().await?.tools;
//! let script = "return (await docs.searchDocs({ query: 'matrix' })).hits.length";
//! let outcome = Sandbox::new().run(Job::new(script, [Binding::new(docs, tools)])).await;
//! println!("{:?} after {} calls", outcome.result, outcome.calls.len());
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod arguments;
mod binding;
mod error;
mod host;
mod job;
mod names;
mod observer;
mod outcome;
mod policy;
mod protocol;
mod spelling;
mod time_zone;
pub mod values;
mod visibility;
mod worker;

#[doc(hidden)]
pub use binding::read_only_tools;
pub use binding::{Binding, Unavailable};
pub use error::{Limit, Location, ScriptError, ScriptErrorKind};
pub use host::{Clock, Notebook, Run, Sandbox, Snapshot, WriteLimit};
#[doc(hidden)]
pub use host::{names_in_rules, on_sent};
pub use job::{Event, Job, Limits, Parsed};
pub use observer::Observer;
pub use outcome::{CallRecord, CallStatus, Outcome, Returned};
pub use policy::Policy;
#[doc(hidden)]
pub use spelling::{matches_loosely, server_and_tool};
pub use time_zone::{TimeZone, UnknownTimeZone};
#[doc(hidden)]
pub use visibility::app_only_tools;
pub use worker::run_worker_if_asked;
