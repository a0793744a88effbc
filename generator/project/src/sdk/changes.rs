//! Compares generated files with the folder, and refuses to touch what is not ours.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Error;

/// One file that generation would add, rewrite or remove.
#[derive(Debug)]
pub struct Change {
    /// Relative to the SDK folder, with `/` between the parts.
    pub path: String,
    /// What happens to it.
    pub kind: ChangeKind,
    pub(super) text: Option<String>,
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is new.
    Add,
    /// Its text changes.
    Update,
    /// It is no longer generated.
    Remove,
}

/// The changes that turn the files we `own` into `files`.
pub(super) fn between(
    dir: &Path,
    own: &BTreeSet<String>,
    files: BTreeMap<String, String>,
) -> Result<Vec<Change>, Error> {
    // If the user has replaced a stale file with a link or a folder, leave that alone.
    let stale = own
        .iter()
        .filter(|path| !files.contains_key(*path) && first_link(dir, path).is_none() && dir.join(path).is_file());
    let mut changes: Vec<Change> =
        stale.map(|path| Change { path: path.clone(), kind: ChangeKind::Remove, text: None }).collect();
    let mut absent = HashMap::new();
    for (path, text) in files {
        let folder = folder_of(&path);
        if *absent.entry(folder.to_owned()).or_insert_with(|| is_absent(dir, folder)) {
            changes.push(Change { path, kind: ChangeKind::Add, text: Some(text) });
            continue;
        }
        let Some(change) = of_own_file(dir, &path, text)? else { continue };
        if change.kind == ChangeKind::Update && !own.contains(&path) {
            return Err(in_the_way(&dir.join(path), "is in the way, and toolbind did not write it"));
        }
        changes.push(change);
    }
    Ok(changes)
}

/// The change that gives a file this text. `None` if it has it already, apart from line endings.
pub(super) fn of_own_file(dir: &Path, path: &str, text: String) -> Result<Option<Change>, Error> {
    let file = dir.join(path);
    let kind = match fs::read(&file) {
        Ok(old) if old == text.as_bytes() || str::from_utf8(&old).is_ok_and(|old| old.lines().eq(text.lines())) => {
            return Ok(None);
        }
        Ok(_) => ChangeKind::Update,
        Err(error) => match error.kind() {
            io::ErrorKind::NotFound => ChangeKind::Add,
            io::ErrorKind::IsADirectory => return Err(in_the_way(&file, "is a folder")),
            io::ErrorKind::NotADirectory => {
                let blocker = file.ancestors().find(|above| above.is_file()).unwrap_or(&file);
                return Err(in_the_way(blocker, "is a file, where a folder must go"));
            }
            _ => return Err(Error::io(&file, "read", &error)),
        },
    };
    if let Some(link) = first_link(dir, path) {
        return Err(in_the_way(&link, "is a symbolic link, and toolbind does not write through one"));
    }
    Ok(Some(Change { path: path.to_owned(), kind, text: Some(text) }))
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders on the way to a file, from the outermost.
pub(super) fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Whether a folder does not exist and no link is in its path, so that all its files can be added without checking
/// each.
fn is_absent(dir: &Path, folder: &str) -> bool {
    matches!(dir.join(folder).try_exists(), Ok(false)) && first_link(dir, folder).is_none()
}

/// The first symbolic link on the way from `dir` to `path`.
pub(super) fn first_link(dir: &Path, path: &str) -> Option<PathBuf> {
    let mut reached = dir.to_owned();
    let found = path.split_terminator('/').any(|part| {
        reached.push(part);
        reached.is_symlink()
    });
    found.then_some(reached)
}

fn in_the_way(path: &Path, problem: &str) -> Error {
    Error::invalid(path, problem, "move it away, or generate into another folder")
}
