//! A stdio server's process. It and its descendants end when this program ends, even if this program is killed.

use std::{
    collections::VecDeque,
    io,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::{ErrorKind, endpoint::StdioEndpoint, fault::Fault, lock};

/// The only environment variables that a server inherits. The others may hold this program's secrets.
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"]
};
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
        let mut command = Command::new(&endpoint.command);
        command.args(&endpoint.args).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(endpoint.env.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(cwd) = &endpoint.cwd {
            command.current_dir(cwd);
        }
        let (mut child, group) = Group::spawn(command).map_err(|error| start_failure(endpoint, &error))?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(start_failure(endpoint, &io::ErrorKind::BrokenPipe.into()));
        };
        let input = Arc::new(Input::new(child.stdin.take()));
        let process = Self::default();
        let ended = process.0.ended.clone().drop_guard();
        let supervision = process.clone().supervise(child, group, input.clone(), stderr);
        tokio::spawn(async move {
            supervision.await;
            drop(ended);
        });
        Ok((process, input, stdout))
    }

    async fn supervise(self, mut child: Child, group: Group, input: Arc<Input>, stderr: ChildStderr) {
        let mut stderr_closed = tokio::spawn(self.clone().keep_tail(stderr));
        if self.0.stop.run_until_cancelled(child.wait()).await.is_none() {
            let closing = async {
                input.lock().await.take();
                child.wait().await
            };
            let _ = timeout(GRACE, closing).await;
        }
        // The server's descendants share its stderr, so that pipe closes only once they have all exited.
        group.terminate();
        let _ = timeout(GRACE, async { tokio::join!(child.wait(), &mut stderr_closed) }).await;
        group.kill(&mut child).await;
        stderr_closed.abort();
        if let Ok(status) = child.wait().await {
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

fn start_failure(endpoint: &StdioEndpoint, error: &io::Error) -> Fault {
    let (message, help) = match &endpoint.cwd {
        Some(cwd) if !cwd.is_dir() => {
            (format!("the working folder {} does not exist", cwd.display()), "check the server's `cwd`")
        }
        _ if error.kind() == io::ErrorKind::NotFound => (
            format!("the command `{}` was not found", endpoint.command),
            "install it, put it on PATH, or give its full path",
        ),
        _ => (
            format!("the command `{}` can't be started: {error}", endpoint.command),
            "check that it is a program that you may run",
        ),
    };
    Fault::fatal(ErrorKind::Unreachable, message).with_help(help)
}

/// The process group of a server. Its leader is a watchdog: a shell that waits on a pipe from this program, and kills
/// the group when the pipe closes. The pipe closes however this program ends, so no signal handler is needed.
#[cfg(unix)]
struct Group {
    watchdog: Option<Child>,
    id: Option<libc::pid_t>,
}

#[cfg(unix)]
impl Group {
    const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; sleep 0.3; kill -TERM 0; sleep 1; kill -KILL 0";

    fn spawn(mut command: Command) -> io::Result<(Child, Self)> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", Self::WATCHDOG])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .current_dir("/");
        // Some container images have no shell. The server then leads its own group, and `Process::stop` still ends it.
        let mut watchdog =
            shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let pid = |child: &Child| child.id().and_then(|id| libc::pid_t::try_from(id).ok());
        let leader = watchdog.as_ref().and_then(pid);
        let child = command
            .process_group(leader.unwrap_or(0))
            .spawn()
            .inspect_err(|_| drop(watchdog.as_mut().map(Child::start_kill)))?;
        let id = leader.or(pid(&child));
        Ok((child, Self { watchdog, id }))
    }

    fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    async fn kill(mut self, _: &mut Child) {
        self.signal(libc::SIGKILL);
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.wait().await;
        }
    }

    fn signal(&self, signal: libc::c_int) {
        if let Some(id) = self.id {
            // SAFETY: `killpg` takes no pointers. No other group can have this id until the watchdog is reaped.
            unsafe { libc::killpg(id, signal) };
        }
    }
}

/// Without process groups, only the server's own process can be ended.
#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn spawn(mut command: Command) -> io::Result<(Child, Self)> {
        Ok((command.kill_on_drop(true).spawn()?, Self))
    }

    fn terminate(&self) {}

    async fn kill(self, child: &mut Child) {
        let _ = child.kill().await;
    }
}
