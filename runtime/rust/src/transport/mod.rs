//! The stdio and Streamable HTTP transports under rmcp's client.
//!
//! rmcp has transports too, but they parse each result into rmcp's types, so they lose what those types can't hold.
//! These pass each result on as the server wrote it. When a request fails, they also say whether the server may have
//! run it, which decides whether it is safe to send again.

#[cfg(feature = "http")]
mod http;
mod message;
#[cfg(feature = "http")]
pub(crate) mod network;
#[cfg(feature = "stdio")]
mod notification_errors;
#[cfg(feature = "stdio")]
mod process;
#[cfg(feature = "stdio")]
mod stdio;
#[cfg(not(all(feature = "stdio", feature = "http")))]
mod switched_off;
mod unreadable;

#[cfg(feature = "http")]
pub(crate) use self::http::{HttpTransport, Pool};
pub use message::reply_bytes_read;
pub(crate) use message::{parse_json, parse_reply_json};
#[cfg(not(feature = "http"))]
pub(crate) use switched_off::HttpTransport;
#[cfg(not(feature = "stdio"))]
pub(crate) use switched_off::{Process, StdioTransport};
#[cfg(feature = "stdio")]
pub(crate) use {process::Process, stdio::StdioTransport};

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const TOO_LARGE: &str = "a reply is larger than the limit of 64 MiB";
