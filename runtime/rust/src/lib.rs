//! The runtime under toolbind's generated MCP clients.
