//! Typed Rust and TypeScript clients from a running MCP server.
