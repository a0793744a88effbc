//! The files of the history: their names, their locks and their bounds.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use uuid::Uuid;

use crate::private_folder;

pub(super) const FOLDER: &str = "history";
const EXTENSION: &str = ".jsonl";
const ID_DIGITS: usize = 8;

const MOST_RUNS: usize = 1_000;
const MOST_BYTES: u64 = 50_000_000;
const OLDEST_MILLISECONDS: i64 = 30 * 24 * 60 * 60 * 1000;

/// What a file's name says: `<start, in milliseconds since 1970>-<id>.jsonl`. Names sort by their start.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunName {
    pub started: Timestamp,
    /// Random, and so no part of the run's tokens.
    pub id: String,
}

impl RunName {
    pub fn now() -> Self {
        Self { started: Timestamp::now(), id: Uuid::new_v4().simple().to_string()[..ID_DIGITS].to_owned() }
    }

    fn parse(name: &str) -> Option<Self> {
        let (started, id) = name.strip_suffix(EXTENSION)?.split_once('-')?;
        let started = Timestamp::from_millisecond(started.parse().ok()?).ok()?;
        let is_id = id.len() == ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_id.then(|| Self { started, id: id.to_owned() })
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}-{}{EXTENSION}", self.started.as_millisecond(), self.id))
    }
}

pub(super) fn newest_first(folder: &Path) -> io::Result<Vec<RunName>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::from_iter(entries.flatten().filter_map(|entry| RunName::parse(entry.file_name().to_str()?)));
    names.sort_unstable_by(|a, b| b.cmp(a));
    Ok(names)
}

/// Creates a run's file. It stays locked while it is open, which tells a live run from one whose process is gone.
pub(super) fn create(folder: &Path, name: &RunName) -> io::Result<File> {
    private_folder::prepare(folder)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(name.path(folder))?;
    // The record is still worth having on a file system without locks. Windows would keep readers out of a locked file.
    if cfg!(unix) {
        let _ = file.lock();
    }
    Ok(file)
}

pub(super) fn is_being_written(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Removes the oldest runs that are past the bounds, except those that are still going.
pub(super) fn trim(folder: &Path) -> io::Result<()> {
    let oldest = Timestamp::now().as_millisecond() - OLDEST_MILLISECONDS;
    let mut total = 0;
    for (newer, name) in newest_first(folder)?.iter().enumerate() {
        let path = name.path(folder);
        total += fs::metadata(&path).map_or(0, |file| file.len());
        let is_past_bounds = newer >= MOST_RUNS || total > MOST_BYTES || name.started.as_millisecond() < oldest;
        if is_past_bounds && !File::open(&path).is_ok_and(|file| is_being_written(&file)) {
            private_folder::remove(&path)?;
        }
    }
    Ok(())
}
