//! Reads the recorded runs back.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::files::{self, RunName};
use super::lines::{Ending, FORMAT, Line, Step};
use crate::{Error, private_folder};

/// Far more than toolbind writes for one run.
const LONGEST_FILE: u64 = 32 << 20;

/// The runs that were recorded for this user, by any process.
#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
}

/// The latest runs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<RecordedRun>,
    /// Why each of the other records among them can't be read.
    pub unreadable: Vec<Error>,
}

/// All that was recorded of one run.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RecordedRun {
    /// Eight hexadecimal digits.
    pub id: String,
    /// When the script started, in UTC, as `2026-01-31T09:30:00Z`.
    pub started: String,
    /// Whether it has ended, and how.
    pub status: RunStatus,
    /// The script without secrets, and cut if it is long.
    pub script: String,
    /// Its calls and approvals, in order.
    pub steps: Vec<Step>,
    /// What came of it, if that was recorded.
    pub outcome: Option<Ending>,
    /// How many lines of the record could not be read.
    pub damaged_lines: usize,
}

/// Whether a run has ended, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&'static str")]
#[non_exhaustive]
pub enum RunStatus {
    /// The script ran to its end.
    Ok,
    /// It ended with an error, or was cancelled.
    Failed,
    /// It is still going, or waits for a person.
    Running,
    /// No outcome was recorded, and none will be, as when the process was killed.
    Unfinished,
}

impl From<RunStatus> for &'static str {
    fn from(status: RunStatus) -> Self {
        match status {
            RunStatus::Ok => "ok",
            RunStatus::Failed => "failed",
            RunStatus::Running => "running",
            RunStatus::Unfinished => "unfinished",
        }
    }
}

impl History {
    /// The history in the user's state directory. It fails if there is no home folder.
    pub fn of_user() -> Result<Self, Error> {
        private_folder::of_user(files::FOLDER).map(|folder| Self { folder }).map_err(unreadable)
    }

    /// Where the records are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The last `count` runs to have started.
    pub fn recent(&self, count: usize) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        for read in self.names()?.iter().filter_map(|name| self.read(name).transpose()).take(count) {
            match read {
                Ok(run) => listing.runs.push(run),
                Err(error) => listing.unreadable.push(error),
            }
        }
        Ok(listing)
    }

    /// The run whose id is `wanted` or starts with it. `last` is the latest run.
    pub fn find(&self, wanted: &str) -> Result<RecordedRun, Error> {
        let mut names = self.names()?;
        if wanted != "last" {
            names.retain(|name| !wanted.is_empty() && name.id.starts_with(wanted));
            if names.len() > 1 {
                let error = Error::invalid(format!("the ids of {} runs start with `{wanted}`", names.len()));
                return Err(error.with_help("give the whole id, as `toolbind log` lists it"));
            }
        }
        names.iter().find_map(|name| self.read(name).transpose()).unwrap_or_else(|| {
            Err(Error::invalid(format!("there is no run {wanted:?} in {}", self.folder.display()))
                .with_help("`toolbind log` lists the runs, which are recorded only with --history"))
        })
    }

    fn names(&self) -> Result<Vec<RunName>, Error> {
        files::newest_first(&self.folder).map_err(private_folder::naming(&self.folder)).map_err(unreadable)
    }

    /// `None` for a file that has just been removed, or that has no first line yet.
    fn read(&self, name: &RunName) -> Result<Option<RecordedRun>, Error> {
        let path = name.path(&self.folder);
        let (bytes, is_live) = match contents(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            contents => contents.map_err(private_folder::naming(&path)).map_err(unreadable)?,
        };
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
        // A line without its end is still being written, if the run is live.
        let is_due = |line: &&[u8]| !is_live || line.ends_with(b"\n");
        let Some(first) = lines.next().filter(is_due) else { return Ok(None) };
        let script =
            script_in(first).map_err(|fault| Error::other(format!("the record {} {fault}", path.display())))?;
        let (mut steps, mut outcome, mut damaged_lines) = (Vec::new(), None, 0);
        for line in lines.filter(is_due) {
            match serde_json::from_slice(line) {
                Ok(Line::Call(call)) => steps.push(Step::Call(call)),
                Ok(Line::Approval(approval)) => steps.push(Step::Approval(approval)),
                Ok(Line::End(ending)) => outcome = Some(ending),
                Ok(Line::Start { .. }) | Err(_) => damaged_lines += 1,
            }
        }
        let status = match &outcome {
            Some(Ending { error: None, .. }) => RunStatus::Ok,
            Some(_) => RunStatus::Failed,
            None if is_live => RunStatus::Running,
            None => RunStatus::Unfinished,
        };
        let (id, started) = (name.id.clone(), format!("{:.0}", name.started));
        Ok(Some(RecordedRun { id, started, status, script, steps, outcome, damaged_lines }))
    }
}

/// A file's bytes, and whether more may come. That is asked first, or a run that ends in between would seem unfinished.
fn contents(path: &Path) -> io::Result<(Vec<u8>, bool)> {
    let file = File::open(path)?;
    let is_live = files::is_being_written(&file);
    let mut bytes = Vec::new();
    file.take(LONGEST_FILE).read_to_end(&mut bytes)?;
    Ok((bytes, is_live))
}

fn script_in(first_line: &[u8]) -> Result<String, &'static str> {
    let json: Value = serde_json::from_slice(first_line).unwrap_or_default();
    if json["format"].as_u64().is_some_and(|format| format > FORMAT) {
        return Err("is from a newer version of toolbind");
    }
    match serde_json::from_value(json) {
        Ok(Line::Start { format: FORMAT, script }) => Ok(script),
        _ => Err("is damaged"),
    }
}

fn unreadable(error: io::Error) -> Error {
    Error::other(format!("can't read the history: {error}"))
}
