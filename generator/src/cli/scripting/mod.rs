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

pub(super) use self::globals::assign as assign_globals;
pub(super) use self::options::{Options, flag_of};
pub(super) use self::servers::Member;
use self::servers::Servers;
use self::trace::Trace;
use self::typecheck::Compiler;
use super::failure::{Failure, Status};
use super::source::Target;
use super::terminal;

/// What holds for every script.
#[derive(Clone)]
pub(super) struct Rules {
    limits: Limits,
    policies: Vec<Policy>,
    trace: Option<Arc<Trace>>,
    compiler: Option<Compiler>,
}

/// Makes jobs, which share their servers' connections.
pub(super) struct Scripting {
    servers: Arc<Servers>,
    rules: Rules,
}

impl Rules {
    pub(super) fn new(options: &Options, targets: &[Target]) -> Result<Self, Failure> {
        let compiler = options.typecheck().then(|| Compiler::find(options.tsc.as_deref())).transpose()?;
        let trace = options.trace.as_deref().map(Trace::open).transpose()?.map(Arc::new);
        let stored = targets.first().and_then(Target::policy).map(|(policy, _)| policy);
        let policies = stored.into_iter().chain([options.policy()]).collect();
        Ok(Self { limits: options.limits(), policies, trace, compiler })
    }
}

impl Scripting {
    /// Contacts only a server that was typed on the command line without a name.
    pub(super) async fn start(options: &Options, targets: Vec<Target>) -> Result<Self, Failure> {
        Self::with_rules(Rules::new(options, &targets)?, targets).await
    }

    pub(super) async fn with_rules(rules: Rules, targets: Vec<Target>) -> Result<Self, Failure> {
        // A server that `--server` leaves out is still known.
        let stored_names = targets.first().and_then(Target::policy).map(|(_, names)| names).unwrap_or_default();
        let servers = Arc::new(Servers::new(targets).await?);
        let names = servers.iter().map(|member| member.name());
        let known: Vec<&str> =
            stored_names.iter().map(String::as_str).chain(names.filter(|_| stored_names.is_empty())).collect();
        for warning in rules.policies.iter().flat_map(|policy| policy::idle_globs(policy, &known)) {
            terminal::remark("warning", warning);
        }
        Ok(Self { servers, rules })
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.servers.iter()
    }

    pub(super) fn policies(&self) -> &[Policy] {
        &self.rules.policies
    }

    /// A job under the flags' limits and policy.
    pub(super) fn job(&self, script: String, on_event: impl Fn(Event<'_>) + Send + Sync + 'static) -> Job {
        let Rules { limits, policies, trace, compiler } = self.rules.clone();
        let mut job = Job::new(script.clone(), self.members().map(Member::binding)).limits(limits);
        job = policies.into_iter().fold(job, Job::policy);
        if let Some(compiler) = compiler {
            let servers = self.servers.clone();
            job = job.check(move |parsed| async move { compiler.check(&script, &parsed, &servers).await });
        }
        job.on_event(move |event| {
            if let (Event::Call { record, arguments, .. }, Some(trace)) = (event, &trace) {
                trace.add(record, arguments);
            }
            on_event(event);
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
    pub(super) async fn finish(&self) -> Result<(), Failure> {
        self.servers.close().await;
        self.rules.trace.as_ref().map_or(Ok(()), |trace| trace.check())
    }
}
