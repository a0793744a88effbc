//! What came of a script.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use toolbind_runtime::ErrorKind;

use crate::ScriptError;

/// How many calls a note lists with their arguments. Earlier ones are counted by tool.
const LISTED_CALLS: usize = 20;

/// A script's output, result, error and calls.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Outcome {
    /// All that it logged, in order.
    pub output: String,
    /// What it returned, unless that was `undefined`.
    pub result: Option<Returned>,
    /// The content blocks taken out of the result, if the job asked for that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Value>,
    /// Why it did not finish.
    pub error: Option<ScriptError>,
    /// Its calls, in the order that it made them.
    pub calls: Vec<CallRecord>,
    /// How many bytes of output, result and error were cut off at the output limit.
    pub dropped_bytes: usize,
    /// What was noticed while it ran.
    #[serde(rename = "notes", skip_serializing_if = "Vec::is_empty")]
    pub(crate) noticed: Vec<String>,
}

/// A script's result. It prints as the string that it is, or else as compact JSON.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Returned(Form);

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
enum Form {
    Text(String),
    /// Kept as JavaScript wrote it.
    Json(Box<RawValue>),
}

/// One call, or one page of a paged call.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CallRecord {
    /// The server's name.
    pub server: String,
    /// The tool's wire name.
    pub tool: String,
    /// The start of the arguments, as JSON.
    pub arguments: String,
    /// How it ended.
    pub status: CallStatus,
    /// Whether the tool is read-only, by its `readOnly` setting or else by its server's mark.
    pub read_only: bool,
    /// False if the script had returned before the call ended.
    pub awaited: bool,
    /// The size of the value that the script got, as JSON.
    pub bytes: usize,
    /// How long it took from being sent.
    pub milliseconds: u64,
    /// The server reported no failure, but the reply's text reads as one, as in `Error: no such table`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reads_as_error: bool,
    /// It is a page of a loop that pages ahead, and the script never got it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    /// It passed every check and layer, so the server may have acted on it.
    #[serde(skip)]
    pub(crate) was_sent: bool,
}

/// How a call ended. It prints as `ok`, `cancelled`, `not_sent` or the error's kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallStatus {
    /// The tool gave its result.
    Ok,
    /// The call failed.
    Failed(ErrorKind),
    /// It was sent, then cancelled. It may have run.
    Cancelled,
    /// It was given up while it waited for its turn, or in a layer.
    NotSent,
}

impl Outcome {
    /// What a reader must know beside the output: what was noticed during the run, what a failed script changed, which
    /// calls were not awaited, and which writes have an unknown outcome.
    pub fn notes(&self) -> Vec<String> {
        let note = |heading: &str, is_listed: fn(&CallRecord) -> bool| {
            let calls: Vec<_> = self.calls.iter().filter(|call| is_listed(call)).collect();
            let earlier = calls.len().saturating_sub(LISTED_CALLS);
            let more = (earlier > 0).then(|| format!("\n  ({earlier} earlier calls, then)"));
            let lines = calls[earlier..].iter().map(|call| format!("\n  {call}")).chain(tally(&calls[..earlier]));
            (!calls.is_empty()).then(|| format!("{heading}:{}", more.into_iter().chain(lines).collect::<String>()))
        };
        let notes = match self.error {
            Some(_) => vec![
                note("these calls ran, and are not read-only", |call| !call.read_only && call.status.ran()),
                note("these calls may have run", |call| !call.read_only && call.may_have_run()),
            ],
            None => vec![
                note("these calls were not awaited, and ended after the script", |call| !call.awaited),
                note("these calls may have run", |call| {
                    call.awaited && !call.unused && !call.read_only && call.status.is_unknown()
                }),
            ],
        };
        self.noticed.iter().cloned().chain(notes.into_iter().flatten()).collect()
    }
}

/// A line that names each tool among `calls`, with how its calls ended.
fn tally(calls: &[&CallRecord]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for call in calls {
        *counts.entry(format!("{}.{}: {}", call.server, call.tool, call.ending())).or_default() += 1;
    }
    let parts: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} of {kind}")).collect();
    (!parts.is_empty()).then(|| format!("\n  (the earlier calls were {})", parts.join(", ")))
}

impl CallRecord {
    fn ending(&self) -> String {
        format!("{}{}", self.status, if self.reads_as_error { " (reads as an error)" } else { "" })
    }

    /// Whether a failed call may still have had an effect. Servers also answer "invalid params" after a tool has done
    /// part of its work, and a call that is `denied` after being sent only had its result withheld by a layer.
    fn may_have_run(&self) -> bool {
        use ErrorKind::{Denied, InvalidArguments, Protocol};
        let is_refusal = matches!(self.status, CallStatus::Failed(Protocol | InvalidArguments | Denied));
        self.was_sent && (is_refusal || self.status.is_unknown())
    }
}

impl Returned {
    pub(crate) fn text(text: String) -> Self {
        Self(Form::Text(text))
    }

    pub(crate) fn json(json: Box<RawValue>) -> Self {
        Self(Form::Json(json))
    }

    /// The result as a JSON value. It fails for one that nests deeper than 128 levels.
    pub fn to_value(&self) -> Result<Value, serde_json::Error> {
        serde_json::to_value(self)
    }
}

impl fmt::Display for Returned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            Form::Text(text) => text,
            Form::Json(json) => json.get(),
        })
    }
}

impl fmt::Display for CallRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}({}): {}", self.server, self.tool, self.arguments, self.ending())
    }
}

impl CallStatus {
    fn ran(self) -> bool {
        matches!(self, Self::Ok | Self::Failed(ErrorKind::Tool | ErrorKind::Decode | ErrorKind::Paging))
    }

    /// Whether no answer came, so that the call may or may not have run.
    fn is_unknown(self) -> bool {
        matches!(self, Self::Cancelled | Self::Failed(ErrorKind::OutcomeUnknown | ErrorKind::Timeout))
    }
}

impl fmt::Display for CallStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Failed(kind) => kind.as_str(),
            Self::Cancelled => "cancelled",
            Self::NotSent => "not_sent",
        })
    }
}

impl Serialize for CallStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
