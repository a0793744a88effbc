//! A stdio server's process. It and its descendants end when this program ends, even if this program is killed.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_program;

use std::{
    collections::VecDeque,
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

#[cfg(unix)]
use self::unix::Group;
#[cfg(windows)]
use self::windows::Group;
use crate::{ErrorKind, endpoint::StdioEndpoint, fault::Fault, lock, open_files};

const STDERR_TAIL_BYTES: usize = 2048;
/// How long a server gets to exit after its input closes, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

pub(super) type Input = tokio::sync::Mutex<Option<ChildStdin>>;

#[derive(Clone, Default)]
pub(crate) struct Process(Arc<Shared>);

#[derive(Default)]
struct Shared {
    stop: CancellationToken,
    ended: CancellationToken,
    status: OnceLock<ExitStatus>,
    stderr: Mutex<VecDeque<u8>>,
}

impl Process {
    pub(super) fn spawn(endpoint: &StdioEndpoint) -> Result<(Self, Arc<Input>, ChildStdout), Fault> {
        let mut command = Command::new(program(endpoint));
        command.args(&endpoint.args).env_clear();
        command.envs(endpoint.inherited.iter().cloned());
        command.envs(endpoint.env.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(cwd) = &endpoint.cwd {
            command.current_dir(cwd);
        }
        open_files::restore_limit_in(&mut command);
        let mut group = Group::spawn(command).map_err(|error| start_failure(endpoint, &error))?;
        let (stdin, Some(stdout), Some(stderr)) = group.take_pipes() else {
            return Err(start_failure(endpoint, &io::ErrorKind::BrokenPipe.into()));
        };
        let input = Arc::new(Input::new(stdin));
        let process = Self::default();
        let ended = process.0.ended.clone().drop_guard();
        let supervision = process.clone().supervise(group, input.clone(), stderr);
        tokio::spawn(async move {
            supervision.await;
            drop(ended);
        });
        Ok((process, input, stdout))
    }

    async fn supervise(self, mut group: Group, input: Arc<Input>, stderr: ChildStderr) {
        let mut stderr_closed = tokio::spawn(self.clone().keep_tail(stderr));
        if self.0.stop.run_until_cancelled(group.wait()).await.is_none() {
            let closing = async {
                input.lock().await.take();
                group.wait().await
            };
            let _ = timeout(GRACE, closing).await;
        }
        // The server's descendants share its stderr, so that pipe closes only once they have all exited.
        group.terminate();
        let _ = timeout(GRACE, async { tokio::join!(group.wait(), &mut stderr_closed) }).await;
        let status = group.kill().await;
        stderr_closed.abort();
        if let Ok(status) = status {
            let _ = self.0.status.set(status);
        }
    }

    async fn keep_tail(self, mut stderr: ChildStderr) {
        let mut chunk = vec![0; 16 << 10];
        while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
            let mut tail = lock(&self.0.stderr);
            tail.extend(&chunk[read.saturating_sub(STDERR_TAIL_BYTES)..read]);
            let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
            tail.drain(..excess);
        }
    }

    pub fn stderr_tail(&self) -> String {
        let mut tail = lock(&self.0.stderr);
        let is_cut = tail.len() == STDERR_TAIL_BYTES;
        let text = String::from_utf8_lossy(tail.make_contiguous());
        // Drop a first word that was cut. It could be the end of a secret, and only whole secrets are found and hidden.
        text.trim_start_matches(|c: char| is_cut && !c.is_whitespace()).trim().to_owned()
    }

    pub(super) fn begin_to_stop(&self) {
        self.0.stop.cancel();
    }

    /// Closes the server's input, then sends SIGTERM, then SIGKILL, as far as each is needed.
    pub async fn stop(&self) {
        self.begin_to_stop();
        self.0.ended.cancelled().await;
    }

    /// Stops the process, if it still runs, and tells how it ended.
    pub async fn exit_status(&self) -> Option<ExitStatus> {
        self.stop().await;
        self.0.status.get().copied()
    }
}

#[cfg(unix)]
fn program(endpoint: &StdioEndpoint) -> PathBuf {
    PathBuf::from(&endpoint.command)
}

#[cfg(windows)]
fn program(endpoint: &StdioEndpoint) -> PathBuf {
    let variable = |name: &str| match endpoint.env.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name)) {
        Some((_, value)) => value.clone(),
        None => std::env::var(name).unwrap_or_default(),
    };
    let cwd = std::env::current_dir().unwrap_or_default().join(endpoint.cwd.clone().unwrap_or_default());
    windows_program::find_program(&endpoint.command, &variable("PATH"), &variable("PATHEXT"), &cwd)
        .unwrap_or_else(|| PathBuf::from(&endpoint.command))
}

fn start_failure(endpoint: &StdioEndpoint, error: &io::Error) -> Fault {
    if let Some(help) = open_files::advice(error) {
        let message = format!("the command `{}` can't be started: too many files are open", endpoint.command);
        return Fault::fatal(ErrorKind::Unreachable, message).with_help(help);
    }
    let (message, help) = match &endpoint.cwd {
        Some(cwd) if !cwd.is_dir() => {
            (format!("the working folder {} does not exist", cwd.display()), "check the server's `cwd`")
        }
        _ if error.kind() == io::ErrorKind::NotFound => (
            format!("the command `{}` was not found", endpoint.command),
            "install it, put it on PATH, or give its full path",
        ),
        _ if cfg!(windows) && error.kind() == io::ErrorKind::InvalidInput => (
            format!("the command `{}` can't be started: {error}", endpoint.command),
            "an argument of a .cmd or .bat file can have no line break; pass such text in `env`",
        ),
        _ => (
            format!("the command `{}` can't be started: {error}", endpoint.command),
            "check that it is a program that you may run",
        ),
    };
    Fault::fatal(ErrorKind::Unreachable, message).with_help(help)
}
