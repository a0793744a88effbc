//! Makes jobs for the sandbox: scripts, with the servers and the rules that they run under.

mod approval;
pub(crate) mod audit;
mod expiry;
mod globals;
mod host_requests;
mod pool;
mod questions;
mod sharing;
mod trace;
mod typecheck;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use toolbind_codegen::Catalog;
use toolbind_codegen::settings::filter;
use toolbind_project::ServeSettings;
use toolbind_project::source::{CurrentRules, Origin, RuleFile, ServerEntry};
use toolbind_runtime::ErrorKind as CallErrorKind;
use toolbind_runtime::layer::Layers;
use toolbind_sandbox::values::{MemoryStore, ValueStore};
use toolbind_sandbox::{Binding, Event as ScriptEvent, Job, Limits, Policy, ScriptError, ScriptErrorKind, TimeZone};

pub use self::approval::needs_approval;
use self::approval::{ApprovalLayer, AskRules};
use self::audit::{Audit, ToolNames};
pub(super) use self::expiry::life_of;
pub use self::globals::assign as assign_globals;
pub(super) use self::host_requests::{HostRules, excludes};
use self::pool::Pool;
pub(super) use self::pool::{PooledServer, Standing};
use self::sharing::Sharing;
use self::trace::Trace;
use self::typecheck::Compiler;
use crate::cache::CacheFolder;
use crate::history::{Recorder, Recording};
use crate::prompt::Prompter;
use crate::replicas::Replicas;
use crate::{Connector, Error, ErrorKind, Event, Options, sandbox_policy};

/// The limits, policies and checks that apply to every script.
#[derive(Clone)]
pub(super) struct JobSettings {
    limits: Limits,
    pub(super) time_zone: TimeZone,
    /// The policies as they were at the start: that of the config or SDK folder, if any, and that of the options.
    policies: Vec<Policy>,
    of_options: Policy,
    /// The rules for approval as they were at the start.
    approval: AskRules,
    file: Option<RuleFile>,
    layers: Layers,
    trace: Option<Arc<Trace>>,
    values: Arc<dyn ValueStore>,
    pub(super) replicas: Option<Replicas>,
    history: Option<Arc<Recorder>>,
    compiler: Option<Compiler>,
    idle_stop: Option<Duration>,
    /// Only a gateway sets this.
    pub(super) cache: Option<Arc<CacheFolder>>,
    pub(super) passes_roots: bool,
    pub(super) connector: Connector,
}

/// Makes jobs, which share their servers' connections.
pub struct Scripting {
    pool: Arc<Pool>,
    settings: JobSettings,
    audit: Arc<SharedAudit>,
    sharing: Sharing,
}

impl JobSettings {
    pub(super) fn new(options: &Options, entries: &[ServerEntry]) -> Result<Self, Error> {
        // Only the first server's source is asked for its rules, so those of another would be dropped in silence.
        if !entries.iter().all(|entry| entry.shares_rules_with(&entries[0])) {
            return Err(Error::invalid("the servers come from more than one source")
                .with_help("list them all in one config file or SDK folder, or give each by its endpoint"));
        }
        let compiler = options.typecheck.then(|| Compiler::find(options.tsc.as_deref())).transpose()?;
        let trace = options.trace.as_deref().map(Trace::open).transpose()?.map(Arc::new);
        let stored = entries.first().map(|entry| sandbox_policy(entry.policy()));
        let mut of_options = options.policy.clone();
        let of_file = entries.first().map(ServerEntry::approval_rules).unwrap_or_default();
        let mut approval = AskRules { of_file, of_options: options.approval.clone() };
        if let Some(Origin::Config(config)) = entries.first().map(|entry| &entry.origin) {
            approval.of_options.ask.extend(config.denials_by_key(&options.approval.ask));
            of_options.deny.extend(config.denials_by_key(&of_options.deny));
        }
        let policies = stored.into_iter().chain([of_options.clone()]).collect();
        let file = entries.first().and_then(RuleFile::of);
        let connector = Connector::new(options.on_event.clone(), options.learner.clone());
        let store = options.store.as_deref();
        let replicas = store.map(|url| Replicas::new(url, entries, options.on_event.clone())).transpose()?;
        let values = replicas.as_ref().map(Replicas::values).or_else(|| options.values.clone());
        Ok(Self {
            limits: options.limits,
            time_zone: options.time_zone.map_or_else(|| stored_time_zone(entries), Ok)?,
            policies,
            of_options,
            approval,
            file,
            layers: options.layers.clone(),
            trace,
            values: values.unwrap_or_else(|| Arc::new(MemoryStore::default())),
            replicas,
            history: options.history.then(|| Recorder::new(entries, options.on_event.clone())),
            compiler,
            idle_stop: options.idle_stop,
            cache: None,
            passes_roots: options.roots,
            connector,
        })
    }

    /// Whether the options or the rules, as they were at the start, ask for approval of any call.
    pub(super) fn asks(&self) -> bool {
        self.approval.asks()
    }
}

/// The zone that the servers' config or SDK folder sets, or else UTC.
fn stored_time_zone(entries: &[ServerEntry]) -> Result<TimeZone, Error> {
    let Some(ServeSettings { file, time_zone: Some(name), .. }) = entries.first().and_then(ServerEntry::serve_settings)
    else {
        return Ok(TimeZone::UTC);
    };
    name.parse().map_err(|error| Error::invalid(format!("`serve.timeZone` in {}: {error}", file.display())))
}

impl Scripting {
    /// Contacts only a server that was given without a name, to learn it.
    pub async fn start(entries: Vec<ServerEntry>, options: &Options) -> Result<Self, Error> {
        Self::with_settings(JobSettings::new(options, &entries)?, entries).await
    }

    pub(super) async fn with_settings(settings: JobSettings, entries: Vec<ServerEntry>) -> Result<Self, Error> {
        let audit = Arc::new(SharedAudit { audit: Mutex::default(), connector: settings.connector.clone() });
        // Naming the tools of a large server takes time, which is wasted if there is no glob to check.
        let approvals = [&settings.approval.of_file, &settings.approval.of_options];
        let has_globs = settings.policies.iter().any(|policy| !policy.allow.is_empty() || !policy.deny.is_empty())
            || approvals.iter().any(|rules| !rules.ask.is_empty() || !rules.approved.is_empty());
        let mut connector = settings.connector.clone();
        if has_globs {
            let audit = audit.clone();
            connector.on_catalog = Some(Arc::new(move |entry: &ServerEntry, catalog: &Catalog| {
                let name = entry.name_by(catalog);
                let tools = tool_names(entry, catalog);
                audit.update(false, |audit| audit.add_tools(&name, tools));
            }));
        }
        // Include the source's servers that were not picked, so that a glob which names one of them gets no warning.
        let mut known = entries.first().map(ServerEntry::neighbours).unwrap_or_default();
        let pool = Arc::new(Pool::new(entries, &connector, settings.cache.as_ref()).await?);
        if known.is_empty() {
            known.extend(pool.iter().map(|server| ServerEntry::clone(&server.entry)));
        }
        audit.update(false, |audit| {
            audit.set_servers(known.iter().map(|entry| entry.name.clone()).collect());
            settings.policies.iter().for_each(|policy| audit.add_policy(policy));
            approvals.iter().for_each(|rules| audit.add_approval(rules));
            for entry in &known {
                // A catalog that can't be read is reported to the script that needs it.
                if audit.awaits(&entry.name)
                    && let Ok(Some(catalog)) = entry.saved_catalog()
                {
                    audit.add_tools(&entry.name, tool_names(entry, &catalog));
                }
            }
        });
        let sharing = Sharing::start(pool.iter(), settings.idle_stop);
        Ok(Self { pool, settings, audit, sharing })
    }

    /// Makes a job under the policy and filters as their file has them now, so that an edit applies to the next script.
    /// The rules for approval come with it, since their layer has to be added later.
    fn job_under_current_rules(&self, script: String) -> Result<(Job, AskRules), Error> {
        let mut approval = self.settings.approval.clone();
        let Some(file) = &self.settings.file else {
            let job = Job::new(script, self.servers().map(|server| binding_under(&approval, server)));
            return Ok((self.settings.policies.iter().cloned().fold(job, Job::policy), approval));
        };
        let (CurrentRules { policy, mut filters, warnings }, of_file) = file.read_with_approval()?;
        approval.of_file = of_file;
        self.settings.connector.report(Event::FilterWarnings(&warnings));
        let policy = sandbox_policy(policy);
        self.audit.update(false, |audit| {
            audit.add_policy(&policy);
            audit.add_approval(&approval.of_file);
            for server in self.servers() {
                if audit.awaits(server.name())
                    && let Some(catalog) = server.listed()
                {
                    audit.add_tools(server.name(), tool_names(&server.entry, &catalog));
                }
            }
        });
        let (mut bindings, mut turned_off) = (Vec::new(), Policy::default());
        for server in self.servers() {
            let mut binding = binding_under(&approval, server);
            match filters.remove(server.name()) {
                Some(globs) if globs == server.entry.settings.filter => {}
                Some(globs) => binding = binding.only(move |tool| filter::keeps(&globs, tool)),
                // Don't deny a server whose entry was invalid from the start: its calls already fail, with a better
                // message.
                None if server.entry.endpoint.is_none() && !server.entry.is_saved() => {}
                None => turned_off.deny.push(format!("{}.*", server.name())),
            }
            bindings.push(binding);
        }
        let job = Job::new(script, bindings).policy(policy).policy(self.settings.of_options.clone());
        Ok((job.policy(turned_off), approval))
    }

    pub(super) fn servers(&self) -> impl Iterator<Item = &Arc<PooledServer>> {
        self.pool.iter()
    }

    pub(super) fn policies(&self) -> &[Policy] {
        &self.settings.policies
    }

    /// A job for the sandbox, under the rules that the config or SDK folder has now.
    ///
    /// `on_event` gets the script's logs and calls. While the rules can't be read, it fails before any of it runs.
    /// Nobody can be asked about its calls, so those that need approval are denied.
    pub fn job(&self, script: String, on_event: impl Fn(ScriptEvent<'_>) + Send + Sync + 'static) -> Job {
        self.job_with(script, Prompter::nobody(), on_event)
    }

    /// Like [`job`](Self::job), for a run whose approvals and servers' questions go to `prompter`.
    pub fn job_with(
        &self,
        script: String,
        prompter: Prompter,
        on_event: impl Fn(ScriptEvent<'_>) + Send + Sync + 'static,
    ) -> Job {
        let recording = self.settings.history.as_ref().map(|history| history.begin(&script));
        let prompter = prompter.hiding_answers_in(recording.clone());
        let job = self.unrecorded_job(script, prompter, recording.clone(), on_event);
        match recording {
            Some(recording) => recording.watch(job),
            None => job,
        }
    }

    /// The job for `script`. It reports only its approvals to `recording`.
    fn unrecorded_job(
        &self,
        script: String,
        prompter: Prompter,
        recording: Option<Recording>,
        on_event: impl Fn(ScriptEvent<'_>) + Send + Sync + 'static,
    ) -> Job {
        let JobSettings { limits, time_zone, layers, trace, values, compiler, .. } = self.settings.clone();
        let (mut job, approval) = match self.job_under_current_rules(script.clone()) {
            Ok((job, approval)) => (job.limits(limits).time_zone(time_zone).values(values).layer(layers), approval),
            Err(error) => {
                let message = format!("no script runs until the rules can be read: {error}");
                let refusal = ScriptError::new(ScriptErrorKind::Call(CallErrorKind::Denied), message);
                return Job::new("", []).limits(limits).check(|_| async { Err(refusal) });
            }
        };
        if approval.asks() {
            let clock = job.clock();
            job = job.layer(ApprovalLayer::new(approval, prompter.clone(), clock, recording));
        }
        job = self.with_questions(job, prompter);
        job = self.sharing.join(job);
        if let Some(compiler) = compiler {
            let pool = self.pool.clone();
            job = job.check(move |parsed| async move { compiler.check(&script, &parsed, &pool).await });
        }
        job.on_event(move |event| {
            if let (ScriptEvent::Call { record, arguments, .. }, Some(trace)) = (event, &trace) {
                trace.add(record, arguments);
            }
            on_event(event);
        })
    }

    /// The kind of error that ended a script. A script sees an unreadable catalog or lock as an unreachable server, and
    /// this tells the two apart.
    pub fn kind_of(&self, error: &ScriptError) -> ErrorKind {
        match error.kind {
            ScriptErrorKind::Call(CallErrorKind::Unreachable) if self.pool.met_a_bad_file() => ErrorKind::InvalidInput,
            ScriptErrorKind::Call(CallErrorKind::Unreachable | CallErrorKind::Auth) => ErrorKind::Unreachable,
            _ => ErrorKind::Other,
        }
    }

    /// Closes the servers. It fails if a call could not be written to the trace.
    pub async fn finish(&self) -> Result<(), Error> {
        self.sharing.stop();
        self.audit.update(true, |_| {});
        self.pool.close().await;
        if let Some(history) = &self.settings.history {
            history.flush().await;
        }
        self.settings.trace.as_ref().map_or(Ok(()), |trace| trace.check())
    }
}

/// The audit of the policies' globs, which servers add to as they list their tools.
struct SharedAudit {
    audit: Mutex<Audit>,
    connector: Connector,
}

impl SharedAudit {
    /// Updates the audit, and reports any warnings that result.
    fn update(&self, is_last: bool, change: impl FnOnce(&mut Audit)) {
        let mut audit = self.audit.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut audit);
        audit.take_warnings(is_last).iter().for_each(|warning| self.connector.report(Event::Warning(warning)));
    }
}

fn binding_under(approval: &AskRules, server: &Arc<PooledServer>) -> Binding {
    let mut binding = server.binding();
    // A saved catalog may call a tool read-only that no longer is, and its calls would then go unasked.
    if approval.asks_writes() {
        binding.depend_on_read_only();
    }
    binding
}

pub(crate) fn tool_names(entry: &ServerEntry, catalog: &Catalog) -> ToolNames {
    let tools = catalog.definitions();
    let lock = entry.type_history().unwrap_or_default().lock.with_tools(tools.keys().copied());
    tools.into_keys().map(|wire| [wire.to_owned(), lock.function(wire).unwrap_or_default()]).collect()
}

#[cfg(test)]
mod tests {
    use toolbind_project::hosts::HostConfig;
    use toolbind_project::{Endpoint, source};

    use super::*;

    #[test]
    fn servers_of_two_sources_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("servers.json");
        let config = r#"{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}, "policy": {"readOnly": true}}"#;
        std::fs::write(&file, config).unwrap();
        let mut entries = source::from_config(HostConfig::read(&file).unwrap(), &[]).unwrap();
        assert!(JobSettings::new(&Options::default(), &entries).unwrap().policies[0].read_only);

        let endpoint = Endpoint::Stdio { command: "c".into(), args: Vec::new(), env: Default::default(), cwd: None };
        entries.insert(0, ServerEntry::at(endpoint, Some("c")));
        let error = JobSettings::new(&Options::default(), &entries).err().unwrap();
        assert!(error.to_string().contains("more than one source"), "{error}");
    }
}
