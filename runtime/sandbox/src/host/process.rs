//! A worker process, and the channel to it.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use futures::{FutureExt, StreamExt};
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio_util::codec::{FramedRead, LinesCodec};
use toolbind_runtime::open_files;

use super::worker_error;
use crate::protocol::{FromWorker, WORKER_ARGUMENT, to_line};
use crate::{Limits, ScriptError, worker};

/// Room for a call's arguments or a value to store, on top of what the limits allow for texts.
const LONGEST_REQUEST: usize = 64 << 20;
/// JSON escapes a control character as six bytes, such as `\u001b`.
const ESCAPED_SIZE: usize = 6;

/// Dropping it kills the process.
pub(super) struct Worker {
    process: Child,
    input: ChildStdin,
    output: FramedRead<ChildStdout, LinesCodec>,
}

impl Worker {
    pub fn start(program: Option<&Path>, limits: &Limits) -> Result<Self, ScriptError> {
        let mut process = spawn(program, limits)?;
        let (Some(input), Some(output)) = (process.stdin.take(), process.stdout.take()) else {
            unreachable!("both are piped")
        };
        let texts = limits.output.max(limits.script_size).saturating_mul(ESCAPED_SIZE);
        let lines = LinesCodec::new_with_max_length(texts.saturating_add(LONGEST_REQUEST));
        Ok(Self { process, input, output: FramedRead::new(output, lines) })
    }

    /// Gives the message's size in bytes.
    pub async fn send(&mut self, message: &impl Serialize) -> usize {
        let line = to_line(message);
        // Ignore a failure. If the worker is gone, `receive` reports that, after the worker's last messages.
        let _ = self.input.write_all(&line).await;
        line.len()
    }

    /// The next message, or `None` once the worker has ended. Nothing is lost if the future is dropped.
    pub async fn receive(&mut self) -> Result<Option<FromWorker>, ScriptError> {
        let Some(line) = self.output.next().await else { return Ok(None) };
        let message = line.ok().and_then(|line| serde_json::from_str(&line).ok());
        message.map(Some).ok_or_else(|| worker_error("the worker sent a message that is malformed or too long"))
    }

    /// Whether a spare worker is still usable. It sends nothing while it waits for a script, so any output means that
    /// it has failed.
    pub fn is_waiting(&mut self) -> bool {
        self.output.next().now_or_never().is_none()
    }

    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.wait().await.ok()
    }
}

fn spawn(program: Option<&Path>, limits: &Limits) -> Result<Child, ScriptError> {
    let mut command = Command::new(program.map_or_else(this_program, |program| Ok(program.to_owned()))?);
    command.args([WORKER_ARGUMENT, &limits.memory.to_string(), &limits.time.as_secs().to_string()]);
    command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    // Its own process group keeps Ctrl-C from reaching it. The host handles that, since it must report the calls that
    // ran.
    #[cfg(unix)]
    command.arg0("toolbind-worker").process_group(0);
    command.spawn().map_err(|error| {
        let program = command.as_std().get_program().display();
        let failure = worker_error(format!("can't start the worker {program}: {error}"));
        open_files::advice(&error).into_iter().fold(failure, ScriptError::with_help)
    })
}

fn this_program() -> Result<PathBuf, ScriptError> {
    // Unless `main` calls `run_worker_if_asked`, each worker would run the whole program, and start workers of its own.
    if !worker::is_offered() {
        return Err(worker_error("this program can't be a worker")
            .with_help("call toolbind_sandbox::run_worker_if_asked() first in `main`, or set `worker_program`"));
    }
    // This path still works after the file has been replaced by an upgrade.
    if cfg!(target_os = "linux") {
        return Ok("/proc/self/exe".into());
    }
    std::env::current_exe().map_err(|error| worker_error(format!("can't find this program: {error}")))
}
