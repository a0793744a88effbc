//! The right to write an SDK folder, which one process has at a time.
//!
//! It is the operating system's lock, so it ends with its process and leaves no file in the folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{Error, Sdk, journal};

/// While it lives, no other toolbind writes the folder.
#[derive(Debug)]
pub struct Hold {
    dir: PathBuf,
    /// From the innermost. They go again if nothing is written.
    created: Vec<PathBuf>,
    _locked: File,
}

impl Hold {
    /// Waits for the folder, and mends what a killed write has left. `on_wait` is called before any wait.
    pub fn take(dir: &Path, on_wait: impl Fn(&Path)) -> Result<Self, Error> {
        let hold = Self::lock(dir, on_wait).map_err(|error| Error::io(dir, "written", &error))?;
        journal::settle(dir)?;
        Ok(hold)
    }

    /// Makes the folder whole for a reader. That takes the lock only if a write is under way or was cut short.
    pub fn settle(dir: &Path, on_wait: impl Fn(&Path)) -> Result<(), Error> {
        if journal::workspace(dir).is_dir() { Self::take(dir, on_wait).map(drop) } else { Ok(()) }
    }

    /// The folder as it is now. What was read before the hold may be out of date.
    pub fn open(&self) -> Result<Sdk, Error> {
        Sdk::read(self.dir.clone())
    }

    pub(super) fn dir(&self) -> &Path {
        &self.dir
    }

    fn lock(dir: &Path, on_wait: impl Fn(&Path)) -> io::Result<Self> {
        let absolute = std::path::absolute(dir)?;
        loop {
            let created = absolute.ancestors().take_while(|above| !above.exists()).map(Path::to_owned).collect();
            fs::create_dir_all(dir)?;
            let file = lockable(dir)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    on_wait(dir);
                    file.lock()?;
                }
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have created the folder, and removed it again.
            if still_locks(&file, dir)? {
                return Ok(Self { dir: dir.to_owned(), created, _locked: file });
            }
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // This fails, as it should, on a folder that holds something.
        let _ = self.created.iter().try_for_each(fs::remove_dir);
    }
}

#[cfg(unix)]
fn lockable(dir: &Path) -> io::Result<File> {
    File::open(dir)
}

#[cfg(unix)]
fn still_locks(file: &File, dir: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let locked = file.metadata()?;
    Ok(fs::metadata(dir).is_ok_and(|now| (now.dev(), now.ino()) == (locked.dev(), locked.ino())))
}

/// Here a folder can't be locked, so a temporary file stands for it.
#[cfg(not(unix))]
fn lockable(dir: &Path) -> io::Result<File> {
    let name = super::stored::fingerprint(dir.canonicalize()?.as_os_str().as_encoded_bytes());
    File::options().create(true).truncate(false).write(true).open(std::env::temp_dir().join(format!("toolbind-{name}")))
}

#[cfg(not(unix))]
fn still_locks(_: &File, dir: &Path) -> io::Result<bool> {
    Ok(dir.is_dir())
}
