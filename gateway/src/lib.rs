#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod cache;
mod connector;
mod error;
mod event;
mod folder_store;
pub mod history;
mod learning;
pub mod listener;
pub mod login;
mod options;
mod private_folder;
pub mod prompt;
mod questions;
mod replicas;
mod runs;
mod scripting;
pub mod search;
mod serve;
pub mod status;

pub use connector::{BoundServer, Connector, runtime_builder};
pub use error::{Error, ErrorKind};
pub use event::{Event, OnEvent};
pub use folder_store::FolderStore;
pub use options::{Options, sandbox_policy};
pub use questions::QuestionLayer;
pub use scripting::{Scripting, assign_globals, needs_approval};
pub use serve::{Gateway, HttpListener, StdioHost, instructions, tools};
pub use tokio_util::sync::CancellationToken;
pub use toolbind_project as project;
pub use toolbind_project::ApprovalRules;
pub use toolbind_sandbox::{Limits, Outcome, Policy, run_worker_if_asked};
