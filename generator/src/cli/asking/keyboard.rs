//! Reads the lines that the user types.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::time::Duration;

use crate::cli::terminal;

/// How often to look for input. A blocking read could not be withdrawn, and would take the answer to the next question.
/// Waiting for readiness is no way out either, since macOS can't do that for a terminal.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The input side of the terminal that standard error goes to.
pub(super) struct Keyboard(File);

impl Keyboard {
    pub(super) fn open() -> Option<Self> {
        io::stderr().is_terminal().then(device::open).flatten().map(Self)
    }

    /// Throws away what was typed so far. A second `y` for one question must not approve the next call unseen.
    pub(super) fn discard_typed(&mut self) {
        device::discard_input(&self.0);
    }

    /// Asks until the user types one of `choices`, or its start. An empty line picks `default`, if there is one.
    /// `None` means that the input has ended.
    pub(super) async fn choose(
        &mut self,
        prompt: &str,
        choices: &[&'static str],
        default: Option<&'static str>,
    ) -> Option<&'static str> {
        loop {
            let typed = self.read_line(prompt).await?.trim().to_lowercase();
            let named = choices.iter().copied().find(|choice| choice.starts_with(&typed));
            if let Some(choice) = if typed.is_empty() { default } else { named } {
                return Some(choice);
            }
        }
    }

    /// Shows `prompt`, and gives the line that is typed after it. `None` means that the input has ended, as at Ctrl-D.
    pub(super) async fn read_line(&mut self, prompt: &str) -> Option<String> {
        terminal::tell_without_line_end(prompt);
        let mut open_line = OpenLine { is_ended: false };
        let (mut line, mut byte) = (Vec::new(), [0]);
        loop {
            match self.0.read(&mut byte) {
                Ok(0) => return None,
                // Enter gives `\r` if another program has left the terminal in raw mode.
                Ok(_) if matches!(byte[0], b'\n' | b'\r') => break,
                Ok(_) => line.push(byte[0]),
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
                Err(_) => return None,
            }
        }
        open_line.end();
        Some(String::from_utf8_lossy(&line).into_owned())
    }
}

/// Ends the prompt's line if the user has not, so that the next message starts on a line of its own.
struct OpenLine {
    is_ended: bool,
}

impl OpenLine {
    fn end(&mut self) {
        self.is_ended = true;
    }
}

impl Drop for OpenLine {
    fn drop(&mut self) {
        if !self.is_ended {
            terminal::tell("(not answered)");
        }
    }
}

#[cfg(unix)]
mod device {
    use std::ffi::{CStr, OsStr};
    use std::fs::{File, OpenOptions};
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::{Path, PathBuf};

    /// Opens the terminal anew. Making standard error itself non-blocking would also affect the user's shell.
    pub fn open() -> Option<File> {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let open = |path: &Path| OpenOptions::new().read(true).custom_flags(flags).open(path).ok();
        // After `su`, the device belongs to another user, and can be opened only as `/dev/tty`.
        path_of_stderr().and_then(|path| open(&path)).or_else(|| open("/dev/tty".as_ref()))
    }

    fn path_of_stderr() -> Option<PathBuf> {
        let mut buffer = [0_u8; 256];
        // SAFETY: the call writes at most `buffer.len()` bytes to the buffer.
        let failed = unsafe { libc::ttyname_r(libc::STDERR_FILENO, buffer.as_mut_ptr().cast(), buffer.len()) } != 0;
        let name = CStr::from_bytes_until_nul(&buffer).ok().filter(|_| !failed)?;
        Some(OsStr::from_bytes(name.to_bytes()).into())
    }

    pub fn discard_input(terminal: &File) {
        // SAFETY: the descriptor is open. The call fails only if the terminal is gone, which the next read reports.
        unsafe { libc::tcflush(terminal.as_raw_fd(), libc::TCIFLUSH) };
    }
}

/// Other systems count as having no terminal.
#[cfg(not(unix))]
mod device {
    use std::fs::File;

    pub fn open() -> Option<File> {
        None
    }

    pub fn discard_input(_terminal: &File) {}
}
