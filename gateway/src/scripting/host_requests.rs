//! What a host fetches from a server itself, with no script: a prompt or a resource. It is under a script's rules.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::{Value, json};
use toolbind_codegen::settings::filter;
use toolbind_project::ApprovalRules;
use toolbind_runtime::{Error as CallError, ErrorKind as CallErrorKind, Server};
use toolbind_sandbox::Policy;

use super::{PooledServer, Scripting, needs_approval};
use crate::prompt::Prompter;
use crate::{Error, Event, QuestionLayer, sandbox_policy};

/// The rules at one moment.
pub(crate) struct HostRules {
    policies: Vec<Policy>,
    approvals: [ApprovalRules; 2],
    /// The filter of each server that is enabled, if the rules were read again from their file.
    filters: Option<BTreeMap<String, Vec<String>>>,
}

impl HostRules {
    /// Whether they allow the request that has these two `names` in rules.
    pub fn allow(&self, server: &PooledServer, names: [&str; 2]) -> bool {
        self.objection(server, names).is_none()
    }

    fn objection(&self, server: &PooledServer, names: [&str; 2]) -> Option<&'static str> {
        let current_filter = self.filters.as_ref().map(|filters| filters.get(server.name()));
        // An entry that was invalid from the start is not among the filters either. It is reported as down.
        let was_valid = server.entry.endpoint.is_some() || server.entry.is_saved();
        let mut filters = current_filter.flatten().into_iter().chain([&server.entry.settings.filter]);
        if !self.policies.iter().all(|policy| policy.allows(server.name(), names[0], names[1], true)) {
            Some("the policy denies it")
        } else if current_filter == Some(None) && was_valid {
            Some("the server is turned off")
        } else if filters.any(|globs| names.iter().any(|name| excludes(globs, name))) {
            Some("the server's filter excludes it")
        } else {
            None
        }
    }

    fn check(&self, server: &PooledServer, method: &str) -> Result<(), CallError> {
        let denial = |why: &str| CallError::new(CallErrorKind::Denied, format!("{method} was not sent: {why}"));
        if let Some(objection) = self.objection(server, [method; 2]) {
            return Err(denial(objection));
        }
        if self.approvals.iter().any(|rules| needs_approval(rules, server.name(), method, method, true)) {
            return Err(denial("it needs a person's approval, which only a script can wait for")
                .with_help("use `readMcpResource` or `getMcpPrompt` in `execute`"));
        }
        Ok(())
    }
}

/// Only an exclusion counts. A filter that names the tools to keep says nothing of prompts and resources.
pub(crate) fn excludes(globs: &[String], name: &str) -> bool {
    !filter::keeps(&[&["*".to_owned()][..], globs].concat(), name)
}

impl Scripting {
    pub(crate) fn host_rules_at_start(&self) -> HostRules {
        let approval = self.settings.approval.clone();
        let approvals = [approval.of_file, approval.of_options];
        HostRules { policies: self.settings.policies.clone(), approvals, filters: None }
    }

    /// The rules as their file has them now.
    pub(crate) fn host_rules(&self) -> Result<HostRules, Error> {
        let Some(file) = &self.settings.file else { return Ok(self.host_rules_at_start()) };
        let (rules, approval) = file.read_with_approval()?;
        Ok(HostRules {
            policies: vec![sandbox_policy(rules.policy), self.settings.of_options.clone()],
            approvals: [approval, self.settings.approval.of_options.clone()],
            filters: Some(rules.filters),
        })
    }

    /// Has `send` make a request of this `method`, if the rules allow it. The trace gets it with these `arguments`.
    pub(crate) async fn send_for_host<T, F: Future<Output = Result<T, CallError>>>(
        &self,
        rules: &HostRules,
        server: &PooledServer,
        method: &str,
        arguments: Value,
        send: impl FnOnce(Server) -> F,
    ) -> Result<T, CallError> {
        let started = Instant::now();
        let sending = async {
            rules.check(server, method)?;
            let _hold = self.sharing.hold(server.name()).await;
            server.want();
            send(self.connection_for_host(server)?).await
        };
        let outcome = sending.await;
        if let Some(trace) = &self.settings.trace {
            let record = json!({
                "server": server.name(),
                "tool": method,
                "status": outcome.as_ref().map_or_else(|error| error.kind().as_str(), |_| "ok"),
                "readOnly": true,
                "milliseconds": started.elapsed().as_millis(),
            });
            trace.add(&record, &arguments.to_string());
        }
        outcome
    }

    fn connection_for_host(&self, server: &PooledServer) -> Result<Server, CallError> {
        let connection = server.connection_as_saved();
        let connection = connection.map_err(|error| CallError::new(CallErrorKind::Unreachable, error.message()))?;
        let connector = server.connector.clone();
        // Without this layer, the server's question could be put to the user of some script.
        let questions = QuestionLayer::new(Prompter::nobody(), move |note| connector.report(Event::Warning(note)));
        Ok(connection.renamed(server.name()).with_layer(self.settings.layers.clone()).with_layer(questions))
    }
}
