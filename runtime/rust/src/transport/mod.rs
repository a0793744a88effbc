//! The stdio and Streamable HTTP transports under rmcp's client.
//!
//! rmcp has transports too, but they parse each result into rmcp's types, so they lose what those types can't hold.
//! These pass each result on as the server wrote it. When a request fails, they also say whether the server may have
//! run it, which decides whether it is safe to send again.

mod http;
mod message;
pub(crate) mod network;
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
