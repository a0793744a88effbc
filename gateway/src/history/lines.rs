//! The lines of a run's file: a start, any number of steps, and an end.

use serde::{Deserialize, Serialize};

/// The format number, which the first line holds.
pub(super) const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(super) enum Line {
    Start { format: u64, script: String },
    Call(Call),
    Approval(Approval),
    End(Ending),
}

/// Something that happened during a run.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Step {
    /// A call ended.
    Call(Call),
    /// A call that needed approval was allowed or denied.
    Approval(Approval),
}

/// One call, or one page of a paged call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Call {
    /// When it ended, in milliseconds from the start of the run.
    pub at: u64,
    /// The server's name.
    pub server: String,
    /// The tool's wire name.
    pub tool: String,
    /// The arguments as JSON, without secrets, and cut if they are long.
    pub arguments: String,
    /// `ok`, `cancelled`, `not_sent` or the error's kind.
    pub status: String,
    /// Whether the server marks the tool read-only.
    pub read_only: bool,
    /// The server reported no failure, but the reply's text reads as one.
    pub reads_as_error: bool,
    /// It is a page of a loop that pages ahead, and the script never got it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    /// How long it took from being sent.
    pub milliseconds: u64,
}

/// The decision on one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Approval {
    /// When it was made, in milliseconds from the start of the run.
    pub at: u64,
    /// The server's name.
    pub server: String,
    /// The tool's wire name.
    pub tool: String,
    /// The arguments as JSON, without secrets, and cut if they are long.
    pub arguments: String,
    /// `allowed`, `allowed_for_run`, `allowed_earlier` or `denied`.
    pub verdict: String,
    /// Why it was denied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What came of a run. Its texts are without secrets, and cut if they are long.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Ending {
    /// How long the run took, waits for a person included.
    pub milliseconds: u64,
    /// What the script logged.
    pub output: String,
    /// What it returned.
    pub result: Option<String>,
    /// Why it did not finish.
    pub error: Option<Failure>,
    /// How many bytes of output, result and error its reader did not get either, because of the output limit.
    pub dropped_bytes: usize,
    /// How many calls it made, recorded or not.
    pub calls: usize,
    /// How many calls and approvals were not recorded, since there were too many.
    pub steps_left_out: usize,
}

/// The error that ended a script.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its kind, as `run --json` names it.
    pub kind: String,
    /// What happened.
    pub message: String,
    /// The line of the script, from 1.
    pub line: Option<usize>,
}
