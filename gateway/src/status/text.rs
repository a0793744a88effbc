//! A report as text for a terminal.

use std::fmt;

use super::Report;
use super::report::{Problem, ServerStatus, State};
use super::rules::RuleCounts;
use crate::prompt::visible_line;
use crate::{Error, ErrorKind};

/// Each line ends with a line end.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.servers.iter().map(|server| server.name.chars().count()).max().unwrap_or(0);
        for group in self.servers.chunk_by(|a, b| a.source == b.source) {
            if let Some(source) = &group[0].source {
                writeln!(f, "Servers of {}", visible_line(source))?;
            }
            group.iter().try_for_each(|server| write_server(f, server, width))?;
        }
        for group in self.stayed.chunk_by(|a, b| a.host == b.host) {
            writeln!(f, "Still in {}, and not checked", visible_line(&group[0].host))?;
            for server in group {
                writeln!(f, "  {}: {}", visible_line(&server.name), visible_line(&server.reason))?;
            }
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {}", visible_line(warning)))
    }
}

fn write_server(f: &mut fmt::Formatter<'_>, server: &ServerStatus, width: usize) -> fmt::Result {
    let mut facts = vec![state_in_words(server.state).to_owned()];
    if let Some(counts @ RuleCounts { denied, asked, allowed }) = &server.rules {
        let (tools, plural) = (counts.total(), if counts.total() == 1 { "" } else { "s" });
        facts.push(format!("{tools} tool{plural} ({allowed} allowed, {asked} asked, {denied} denied)"));
    }
    facts.extend(server.login.map(|login| login_in_words(login).to_owned()));
    writeln!(f, "  {:width$}  {}", server.name, facts.join(", "))?;
    let Some(Problem { message, details, help }) = &server.error else { return Ok(()) };
    // An error indents the later lines of each text, so a server's own can't pass for a line of the report.
    let error = Error::new(ErrorKind::Unreachable, message);
    let error = details.iter().fold(error, |error, (label, text)| error.with_detail(label, text)).with_help(help);
    error.to_string().lines().try_for_each(|line| writeln!(f, "    {line}"))
}

fn state_in_words(state: State) -> &'static str {
    match state {
        State::Up => "up",
        State::NeedsLogin => "needs a login",
        State::Down => "down",
        State::LeftOut => "left out",
    }
}

fn login_in_words(login: &str) -> &str {
    match login {
        "header" => "sends its own Authorization header",
        "stored" => "has a stored login",
        "expired" => "its login has expired",
        "unreadable" => "its stored login can't be read",
        "none" => "no login",
        other => other,
    }
}
