//! The stdio and Streamable HTTP transports under rmcp's client.
//!
//! rmcp's own parse each result into its types, which fails on a tool or content block that it
//! doesn't know, and they don't say whether a failed request reached the server. These do both.

mod http;
mod message;
mod process;
mod stdio;
mod unreadable;

pub(crate) use http::HttpTransport;
pub use message::reply_bytes_read;
pub(crate) use message::{parse_json, parse_reply_json};
pub(crate) use process::Process;
pub(crate) use stdio::StdioTransport;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const TOO_LARGE: &str = "a reply is larger than the limit of 64 MiB";
