//! A server and its descendants on Unix: a process group.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use crate::open_files;

const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; sleep 0.3; kill -TERM 0; sleep 1; kill -KILL 0";

/// The process group of a server. Its leader is a watchdog: a shell that waits on a pipe from this program, and kills
/// the group when the pipe closes. The pipe closes however this program ends, so no signal handler is needed.
pub(super) struct Group {
    server: Child,
    watchdog: Option<Child>,
    id: Option<libc::pid_t>,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", WATCHDOG])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .current_dir("/");
        let started = shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut watchdog = match started {
            Ok(watchdog) => Some(watchdog),
            Err(error) if open_files::advice(&error).is_some() => return Err(error),
            // Some container images have no shell. The server then leads its own group, and `Process::stop` ends it.
            Err(_) => None,
        };
        let pid = |child: &Child| child.id().and_then(|id| libc::pid_t::try_from(id).ok());
        let leader = watchdog.as_ref().and_then(pid);
        let server = command
            .process_group(leader.unwrap_or(0))
            .spawn()
            .inspect_err(|_| drop(watchdog.as_mut().map(Child::start_kill)))?;
        let id = leader.or(pid(&server));
        Ok(Self { server, watchdog, id })
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.server.stdin.take(), self.server.stdout.take(), self.server.stderr.take())
    }

    /// Waits for the server itself, not for its descendants.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.server.wait().await
    }

    pub fn terminate(&mut self) {
        self.signal(libc::SIGTERM);
    }

    pub async fn kill(mut self) -> io::Result<ExitStatus> {
        self.signal(libc::SIGKILL);
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.wait().await;
        }
        self.wait().await
    }

    fn signal(&self, signal: libc::c_int) {
        if let Some(id) = self.id {
            // SAFETY: `killpg` takes no pointers. No other group can have this id until the watchdog is reaped.
            unsafe { libc::killpg(id, signal) };
        }
    }
}
