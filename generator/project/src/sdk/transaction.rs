//! Makes a set of changes to a folder: all of them, or none.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use toolbind_codegen::emit::parallel;

use super::changes::{folder_of, folders_above};
use super::{Change, ChangeKind, Error, Hold, journal};

/// Writes every new file to a staging folder, then moves them into place. If `last_check` fails, just before the last
/// move, everything is undone.
pub(super) fn apply(hold: &Hold, changes: &[Change], last_check: impl Fn() -> Result<(), Error>) -> Result<(), Error> {
    if changes.is_empty() {
        return Ok(());
    }
    let dir = hold.dir();
    fs::create_dir(journal::workspace(dir)).map_err(failed(dir))?;
    let outcome = write(dir, changes, last_check);
    // Clean up or roll back with the same code that recovers from a killed process.
    journal::settle(dir).and(outcome)
}

fn write(dir: &Path, changes: &[Change], last_check: impl Fn() -> Result<(), Error>) -> Result<(), Error> {
    let Some((last, others)) = changes.split_last() else { return Ok(()) };
    let new = journal::new_files(dir);
    let by_folder = changes.chunk_by(|a, b| folder_of(&a.path) == folder_of(&b.path));
    let staged = parallel::map(by_folder, |changes| changes.len(), |changes| stage(dir, &new, changes));
    staged.into_iter().collect::<Result<(), _>>()?;
    journal::begin(dir, changes).map_err(failed(dir))?;

    let mut new_folders = HashSet::new();
    for (index, change) in others.iter().enumerate() {
        let mut path = change.path.as_str();
        if change.kind == ChangeKind::Add {
            if folders_above(path).any(|folder| new_folders.contains(folder)) {
                continue;
            }
            // Move a new folder into place whole, unless it holds the last file, which must move last.
            let can_move = |folder: &&str| !dir.join(folder).is_dir() && !Path::new(&last.path).starts_with(folder);
            if let Some(folder) = folders_above(path).find(can_move) {
                new_folders.insert(folder);
                path = folder;
            }
        }
        swap(dir, path, change.kind, Some(index)).map_err(failed(&dir.join(path)))?;
    }
    last_check()?;
    let keep_as = (last.kind == ChangeKind::Remove).then_some(others.len());
    swap(dir, &last.path, last.kind, keep_as).map_err(failed(&dir.join(&last.path)))
}

/// Makes one change. What was at `path` becomes the old file with the index `keep_as`.
fn swap(dir: &Path, path: &str, kind: ChangeKind, keep_as: Option<usize>) -> io::Result<()> {
    let (file, new) = (dir.join(path), journal::new_files(dir).join(path));
    let old = keep_as.map(|index| journal::old_file(dir, index));
    match kind {
        ChangeKind::Remove => return old.map_or(Ok(()), |old| fs::rename(&file, old)),
        ChangeKind::Add => fs::create_dir_all(dir.join(folder_of(path)))?,
        ChangeKind::Update => {
            fs::set_permissions(&new, fs::metadata(&file)?.permissions())?;
            if let Some(old) = old {
                // Keep the old file by a hard link, so that a reader never finds it missing. Rename it if the file
                // system has no links.
                fs::hard_link(&file, &old).or_else(|_| fs::rename(&file, &old))?;
            }
        }
    }
    fs::rename(new, file)
}

/// Writes the texts of one folder's changes under `new`.
fn stage(dir: &Path, new: &Path, changes: &[Change]) -> Result<(), Error> {
    let texts = changes.iter().filter_map(|change| Some((&change.path, change.text.as_ref()?)));
    for (index, (path, text)) in texts.enumerate() {
        let folder = if index == 0 { fs::create_dir_all(new.join(folder_of(path))) } else { Ok(()) };
        folder.and_then(|()| fs::write(new.join(path), text)).map_err(failed(&dir.join(path)))?;
    }
    Ok(())
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::io(path, "written", &error)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(dir: &Path, changes: &[Change]) -> Result<(), Error> {
        super::apply(&Hold::take(dir, |_| {})?, changes, || Ok(()))
    }

    fn change(kind: ChangeKind, path: &str) -> Change {
        Change { path: path.into(), kind, text: (kind != ChangeKind::Remove).then(|| "new".into()) }
    }

    #[test]
    fn a_failure_undoes_the_changes_before_it() {
        let dir = tempfile::tempdir().unwrap();
        let files = ["stale", "updated"];
        for file in files {
            fs::write(dir.path().join(file), file).unwrap();
        }
        let changes = [
            change(ChangeKind::Remove, "stale"),
            change(ChangeKind::Update, "updated"),
            change(ChangeKind::Add, "deep/down/added"),
            change(ChangeKind::Update, "vanished"),
        ];
        assert!(apply(dir.path(), &changes).unwrap_err().to_string().contains("vanished"));
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), files.len());
        for file in files {
            assert_eq!(fs::read_to_string(dir.path().join(file)).unwrap(), file);
        }
    }

    #[test]
    fn a_failure_leaves_no_new_folder() {
        let parent = tempfile::tempdir().unwrap();
        let changes = [change(ChangeKind::Add, "a"), change(ChangeKind::Add, "a/b")];
        assert!(apply(&parent.path().join("new/sdk"), &changes).is_err());
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }
}
