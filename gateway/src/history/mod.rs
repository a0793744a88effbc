//! The record of runs that `--history` keeps, and that `toolbind log` shows.
//!
//! Each run has a file of its own in a private folder, to which lines of JSON are added as it goes. So processes never
//! write to the same file, and a killed one leaves all that it had recorded.

mod files;
mod hiding;
mod lines;
mod reader;
mod recorder;
mod script;
mod writer;

pub(crate) use self::hiding::{Excerpt, RunSecrets, configured_secrets};
pub use self::lines::{Approval, Call, Ending, Failure, Step};
pub use self::reader::{History, Listing, RecordedRun, RunStatus};
pub(crate) use self::recorder::{Recorder, Recording, Verdict};
