//! The cache's files: private, each replaced in one step, checked when it is read, and bounded in size and age.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tempfile::NamedTempFile;

use super::key::digest_of;
use crate::{Event, OnEvent, private_folder};

const FORMAT: u64 = 1;
const LARGEST_FILE: u64 = 16_000_000;
const MOST_BYTES: u64 = 128_000_000;
const MOST_FILES: usize = 2_000;
/// A file is removed once it has been neither read nor written for this long.
const LONGEST_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const LOCK_FILE: &str = "lock";
const LOCK_TRIES: usize = 100;
const LOCK_POLL: Duration = Duration::from_millis(10);

/// Only the first trouble is reported, since each server would otherwise repeat it.
static HAS_WARNED: AtomicBool = AtomicBool::new(false);

pub(crate) struct CacheFolder {
    path: PathBuf,
    on_event: OnEvent,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    format: u64,
    /// The digest of `content`. It shows damage that leaves valid JSON.
    sha256: &'a str,
    #[serde(borrow)]
    content: &'a RawValue,
}

/// Read by itself, since the rest of a newer file may have any shape.
#[derive(Deserialize)]
struct Header {
    format: u64,
}

impl CacheFolder {
    /// `None`, with a warning, if the folder can't be written. Its files could then never be renewed, so none is read.
    pub fn open(on_event: OnEvent) -> Option<Arc<Self>> {
        let prepare = |path: PathBuf| {
            let writable = private_folder::prepare(&path).and_then(|()| tempfile::tempfile_in(&path));
            writable.map_err(private_folder::naming(&path))?;
            Ok(path)
        };
        match private_folder::of_user("cache").and_then(prepare) {
            Ok(path) => Some(Arc::new(Self { path, on_event })),
            Err(error) => {
                warn(&on_event, &error);
                None
            }
        }
    }

    /// The JSON that was written to a file. `None` if the file is missing, damaged or of another format.
    pub(super) fn read(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        let text = text_of(&path)?;
        let Stored { format, sha256, content } = serde_json::from_str(&text).ok()?;
        (format == FORMAT && sha256 == digest_of(content.get())).then(|| {
            mark_as_used(&path);
            content.get().to_owned()
        })
    }

    /// Replaces a file, unless a newer toolbind wrote it. A failure is only a warning.
    pub(super) fn write(&self, name: &str, content: &impl Serialize) {
        if let Err(error) = self.replace(&self.path.join(name), content) {
            warn(&self.on_event, &private_folder::naming(&self.path)(error));
        }
    }

    /// Keeps other processes from a read and a write that belong together, until the result is dropped. It gives up
    /// after a second, since a lost update is better than waiting for a process that is stuck.
    pub(super) fn lock(&self) -> Option<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.append(true).read(true).create(true).open(self.path.join(LOCK_FILE)).ok()?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Ok(()) => return Some(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
                Err(TryLockError::Error(_)) => break,
            }
        }
        None
    }

    fn replace(&self, path: &Path, content: &impl Serialize) -> io::Result<()> {
        let content = serde_json::value::to_raw_value(content)?;
        let sha256 = &digest_of(content.get());
        let text = serde_json::to_string(&Stored { format: FORMAT, sha256, content: &content })?;
        let is_newer = |old: &str| serde_json::from_str::<Header>(old).is_ok_and(|header| header.format > FORMAT);
        match text_of(path) {
            Some(old) if old == text => mark_as_used(path),
            Some(old) if is_newer(&old) => {}
            // The older content must go, or searches would show it for good.
            _ if text.len() as u64 > LARGEST_FILE => private_folder::remove(path)?,
            _ => {
                // The user may have deleted the folder meanwhile.
                private_folder::prepare(&self.path)?;
                let mut draft = NamedTempFile::new_in(&self.path)?;
                draft.write_all(text.as_bytes())?;
                draft.persist(path)?;
                self.prune()?;
            }
        }
        Ok(())
    }

    /// Removes the files that are too old, and then the least recently used ones until the rest fit.
    fn prune(&self) -> io::Result<()> {
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok().filter(|it| it.is_file() && file.file_name() != LOCK_FILE)?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.path)?.flatten().filter_map(describe).collect();
        files.sort_by_key(|(used, ..)| Reverse(*used));
        let mut total = 0_u64;
        for (count, (used, bytes, path)) in files.into_iter().enumerate() {
            total = total.saturating_add(bytes);
            if count >= MOST_FILES || total > MOST_BYTES || used.elapsed().is_ok_and(|age| age > LONGEST_UNUSED) {
                private_folder::remove(&path)?;
            }
        }
        Ok(())
    }
}

fn text_of(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_FILE)?;
    fs::read_to_string(path).ok()
}

fn mark_as_used(path: &Path) {
    // If this fails, the file is only removed sooner than it need be.
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

fn warn(on_event: &OnEvent, error: &io::Error) {
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        on_event(Event::Warning(&format!(
            "the cache can't be written, so `serve` may start servers only to list their tools: {error}"
        )));
    }
}
