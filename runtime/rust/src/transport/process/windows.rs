//! A server and its descendants on Windows: a job object.

use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// Without this, each server of a program that has no console would open a console window.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// The job of a server. Windows ends its processes when our handle to it closes, which happens however we end.
pub(super) struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// Waits for the server itself, not for its descendants.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Windows has no signal that asks a process to end, so this already ends them all.
    pub fn terminate(&mut self) {
        let _ = self.0.start_kill();
    }

    pub async fn kill(mut self) -> io::Result<ExitStatus> {
        self.terminate();
        self.wait().await
    }
}
