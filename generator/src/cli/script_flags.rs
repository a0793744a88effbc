//! The flags for limits, policy, approval, records, the time zone and type checking.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use toolbind_gateway::{ApprovalRules, Options};
use toolbind_sandbox::{Limit, Limits, Policy, TimeZone};

use super::failure::Failure;
use super::setting::Settings;
use super::terminal;

const LIMITS: &str = "Limits";
const POLICY: &str = "Policy";
const APPROVAL: &str = "Approval";
const KEEPING: &str = "What is kept";
const CHECKS: &str = "Type checking";

/// Far beyond any script, and still safe to add to a clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

#[derive(clap::Parser)]
pub(super) struct ScriptFlags {
    /// A script's local time zone: an IANA name such as Europe/Berlin, or `local` for this machine's
    /// [default: serve.timeZone of the config, or UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<TimeZone>,

    /// How long a script may run, its calls included
    #[arg(long, value_name = "SECONDS", help_heading = LIMITS, value_parser = seconds)]
    #[arg(default_value_t = Limits::default().time.as_secs_f64())]
    timeout: f64,
    /// How much memory it may use, such as 64MB or 1GiB
    #[arg(long, value_name = "SIZE", help_heading = LIMITS, value_parser = size)]
    #[arg(default_value_t = Size(Limits::default().memory))]
    max_memory: Size,
    /// How long its text may be
    #[arg(long, value_name = "SIZE", help_heading = LIMITS, value_parser = size)]
    #[arg(default_value_t = Size(Limits::default().script_size))]
    max_script_size: Size,
    /// How much it may put out: logs, result and error together [default: serve.maxOutput of the config, or 100 kB]
    #[arg(long, value_name = "SIZE", help_heading = LIMITS, value_parser = size)]
    max_output: Option<Size>,
    /// How many calls it may make
    #[arg(long, value_name = "N", help_heading = LIMITS, default_value_t = Limits::default().calls)]
    max_calls: usize,
    /// How many of them run at once
    #[arg(long, value_name = "N", help_heading = LIMITS, default_value_t = Limits::default().concurrency)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=u64::from(u16::MAX)))]
    concurrency: usize,

    /// Allow only tools that are annotated as read-only
    #[arg(long, help_heading = POLICY)]
    read_only: bool,
    /// Allow only tools that match one of these globs over SERVER.TOOL
    #[arg(long, value_name = "GLOB", help_heading = POLICY, value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    allow: Vec<String>,
    /// Refuse tools that match one of these globs; this wins over --allow
    #[arg(long, value_name = "GLOB", help_heading = POLICY, value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    deny: Vec<String>,
    /// Append each call to this file, as a line of JSON
    #[arg(long, value_name = "FILE", help_heading = POLICY)]
    trace: Option<PathBuf>,

    /// Ask a person before each call to a tool that matches one of these globs; --deny wins over this
    #[arg(long, value_name = "GLOB", help_heading = APPROVAL, value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    ask: Vec<String>,
    /// Ask before each call to a tool that is not annotated as read-only
    #[arg(long, help_heading = APPROVAL)]
    ask_writes: bool,
    /// Exempt the tools that match one of these globs from --ask-writes
    #[arg(long, value_name = "GLOB", help_heading = APPROVAL, value_delimiter = ',', requires = "ask_writes")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    approved: Vec<String>,
    /// How long a run waits for an answer before it is stopped [default: serve.askTimeout of the config, or 900]
    #[arg(long, value_name = "SECONDS", help_heading = APPROVAL, value_parser = seconds)]
    ask_timeout: Option<f64>,

    /// Record each run, for `toolbind log` [default: serve.history of the config]
    #[arg(long, help_heading = KEEPING, overrides_with = "no_history")]
    history: bool,
    /// Record no run, whatever the config says
    #[arg(long, help_heading = KEEPING, overrides_with = "history")]
    no_history: bool,
    /// A Redis or Valkey server that holds stored values, and links replicas [default: serve.store of the config]
    #[arg(long, value_name = "URL", help_heading = KEEPING)]
    store: Option<String>,

    /// Check the script against the tools' types first, with TypeScript 7's tsc
    #[arg(long, help_heading = CHECKS)]
    typecheck: bool,
    /// The compiler; implies --typecheck [default: tsc on PATH]
    #[arg(long, value_name = "PATH", help_heading = CHECKS)]
    tsc: Option<PathBuf>,
}

impl ScriptFlags {
    /// What the flags say and, where they say nothing, the `settings`.
    pub fn options(&self, settings: &Settings) -> Result<Options, Failure> {
        let Settings(written) = settings;
        let mut options = Options::default();
        options.limits = self.limits();
        options.policy = self.policy();
        options.approval = self.approval();
        if let Some(Size(bytes)) =
            settings.unless_flag(self.max_output, "maxOutput", written.max_output.as_deref(), size)?
        {
            options.limits.output = bytes;
        }
        let patience = settings.unless_flag(self.ask_timeout, "askTimeout", written.ask_timeout.as_deref(), seconds)?;
        options.ask_timeout = patience.map_or(options.ask_timeout, Duration::from_secs_f64);
        let history = (self.history || self.no_history).then_some(self.history);
        options.history = settings.unless_flag(history, "history", written.history.as_deref(), switch)? == Some(true);
        options.store = self.store.as_ref().or(written.store.as_ref()).cloned();
        options.trace.clone_from(&self.trace);
        options.typecheck = self.typecheck || self.tsc.is_some();
        options.tsc.clone_from(&self.tsc);
        options.time_zone = self.time_zone;
        options.on_event = terminal::on_event();
        Ok(options)
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.time = Duration::from_secs_f64(self.timeout);
        limits.memory = self.max_memory.0;
        limits.script_size = self.max_script_size.0;
        limits.calls = self.max_calls;
        limits.concurrency = self.concurrency;
        limits
    }

    fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        policy.read_only = self.read_only;
        policy.allow = trimmed(&self.allow);
        policy.deny = trimmed(&self.deny);
        policy
    }

    fn approval(&self) -> ApprovalRules {
        let mut rules = ApprovalRules::default();
        rules.ask = trimmed(&self.ask);
        rules.ask_writes = self.ask_writes;
        rules.approved = trimmed(&self.approved);
        rules
    }
}

fn trimmed(globs: &[String]) -> Vec<String> {
    globs.iter().map(|glob| glob.trim().to_owned()).collect()
}

/// The flag that sets a limit.
pub(super) fn flag_of(limit: Limit) -> Option<&'static str> {
    Some(match limit {
        Limit::Time => "--timeout",
        Limit::Memory => "--max-memory",
        Limit::ScriptSize => "--max-script-size",
        Limit::Calls => "--max-calls",
        Limit::Output => "--max-output",
        _ => return None,
    })
}

pub(super) fn switch(text: &str) -> Result<bool, &'static str> {
    text.parse().map_err(|_| "expected true or false")
}

pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_TIMEOUT.as_secs_f64());
    seconds.ok_or("expected a number of seconds, such as 30 or 0.5, above zero and up to a year")
}

fn size(text: &str) -> Result<Size, &'static str> {
    let bytes = text.trim().parse().ok().and_then(|size: ByteSize| usize::try_from(size.as_u64()).ok());
    bytes.filter(|bytes| *bytes > 0).map(Size).ok_or("expected a size above zero, such as 4096, 500KB or 64MiB")
}

/// In bytes.
#[derive(Clone, Copy)]
struct Size(usize);

/// clap parses a default value back from this text. Decimal units are used because the sandbox's defaults are exact in
/// them.
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ByteSize(self.0 as u64).display().si().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_flags_the_limits_are_the_sandbox_defaults() {
        let flags: ScriptFlags = clap::Parser::parse_from(["toolbind"]);
        let options = flags.options(&Settings::of(&[])).ok().unwrap();
        assert_eq!(options.limits, Limits::default());
    }
}
