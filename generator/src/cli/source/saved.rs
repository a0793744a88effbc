//! A file that `--catalog` names.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::catalog::Catalog;
use crate::cli::failure::Failure;

/// It is read when it is first needed, and only once, since it may be a pipe.
pub(in crate::cli) struct SavedCatalog {
    file: PathBuf,
    contents: OnceLock<Result<Catalog, Failure>>,
}

impl SavedCatalog {
    pub(super) fn at(file: &Path) -> Result<Self, Failure> {
        fs::metadata(file).map_err(|error| unreadable(file, error))?;
        Ok(Self { file: file.to_owned(), contents: OnceLock::new() })
    }

    pub fn read(&self) -> Result<&Catalog, Failure> {
        let contents = self.contents.get_or_init(|| {
            let text = fs::read_to_string(&self.file).map_err(|error| unreadable(&self.file, error))?;
            Catalog::parse(&text).map_err(|error| unreadable(&self.file, error))
        });
        contents.as_ref().map_err(Failure::clone)
    }
}

fn unreadable(file: &Path, cause: impl Display) -> Failure {
    Failure::usage(format!("can't read the catalog {}: {cause}", file.display()))
        .help("--catalog takes a tools/list reply, saved as UTF-8 JSON")
}
