//! Everything that the command line prints goes through here, where control characters are escaped.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use toolbind_gateway::{Event, OnEvent};
use toolbind_sandbox::Outcome;

use super::failure::Failure;

/// Prints a line on standard output.
pub(super) fn print(text: impl Display) -> Result<(), Failure> {
    write_out(&harmless(&format!("{text}\n")))
}

/// Writes a script's own output, or a reply's text. It is escaped only for a terminal, since a pipe or file should
/// get the exact data.
pub(super) fn pass_on(text: &str) -> Result<(), Failure> {
    if io::stdout().is_terminal() { write_out(&harmless(text)) } else { write_out(text) }
}

/// A closed pipe, as with `| head`, is not an error.
fn write_out(text: &str) -> Result<(), Failure> {
    match io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("can't write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line on standard error.
pub(super) fn tell(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", harmless(&text.to_string()));
}

/// Prints the start of a line on standard error, for the user to type the rest.
pub(super) fn tell_without_line_end(text: &str) {
    let _ = io::stderr().lock().write_all(harmless(text).as_bytes());
}

/// Prints a `note` or `warning` on standard error.
pub(super) fn remark(label: &str, text: impl Display) {
    tell(format_args!("{label}: {}", hang(&text.to_string(), label.len() + 2)));
}

/// Prints those of `warnings` that are new, for a file that one command may read more than once.
pub(super) fn warn_once(warnings: &[String]) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    warnings.iter().filter(|text| given.insert(text.to_string())).for_each(|text| remark("warning", text));
}

/// Prints a run's error and notes on standard error.
pub(super) fn tell_ending(outcome: &Outcome) {
    if let Some(error) = &outcome.error {
        tell(labelled("error", &error.to_string()));
    }
    for note in outcome.notes() {
        tell(labelled("note", &note));
    }
}

/// Only the first line starts at the margin, so that a server's text can't pass for a message of ours.
fn labelled(label: &str, text: &str) -> String {
    let indent =
        |(at, line): (usize, &str)| format!("{}{line}", if at == 0 || line.starts_with(' ') { "" } else { "  " });
    format!("{label}: {}", text.lines().enumerate().map(indent).collect::<Vec<_>>().join("\n"))
}

/// Shows the gateway's events on standard error.
pub(super) fn on_event() -> OnEvent {
    let spinner = Mutex::new(None);
    let show = move |new: Option<Spinner>| *spinner.lock().unwrap_or_else(PoisonError::into_inner) = new;
    Arc::new(move |event| match event {
        Event::Warning(text) => remark("warning", text),
        Event::FilterWarnings(warnings) => warn_once(warnings),
        Event::WaitingFor(server) => show(Some(Spinner::start(&format!("waiting for {server}")))),
        Event::DoneWaiting => show(None),
        // The host may never read this run's outcome, so log its notes, which list the writes that ran.
        Event::RunCutShort(outcome) if !outcome.notes().is_empty() => tell_ending(outcome),
        _ => {}
    })
}

/// Spins beside a message until it is dropped, if standard error is a terminal.
pub(super) struct Spinner(ProgressBar);

impl Spinner {
    pub(super) fn start(message: &str) -> Self {
        let spinner = Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        spinner.say(message);
        spinner.0.enable_steady_tick(Duration::from_millis(100));
        spinner
    }

    pub(super) fn say(&self, message: &str) {
        self.0.set_message(harmless(message));
    }
}

/// Indents every line of `text` but the first.
pub(super) fn hang(text: &str, indent: usize) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines.join(&format!("\n{:indent$}", ""))
}

/// Spells out the characters that steer a terminal or reorder text.
///
/// They are written as JSON escapes, so that printed JSON keeps its value.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    safe
}
