//! Starts the user's browser.

use std::io;
use std::process::{Command, Stdio};

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else if cfg!(windows) {
    "rundll32 url.dll,FileProtocolHandler"
} else {
    "xdg-open"
};

/// `BROWSER` is a list of commands, separated as in `PATH`. The link takes the place of `%s`, or comes last.
pub(super) fn open(link: &str) -> io::Result<()> {
    let commands = std::env::var_os("BROWSER").filter(|value| !value.is_empty()).unwrap_or(SYSTEM_OPENER.into());
    let mut outcome = Ok(());
    for command in std::env::split_paths(&commands) {
        let text = command.to_string_lossy().into_owned();
        let words = if command.is_file() { Some(vec![text]) } else { shlex::split(&text) };
        outcome = start(&words.unwrap_or_default(), link);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn start(words: &[String], link: &str) -> io::Result<()> {
    let (program, args) = words.split_first().ok_or_else(|| io::Error::other("BROWSER is not a command"))?;
    let mut command = Command::new(program);
    command.args(args.iter().map(|arg| arg.replace("%s", link)));
    if !args.iter().any(|arg| arg.contains("%s")) {
        command.arg(link);
    }
    // Detach the browser's input and output: it outlives this command, and must not read the address that the user
    // pastes.
    let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    started.map(drop).map_err(|error| io::Error::other(format!("{program}: {error}")))
}
