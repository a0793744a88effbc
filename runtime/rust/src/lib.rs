//! The runtime under toolbind's generated MCP clients.
//!
//! A [`Server`] is a lazy, shared connection that comes back after a failure. Every generated
//! method is one call to [`call_mcp_tool`], which gives a [`Call`] to await or to page through.
//! A [`layer`] watches or decides each call.
//!
//! ```no_run
//! use toolbind_runtime::{Server, call_mcp_tool, serde_json::{Value, json}};
//!
//! # async fn example() -> Result<(), toolbind_runtime::Error> {
//! let docs = Server::builder(r#"{"name": "docs"}"#).url("http://127.0.0.1:8000/mcp").build()?;
//! let page: Value = call_mcp_tool(&docs, "search_docs", json!({"query": "matrix"})).await?;
//! # Ok(())
//! # }
//! ```
//!
//! The features `stdio`, `http` and `oauth` are all on by default. A build needs `stdio` or `http`.

#![warn(missing_docs)]
// Helpers that serve one transport are left unused when it is off. The build with every feature finds what is really dead.
#![cfg_attr(not(all(feature = "stdio", feature = "oauth")), allow(dead_code, unused_imports, unused_variables))]

// Before there were features, `default-features = false` changed nothing. A program that still says only that would lose
// both transports, and must learn of it now, not at its first call.
#[cfg(not(any(feature = "stdio", feature = "http")))]
compile_error!(
    "this MCP client has no transport: in your Cargo.toml, take out `default-features = false`, or add \
     `features = [\"stdio\", \"http\", \"oauth\"]` with those that you need"
);

mod auth;
mod builder;
mod call;
mod connection;
mod data;
mod deadline;
mod elicitation;
mod endpoint;
mod error;
mod extras;
pub mod fakes;
mod fault;
mod fingerprint;
mod folded;
pub mod formats;
mod integers;
pub mod layer;
mod lists;
mod manifest;
mod needed_links;
mod offers;
#[doc(hidden)]
pub mod open_files;
mod paging;
mod renewal;
mod reply;
mod request;
mod respondent;
mod result_text;
mod roots;
mod server;
mod shape;
mod task;
mod tenant;
mod trace;
mod transport;
mod watch;
pub mod wire;

#[cfg(feature = "oauth")]
#[doc(hidden)]
pub use auth::{Login, LoginOptions, state_folder};
pub use builder::Builder;
pub use call::{Call, Paged, PagedData, call_mcp_tool};
#[doc(hidden)]
pub use connection::LiveConnection;
pub use data::Data;
pub use deadline::Progress;
pub use elicitation::{Answer, Elicitation};
pub use endpoint::Endpoint;
pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use fingerprint::fingerprint;
pub use formats::Format;
#[doc(hidden)]
pub use integers::{LargeIntegers, find_rounded_integer};
pub use offers::{Prompt, PromptArgument, PromptMessage, PromptResult, Resource, ResourceTemplate};
pub use paging::CallStream;
#[doc(hidden)]
pub use paging::{Lookahead, PageFetch};
pub use reply::RawResult;
#[cfg(feature = "http")]
pub use reqwest;
pub use respondent::{MissedQuestion, QuestionKinds, Respondent};
pub use roots::{Root, Roots};
pub use server::{Listing, ResourceContents, Server, ToolInfo};
#[doc(hidden)]
pub use {
    endpoint::{NETWORK_VARIABLES, Redactor},
    folded::{has_folded_part, json_text},
    renewal::SessionMark,
    transport::reply_bytes_read,
};
pub use {rmcp, serde, serde_json};

/// Parses JSON, where half a surrogate pair becomes U+FFFD. For the command line; not a stable interface.
#[doc(hidden)]
pub fn parse_json(text: &str) -> serde_json::Result<serde_json::Value> {
    transport::parse_json(text)
}

/// Locks state that stays valid even if a thread panicked while it held the lock.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
