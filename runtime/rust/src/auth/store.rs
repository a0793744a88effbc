//! The token files, readable by the user alone. Each server URL has a shared one, and may have one for each entry.

use std::{
    env,
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::grant::Grant;
use crate::{Error, ErrorKind};

/// The first release reads the shared files too, and would refuse a higher number. It ignores the `entry` key.
const FORMAT: u64 = 1;
const LOCK_POLL: Duration = Duration::from_millis(20);

/// The token files of one server URL. A method's `entry` picks that entry's own file, and `None` the shared one.
#[derive(Clone)]
pub(super) struct TokenFiles {
    /// The server's URL without user, query and fragment: the resource that its tokens are for.
    pub url: String,
    /// `None` if there is no home folder, as for some services.
    folder: Option<PathBuf>,
}

/// What a token file holds.
pub(super) struct Saved {
    /// The entry that logged in or out. `None` for a login by URL.
    pub entry: Option<String>,
    /// `None` marks an entry that has logged out while the shared login remains.
    pub grant: Option<Grant>,
}

/// The lock on a URL's token files. Other processes that want to change them wait until it is dropped.
pub(super) struct Lock {
    folder: PathBuf,
    _file: File,
}

impl Saved {
    /// Whether it holds no login that can be used.
    pub fn is_over(&self) -> bool {
        self.grant.as_ref().is_none_or(Grant::is_over)
    }
}

impl TokenFiles {
    pub fn of(url: &Url) -> Self {
        let url = format!("{}{}", url.origin().ascii_serialization(), url.path());
        Self { url, folder: state_folder().map(|home| home.join("tokens")) }
    }

    /// An unreadable file or folder counts as no login, so that a server which needs no login still works.
    pub fn read(&self, entry: Option<&str>) -> Result<Option<Saved>, Error> {
        self.folder.as_ref().map_or(Ok(None), |folder| self.read_file(&folder.join(self.name(entry))))
    }

    pub fn has(&self, entry: &str) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.join(self.name(Some(entry))).exists())
    }

    pub async fn lock(&self) -> Result<Lock, Error> {
        let folder = self.folder.clone().ok_or_else(|| {
            Error::new(ErrorKind::Auth, "there is no home folder to keep tokens in").with_help("set TOOLBIND_HOME")
        })?;
        let file = folder.join(self.name(None));
        let lock = open_private(&file.with_extension("lock")).map_err(|error| unwritable(&file, &error))?;
        // Polled, since a thread that blocks on the lock would keep the program from ending.
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Lock { folder, _file: lock }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(TryLockError::Error(error)) => return Err(unwritable(&file, &error)),
            }
        }
    }

    /// Writes atomically, so that a reader sees the old file or the new one, never a part.
    pub fn write(&self, lock: &Lock, entry: Option<&str>, saved: &Saved) -> Result<(), Error> {
        let mut json =
            saved.grant.as_ref().map_or_else(|| json!({"url": self.url, "logged_out": true}), |it| json!(it));
        json["format"] = FORMAT.into();
        if let Some(owner) = &saved.entry {
            json["entry"] = owner.as_str().into();
        }
        let file = lock.folder.join(self.name(entry));
        let draft = file.with_extension("new");
        let write = || {
            let mut opened = open_private(&draft)?;
            opened.write_all(format!("{json:#}\n").as_bytes())?;
            opened.sync_all()?;
            fs::rename(&draft, &file)
        };
        write().map_err(|error| unwritable(&file, &error))
    }

    pub fn remove(&self, lock: &Lock, entry: Option<&str>) -> Result<(), Error> {
        let file = lock.folder.join(self.name(entry));
        fs::remove_file(&file).map_err(|error| unwritable(&file, &error))
    }

    /// Removes the files that mark entries as logged out. They are needed only while there is a shared login.
    pub fn forget_logouts(&self, lock: &Lock) -> Result<(), Error> {
        for file in fs::read_dir(&lock.folder).into_iter().flatten().flatten().map(|file| file.path()) {
            if let Ok(Some(Saved { grant: None, .. })) = self.read_file(&file) {
                fs::remove_file(&file).map_err(|error| unwritable(&file, &error))?;
            }
        }
        Ok(())
    }

    /// Keeps a 401's challenge for the next login. A server that wants a token only for some tools shows its challenge
    /// to no other request, and a login must not call a tool to get it.
    pub fn note_challenge(&self, challenge: &str) {
        let Some(file) = self.challenge_file().filter(|_| self.noted_challenge().as_deref() != Some(challenge)) else {
            return;
        };
        let json = json!({"format": FORMAT, "url": self.url, "challenge": challenge});
        // The call's own error matters more than this one, and a damaged file counts as none.
        let _ = open_private(&file).and_then(|mut file| file.write_all(format!("{json:#}\n").as_bytes()));
    }

    pub fn noted_challenge(&self) -> Option<String> {
        let json: Value = serde_json::from_slice(&fs::read(self.challenge_file()?).ok()?).ok()?;
        json["challenge"].as_str().filter(|_| json["format"] == FORMAT && json["url"] == self.url).map(str::to_owned)
    }

    fn challenge_file(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(self.name(None)).with_extension("challenge"))
    }

    fn name(&self, entry: Option<&str>) -> String {
        let key = entry.map_or_else(|| self.url.clone(), |entry| format!("{} {entry}", self.url));
        format!("{:x}.json", Sha256::digest(key))
    }

    fn read_file(&self, file: &Path) -> Result<Option<Saved>, Error> {
        let Ok(bytes) = fs::read(file) else { return Ok(None) };
        // Leave serde's own message out of the error, since it could quote a token.
        let unusable = |why: &str| Error::new(ErrorKind::Auth, format!("the token file {} {why}", file.display()));
        let json: Value = serde_json::from_slice(&bytes).map_err(|_| unusable("is damaged"))?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT) {
            return Err(unusable("is from a newer version of toolbind"));
        }
        let grant = (json["logged_out"] != true).then(|| Grant::deserialize(&json));
        let grant = grant.transpose().map_err(|_| unusable("is damaged"))?;
        if json["url"] != self.url {
            return Err(unusable("is another server's"));
        }
        Ok(Some(Saved { entry: json["entry"].as_str().map(str::to_owned), grant }))
    }
}

/// Where toolbind keeps a user's own files. For the gateway; not a stable interface.
pub fn state_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("TOOLBIND_HOME").or_else(|| {
        let state = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" });
        Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("toolbind"))
    })
}

/// Creates or empties a file, and creates its folders. On Unix, only the user can read what it creates.
fn open_private(file: &Path) -> io::Result<File> {
    let (mut folders, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folders.mode(0o700);
        options.mode(0o600);
    }
    folders.recursive(true).create(file.parent().unwrap_or(file))?;
    options.write(true).create(true).truncate(true).open(file)
}

fn unwritable(file: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Auth, format!("can't write the token file {}: {error}", file.display()))
        .with_help("set TOOLBIND_HOME to a folder that you can write to")
}
