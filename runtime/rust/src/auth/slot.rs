//! Decides which stored login a client uses.
//!
//! Each URL has one shared token file. It is the only one that `--url` and the first release use. An *entry* is a
//! server with a name, and two entries with the same URL can be logged in to different accounts.
//!
//! An entry uses the shared login until it logs in or out itself. If the shared file is free, the entry's login goes
//! there, so that older programs find it, marked with the entry's name so that other entries don't use it. Otherwise
//! the entry gets a file of its own.

use reqwest::Url;

use super::{
    grant::Grant,
    store::{Lock, Saved, TokenFiles},
};
use crate::Error;

/// Where one client's grant is stored.
#[derive(Clone)]
pub(super) struct LoginSlot {
    pub files: TokenFiles,
    /// `None` for a server that is known only by its URL.
    entry: Option<String>,
}

/// A grant, and the file that it is in.
pub(super) struct StoredGrant {
    pub grant: Grant,
    /// The entry that made the login.
    owner: Option<String>,
    is_shared: bool,
}

impl LoginSlot {
    pub fn of(url: &Url, entry: Option<&str>) -> Self {
        Self { files: TokenFiles::of(url), entry: entry.map(as_on_the_command_line) }
    }

    pub fn load(&self) -> Result<Option<StoredGrant>, Error> {
        // Read the shared file first. Another process may be moving the login from there to the entry's own file, and
        // the opposite order could miss it in both.
        let shared = self.files.read(None);
        if let Some(Saved { entry, grant }) = self.read_own()? {
            return Ok(grant.map(|grant| StoredGrant { grant, owner: entry, is_shared: false }));
        }
        let shared = shared?.filter(|saved| self.may_use(saved));
        Ok(shared.and_then(|Saved { entry, grant }| Some(StoredGrant { grant: grant?, owner: entry, is_shared: true })))
    }

    /// The grant that a new login builds on. If there is only another entry's, its scopes and tokens are left out.
    pub fn last_grant(&self) -> Option<Grant> {
        let other = || Some(Grant { scopes: Vec::new(), tokens: None, ..self.files.read(None).ok()??.grant? });
        self.load().ok().flatten().map(|found| found.grant).or_else(other)
    }

    /// Puts a renewed grant back where it was found.
    pub fn put_back(&self, lock: &Lock, StoredGrant { grant, owner, is_shared }: StoredGrant) -> Result<(), Error> {
        let file = self.entry.as_deref().filter(|_| !is_shared);
        self.files.write(lock, file, &Saved { entry: owner, grant: Some(grant) })
    }

    /// Stores a new login, and leaves every other entry's as it is. True if it went into the shared file.
    pub async fn log_in(&self, grant: Grant) -> Result<bool, Error> {
        let lock = self.files.lock().await?;
        let shared = self.files.read(None);
        let file = match (&self.entry, &shared) {
            (None, Ok(Some(displaced @ Saved { entry: Some(owner), .. }))) => {
                self.files.write(&lock, Some(owner), displaced)?;
                None
            }
            (Some(entry), _) if self.files.has(entry) => Some(entry.as_str()),
            (None, _) | (Some(_), Ok(None)) => None,
            (Some(_), Ok(Some(saved))) if saved.entry == self.entry || (saved.entry.is_none() && saved.is_over()) => {
                None
            }
            (Some(entry), _) => Some(entry.as_str()),
        };
        self.files.write(&lock, file, &Saved { entry: self.entry.clone(), grant: Some(grant) })?;
        Ok(file.is_none())
    }

    /// Ends this client's login, and revokes it unless one of `others` uses it too. False if it had none.
    pub async fn log_out(&self, others: &[Self]) -> Result<bool, Error> {
        if matches!(self.load(), Ok(None)) {
            return Ok(false);
        }
        let lock = self.files.lock().await?;
        let found = self.load();
        if matches!(found, Ok(None)) {
            return Ok(false);
        }
        let has_own = self.entry.as_ref().is_some_and(|entry| self.files.has(entry));
        let uses_shared = |other: &Self| {
            other.files.url == self.files.url
                && other.entry != self.entry
                && other.load().is_ok_and(|found| found.is_some_and(|found| found.is_shared))
        };
        let shared_stays = has_own || (self.entry.is_some() && others.iter().any(uses_shared));
        let entry = self.entry.as_deref();
        if !shared_stays {
            self.files.remove(&lock, None)?;
            self.files.forget_logouts(&lock)?;
        } else if self.files.read(None).is_ok_and(|shared| shared.is_none_or(|saved| !self.may_use(&saved))) {
            self.files.remove(&lock, entry)?;
        } else {
            // Record the logout in the entry's own file. Without one, the entry would fall back to the shared login.
            self.files.write(&lock, entry, &Saved { entry: self.entry.clone(), grant: None })?;
        }
        if let Ok(Some(found)) = found
            && !(found.is_shared && shared_stays)
        {
            found.grant.revoke().await;
        }
        Ok(true)
    }

    fn read_own(&self) -> Result<Option<Saved>, Error> {
        self.entry.as_deref().map_or(Ok(None), |entry| self.files.read(Some(entry)))
    }

    fn may_use(&self, shared: &Saved) -> bool {
        self.entry.is_none() || shared.entry.is_none() || shared.entry == self.entry
    }
}

/// Normalises a name as `toolbind login` does, so that `My Notes` in a handwritten manifest finds the login `my-notes`.
fn as_on_the_command_line(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").trim_matches(['-', '_']).to_ascii_lowercase()
}
