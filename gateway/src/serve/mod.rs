//! The gateway as an MCP server, whose tools search the tools of other servers and run scripts against them.

mod cancellations;
mod exchange;
mod gateway;
mod host;
mod http;
mod messages;
mod nesting;
mod searcher;
mod stdio;
mod tools;
mod watcher;

pub use self::gateway::Gateway;
pub use self::http::HttpListener;
pub use self::tools::{instructions, tools};
