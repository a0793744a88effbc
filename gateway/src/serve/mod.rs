//! The gateway as an MCP server, whose three tools search the tools of other servers and run scripts against them.

mod backlog;
mod cancellations;
mod gateway;
mod http;
mod messages;
mod nesting;
mod runner;
mod searcher;
mod stdio;
mod tools;
mod watcher;

pub use self::gateway::Gateway;
pub use self::http::HttpListener;
pub use self::tools::{instructions, tools};
