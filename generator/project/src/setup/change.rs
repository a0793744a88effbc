//! What `setup` or `setup --undo` would do to one host's file.

use std::path::PathBuf;
use std::{fmt, fs};

use super::binary::Binary;
use super::folder::{Folder, expect};
use super::preview::Preview;
use super::record::Outcome;
use crate::Error;

/// A planned change of one host's file. It displays as the preview, which has no value from a server's entry.
pub struct Change {
    pub(super) folder: Folder,
    pub(super) preview: Preview,
    /// The program to copy first.
    pub(super) binary: Option<Binary>,
    pub(super) rewrite: Option<Rewrite>,
}

pub(super) struct Rewrite {
    pub old: String,
    pub new: String,
    pub outcome: Outcome,
    /// Other files that the plan was made from, with their texts.
    pub relies_on: Vec<(PathBuf, Option<String>)>,
}

impl Change {
    /// A change that does nothing, so far.
    pub(super) fn new(folder: Folder, preview: Preview) -> Self {
        Self { folder, preview, binary: None, rewrite: None }
    }

    /// Refuses a file that the user has protected. A rename would replace it all the same.
    pub(super) fn with(self, rewrite: Rewrite) -> Result<Self, Error> {
        let file = &self.folder.host_file;
        if fs::metadata(file).is_ok_and(|file| file.permissions().readonly()) {
            return Err(Error::invalid(file, "is read-only", "make it writable, and run the command again"));
        }
        Ok(Self { rewrite: Some(rewrite), ..self })
    }

    /// Whether there is anything to ask the user about.
    pub fn is_needed(&self) -> bool {
        self.rewrite.is_some() || self.binary.is_some()
    }

    /// Whether the preview is empty, as for a file that has no servers.
    pub fn is_silent(&self) -> bool {
        self.preview.is_empty()
    }

    /// Makes the change, after clearing up any that was cut short. Hold [`Setups::lock`](super::Setups::lock) from
    /// before the planning until this returns.
    pub fn apply(mut self) -> Result<(), Error> {
        self.folder.settle()?;
        self.binary.iter().try_for_each(Binary::install)?;
        let Some(Rewrite { old, new, outcome, relies_on }) = self.rewrite else { return Ok(()) };
        relies_on.iter().try_for_each(|(file, text)| expect(file, text.as_deref()))?;
        self.folder.change(&old, &new, outcome)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.preview.fmt(f)
    }
}
