//! Makes jobs for the sandbox: scripts, with the servers and the rules that they run under.

mod globals;
mod policy;
mod servers;
mod trace;
mod typecheck;

use std::sync::{Arc, Mutex, PoisonError};

use toolbind_codegen::Catalog;
use toolbind_codegen::settings::filter;
use toolbind_project::source::{CurrentRules, Origin, RuleFile, ServerEntry};
use toolbind_runtime::ErrorKind as CallErrorKind;
use toolbind_sandbox::{Event as ScriptEvent, Job, Limits, Policy, ScriptError, ScriptErrorKind};

pub use self::globals::assign as assign_globals;
use self::policy::{Audit, ToolNames};
pub(super) use self::servers::Member;
use self::servers::Servers;
use self::trace::Trace;
use self::typecheck::Compiler;
use crate::{Connector, Error, ErrorKind, Event, Options, sandbox_policy};

/// What holds for every script.
#[derive(Clone)]
pub(super) struct Rules {
    limits: Limits,
    /// As they were at the start: that of the source, if it has one, and that of the flags.
    policies: Vec<Policy>,
    of_flags: Policy,
    file: Option<RuleFile>,
    trace: Option<Arc<Trace>>,
    compiler: Option<Compiler>,
    connector: Connector,
}

/// Makes jobs, which share their servers' connections.
pub struct Scripting {
    servers: Arc<Servers>,
    rules: Rules,
    audit: Arc<SharedAudit>,
}

impl Rules {
    pub(super) fn new(options: &Options, targets: &[ServerEntry]) -> Result<Self, Error> {
        let compiler = options.typecheck.then(|| Compiler::find(options.tsc.as_deref())).transpose()?;
        let trace = options.trace.as_deref().map(Trace::open).transpose()?.map(Arc::new);
        let stored = targets.first().map(|target| sandbox_policy(target.policy()));
        let mut of_flags = options.policy.clone();
        if let Some(Origin::Config(config)) = targets.first().map(|target| &target.origin) {
            of_flags.deny.extend(config.denials_by_key(&of_flags.deny));
        }
        let policies = stored.into_iter().chain([of_flags.clone()]).collect();
        let file = targets.first().and_then(RuleFile::of);
        let connector = Connector::new(options.on_event.clone(), options.learner.clone());
        Ok(Self { limits: options.limits, policies, of_flags, file, trace, compiler, connector })
    }
}

impl Scripting {
    /// Contacts only a server that was typed on the command line without a name.
    pub async fn start(targets: Vec<ServerEntry>, options: &Options) -> Result<Self, Error> {
        Self::with_rules(Rules::new(options, &targets)?, targets).await
    }

    pub(super) async fn with_rules(rules: Rules, targets: Vec<ServerEntry>) -> Result<Self, Error> {
        let audit = Arc::new(SharedAudit { audit: Mutex::default(), connector: rules.connector.clone() });
        // Naming the tools of a large server takes time, which is wasted if there is no glob to check.
        let has_globs = rules.policies.iter().any(|policy| !policy.allow.is_empty() || !policy.deny.is_empty());
        let mut connector = rules.connector.clone();
        if has_globs {
            let audit = audit.clone();
            connector.on_catalog = Some(Arc::new(move |target: &ServerEntry, catalog: &Catalog| {
                let name = target.name_by(catalog);
                let tools = tool_names(target, catalog);
                audit.update(false, |audit| audit.add_tools(&name, tools));
            }));
        }
        // A server that `--server` leaves out is still known.
        let mut known = targets.first().map(ServerEntry::neighbours).unwrap_or_default();
        let servers = Arc::new(Servers::new(targets, &connector).await?);
        if known.is_empty() {
            known.extend(servers.iter().map(|member| ServerEntry::clone(&member.target)));
        }
        audit.update(false, |audit| {
            audit.set_servers(known.iter().map(|target| target.name.clone()).collect());
            rules.policies.iter().for_each(|policy| audit.add_policy(policy));
            for target in &known {
                // A catalog that can't be read is reported to the script that needs it.
                if audit.awaits(&target.name)
                    && let Ok(Some(catalog)) = target.saved_catalog()
                {
                    audit.add_tools(&target.name, tool_names(target, &catalog));
                }
            }
        });
        Ok(Self { servers, rules, audit })
    }

    /// A job under the rules as they are written now.
    fn job_under_current_rules(&self, script: String) -> Result<Job, Error> {
        let Some(file) = &self.rules.file else {
            let job = Job::new(script, self.members().map(Member::binding));
            return Ok(self.rules.policies.iter().cloned().fold(job, Job::policy));
        };
        let CurrentRules { policy, mut filters } = file.read()?;
        let policy = sandbox_policy(policy);
        self.audit.update(false, |audit| {
            audit.add_policy(&policy);
            for member in self.members() {
                if audit.awaits(member.name())
                    && let Some(catalog) = member.listed()
                {
                    audit.add_tools(member.name(), tool_names(&member.target, &catalog));
                }
            }
        });
        let (mut bindings, mut turned_off) = (Vec::new(), Policy::default());
        for member in self.members() {
            let mut binding = member.binding();
            match filters.remove(member.name()) {
                Some(rules) if rules == member.target.settings.filter => {}
                Some(rules) => binding = binding.only(move |tool| filter::keeps(&rules, tool)),
                // An entry that was bad from the start fails its calls with a better message.
                None if member.target.endpoint.is_none() && !member.target.is_saved() => {}
                None => turned_off.deny.push(format!("{}.*", member.name())),
            }
            bindings.push(binding);
        }
        Ok(Job::new(script, bindings).policy(policy).policy(self.rules.of_flags.clone()).policy(turned_off))
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.servers.iter()
    }

    pub(super) fn policies(&self) -> &[Policy] {
        &self.rules.policies
    }

    /// A job under the flags' limits, and today's rules. While those can't be read, it fails before any of it runs.
    pub fn job(&self, script: String, on_event: impl Fn(ScriptEvent<'_>) + Send + Sync + 'static) -> Job {
        let Rules { limits, trace, compiler, .. } = self.rules.clone();
        let mut job = match self.job_under_current_rules(script.clone()) {
            Ok(job) => job.limits(limits),
            Err(error) => {
                let message = format!("no script runs until the rules can be read: {error}");
                let refusal = ScriptError::new(ScriptErrorKind::Call(CallErrorKind::Denied), message);
                return Job::new("", []).limits(limits).check(|_| async { Err(refusal) });
            }
        };
        if let Some(compiler) = compiler {
            let servers = self.servers.clone();
            job = job.check(move |parsed| async move { compiler.check(&script, &parsed, &servers).await });
        }
        job.on_event(move |event| {
            if let (ScriptEvent::Call { record, arguments, .. }, Some(trace)) = (event, &trace) {
                trace.add(record, arguments);
            }
            on_event(event);
        })
    }

    /// What kind of error ended a script. It tells a server that is down from a catalog or lock that can't be read.
    pub fn kind_of(&self, error: &ScriptError) -> ErrorKind {
        match error.kind {
            ScriptErrorKind::Call(CallErrorKind::Unreachable) if self.servers.met_a_bad_file() => {
                ErrorKind::InvalidInput
            }
            ScriptErrorKind::Call(CallErrorKind::Unreachable | CallErrorKind::Auth) => ErrorKind::Unreachable,
            _ => ErrorKind::Other,
        }
    }

    /// Closes the servers. It fails if the trace lacks a call.
    pub async fn finish(&self) -> Result<(), Error> {
        self.audit.update(true, |_| {});
        self.servers.close().await;
        self.rules.trace.as_ref().map_or(Ok(()), |trace| trace.check())
    }
}

/// The audit of the policies' globs, which servers add to as they list their tools.
struct SharedAudit {
    audit: Mutex<Audit>,
    connector: Connector,
}

impl SharedAudit {
    /// Tells the audit something, and the user what follows from it.
    fn update(&self, is_last: bool, change: impl FnOnce(&mut Audit)) {
        let mut audit = self.audit.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut audit);
        audit.take_warnings(is_last).iter().for_each(|warning| self.connector.report(Event::Warning(warning)));
    }
}

fn tool_names(target: &ServerEntry, catalog: &Catalog) -> ToolNames {
    let tools = catalog.definitions();
    let lock = target.type_history().unwrap_or_default().lock.with_tools(tools.keys().copied());
    tools.into_keys().map(|wire| [wire.to_owned(), lock.function(wire).unwrap_or_default()]).collect()
}
