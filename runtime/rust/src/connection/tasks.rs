//! What a connection does for tasks: it asks for one, routes its progress and questions, and cancels it.

use std::{
    sync::{Arc, Mutex, OnceLock, Weak},
    time::Duration,
};

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, CustomRequest, ErrorCode, GetExtensions, GetMeta,
    TASKS_EXTENSION_ID,
};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Connection, callers::Caller};
use crate::{Progress, deadline::Deadline, fault::Fault, lock, respondent::Addressee};

/// How long to wait for the server to accept `tasks/cancel`.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);

/// Stands for a call while its task runs. Progress and questions can come then, though no request waits for a reply.
pub(crate) struct TaskCaller {
    pub(super) caller: Mutex<Caller>,
    task_id: OnceLock<String>,
    deadline: Arc<Deadline>,
    reported: Mutex<Reported>,
}

#[derive(Default)]
struct Reported {
    status_message: String,
    status_messages: u32,
    /// The `progress` and `total` of the server's latest notification.
    figures: Option<(f64, Option<f64>)>,
}

impl TaskCaller {
    pub fn new(addressee: Option<&Addressee>, deadline: &Arc<Deadline>) -> Arc<Self> {
        Arc::new(Self {
            caller: Mutex::new(Caller::new(addressee.cloned(), deadline.clone())),
            task_id: OnceLock::new(),
            deadline: deadline.clone(),
            reported: Mutex::default(),
        })
    }

    pub fn set_task_id(&self, id: &str) {
        self.task_id.get_or_init(|| id.to_owned());
    }

    pub(super) fn task_id(&self) -> Option<&str> {
        self.task_id.get().map(String::as_str)
    }

    /// Marks a request as one of this task's, for the tracker.
    pub fn attach_to(self: &Arc<Self>, mut request: ClientRequest) -> ClientRequest {
        request.extensions_mut().insert(Arc::downgrade(self));
        request
    }

    /// The task that a request belongs to. Since MCP 2026-07-28, such a request must declare the extension, which this
    /// adds to the capabilities that it has by now.
    pub(super) fn take_from(request: &mut ClientRequest) -> Option<Weak<Self>> {
        let task = request.extensions_mut().remove::<Weak<Self>>()?;
        if let Some(mut capabilities) = request.get_meta().client_capabilities() {
            capabilities.extensions.get_or_insert_default().insert(TASKS_EXTENSION_ID.to_owned(), Map::new());
            request.get_meta_mut().set_client_capabilities(capabilities);
        }
        Some(task)
    }

    pub(super) fn report_progress(&self, progress: Progress) {
        lock(&self.reported).figures = Some((progress.progress, progress.total));
        self.deadline.progress(progress);
    }

    /// Reports a new status message as progress. It has the server's latest figures or, for lack of any, a count.
    pub fn report_status(&self, message: &str) {
        let (progress, total) = {
            let mut reported = lock(&self.reported);
            if message.is_empty() || reported.status_message == message {
                return;
            }
            message.clone_into(&mut reported.status_message);
            reported.status_messages += 1;
            reported.figures.unwrap_or((f64::from(reported.status_messages), None))
        };
        self.deadline.progress(Progress { progress, total, message: Some(message.to_owned()) });
    }
}

/// The tasks that are followed over one connection.
#[derive(Default)]
pub(super) struct OpenTasks {
    closing: CancellationToken,
    cancellations: TaskTracker,
}

impl OpenTasks {
    /// A task outlives its connection, so it must be cancelled before that closes.
    pub async fn cancel_all(&self) {
        self.closing.cancel();
        self.cancellations.close();
        self.cancellations.wait().await;
    }
}

/// Cancels a task when it is dropped, or when its connection is closed.
pub(crate) struct Cancellation(oneshot::Sender<()>);

impl Cancellation {
    pub fn call_off(self) {
        // This fails only if the connection is closing, and has sent the cancellation already.
        let _ = self.0.send(());
    }
}

impl Connection {
    /// A tool call. With a `task`, it asks for one if this server can run it so.
    pub fn tool_call(&self, params: CallToolRequestParams, task: Option<&Arc<TaskCaller>>) -> ClientRequest {
        match task {
            Some(task) if !self.has_sessions() => {
                task.attach_to(ClientRequest::CallToolRequest(CallToolRequest::new(params)))
            }
            Some(task) if self.declares_task_calls() => {
                // rmcp's type has no field for the tasks of MCP 2025-11-25.
                let mut params = json!(params);
                params["task"] = json!({});
                task.attach_to(ClientRequest::CustomRequest(CustomRequest::new("tools/call", Some(params))))
            }
            _ => ClientRequest::CallToolRequest(CallToolRequest::new(params)),
        }
    }

    /// Whether the server takes a call as a task. `is_listed` says that the tool's `taskSupport` permits one: MCP
    /// 2025-11-25 forbids asking otherwise. Since 2026-07-28, tools don't say, and the server decides for each call.
    pub fn offers_task(&self, is_listed: bool) -> bool {
        if self.has_sessions() {
            return is_listed && self.declares_task_calls();
        }
        self.peer.peer_info().is_some_and(|info| {
            info.capabilities.extensions.as_ref().is_some_and(|all| all.contains_key(TASKS_EXTENSION_ID))
        })
    }

    /// Whether a plain call was refused, and so did not run, because its tool runs only as a task.
    pub async fn needs_task(&self, tool: &str, outcome: &Result<Value, Fault>, deadline: &Arc<Deadline>) -> bool {
        let is_refusal = match outcome {
            Err(Fault { error, .. }) if !self.has_sessions() => {
                let missing = error.data().map(|data| &data["requiredCapabilities"]["extensions"][TASKS_EXTENSION_ID]);
                return error.code() == Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY.0)
                    && missing.is_some_and(Value::is_object);
            }
            Err(Fault { error, .. }) => {
                [ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_REQUEST].iter().any(|it| error.code() == Some(it.0))
            }
            // The official TypeScript server puts its refusal into a tool's result.
            Ok(result) => {
                result["isError"] == true
                    && result["content"][0]["text"].as_str().is_some_and(|text| text.starts_with("MCP error -32601"))
            }
        };
        // A tool that has run can fail in the same ways. Only the list proves that the server must have refused.
        let requires_task = |listed: &Value| listed["name"] == tool && listed["execution"]["taskSupport"] == "required";
        is_refusal
            && self.declares_task_calls()
            && self.tools(deadline).await.is_ok_and(|tools| tools.iter().any(requires_task))
    }

    /// Prepares to send `cancel`, a task's `tasks/cancel`.
    pub fn cancel_on_drop(self: &Arc<Self>, cancel: ClientRequest, addressee: Option<Addressee>) -> Cancellation {
        let (call_off, called_off) = oneshot::channel();
        let connection = self.clone();
        self.open_tasks.cancellations.spawn(async move {
            let is_called_off = tokio::select! {
                biased;
                outcome = called_off => outcome.is_ok(),
                () = connection.closing() => false,
            };
            if !is_called_off {
                let deadline = Deadline::start(CANCEL_TIMEOUT, None);
                let cancelling = connection.exchange(cancel, Vec::new(), &deadline, addressee.as_ref(), None);
                // Nobody is left to tell of a failure. The server then drops the task when its time to live ends.
                let _ = tokio::time::timeout(CANCEL_TIMEOUT, cancelling).await;
            }
        });
        Cancellation(call_off)
    }

    /// Resolves when the client begins to close this connection.
    pub async fn closing(&self) {
        self.open_tasks.closing.cancelled().await;
    }

    /// Whether a server of MCP 2025-11-25 has said that it takes tool calls as tasks.
    fn declares_task_calls(&self) -> bool {
        let declared = |tasks: &Value| tasks["requests"]["tools"]["call"].is_object();
        self.has_sessions()
            && self.peer.peer_info().is_some_and(|info| info.capabilities.extra.get("tasks").is_some_and(declared))
    }
}
