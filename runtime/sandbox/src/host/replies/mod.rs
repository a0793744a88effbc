//! Notes on the replies that a script got, for what its own output would hide or leave unexplained.

mod caveat;
mod cut_short;
mod error_texts;
mod failed_item;
mod inspector;
mod last_results;
mod left_out;
mod quote;
mod unread_rows;
mod value;

use std::collections::BTreeMap;

use toolbind_runtime::Server;

use self::error_texts::ErrorTexts;
pub(super) use self::inspector::Inspector;
use self::inspector::Seen;
use self::last_results::LastResults;
pub(super) use self::last_results::is_about_a_value;
use self::quote::{escaped, kept};
use self::value::ValueStart;
use crate::protocol::{Operation, Request};
use crate::{CallRecord, Outcome};

/// How many tools get a note of each kind.
const MOST_TOOLS: usize = 10;

/// What a run keeps of its replies. Of a large one, that is only the start.
#[derive(Default)]
pub(super) struct Replies {
    /// By server and tool.
    tools: BTreeMap<(String, String), ToolReplies>,
    error_texts: ErrorTexts,
    last_results: LastResults,
    /// The note on the last results, once the script has failed on a value.
    at_failure: Option<String>,
}

/// A call that its tool has answered.
pub(super) struct Answered<'a> {
    /// Its place among the run's records.
    pub index: usize,
    pub request: &'a Request,
    /// The script's name for the server.
    pub global: &'a str,
    /// What the script gets, as JSON. There is none if the reply can't be decoded.
    pub value: Option<&'a str>,
    pub seen: Seen,
}

/// A tool that a note is about.
#[derive(Clone)]
struct Subject {
    /// Knows the secrets that the tool's text may hold.
    server: Server,
    /// As in `my-db.run_query`.
    name: String,
    /// As a script writes it: `myDb.runQuery`.
    callee: String,
}

struct ToolReplies {
    subject: Subject,
    last_arguments: Option<String>,
    /// What the value of a plain call or of `.data()` has left out.
    left_out: Option<left_out::Parts>,
    /// The first remark that its data is not all.
    caveat: Option<String>,
    /// The first field by which a value said that it is not all.
    cut_short: Option<cut_short::Field>,
    /// The first plain value that may be rows in text.
    possible_rows: Option<ValueStart>,
    was_read_as_text: bool,
    was_read_raw: bool,
}

impl Replies {
    /// Takes note of a reply, and marks its record if it reads as an error.
    pub fn add(&mut self, record: &mut CallRecord, Answered { index, request, global, value, seen }: Answered<'_>) {
        let Seen { server, function, is_paged, error_text, beside, caveat } = seen;
        let key = (record.server.clone(), record.tool.clone());
        let tool = self.tools.entry(key.clone()).or_insert_with(|| {
            let name = escaped(&format!("{}.{}", record.server, record.tool));
            ToolReplies::new(Subject { server, name, callee: escaped(&format!("{global}.{function}")) })
        });
        let arguments = kept(&request.input);
        self.error_texts.add_neighbour(&key, arguments);
        let previous = tool.last_arguments.replace(arguments.to_owned());
        tool.was_read_as_text |= request.operation == Operation::Text;
        tool.was_read_raw |= request.operation == Operation::Raw;
        record.reads_as_error = error_text.is_some();
        if let Some(text) = error_text {
            self.error_texts.add(key, &tool.subject, error_texts::Call::new(index, arguments, previous, text));
        }
        let Some(value) = value else { return };
        let start = ValueStart::of(value);
        if !record.reads_as_error {
            tool.left_out = tool.left_out.or_else(|| left_out::find(&beside, value));
            tool.caveat = tool.caveat.take().or(caveat);
            if matches!(request.operation, Operation::Call | Operation::Data | Operation::Text) {
                tool.cut_short = tool.cut_short.take().or_else(|| cut_short::find(value, is_paged));
            }
            if request.operation == Operation::Call && tool.possible_rows.is_none() && start.may_be_rows_in_text() {
                tool.possible_rows = Some(start.clone());
            }
        }
        self.last_results.add(&tool.subject, request.operation, arguments, start);
    }

    /// Has the notes show the last results. Replies that come later, to writes that are left to finish, are not shown.
    pub fn explain_failure(&mut self) {
        self.at_failure = self.last_results.note();
    }

    /// The notes, the gravest first.
    pub fn notes(self, script: &str, outcome: &Outcome) -> Vec<String> {
        let left_out = self.tools.values().filter_map(|tool| {
            let parts = tool.left_out.filter(|_| !tool.was_read_raw)?;
            left_out::Parts { text: parts.text && !tool.was_read_as_text, ..parts }.note(&tool.subject)
        });
        let caveats = self.tools.values().filter(|tool| !tool.was_read_as_text && !tool.was_read_raw);
        let caveats = caveats.filter_map(|tool| Some(caveat::note(&tool.subject, tool.caveat.as_ref()?)));
        // These two warn of a wrong answer, and a script that failed has given none.
        let used = self.tools.values().filter(|_| outcome.error.is_none());
        let cut_short = used.clone().filter_map(|tool| tool.cut_short.as_ref()?.note(&tool.subject, script, outcome));
        let unread_rows =
            used.filter_map(|tool| unread_rows::note(&tool.subject, tool.possible_rows.as_ref()?, script, outcome));
        let mut notes = self.error_texts.notes(&outcome.calls);
        notes.extend(self.at_failure);
        notes.extend(caveats.chain(cut_short).take(MOST_TOOLS));
        notes.extend(left_out.take(MOST_TOOLS).chain(unread_rows.take(MOST_TOOLS)));
        notes
    }
}

impl ToolReplies {
    fn new(subject: Subject) -> Self {
        Self {
            subject,
            last_arguments: None,
            left_out: None,
            caveat: None,
            cut_short: None,
            possible_rows: None,
            was_read_as_text: false,
            was_read_raw: false,
        }
    }
}
