//! Finds tools by words, and shows them as TypeScript declarations.

mod index;
mod shelf;
mod terms;
mod view;

pub use self::index::{Hit, Index};
pub use self::shelf::{Entry, Shelf};
pub use self::view::Detail;
pub(crate) use self::view::{overview, page};
