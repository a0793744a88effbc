//! The lock that lets one process at a time write an SDK folder.
//!
//! It is an operating system lock, so it ends with its process and leaves no file in the folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{Error, Sdk, journal};

/// While it lives, no other toolbind writes the folder.
#[derive(Debug)]
pub struct Hold {
    dir: PathBuf,
    /// The folders that were created to take the lock, innermost first. They are removed again if they stay empty.
    created: Vec<PathBuf>,
    _locked: File,
}

impl Hold {
    /// Locks the folder, and repairs what an interrupted write has left. `on_wait` is called if it has to wait for the
    /// lock.
    pub fn take(dir: &Path, on_wait: impl Fn(&Path)) -> Result<Self, Error> {
        let hold = Self::lock(dir, on_wait).map_err(|error| Error::io(dir, "written", &error))?;
        journal::settle(dir)?;
        Ok(hold)
    }

    /// Makes the folder consistent before it is read. That takes the lock only if a write is under way or was
    /// interrupted.
    pub fn settle(dir: &Path, on_wait: impl Fn(&Path)) -> Result<(), Error> {
        if journal::workspace(dir).is_dir() { Self::take(dir, on_wait).map(drop) } else { Ok(()) }
    }

    /// Reads the folder again. Anything read before the lock was taken may be out of date.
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
            // While we waited, the last holder may have removed the folder that it had created. Then start again.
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

/// On this platform a folder can't be locked, so lock a temporary file named after it instead.
#[cfg(not(unix))]
fn lockable(dir: &Path) -> io::Result<File> {
    let name = super::stored::fingerprint(dir.canonicalize()?.as_os_str().as_encoded_bytes());
    File::options().create(true).truncate(false).write(true).open(std::env::temp_dir().join(format!("toolbind-{name}")))
}

#[cfg(not(unix))]
fn still_locks(_: &File, dir: &Path) -> io::Result<bool> {
    Ok(dir.is_dir())
}
