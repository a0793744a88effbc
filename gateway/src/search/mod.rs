//! Finds tools by words, and shows them as TypeScript declarations.

mod index;
mod needs;
mod server;
mod synonyms;
mod terms;
mod view;

pub(crate) use self::index::mentions;
pub use self::index::{Hit, SearchIndex};
pub use self::server::{IndexedServer, IndexedTool};
pub use self::view::{Detail, declare_in_full};
pub(crate) use self::view::{overview, page};
