//! What the model reads of a run whose replica is gone, or can't be reached.

use std::collections::BTreeMap;

use serde_json::json;

use super::record::{Contents, Ending, Write};
use super::store::Unavailable;
use crate::runs::Token;

/// How many writes a note lists with their arguments. Earlier ones are counted by tool.
const LISTED_WRITES: usize = 100;

pub(super) const NO_RECORD: &str = "error: no replica answers for this run, and the store has no record of its token, \
    so nothing more was sent. Which of its writes ran is unknown: check their effects before you repeat any.";

pub(super) fn not_sent(why: &Unavailable) -> String {
    format!("error: the store is unavailable ({why}), so this did not reach the run, which another replica holds.")
}

pub(super) fn unconfirmed(why: &Unavailable) -> String {
    format!("error: this may have reached the run, but no reply came through the store ({why}).")
}

/// Adds what the model can do about a run that may still be going. `run` is its token, if the host has the tool `wait`.
pub(super) fn with_next_step(failure: &str, run: Option<&Token>) -> String {
    match run {
        Some(run) => format!(
            "{failure} Don't run the script again. To see where the run is, call wait later with:\n{}",
            json!({ "run": run })
        ),
        None => {
            format!("{failure} The run may still be going, so check the effects of its writes before you repeat any.")
        }
    }
}

/// The report on a run that has been given up.
pub(super) fn of_lost_run(record: &Contents) -> String {
    let state = match record.has_failed() {
        None => "The script had not finished. It sends nothing more, and is not run again.",
        Some(false) => "The script had finished, but its result is lost.",
        Some(true) => "The script had failed or been stopped.",
    };
    let (writes, is_whole) = record.writes();
    let mut notes = Vec::from_iter(list("these calls ran, and are not read-only", &writes, |ending| {
        matches!(ending, Ending::Ok | Ending::ToolError)
    }));
    notes.extend(list("these calls may have run", &writes, |ending| ending == Ending::Unknown));
    if !is_whole {
        notes.push("the store has lost part of this run's record, so other calls may have run".to_owned());
    } else if notes.is_empty() {
        notes.push("it sent no call that is not read-only".to_owned());
    }
    format!(
        "error: the run has ended, since the replica that held it is gone. {state}\nnote: {}",
        notes.join("\nnote: ")
    )
}

fn list(heading: &str, writes: &[Write], is_listed: fn(Ending) -> bool) -> Option<String> {
    let writes: Vec<_> = writes.iter().filter(|write| is_listed(write.ending)).collect();
    let (earlier, last) = writes.split_at(writes.len().saturating_sub(LISTED_WRITES));
    let mut counts = BTreeMap::<String, usize>::new();
    for write in earlier {
        *counts.entry(format!("{}: {}", write.tool.escape_debug(), ending(write))).or_default() += 1;
    }
    let counted = counts.iter().map(|(kind, count)| format!("({count} earlier calls of {kind})"));
    let listed =
        last.iter().map(|write| format!("{}({}): {}", write.tool.escape_debug(), write.arguments, ending(write)));
    let lines: Vec<_> = counted.chain(listed).collect();
    (!lines.is_empty()).then(|| format!("{heading}:\n  {}", lines.join("\n  ")))
}

/// In the words that the notes of a failed script use.
fn ending(write: &Write) -> &'static str {
    match write.ending {
        Ending::Ok => "ok",
        Ending::ToolError => "tool",
        Ending::Unknown => "outcome_unknown",
        Ending::NotSent => "not_sent",
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::Entry;
    use super::*;

    fn report(endings: &[Ending], count: usize) -> String {
        let fields = endings.iter().enumerate().map(|(number, &ending)| {
            let write = Write { tool: "bank.pay".to_owned(), arguments: number.to_string(), ending };
            Entry::Write(number, &write).into_field()
        });
        of_lost_run(&Contents(fields.chain([Entry::WriteCount(count).into_field()]).collect()))
    }

    #[test]
    fn a_record_that_lacks_a_write_never_reads_as_whole() {
        assert!(report(&[Ending::NotSent], 1).ends_with("it sent no call that is not read-only"));
        for partial in [report(&[], 1), report(&[Ending::Ok], 2), of_lost_run(&Contents(BTreeMap::new()))] {
            assert!(partial.ends_with("other calls may have run") && !partial.contains("no call"), "{partial}");
        }
    }

    #[test]
    fn a_long_list_keeps_its_order_and_counts_its_start() {
        let text = report(&[Ending::Ok; 108], 108);
        assert!(text.contains("(8 earlier calls of bank.pay: ok)\n  bank.pay(8): ok\n  bank.pay(9): ok\n"), "{text}");
        assert!(text.ends_with("bank.pay(107): ok"), "{text}");
    }
}
