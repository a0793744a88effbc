//! A file that `--catalog` names.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use toolbind_codegen::Catalog;

use crate::Error;

/// A saved `tools/list` reply, which is read when it is needed.
///
/// Only the text of a pipe is kept, since that can be read only once.
#[derive(Clone)]
pub struct SavedCatalog {
    /// The file's size; that of a pipe is 0.
    pub bytes: usize,
    file: PathBuf,
    text: OnceLock<Result<String, Error>>,
}

impl SavedCatalog {
    pub(super) fn at(file: &Path) -> Result<Self, Error> {
        let bytes = fs::metadata(file).map_err(|error| unreadable(file, error))?.len() as usize;
        Ok(Self { bytes, file: file.to_owned(), text: OnceLock::new() })
    }

    /// Reads and parses the file.
    pub fn read(&self) -> Result<Catalog, Error> {
        let read = || fs::read_to_string(&self.file).map_err(|error| unreadable(&self.file, error));
        let text = if self.file.is_file() { read()? } else { self.text.get_or_init(read).clone()? };
        Catalog::parse(&text).map_err(|error| unreadable(&self.file, error))
    }
}

fn unreadable(file: &Path, cause: impl Display) -> Error {
    Error::input(format!("can't read the catalog {}: {cause}", file.display()))
        .with_help("--catalog takes a tools/list reply, saved as UTF-8 JSON")
}
