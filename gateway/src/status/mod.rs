//! Finds out whether servers are up, and which rules hold for their tools.

mod probe;
mod report;
mod rules;
mod text;

pub use self::probe::{Health, PROBE_TIME_LIMIT, probe, probe_all};
pub use self::report::Report;
