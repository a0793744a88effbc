//! Finds tools by words, and shows them as TypeScript declarations.

mod index;
mod server;
mod terms;
mod view;

pub use self::index::{Hit, SearchIndex};
pub use self::server::{IndexedServer, IndexedTool};
pub use self::view::Detail;
pub(crate) use self::view::{overview, page};
