//! Stored values as files, so that they outlive the process.

use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use toolbind_sandbox::values::{Handle, StoreError, ValueLimits, ValueStore};

use crate::private_folder;

const FOLDER: &str = "values";
const EXTENSION: &str = ".json";
/// A value is written under such a name, and then renamed, so that no reader sees a part of it.
const DRAFT_PREFIX: &str = "draft-";
/// A draft of this age was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// Keeps each value in a file of a private folder. Any number of processes may share the folder.
#[derive(Clone, Debug)]
pub struct FolderStore {
    /// `None` stands for the user's own.
    folder: Option<PathBuf>,
    limits: ValueLimits,
}

impl FolderStore {
    /// The store of `toolbind run`: `values` in the user's state directory. Nothing is created until a value is stored.
    pub fn of_user() -> Self {
        Self { folder: None, limits: ValueLimits::default() }
    }

    /// A store in `folder`, which should hold nothing else, since it is made private.
    pub fn new(folder: impl Into<PathBuf>, limits: ValueLimits) -> Self {
        Self { folder: Some(folder.into()), limits }
    }

    /// Does `work` on a thread that may block.
    fn in_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> BoxFuture<'_, Result<T, StoreError>> {
        let folder = self.folder.clone().map_or_else(|| private_folder::of_user(FOLDER), Ok);
        let work = || folder.and_then(|folder| work(&folder).map_err(private_folder::naming(&folder)));
        async { tokio::task::spawn_blocking(work).await.map_err(StoreError::new)?.map_err(StoreError::new) }.boxed()
    }
}

impl ValueStore for FolderStore {
    fn put(&self, handle: Handle, record: String) -> BoxFuture<'_, Result<(), StoreError>> {
        let limits = self.limits;
        self.in_folder(move |folder| {
            private_folder::prepare(folder)?;
            // `tempfile` creates it for the user alone.
            let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?;
            draft.write_all(record.as_bytes())?;
            draft.persist(file_of(folder, handle))?;
            trim(folder, &limits)
        })
    }

    fn get(&self, handle: Handle) -> BoxFuture<'_, Result<Option<String>, StoreError>> {
        self.in_folder(move |folder| match fs::read(file_of(folder, handle)) {
            // What is not text is no record, which the sandbox reports as damage.
            Ok(bytes) => Ok(Some(String::from_utf8(bytes).unwrap_or_default())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        })
    }

    fn limits(&self) -> ValueLimits {
        self.limits
    }
}

/// The name comes from a parsed handle, so no text of a script is ever part of a path.
fn file_of(folder: &Path, handle: Handle) -> PathBuf {
    folder.join(format!("{handle}{EXTENSION}"))
}

/// Removes the values that have expired, the oldest of those past the limits, and abandoned drafts.
fn trim(folder: &Path, limits: &ValueLimits) -> io::Result<()> {
    let mut values = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(handle) = name.strip_suffix(EXTENSION).and_then(Handle::parse) {
            values.extend(entry.metadata().ok().map(|file| (handle, file.len())));
        } else if name.starts_with(DRAFT_PREFIX) && is_abandoned(&entry) {
            private_folder::remove(&entry.path())?;
        }
    }
    values.sort_unstable();
    let mut total = 0;
    for (newer, (handle, bytes)) in values.into_iter().rev().enumerate() {
        total += bytes;
        if newer >= limits.count || total > limits.total as u64 || handle.time_left().is_none() {
            private_folder::remove(&file_of(folder, handle))?;
        }
    }
    Ok(())
}

fn is_abandoned(draft: &DirEntry) -> bool {
    let written = draft.metadata().and_then(|file| file.modified());
    written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
}
