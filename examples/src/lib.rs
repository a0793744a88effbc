//! The two example MCP servers of `toolbind demo`, as rmcp handlers that any transport can serve.

#![warn(missing_docs)]

mod building;
mod cursor;
mod docs;
mod manual;
mod rooms;

use std::sync::Arc;

use rmcp::ServerHandler;

pub use self::rooms::Rooms;

/// A session of `docs`, which searches the manual of a maths library.
pub fn docs() -> impl ServerHandler {
    docs::Docs::new()
}

/// Makes sessions of `rooms`, which all control the meeting rooms of one building.
///
/// `log` gets the details of a failure, which the server keeps from its clients.
pub fn rooms_sessions(log: fn(&str)) -> impl Fn() -> Rooms + Send + Sync {
    let building = Arc::new(building::Building::new());
    move || Rooms::new(building.clone(), log)
}
