//! `--trace`: each call as a line of JSON.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;
use serde_json::json;

use crate::Error;

pub(super) struct Trace {
    path: PathBuf,
    file: File,
    first_error: OnceLock<io::Error>,
}

impl Trace {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut options = OpenOptions::new();
        // Make the file private, since arguments can hold anything that a script has read.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.append(true).create(true).open(path).map_err(|error| {
            Error::invalid(format!("can't open the trace {}: {error}", path.display()))
                .with_help("give --trace a file in a folder that exists")
        })?;
        Ok(Self { path: path.to_owned(), file, first_error: OnceLock::new() })
    }

    pub(super) fn add(&self, record: &impl Serialize, arguments: &str) {
        let mut line = json!(record);
        line["arguments"] = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
        line["time"] = json!(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis());
        // One write, so that the lines of scripts that run side by side don't mix.
        if let Err(error) = (&self.file).write_all(format!("{line}\n").as_bytes()) {
            self.first_error.get_or_init(|| error);
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        self.first_error.get().map_or(Ok(()), |error| {
            Err(Error::other(format!("the trace {} lacks calls that were made: {error}", self.path.display())))
        })
    }
}
