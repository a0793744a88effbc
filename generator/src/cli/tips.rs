//! Adds a tip to clap's error for an unexpected argument, for example when `--url` or `--` was forgotten.

use std::path::Path;

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};

use super::Cli;

/// How alike a word and a command must be for one to pass for a typo of the other.
const TYPO_LIKENESS: f64 = 0.8;

pub(super) fn added_to(mut error: Error) -> Error {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(word))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    else {
        return error;
    };
    let cli = Cli::command();
    let commands: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
    let first = std::env::args_os().nth(1).unwrap_or_default();
    let command = commands.iter().copied().find(|command| first == *command);
    if let Some(tip) = tip(word, command, &commands) {
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// What the user may have meant by `word`, after `command` or with none.
fn tip(word: &str, command: Option<&str>, commands: &[&str]) -> Option<String> {
    let path = Path::new(word);
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    let is_script = matches!(extension, "ts" | "mts" | "js" | "mjs");
    let tip = match command {
        Some("demo" | "completions") => return None,
        _ if word == "--out" => "this command takes its SDK folder as `--sdk DIR`",
        _ if word.starts_with('-') => return None,
        _ if word.starts_with("http://") || word.starts_with("https://") => "put `--url` before a server's URL",
        Some("call") => "the tool is one word, SERVER.TOOL, and its arguments one JSON object in single quotes",
        _ if matches!(extension, "json" | "jsonc" | "toml") => {
            "put `--config` before a host's config file, or `--catalog` before a saved tools/list reply"
        }
        _ if path.join("toolbind.json").is_file() => "put `--sdk` before an SDK folder",
        None if is_script => "to run a script, use `toolbind run SCRIPT`",
        Some("run") if is_script => "`run` takes one script",
        None if commands.contains(&word) => {
            return Some(format!("the command comes first: `toolbind {word} [OPTIONS]`"));
        }
        _ if which::which(word).is_ok() => "put `--` before a server's command",
        Some(_) => "`--server NAME` picks a server, and a server's command comes after `--`",
        None => return Some(unknown_command(word, commands)),
    };
    Some(tip.to_owned())
}

fn unknown_command(word: &str, commands: &[&str]) -> String {
    let scored = commands.iter().map(|command| (strsim::jaro(word, command), command));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, command)) if likeness > TYPO_LIKENESS => format!("a similar command exists: '{command}'"),
        _ => format!("the commands are {}", commands.join(", ")),
    }
}
