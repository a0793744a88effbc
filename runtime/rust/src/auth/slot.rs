//! Which stored login a client uses.
//!
//! A URL has one shared login, which is all that `--url` and the first release know of. An entry, which is a server
//! with a name, uses that until it logs in or out itself. An entry's login goes into the shared file if that is free,
//! where older programs find it, and is marked so that other entries leave it alone. Otherwise it gets its own file.

use reqwest::Url;

use super::{
    grant::Grant,
    store::{Lock, Saved, TokenFiles},
};
use crate::Error;

/// The place of one client's grant.
#[derive(Clone)]
pub(super) struct Slot {
    pub files: TokenFiles,
    /// `None` for a server that is known only by its URL.
    entry: Option<String>,
}

/// A grant, and the file that it is in.
pub(super) struct Held {
    pub grant: Grant,
    /// The entry that made the login.
    owner: Option<String>,
    is_shared: bool,
}

impl Slot {
    pub fn of(url: &Url, entry: Option<&str>) -> Self {
        Self { files: TokenFiles::of(url), entry: entry.map(as_on_the_command_line) }
    }

    pub fn load(&self) -> Result<Option<Held>, Error> {
        // In this order, since a login may be moving from the shared file to the entry's own.
        let shared = self.files.read(None);
        if let Some(Saved { entry, grant }) = self.read_own()? {
            return Ok(grant.map(|grant| Held { grant, owner: entry, is_shared: false }));
        }
        let shared = shared?.filter(|saved| self.may_use(saved));
        Ok(shared.and_then(|Saved { entry, grant }| Some(Held { grant: grant?, owner: entry, is_shared: true })))
    }

    /// The grant that a new login builds on. Of another entry's, only the client is of use.
    pub fn last_grant(&self) -> Option<Grant> {
        let other = || Some(Grant { scopes: Vec::new(), tokens: None, ..self.files.read(None).ok()??.grant? });
        self.load().ok().flatten().map(|found| found.grant).or_else(other)
    }

    /// Puts a renewed grant back where it was found.
    pub fn put_back(&self, lock: &Lock, Held { grant, owner, is_shared }: Held) -> Result<(), Error> {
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
            // Without a file of its own, the entry would go on as whoever made the shared login.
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

/// A manifest that was written by hand may say `My Notes`, which `toolbind login` takes for `my-notes`.
fn as_on_the_command_line(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").trim_matches(['-', '_']).to_ascii_lowercase()
}
