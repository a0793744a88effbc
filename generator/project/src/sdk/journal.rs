//! The record of a write, by which it is finished or undone after an error or a kill.
//!
//! A write keeps these in the folder's `.toolbind-writing/`:
//!
//! - `new/PATH`: each new text, until it moves into place.
//! - `old-INDEX`: each file that was replaced or removed.
//! - `journal.json`: the changes, in order. It is there from before the first change until after the last.
//!
//! The last change decides: once it is made the write counts, and before that it is undone. So the last file is
//! never taken back, which is why `toolbind.json` goes last. Settling can itself be cut short and repeated.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::changes::{first_link, folder_of, folders_above};
use super::{Change, Error, lock, stored};

const FILE: &str = "journal.json";
const HELP: &str = "delete .toolbind-writing, restore the SDK folder from version control, and generate again";

#[derive(Serialize, Deserialize)]
struct Journal {
    format: u64,
    changes: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    /// The fingerprint of the new text. A removal has none.
    new: Option<String>,
}

pub(super) fn workspace(dir: &Path) -> PathBuf {
    dir.join(".toolbind-writing")
}

pub(super) fn new_files(dir: &Path) -> PathBuf {
    workspace(dir).join("new")
}

pub(super) fn old_file(dir: &Path, index: usize) -> PathBuf {
    workspace(dir).join(format!("old-{index}"))
}

/// Records changes whose texts are all under [`new_files`].
pub(super) fn begin(dir: &Path, changes: &[Change]) -> io::Result<()> {
    let entry =
        |change: &Change| Entry { path: change.path.clone(), new: change.text.as_ref().map(stored::fingerprint) };
    let journal = Journal { format: stored::FORMAT, changes: changes.iter().map(entry).collect() };
    let draft = workspace(dir).join("draft");
    fs::write(&draft, serde_json::to_vec(&journal)?)?;
    fs::rename(draft, workspace(dir).join(FILE))
}

/// Finishes or undoes an interrupted write, and removes `.toolbind-writing/`. The caller must hold the folder's lock.
pub(super) fn settle(dir: &Path) -> Result<(), Error> {
    let (workspace, path) = (workspace(dir), workspace(dir).join(FILE));
    match fs::symlink_metadata(&workspace) {
        Err(_) => return Ok(()),
        Ok(found) if found.is_dir() => {}
        Ok(_) => {
            return Err(Error::invalid(&workspace, "is in the way, and toolbind did not write it", "move it away"));
        }
    }
    if let Some(text) = stored::read(&path)? {
        let Journal { changes, .. } = stored::parse(&path, &text, HELP)?;
        let leads_out = |path: &str| !lock::stays_inside(path) || first_link(dir, folder_of(path)).is_some();
        if let Some(entry) = changes.iter().find(|entry| leads_out(&entry.path)) {
            return Err(Error::invalid(
                &path,
                format!("lists {:?}, which toolbind can't have written", entry.path),
                HELP,
            ));
        }
        let counts = changes.last().is_none_or(|last| match last.new {
            Some(_) => !new_files(dir).join(&last.path).exists(),
            None => old_file(dir, changes.len() - 1).exists(),
        });
        if !counts {
            for (index, entry) in changes.iter().enumerate().rev().skip(1) {
                undo(dir, index, entry).map_err(|error| Error::unsettled(&dir.join(&entry.path), &error))?;
            }
        }
        for entry in changes.iter().filter(|entry| entry.new.is_none() == counts) {
            for folder in folders_above(&entry.path).rev() {
                // This fails, as it should, on a folder that still holds something.
                let _ = fs::remove_dir(dir.join(folder));
            }
        }
        // Remove the journal first. If it outlived some of the staged files, a later run would misjudge which changes
        // were made.
        fs::remove_file(&path).map_err(|error| Error::unsettled(&path, &error))?;
    }
    // The folder is consistent by now. If this fails, as it does without write permission, the next command tries
    // again.
    let _ = fs::remove_dir_all(workspace);
    Ok(())
}

/// Undoes one change. A file that someone has edited since the write is left as it is.
fn undo(dir: &Path, index: usize, entry: &Entry) -> io::Result<()> {
    let (file, old) = (dir.join(&entry.path), old_file(dir, index));
    let is_as_written = file.is_file() && Some(stored::fingerprint(fs::read(&file)?)) == entry.new;
    if old.is_file() && (is_as_written || !file.exists()) {
        fs::create_dir_all(dir.join(folder_of(&entry.path)))?;
        fs::rename(old, file)
    } else if is_as_written && !new_files(dir).join(&entry.path).exists() {
        fs::remove_file(file)
    } else {
        Ok(())
    }
}
