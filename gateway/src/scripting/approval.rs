//! The layer that holds a call until a person has allowed it.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use toolbind_project::ApprovalRules;
use toolbind_runtime::layer::{Layer, Next, Operation, OperationKind, Response};
use toolbind_runtime::{Error, ErrorKind};
use toolbind_sandbox::{Clock, Policy, names_in_rules, on_sent};

use crate::history::{Recording, Verdict};
use crate::prompt::{Decision, Prompter};

/// How long a question waits for the call that was allowed before it to be sent. There must be a limit, since that call
/// may need the slot of the one that is asked about, if an earlier layer is repeating the latter.
const SENDING_PATIENCE: Duration = Duration::from_secs(5);

/// The rules for approval that one script runs under.
#[derive(Clone, Default)]
pub(super) struct AskRules {
    /// Those of the config or SDK folder.
    pub of_file: ApprovalRules,
    pub of_options: ApprovalRules,
}

/// A tool, as rules see it.
#[derive(Clone, Copy)]
struct RuledTool<'a> {
    server: &'a str,
    wire_name: &'a str,
    function: &'a str,
    read_only: bool,
}

/// Whether `rules` make a script wait for a person's yes before it calls this tool of `server`.
pub fn needs_approval(rules: &ApprovalRules, server: &str, wire_name: &str, function: &str, read_only: bool) -> bool {
    let rules = AskRules { of_file: rules.clone(), ..AskRules::default() };
    rules.reason_to_ask(RuledTool { server, wire_name, function, read_only }).is_some()
}

impl AskRules {
    pub(super) fn asks(&self) -> bool {
        self.of_file.asks() || self.of_options.asks()
    }

    pub(super) fn asks_writes(&self) -> bool {
        self.of_file.ask_writes || self.of_options.ask_writes
    }

    /// Why a call to `tool` needs approval, if it does.
    fn reason_to_ask(&self, tool: RuledTool<'_>) -> Option<String> {
        let Self { of_file, of_options } = self;
        if let Some(glob) = of_file.ask.iter().chain(&of_options.ask).find(|glob| tool.matches_as_deny(glob)) {
            return Some(format!("it matches the rule `{glob}`"));
        }
        // As with `allow`, the options can't loosen what the file says, so their `approved` lifts only their own rule.
        let is_asked = of_file.ask_writes || (of_options.ask_writes && !tool.matches_as_allow(&of_options.approved));
        let is_exempt = tool.read_only || tool.matches_as_allow(&of_file.approved);
        (is_asked && !is_exempt).then(|| "it does not count as read-only".to_owned())
    }
}

impl<'a> RuledTool<'a> {
    fn of(operation: &'a Operation) -> Self {
        let [wire_name, function] = names_in_rules(operation);
        Self { server: operation.server(), wire_name, function, read_only: operation.is_read_only() }
    }

    /// Matches whatever the spelling, so that a typo can't let a call go unasked.
    fn matches_as_deny(self, glob: &str) -> bool {
        let mut policy = Policy::default();
        policy.deny.push(glob.to_owned());
        !self.is_allowed_by(&policy)
    }

    /// Matches only the exact spelling, for the same reason.
    fn matches_as_allow(self, globs: &[String]) -> bool {
        let mut policy = Policy::default();
        policy.allow.extend_from_slice(globs);
        !globs.is_empty() && self.is_allowed_by(&policy)
    }

    fn is_allowed_by(self, policy: &Policy) -> bool {
        policy.allows(self.server, self.wire_name, self.function, self.read_only)
    }
}

/// Asks about the calls of one run. It must come after every layer that can change a call's arguments, so that what the
/// person sees is what is sent.
pub(super) struct ApprovalLayer {
    rules: AskRules,
    prompter: Prompter,
    clock: Clock,
    recording: Option<Recording>,
    /// It stays locked while the person is asked, so that a call which waits behind another one gets the benefit of that
    /// one's answer.
    answers: Mutex<Answers>,
}

/// What is left of the person's answers so far.
#[derive(Default)]
struct Answers {
    /// The tools that are allowed for the rest of the run, by server and wire name.
    allowed_tools: HashSet<(String, String)>,
    /// Cancelled once the call of the last question has been sent, or never will be.
    last_call_left: Option<CancellationToken>,
}

impl ApprovalLayer {
    pub(super) fn new(rules: AskRules, prompter: Prompter, clock: Clock, recording: Option<Recording>) -> Self {
        Self { rules, prompter, clock, recording, answers: Mutex::default() }
    }

    /// The caller must cancel `call_left` once the call has been sent, or never will be.
    async fn decide(&self, tool: RuledTool<'_>, arguments: &Value, call_left: &CancellationToken) -> Verdict {
        let RuledTool { server, wire_name, .. } = tool;
        let key = (server.to_owned(), wire_name.to_owned());
        let mut answers = self.answers.lock().await;
        if answers.allowed_tools.contains(&key) {
            return Verdict::AllowedEarlier;
        }
        // A paused run sends nothing, so asking too soon would hold back the call that the person has just allowed.
        if let Some(last_call_left) = &answers.last_call_left {
            let _ = tokio::time::timeout(SENDING_PATIENCE, last_call_left.cancelled()).await;
        }
        answers.last_call_left = Some(call_left.clone());
        let asking = self.prompter.approve(server, wire_name, arguments.clone());
        match self.clock.pause_unless_failed(asking).await {
            Some(Some(Decision::Allow)) => Verdict::Allowed,
            Some(Some(Decision::AllowTool)) => {
                answers.allowed_tools.insert(key);
                Verdict::AllowedTool
            }
            Some(Some(Decision::Deny(why))) => Verdict::Denied(why),
            Some(None) => Verdict::Denied("it needs approval, and nobody answered".to_owned()),
            None => Verdict::Denied("it needs approval, and its script has already failed".to_owned()),
        }
    }
}

impl Layer for ApprovalLayer {
    async fn call(&self, mut operation: Operation, next: Next) -> Result<Response, Error> {
        let tool = RuledTool::of(&operation);
        let Some(reason) = self.rules.reason_to_ask(tool) else { return next.run(operation).await };
        let arguments = match operation.kind() {
            _ if operation.is_list() => json!({}),
            OperationKind::Resource => json!({ "uri": operation.name() }),
            OperationKind::Prompt => json!({ "name": operation.name(), "arguments": operation.arguments() }),
            _ => Value::Object(operation.arguments().clone()),
        };
        let call_left = CancellationToken::new();
        let _left_at_the_end = call_left.clone().drop_guard();
        let verdict = if self.prompter.is_nobody() {
            Verdict::Denied(format!("it needs a person's approval, since {reason}, and nobody can be asked"))
        } else {
            self.decide(tool, &arguments, &call_left).await
        };
        let refusal = match &verdict {
            Verdict::Denied(why) => Some(Error::new(ErrorKind::Denied, format!("not called: {why}"))),
            _ => None,
        };
        if let Some(recording) = &self.recording {
            recording.approval(tool.server, tool.wire_name, &arguments, verdict);
        }
        match refusal {
            Some(error) if self.prompter.is_nobody() => Err(error.with_help(
                "have a person start `toolbind run` in a terminal, with standard error not redirected, \
                 or run the script through `toolbind serve`",
            )),
            Some(error) => Err(error),
            None => {
                // The arguments may be large, and the call may take long.
                drop(arguments);
                // One yes is for one call, also if the tool claims that a second one would do no harm.
                operation.send_at_most_once();
                on_sent(move || call_left.cancel(), next.run(operation)).await
            }
        }
    }
}
