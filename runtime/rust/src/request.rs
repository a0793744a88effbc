//! Runs one request: its deadline, its retries, and the rule for when it may be sent again.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use rmcp::model::{
    CallToolRequestParams, ClientRequest, ErrorCode, GetPromptRequest, GetPromptRequestParams, InputResponses,
    ReadResourceRequest, ReadResourceRequestParams,
};
use serde_json::{Map, Value};

use crate::{
    Elicitation, Error, ErrorKind,
    connection::{Connection, Link, Place, TaskCaller},
    deadline::{Deadline, OnProgress},
    elicitation::question_in,
    extras::Extras,
    fault::{Fault, Verdict},
    integers::refuse_rounded,
    lists::List,
    manifest::ToolSpec,
    respondent::Addressee,
    task::{Task, TaskHandle, TaskOwner},
};

/// The pause before each further try, before jitter.
const BACKOFF_MS: [u64; 4] = [100, 300, 900, 2000];
/// A failed try does not count against the default limit if the server has answered other calls since the previous try.
/// This is the most tries that are forgiven in that way.
const SPARE_TRIES: usize = 10;
/// The most rounds of `input_required` that have questions.
const MAX_INPUT_ROUNDS: usize = 10;
/// The pause after each `input_required` that has none, by which a server says that it is busy.
const BUSY_PAUSES_MS: [u64; 4] = [50, 100, 200, 250];
const TASK_HINT: &str = r#"; to run the tool as a task, give it the setting `"task": true`"#;

#[derive(Clone, Copy)]
pub(crate) enum Method<'a> {
    CallTool {
        name: &'a str,
        arguments: &'a Arc<Map<String, Value>>,
        spec: &'a ToolSpec,
    },
    ReadResource(&'a str),
    GetPrompt {
        name: &'a str,
        arguments: &'a Arc<Map<String, Value>>,
    },
    /// Every page of a list of resources, resource templates or prompts.
    ListOffers(List),
    /// Every page of `tools/list`, with what the handshake said of the server.
    ListTools,
}

/// A [`Method`] that owns its data, so that a spawned task can drive the request while it waits in line.
enum OwnedMethod {
    CallTool { name: String, arguments: Arc<Map<String, Value>>, repeats: Repeats, header_params: bool, task: TaskUse },
    ReadResource(String),
    GetPrompt { name: String, arguments: Arc<Map<String, Value>> },
    ListOffers(List),
    ListTools,
}

/// What the manifest says of a tool's tasks.
#[derive(Clone, Copy)]
struct TaskUse {
    is_required: bool,
    is_allowed: bool,
    is_wanted: bool,
}

/// Whether a call that may have run is sent again.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Yes,
    NotThisTool,
    /// A layer has forbidden it, whatever the tool.
    NotThisCall,
}

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub timeout: Option<Duration>,
    pub max_tries: Option<u32>,
    pub on_progress: Option<OnProgress>,
    pub at_most_once: bool,
    pub addressee: Option<Addressee>,
    pub extras: Extras,
}

pub(crate) async fn send(link: &Arc<Link>, method: Method<'_>, options: Options) -> Result<Value, Error> {
    let max_tries = options.max_tries.or(link.max_tries);
    if max_tries == Some(0) {
        return Err(Error::new(ErrorKind::InvalidArguments, "`maxTries` must be a whole number, 1 or more"));
    }
    let deadline = Deadline::start(options.timeout.unwrap_or(link.timeout), options.on_progress.clone());
    let method = match method {
        Method::CallTool { name, arguments, spec } => {
            refuse_rounded(arguments)?;
            OwnedMethod::CallTool {
                name: name.to_owned(),
                arguments: arguments.clone(),
                repeats: match (options.at_most_once, spec.repeatable) {
                    (true, _) => Repeats::NotThisCall,
                    (false, true) => Repeats::Yes,
                    (false, false) => Repeats::NotThisTool,
                },
                header_params: spec.header_params,
                task: TaskUse {
                    is_required: spec.requires_task,
                    is_allowed: spec.allows_task,
                    is_wanted: spec.wants_task,
                },
            }
        }
        Method::ReadResource(uri) => OwnedMethod::ReadResource(uri.to_owned()),
        Method::GetPrompt { name, arguments } => {
            OwnedMethod::GetPrompt { name: name.to_owned(), arguments: arguments.clone() }
        }
        Method::ListOffers(list) => OwnedMethod::ListOffers(list),
        Method::ListTools => OwnedMethod::ListTools,
    };
    link.line.join(|place| send_from(place, link.clone(), method, deadline, max_tries, options)).await
}

async fn send_from(
    place: Place,
    link: Arc<Link>,
    method: OwnedMethod,
    deadline: Arc<Deadline>,
    max_tries: Option<u32>,
    options: Options,
) -> Result<Value, Error> {
    let mut tries = Tries {
        link: &link,
        method: &method,
        deadline: &deadline,
        max_tries,
        addressee: options.addressee.as_ref(),
        extras: &options.extras,
        place: Some(place),
        input: Input::default(),
        task_caller: matches!(method, OwnedMethod::CallTool { task, .. } if task.is_required || task.is_wanted)
            .then(|| TaskCaller::new(options.addressee.as_ref(), &deadline)),
        task: None,
        is_task_offered: false,
        may_have_run: false,
        awaiting_reply: false,
        last_fault: None,
    };
    tokio::select! {
        biased;
        outcome = tries.run() => outcome,
        () = deadline.expired(&link.elicitor) => Err(tries.timed_out()),
    }
}

fn backoff(retry: usize) -> Duration {
    let middle = BACKOFF_MS[retry.min(BACKOFF_MS.len() - 1)];
    Duration::from_millis(fastrand::u64(middle * 3 / 4..=middle * 5 / 4))
}

fn no_task_offered() -> Fault {
    Fault::fatal(ErrorKind::InvalidArguments, "the tool has the setting `task`, but the server offers no task for it")
        .with_help(
            "take `task` out of the tool's settings in toolbind.json, or generate again if the server has changed",
        )
}

struct Tries<'a> {
    link: &'a Arc<Link>,
    method: &'a OwnedMethod,
    deadline: &'a Arc<Deadline>,
    /// The limit that the user has set, which is exact.
    max_tries: Option<u32>,
    addressee: Option<&'a Addressee>,
    extras: &'a Extras,
    /// Its place in the line. It is kept until the request is first sent, however many attempts to connect that takes.
    place: Option<Place>,
    input: Input,
    /// Set once the call is known to need a task.
    task_caller: Option<Arc<TaskCaller>>,
    /// Once the server has started a task, later tries follow it, and the call is never sent again.
    task: Option<Box<Task<'a>>>,
    /// The server would take the call as a task.
    is_task_offered: bool,
    /// An earlier try may have run.
    may_have_run: bool,
    awaiting_reply: bool,
    last_fault: Option<Fault>,
}

/// What an `input_required` result asked us to send with the next round.
#[derive(Default)]
struct Input {
    responses: Option<InputResponses>,
    state: Option<String>,
}

impl Tries<'_> {
    async fn run(&mut self) -> Result<Value, Error> {
        let (mut retries, mut spared, mut answers) = (0, 0, self.link.answers.load(Ordering::Relaxed));
        let mut pause = Duration::ZERO;
        let closes = self.link.closes();
        loop {
            let fault = match self.try_once(pause).await {
                Ok(result) => {
                    self.link.answers.fetch_add(1, Ordering::Relaxed);
                    return Ok(result);
                }
                Err(fault) => fault,
            };
            self.extras.note_fault(&fault);
            self.awaiting_reply = false;
            if self.task.as_ref().is_some_and(|task| task.take_headway()) {
                retries = 0;
            }
            let was_closed = self.link.closes() != closes;
            let resend = match fault.verdict {
                _ if was_closed => false,
                // Only a poll is sent again, which is always safe.
                _ if self.task.is_some() => fault.is_retryable(true),
                Verdict::DidNotRun => true,
                Verdict::MayHaveRun => self.is_repeatable(),
                Verdict::Final => false,
            };
            self.may_have_run |= fault.verdict == Verdict::MayHaveRun;
            let others_got_through =
                std::mem::replace(&mut answers, self.link.answers.load(Ordering::Relaxed)) != answers;
            spared += usize::from(others_got_through && spared < SPARE_TRIES);
            let most_retries = match self.max_tries {
                Some(tries) => tries as usize - 1,
                None if self.task.as_ref().is_some_and(|task| task.outlasts_outages()) => usize::MAX,
                None => BACKOFF_MS.len() + spared,
            };
            let retry_after = fault.retry_after.unwrap_or_default();
            pause = backoff(retries).max(retry_after);
            // A task's call lasts until its timeout, unless the server has asked for a wait past that.
            let least_wait = if self.task.is_some() { retry_after } else { pause };
            if !resend || retries >= most_retries || least_wait > self.deadline.remaining() {
                let is_retryable = !was_closed && self.may_be_called_again(&fault);
                return Err(self.give_up(fault).with_retryable(is_retryable));
            }
            retries += 1;
            tracing::debug!(server = self.link.name, ?pause, "trying a request again");
            self.last_fault = Some(fault);
        }
    }

    async fn try_once(&mut self, pause: Duration) -> Result<Value, Fault> {
        if let Some(task) = &mut self.task {
            return Box::pin(task.follow(pause)).await;
        }
        let connection = match self.method {
            OwnedMethod::ListTools | OwnedMethod::ListOffers(_) => {
                self.link.connection(pause, self.deadline.timeout).await?
            }
            _ => self.link.connection_for_call(pause, self.deadline.timeout).await?,
        };
        if let OwnedMethod::CallTool { task, .. } = self.method {
            self.is_task_offered = connection.offers_task(task.is_required || task.is_allowed);
            if task.is_wanted && !self.is_task_offered {
                return Err(no_task_offered());
            }
        }
        if let Some(place) = &mut self.place {
            place.turn().await;
        }
        self.awaiting_reply = true;
        let result = self.rounds(&connection).await?;
        let handle = match self.method {
            OwnedMethod::CallTool { .. } => TaskHandle::find(&result, self.task_caller.is_some())?,
            _ => None,
        };
        let Some(handle) = handle else { return Ok(result) };
        self.may_have_run = true;
        let (link, deadline, addressee, extras) = (self.link, self.deadline, self.addressee, self.extras);
        let caller = self.task_caller.take().unwrap_or_else(|| TaskCaller::new(addressee, deadline));
        let task = Task::new(handle, TaskOwner { link, deadline, addressee, extras, caller }, connection);
        Box::pin(self.task.insert(Box::new(task)).follow(Duration::ZERO)).await
    }

    /// Sends the request until its result is not `input_required`. Only the deadline limits the wait for a busy server.
    async fn rounds(&mut self, connection: &Connection) -> Result<Value, Fault> {
        let (mut question_rounds, mut busy_rounds) = (0, 0);
        while question_rounds < MAX_INPUT_ROUNDS {
            let result = self.round(connection).await?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            self.input = gather_input(self.link, self.addressee, self.deadline, &result).await?;
            if self.input.responses.is_some() {
                question_rounds += 1;
            } else {
                let pause = BUSY_PAUSES_MS[busy_rounds.min(BUSY_PAUSES_MS.len() - 1)];
                tokio::time::sleep(Duration::from_millis(pause)).await;
                busy_rounds += 1;
            }
        }
        Err(Fault::fatal(ErrorKind::Protocol, format!("the server still wanted input after {MAX_INPUT_ROUNDS} rounds")))
    }

    async fn round(&mut self, connection: &Connection) -> Result<Value, Fault> {
        let Input { responses, state } = &self.input;
        let mut place = self.place.take();
        match self.method {
            OwnedMethod::ListTools => {
                drop(place);
                connection.listing(self.deadline).await
            }
            OwnedMethod::ListOffers(list) => {
                drop(place);
                connection.offers(*list, self.extras, self.deadline).await
            }
            OwnedMethod::GetPrompt { name, arguments } => {
                let mut params = GetPromptRequestParams::new(name).with_arguments(Map::clone(arguments));
                (params.input_responses, params.request_state) = (responses.clone(), state.clone());
                let request = self.extras.added_to(ClientRequest::GetPromptRequest(GetPromptRequest::new(params)));
                connection.exchange(request, Vec::new(), self.deadline, self.addressee, place).await
            }
            OwnedMethod::ReadResource(uri) => {
                let mut params = ReadResourceRequestParams::new(uri);
                (params.input_responses, params.request_state) = (responses.clone(), state.clone());
                let request =
                    self.extras.added_to(ClientRequest::ReadResourceRequest(ReadResourceRequest::new(params)));
                connection.exchange(request, Vec::new(), self.deadline, self.addressee, place).await
            }
            OwnedMethod::CallTool { name, arguments, header_params, .. } => {
                let mut relisted = false;
                loop {
                    let headers =
                        connection.param_headers(name, arguments, *header_params, relisted, self.deadline).await?;
                    let mut params = CallToolRequestParams::new(name.to_owned()).with_arguments(Map::clone(arguments));
                    (params.input_responses, params.request_state) = (responses.clone(), state.clone());
                    let request = self.extras.added_to(connection.tool_call(params, self.task_caller.as_ref()));
                    let outcome =
                        connection.exchange(request, headers, self.deadline, self.addressee, place.take()).await;
                    let may_be_refusal = outcome.as_ref().map_or(true, |result| result["isError"] == true);
                    if may_be_refusal
                        && self.task_caller.is_none()
                        && Box::pin(connection.needs_task(name, &outcome, self.deadline)).await
                    {
                        self.task_caller = Some(TaskCaller::new(self.addressee, self.deadline));
                        continue;
                    }
                    match outcome {
                        Err(fault)
                            if fault.code == Some(ErrorCode::HEADER_MISMATCH.0)
                                && connection.mirrors_params()
                                && !relisted =>
                        {
                            relisted = true
                        }
                        outcome => return outcome,
                    }
                }
            }
        }
    }

    fn is_repeatable(&self) -> bool {
        match self.method {
            OwnedMethod::CallTool { repeats, .. } => *repeats == Repeats::Yes,
            OwnedMethod::ReadResource(_)
            | OwnedMethod::GetPrompt { .. }
            | OwnedMethod::ListOffers(_)
            | OwnedMethod::ListTools => true,
        }
    }

    /// Whether the caller can safely make the call anew, and has reason to. A task has run, whatever its last poll met.
    fn may_be_called_again(&self, fault: &Fault) -> bool {
        fault.is_retryable(self.is_repeatable()) && (self.task.is_none() || self.is_repeatable())
    }

    fn give_up(&self, fault: Fault) -> Error {
        if let Some(task) = &self.task {
            return task.explain(fault.error);
        }
        match (self.method, fault.error.kind()) {
            (OwnedMethod::CallTool { repeats: Repeats::NotThisTool, .. }, ErrorKind::OutcomeUnknown) => fault.error.with_help(
                "the call may have run, so it was not sent again: check its effect, or mark the tool `repeatable` in toolbind.json",
            ),
            (OwnedMethod::CallTool { repeats: Repeats::NotThisCall, .. }, ErrorKind::OutcomeUnknown) => {
                fault.error.with_help("the call may have run, and may run only once, so it was not sent again: check its effect")
            }
            (OwnedMethod::CallTool { .. }, ErrorKind::Unreachable) if self.may_have_run => fault.error.with_kind(ErrorKind::OutcomeUnknown),
            (OwnedMethod::CallTool { .. }, _) => fault.error,
            // A read changes nothing, so report `unreachable` instead of `outcome_unknown`.
            _ => fault.before_the_call().error,
        }
    }

    fn timed_out(&mut self) -> Error {
        let timeout = self.deadline.timeout;
        if self.awaiting_reply || self.may_have_run {
            let could_be_task = self.is_task_offered && self.task_caller.is_none() && self.task.is_none();
            let task_hint = if could_be_task { TASK_HINT } else { "" };
            let error = Error::new(
                ErrorKind::Timeout,
                format!("no reply in time (the timeout is {timeout:?}); the call was cancelled, but may have run"),
            )
            .with_help(format!("give the call a longer timeout, or set `timeoutMs` in toolbind.json{task_hint}"))
            .with_retryable(self.is_repeatable());
            let Some(task) = &self.task else { return error };
            let outage = self.last_fault.as_ref().filter(|_| !task.take_headway());
            let last_failure = outage.map_or("", |fault| fault.error.message());
            return task.explain(error.with_detail("last failure", last_failure));
        }
        let fault = self.last_fault.take().unwrap_or_else(|| self.link.no_answer(timeout));
        let is_retryable = fault.is_retryable(self.is_repeatable());
        fault.error.with_retryable(is_retryable)
    }
}

async fn gather_input(
    link: &Link,
    addressee: Option<&Addressee>,
    deadline: &Arc<Deadline>,
    result: &Value,
) -> Result<Input, Fault> {
    let mut responses = InputResponses::new();
    for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
        responses.insert(key.clone(), answer_request(link, addressee, deadline, request).await?);
    }
    let responses = Some(responses).filter(|responses| !responses.is_empty());
    let state = result["requestState"].as_str().map(str::to_owned);
    if responses.is_none() && state.is_none() {
        // With nothing to send back, the next round would just repeat the call.
        return Err(Fault::fatal(ErrorKind::Protocol, "the server wants input, but does not say which"));
    }
    Ok(Input { responses, state })
}

/// The answer to one of the `inputRequests` of a result or a task.
pub(crate) async fn answer_request(
    link: &Link,
    addressee: Option<&Addressee>,
    deadline: &Arc<Deadline>,
    request: &Value,
) -> Result<Value, Fault> {
    match (question_in(request), addressee) {
        (Some(params), Some(addressee)) => {
            let _pause = deadline.pause();
            Ok(addressee.answer(Elicitation::without_credentials(params, &link.secrets)).await.into_result(params))
        }
        (Some(params), None) => Ok(link.elicitor.answer(params).await.into_result(params)),
        (None, _) => link.elicitor.routine_result(request).ok_or_else(|| {
            let method = &request["method"];
            Fault::fatal(
                ErrorKind::Protocol,
                format!("the server asked for {method}, which this client does not offer"),
            )
        }),
    }
}
