//! Makes a set of changes to a folder: all of them, or none.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::changes::folder_of;
use super::{Change, ChangeKind, Error};
use crate::emit::parallel;

/// Writes every new text aside, then swaps the files in by renaming, which can be undone.
pub(super) fn apply(dir: &Path, changes: &[Change]) -> Result<(), Error> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut folders = Journal::default();
    folders.create_dir(dir).map_err(failed(dir))?;
    let staging = tempfile::Builder::new().prefix(".toolbind-").tempdir_in(dir).map_err(failed(dir))?;
    let new = staging.path().join("new");
    let by_folder = changes.chunk_by(|a, b| folder_of(&a.path) == folder_of(&b.path));
    let staged = parallel::map(by_folder, |changes| changes.len(), |changes| stage(dir, &new, changes));
    staged.into_iter().collect::<Result<(), _>>()?;

    // Declared after `staging`, so that it is undone while the old files are still there.
    let mut swaps = Journal::default();
    let mut new_folders = HashSet::new();
    for (index, change) in changes.iter().enumerate() {
        let mut path = change.path.as_str();
        if change.kind == ChangeKind::Add {
            if folders_above(path).any(|folder| new_folders.contains(folder)) {
                continue;
            }
            // A new folder moves in at once, with all that it holds.
            if let Some(folder) = folders_above(path).find(|folder| !dir.join(folder).is_dir()) {
                new_folders.insert(folder);
                path = folder;
            }
        }
        let (file, old) = (dir.join(path), staging.path().join(format!("old-{index}")));
        swaps.swap(&file, change.kind, &new.join(path), &old).map_err(failed(&file))?;
    }
    swaps.commit();
    folders.commit();

    for change in changes.iter().filter(|change| change.kind == ChangeKind::Remove) {
        for folder in folders_above(&change.path).rev() {
            // This fails, as it should, on a folder that still holds something.
            let _ = fs::remove_dir(dir.join(folder));
        }
    }
    Ok(())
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

/// The folders on the way to a file, from the outermost.
fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::io(path, "written", &error)
}

enum Step {
    CreatedDir(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
}

/// Undoes its steps when it is dropped without `commit`.
#[derive(Default)]
struct Journal(Vec<Step>);

impl Journal {
    fn swap(&mut self, file: &Path, kind: ChangeKind, new: &Path, old: &Path) -> io::Result<()> {
        match kind {
            ChangeKind::Remove => return self.rename(file, old),
            ChangeKind::Add => {}
            ChangeKind::Update => {
                fs::set_permissions(new, fs::metadata(file)?.permissions())?;
                self.rename(file, old)?;
            }
        }
        self.rename(new, file)
    }

    fn create_dir(&mut self, dir: &Path) -> io::Result<()> {
        let ancestors = dir.ancestors().filter(|above| !above.as_os_str().is_empty());
        for folder in ancestors.collect::<Vec<_>>().into_iter().rev() {
            if !folder.is_dir() {
                fs::create_dir(folder)?;
                self.0.push(Step::CreatedDir(folder.to_owned()));
            }
        }
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        self.0.push(Step::Renamed { from: from.to_owned(), to: to.to_owned() });
        Ok(())
    }

    fn commit(mut self) {
        self.0.clear();
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        for step in self.0.drain(..).rev() {
            // The first error is the one reported; undo as much as can be undone.
            let _ = match step {
                Step::CreatedDir(dir) => fs::remove_dir(dir),
                Step::Renamed { from, to } => fs::rename(to, from),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
