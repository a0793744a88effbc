//! The compiler's process.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use crate::Error;

const MAX_OUTPUT: u64 = 4 << 20;

/// TypeScript's `tsc`.
#[derive(Clone)]
pub(in crate::scripting) struct Compiler(PathBuf);

impl Compiler {
    /// The program that `--tsc` names, or else the one on PATH.
    pub fn find(given: Option<&Path>) -> Result<Self, Error> {
        let found = which::which(given.unwrap_or("tsc".as_ref())).ok().and_then(|path| std::path::absolute(path).ok());
        found.map(Self).ok_or_else(|| {
            let problem = match given {
                Some(path) => format!("--tsc {} is not a program", path.display()),
                None => "--typecheck needs `tsc`, and PATH has none".to_owned(),
            };
            Error::invalid(problem)
                .with_help("run `npm install --global typescript@7`, or give its tsc with --tsc PATH")
        })
    }

    /// What it prints for the project `config` in `dir`. It is killed if the future is dropped.
    pub(super) async fn run(&self, dir: &Path, config: &str) -> Result<String, String> {
        let mut command = Command::new(&self.0);
        command.args(["--project", config, "--pretty", "false"]).current_dir(dir).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        #[cfg(unix)]
        command.process_group(0);
        toolbind_runtime::open_files::restore_limit_in(&mut command);
        let failed = |error: std::io::Error| format!("can't run {self}: {error}");
        let mut running = Running(command.spawn().map_err(failed)?);
        let mut output = Vec::new();
        if let Some(stdout) = running.0.stdout.take() {
            stdout.take(MAX_OUTPUT).read_to_end(&mut output).await.map_err(failed)?;
        }
        if output.len() as u64 == MAX_OUTPUT {
            return Err(format!("tsc printed more than {} MiB", MAX_OUTPUT >> 20));
        }
        running.0.wait().await.map_err(failed)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

/// Kills the whole process group when dropped, since npm's `tsc` is a script that starts the compiler as a child.
struct Running(Child);

#[cfg(unix)]
impl Drop for Running {
    fn drop(&mut self) {
        if let Some(id) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            // SAFETY: `killpg` takes no pointers. The id is still ours, as the child has not been reaped.
            unsafe { libc::killpg(id, libc::SIGKILL) };
        }
    }
}
