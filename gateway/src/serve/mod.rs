//! The gateway as an MCP server, whose tools search the tools of other servers and run scripts against them.

mod cancellations;
mod exchange;
mod gateway;
mod host;
mod http;
mod http_elicitation;
mod messages;
mod nesting;
mod offerings;
mod reply_size;
mod roots;
mod searcher;
mod sessions;
mod shape_keeper;
mod stdio;
mod stdio_host;
mod tools;
mod watcher;

pub(crate) use self::cancellations::{Cancellation, Cancellations};
pub use self::gateway::Gateway;
pub use self::http::HttpListener;
pub(crate) use self::nesting::{MARK as NESTING_MARK, is_toolbind};
pub(crate) use self::offerings::{Fetched, ListKind};
pub use self::stdio_host::StdioHost;
pub use self::tools::{instructions, tools};
