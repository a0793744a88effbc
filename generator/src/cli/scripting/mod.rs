//! What the commands that run scripts share: their flags, and the way from a source to a job for the sandbox.

mod globals;
mod options;
mod policy;
mod servers;
mod trace;
mod typecheck;

use std::sync::Arc;

use toolbind_runtime::ErrorKind;
use toolbind_sandbox::{Event, Job, Limits, Policy, ScriptError, ScriptErrorKind};

pub(super) use self::options::{Options, flag_of};
use self::servers::Servers;
use self::trace::Trace;
use self::typecheck::Compiler;
use super::failure::{Failure, Status};
use super::source::Target;
use super::terminal;

/// Makes jobs, which share their servers' connections.
pub(super) struct Scripting {
    servers: Arc<Servers>,
    limits: Limits,
    policies: Vec<Policy>,
    trace: Option<Arc<Trace>>,
    compiler: Option<Compiler>,
}

impl Scripting {
    /// Contacts only a server that was typed on the command line, for its name and its tools.
    pub(super) async fn start(options: &Options, targets: Vec<Target>) -> Result<Self, Failure> {
        let compiler = options.typecheck().then(|| Compiler::find(options.tsc.as_deref())).transpose()?;
        let trace = options.trace.as_deref().map(Trace::open).transpose()?.map(Arc::new);
        let (stored, all) = targets.first().and_then(Target::policy).unzip();
        let servers = Servers::new(targets).await?;

        let policies: Vec<Policy> = stored.into_iter().chain([options.policy()]).collect();
        // A server that `--server` leaves out is still known.
        let known: Vec<&str> =
            all.as_ref().map_or_else(|| servers.names().collect(), |all| all.iter().map(String::as_str).collect());
        for warning in policies.iter().flat_map(|policy| policy::idle_globs(policy, &known)) {
            terminal::remark("warning", warning);
        }
        Ok(Self { servers: Arc::new(servers), limits: options.limits(), policies, trace, compiler })
    }

    /// A job under the flags' limits and policy. `on_output` gets each text, and whether it is for standard error.
    pub(super) fn job(&self, script: String, on_output: impl Fn(&str, bool) + Send + Sync + 'static) -> Job {
        let mut job = Job::new(script.clone(), self.servers.bindings()).limits(self.limits);
        job = self.policies.iter().cloned().fold(job, Job::policy);
        if let Some(compiler) = self.compiler.clone() {
            let servers = self.servers.clone();
            job = job.check(move |parsed| async move { compiler.check(&script, &parsed, &servers).await });
        }
        let trace = self.trace.clone();
        job.on_event(move |event| match (event, &trace) {
            (Event::Output { text, to_stderr, .. }, _) => on_output(text, to_stderr),
            (Event::Call { record, arguments, .. }, Some(trace)) => trace.add(record, arguments),
            _ => {}
        })
    }

    /// The exit status after a script's error.
    pub(super) fn status(&self, error: &ScriptError) -> Status {
        match error.kind {
            ScriptErrorKind::Call(ErrorKind::Unreachable) if self.servers.met_a_bad_file() => Status::Usage,
            ScriptErrorKind::Call(ErrorKind::Unreachable | ErrorKind::Auth) => Status::Unreachable,
            _ => Status::Failed,
        }
    }

    /// Closes the servers. It fails if the trace lacks a call.
    pub(super) async fn finish(self) -> Result<(), Failure> {
        self.servers.close().await;
        self.trace.map_or(Ok(()), |trace| trace.check())
    }
}
