//! Starts the user's browser.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// Starts the first command that can be started: those in `BROWSER` or, without it, the system's openers.
pub(super) fn open(link: &str) -> io::Result<()> {
    let commands = match std::env::var_os("BROWSER").filter(|value| !value.is_empty()) {
        Some(list) => std::env::split_paths(&list).filter_map(|command| users_command(&command, link)).collect(),
        None => open::commands(link),
    };
    let mut first_error = None;
    for mut command in commands {
        // The browser outlives this command, and must not take what is pasted here.
        let Err(error) = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() else {
            return Ok(());
        };
        first_error.get_or_insert_with(|| format!("{}: {error}", command.get_program().display()));
    }
    Err(io::Error::other(first_error.unwrap_or_else(|| "BROWSER is not a command".to_owned())))
}

/// One of the commands in `BROWSER`, which are separated as in `PATH`. The link takes the place of `%s`, or comes last.
fn users_command(written: &Path, link: &str) -> Option<Command> {
    let text = written.to_string_lossy().into_owned();
    let words = if written.is_file() { vec![text] } else { shlex::split(&text)? };
    let (program, args) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(args.iter().map(|arg| arg.replace("%s", link)));
    if !args.iter().any(|arg| arg.contains("%s")) {
        command.arg(link);
    }
    Some(command)
}
