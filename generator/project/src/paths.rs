//! Paths as an SDK folder stores them: relative to itself, so that it can be committed and moved.

use std::path::{Component, Path, PathBuf};

use crate::Error;

/// The absolute path without links or `..`. Its last parts need not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let absolute =
        std::path::absolute(path).map_err(|error| Error::input(format!("can't locate {path:?}: {error}")))?;
    let mut resolved = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// The way from the folder `base` to `path`, with `/` between the parts.
pub fn relative(path: &Path, base: &Path) -> Result<String, Error> {
    let path = resolve(path)?;
    let way = pathdiff::diff_paths(&path, resolve(base)?).unwrap_or(path);
    match way.to_str() {
        Some("") => Ok(".".to_owned()),
        Some(way) => Ok(way.replace(std::path::MAIN_SEPARATOR, "/")),
        None => Err(Error::input(format!("{} is not UTF-8, so it can't be stored", way.display()))),
    }
}

/// `folder` and, if it is inside a Git repository, the folders above it up to the repository's.
pub(crate) fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let depth = folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(depth + 1)
}
