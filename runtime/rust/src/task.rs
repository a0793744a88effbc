//! Follows a task: a tool call that the server answers with an id, and finishes later. `task.ts` on Node has the same
//! rules.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rmcp::model::{ClientRequest, CustomRequest, ErrorCode, ErrorData};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Error, ErrorKind,
    connection::{Cancellation, Connection, Link, TaskCaller, rpc_fault},
    deadline::Deadline,
    extras::Extras,
    fault::{Fault, Verdict},
    request::answer_request,
    respondent::Addressee,
};

const DEFAULT_POLL_INTERVAL: Duration = Duration::from_secs(1);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The two ways in which MCP has defined tasks.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// MCP 2025-11-25. `tasks/result` waits for the result, and questions come as requests of the server.
    Core,
    /// The extension to MCP 2026-07-28. The task's state holds its result and its questions.
    Extension,
}

/// The reply with which a server says that it has started a task.
pub(crate) struct TaskHandle {
    id: String,
    dialect: Dialect,
    state: Value,
}

impl TaskHandle {
    /// The handle in the result of a tool call, if there is one. `was_asked_for` says that the call asked for a task.
    pub fn find(result: &Value, was_asked_for: bool) -> Result<Option<Self>, Fault> {
        let has_output = !result["content"].is_null() || !result["structuredContent"].is_null();
        let (dialect, state) = if result["resultType"] == "task" {
            (Dialect::Extension, result)
        } else if result["task"].is_object() && (was_asked_for || (!has_output && result["task"]["taskId"].is_string()))
        {
            (Dialect::Core, &result["task"])
        } else {
            return Ok(None);
        };
        let id = state["taskId"].as_str().ok_or_else(|| unclear("the server started a task, but gave no `taskId`"))?;
        Ok(Some(Self { id: id.to_owned(), dialect, state: state.clone() }))
    }
}

/// The call that a task belongs to.
pub(crate) struct TaskOwner<'a> {
    pub link: &'a Link,
    pub deadline: &'a Arc<Deadline>,
    pub addressee: Option<&'a Addressee>,
    pub extras: &'a Extras,
    pub caller: Arc<TaskCaller>,
}

/// A task that has been started. It outlives a try and its connection. Dropping it before it ends cancels it.
pub(crate) struct Task<'a> {
    id: String,
    dialect: Dialect,
    owner: TaskOwner<'a>,
    /// The state that came with the handle, until it has been read.
    first_state: Option<Value>,
    /// Where it is polled. Many servers tie a task to its session, so it stays there until that session is gone.
    connection: Arc<Connection>,
    has_lost_session: bool,
    cancellation: Option<Cancellation>,
    /// The answer to each of the task's questions, or `None` once the server has it. No question is asked twice.
    answers: BTreeMap<String, Option<Value>>,
    has_failed: bool,
    made_headway: AtomicBool,
}

impl<'a> Task<'a> {
    pub fn new(
        TaskHandle { id, dialect, state }: TaskHandle,
        owner: TaskOwner<'a>,
        connection: Arc<Connection>,
    ) -> Self {
        owner.caller.set_task_id(&id);
        let mut task = Self {
            id,
            dialect,
            owner,
            first_state: Some(state),
            connection,
            has_lost_session: false,
            cancellation: None,
            answers: BTreeMap::new(),
            has_failed: false,
            made_headway: AtomicBool::new(false),
        };
        task.prepare_cancellation();
        task
    }

    /// Polls until the task ends, and gives the tool's result. After a fault, it can go on, `pause` later.
    pub async fn follow(&mut self, pause: Duration) -> Result<Value, Fault> {
        if self.has_lost_session {
            self.connection = self.owner.link.connection_for_call(pause, self.owner.deadline.timeout).await?;
            self.prepare_cancellation();
        } else if !pause.is_zero() {
            // Closing ends the pause early, and is reported below.
            let _ = tokio::time::timeout(pause, self.connection.closing()).await;
        }
        let connection = self.connection.clone();
        let outcome = tokio::select! {
            biased;
            () = connection.closing() => Err(Fault::may_have_run("the client was closed before the task ended")),
            outcome = self.poll_to_the_end(&connection) => outcome,
        };
        self.has_lost_session = outcome.as_ref().is_err_and(Fault::ends_session);
        outcome
    }

    /// Whether the task may run on while its server can't be reached. A process that keeps dying is not waited for.
    pub fn outlasts_outages(&self) -> bool {
        self.connection.is_http()
    }

    /// Whether the server has reported on the running task since this was last asked.
    pub fn take_headway(&self) -> bool {
        self.made_headway.swap(false, Ordering::Relaxed)
    }

    /// Names the task in an error. The tool has started, so the error's kind must not say that it did not run.
    pub fn explain(&self, error: Error) -> Error {
        let is_lost = match error.kind() {
            ErrorKind::Unreachable | ErrorKind::Auth | ErrorKind::OutcomeUnknown => true,
            // A server has one code for a task that it does not know, and for a task that refused its arguments.
            ErrorKind::InvalidArguments => !self.has_failed,
            _ => false,
        };
        let error = error.with_detail("task", self.id.as_str());
        if !is_lost {
            return error;
        }
        error
            .with_kind(ErrorKind::OutcomeUnknown)
            .with_help("the task was started, and is not started again: check its effect")
    }

    async fn poll_to_the_end(&mut self, connection: &Connection) -> Result<Value, Fault> {
        if let Some(state) = self.first_state.take().filter(|state| state["status"] == "working") {
            self.wait(&state).await;
        }
        loop {
            let mut state = self.send(connection, "tasks/get", self.params()).await?;
            match (state["status"].as_str(), self.dialect) {
                (Some("working"), _) => {}
                (Some("input_required"), Dialect::Extension) => self.answer_questions(connection, &state).await?,
                (Some("input_required"), Dialect::Core) => {
                    // The server holds its questions back until it is asked for the result.
                    let result = tokio::select! {
                        result = self.send(connection, "tasks/result", self.params()) => result?,
                        never = self.keep_reporting(connection, state.clone()) => match never {},
                    };
                    self.end();
                    return finished(result);
                }
                (Some("completed"), Dialect::Core) => {
                    self.end();
                    return finished(self.send(connection, "tasks/result", self.params()).await?);
                }
                (Some("completed"), Dialect::Extension) => {
                    self.end();
                    return finished(state["result"].take());
                }
                (Some("failed"), _) => {
                    self.end();
                    self.has_failed = true;
                    return self.failure(connection, &state).await;
                }
                (Some("cancelled"), _) => {
                    self.end();
                    return Err(unclear(with_reason("the server cancelled the task", &state)));
                }
                _ => {
                    let status = &state["status"];
                    return Err(unclear(format!("the task has the status {status}, which this client does not know")));
                }
            }
            self.wait(&state).await;
        }
    }

    /// What a failed task gives: the tool's own error, and never a result that looks like success.
    async fn failure(&self, connection: &Connection, state: &Value) -> Result<Value, Fault> {
        let fault = match self.dialect {
            Dialect::Extension => ErrorData::deserialize(&state["error"]).ok().map(rpc_fault),
            Dialect::Core => match self.send(connection, "tasks/result", self.params()).await {
                Ok(result) if result["isError"] == true => return Ok(result),
                Ok(_) => None,
                Err(fault) => Some(fault),
            },
        };
        Err(match fault {
            Some(fault) => fault.map_error(|error| error.with_detail("reason", status_message(state))),
            None => unclear(with_reason("the task failed", state)),
        })
    }

    async fn answer_questions(&mut self, connection: &Connection, state: &Value) -> Result<(), Fault> {
        let TaskOwner { link, deadline, addressee, .. } = self.owner;
        let mut unsent = Map::new();
        for (key, request) in state["inputRequests"].as_object().into_iter().flatten() {
            if !self.answers.contains_key(key) {
                let answer = answer_request(link, addressee, deadline, request).await?;
                self.answers.insert(key.clone(), Some(answer));
            }
            unsent.extend(self.answers[key].clone().map(|answer| (key.clone(), answer)));
        }
        if !unsent.is_empty() {
            self.send(connection, "tasks/update", json!({ "taskId": self.id, "inputResponses": unsent })).await?;
            self.answers.values_mut().for_each(|answer| *answer = None);
        }
        Ok(())
    }

    /// Goes on polling, only for the status messages, while another request waits for the result.
    async fn keep_reporting(&self, connection: &Connection, mut state: Value) -> Infallible {
        while state["status"] == "working" || state["status"] == "input_required" {
            self.wait(&state).await;
            match self.send(connection, "tasks/get", self.params()).await {
                Ok(newer) => state = newer,
                // The other request decides how the call ends.
                Err(fault) if fault.verdict == Verdict::Final || fault.retry_after.is_some() => break,
                Err(_) => {}
            }
        }
        std::future::pending().await
    }

    /// Passes on the status message, and waits for as long as the server asks.
    async fn wait(&self, state: &Value) {
        self.owner.caller.report_status(status_message(state));
        let field = if self.dialect == Dialect::Core { "pollInterval" } else { "pollIntervalMs" };
        let asked = state[field].as_f64().and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
        // With an interval past its timeout, the call would fail without ever having looked.
        let interval = asked.unwrap_or(DEFAULT_POLL_INTERVAL).min(self.owner.deadline.timeout / 2);
        tokio::time::sleep(interval.max(SHORTEST_POLL_INTERVAL)).await;
        self.made_headway.store(true, Ordering::Relaxed);
    }

    /// From now on, the task is cancelled over its present connection, and no earlier one.
    fn prepare_cancellation(&mut self) {
        self.owner.link.note_task_on(&self.connection);
        let cancel = self.request("tasks/cancel", self.params());
        let cancellation = self.connection.cancel_on_drop(cancel, self.owner.addressee.cloned());
        if let Some(earlier) = self.cancellation.replace(cancellation) {
            earlier.call_off();
        }
    }

    fn end(&mut self) {
        if let Some(cancellation) = self.cancellation.take() {
            cancellation.call_off();
        }
    }

    fn params(&self) -> Value {
        json!({ "taskId": self.id })
    }

    /// A request about the task, with the call's own headers and `_meta`. The call's span keeps the id of `tools/call`.
    fn request(&self, method: &str, params: Value) -> ClientRequest {
        let extras = Extras { span: None, ..self.owner.extras.clone() };
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        self.owner.caller.attach_to(extras.added_to(request))
    }

    async fn send(&self, connection: &Connection, method: &str, params: Value) -> Result<Value, Fault> {
        let request = self.request(method, params);
        let outcome = connection.exchange(request, Vec::new(), self.owner.deadline, self.owner.addressee, None).await;
        outcome.map_err(|fault| {
            if self.has_failed || fault.error.code() != Some(ErrorCode::INVALID_PARAMS.0) {
                return fault;
            }
            let message = format!("the server has lost or refused the task: {}", fault.error.message());
            fault.map_error(|error| error.with_message(message))
        })
    }
}

fn finished(result: Value) -> Result<Value, Fault> {
    if result.is_object() && (result["resultType"].is_null() || result["resultType"] == "complete") {
        return Ok(result);
    }
    Err(unclear("the task ended without a tool's result"))
}

fn status_message(state: &Value) -> &str {
    state["statusMessage"].as_str().unwrap_or_default()
}

fn with_reason(ending: &str, state: &Value) -> String {
    match status_message(state) {
        "" => ending.to_owned(),
        reason => format!("{ending}: {reason}"),
    }
}

fn unclear(message: impl Into<String>) -> Fault {
    Fault::fatal(ErrorKind::Protocol, message)
}
