//! The token files: one for each server URL, readable by the user alone.

use std::{
    env,
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use reqwest::Url;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::grant::Grant;
use crate::{Error, ErrorKind};

const FORMAT: u64 = 1;
const LOCK_POLL: Duration = Duration::from_millis(20);

/// The place of one server's grant.
#[derive(Clone)]
pub(super) struct Slot {
    /// The server's URL without user, query and fragment: the resource that its tokens are for.
    pub url: String,
    /// A service may run with no home folder.
    file: Option<PathBuf>,
}

/// The right to change a slot. Other processes wait until it is dropped.
pub(super) struct Locked {
    file: PathBuf,
    _lock: File,
}

impl Slot {
    pub fn of(url: &Url) -> Self {
        let url = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let file = home().map(|home| home.join("tokens").join(format!("{:x}.json", Sha256::digest(&url))));
        Self { url, file }
    }

    /// A folder that can't be read holds no login, so that it doesn't fail a server which needs none.
    pub fn load(&self) -> Result<Option<Grant>, Error> {
        let Some((file, Ok(bytes))) = self.file.as_ref().map(|file| (file, fs::read(file))) else { return Ok(None) };
        // serde's own message could quote a token.
        let unusable = |why: &str| Error::new(ErrorKind::Auth, format!("the token file {} {why}", file.display()));
        let saved: Value = serde_json::from_slice(&bytes).map_err(|_| unusable("is damaged"))?;
        if saved["format"].as_u64().is_some_and(|format| format > FORMAT) {
            return Err(unusable("is from a newer version of toolbind"));
        }
        let grant: Grant = serde_json::from_value(saved).map_err(|_| unusable("is damaged"))?;
        if grant.url == self.url { Ok(Some(grant)) } else { Err(unusable("is another server's")) }
    }

    pub fn exists(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.exists())
    }

    pub async fn lock(&self) -> Result<Locked, Error> {
        let file = self.file.clone().ok_or_else(|| {
            Error::new(ErrorKind::Auth, "there is no home folder to keep tokens in").with_help("set TOOLBIND_HOME")
        })?;
        let lock = open_private(&file.with_extension("lock")).map_err(|error| unwritable(&file, &error))?;
        // Polled, since a thread that blocks on the lock would keep the program from ending.
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Locked { file, _lock: lock }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL).await,
                Err(TryLockError::Error(error)) => return Err(unwritable(&file, &error)),
            }
        }
    }
}

impl Locked {
    /// A reader sees the old grant or the new one, never a part.
    pub fn save(&self, grant: &Grant) -> Result<(), Error> {
        let mut saved = json!(grant);
        saved["format"] = FORMAT.into();
        let draft = self.file.with_extension("new");
        let write = || {
            let mut file = open_private(&draft)?;
            file.write_all(format!("{saved:#}\n").as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &self.file)
        };
        write().map_err(|error| unwritable(&self.file, &error))
    }

    pub fn remove(&self) -> Result<(), Error> {
        fs::remove_file(&self.file).map_err(|error| unwritable(&self.file, &error))
    }
}

fn home() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("TOOLBIND_HOME").or_else(|| {
        let state = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" });
        Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("toolbind"))
    })
}

/// Opens an empty file that only the user can read, in such a folder.
fn open_private(file: &std::path::Path) -> io::Result<File> {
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

fn unwritable(file: &std::path::Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Auth, format!("can't write the token file {}: {error}", file.display()))
        .with_help("set TOOLBIND_HOME to a folder that you can write to")
}
