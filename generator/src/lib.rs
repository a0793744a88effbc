//! Typed Rust and TypeScript clients from a running MCP server.

#[cfg(feature = "cli")]
pub mod cli;
