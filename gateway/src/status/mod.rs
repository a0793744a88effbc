//! Finds out whether servers are up, and which rules hold for their tools.

mod probe;

pub use self::probe::{Health, PROBE_TIME_LIMIT, probe, probe_all};
