//! Moves a host's servers behind one entry, `toolbind`, and back.
//!
//! Each host file that was set up has a private folder under [`Setups`]. It holds the config that the entry serves,
//! backups of the host's file, and a record of the move. Planning writes nothing: it gives a [`Change`], which shows
//! itself to the user and can then be applied.

mod binary;
mod change;
mod config;
mod disk;
mod entry;
mod find;
mod folder;
mod host_file;
mod late_rules;
mod plan;
mod preview;
mod record;
mod survey;
mod undo;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::change::Change;
use self::folder::Folder;
pub use self::plan::Planner;
pub use self::survey::{Probed, Survey};
use crate::Error;
use crate::sdk::Hold;

/// The folder with all of a user's setups.
pub struct Setups {
    state: PathBuf,
    root: PathBuf,
}

/// Servers that `setup` has moved behind one entry.
#[non_exhaustive]
pub struct Move {
    /// The host's file, which has the entry.
    pub host_file: PathBuf,
    /// The file that the entry serves.
    pub config: PathBuf,
    /// The key of each server that stayed in the host, with a reason that completes "it stays, since ...".
    pub stayed: Vec<(String, String)>,
}

impl Setups {
    /// The setups in toolbind's state folder, which need not exist.
    pub fn in_state_folder(state: &Path) -> Result<Self, Error> {
        let state = crate::paths::resolve(state)?;
        Ok(Self { root: state.join("setup"), state })
    }

    /// Keeps other setups waiting while the result lives. `on_wait` is called if this one has to wait.
    pub fn lock(&self, on_wait: impl Fn(&Path)) -> Result<Hold, Error> {
        disk::make_private_folder(&self.root).map_err(|error| Error::io(&self.root, "created", &error))?;
        Hold::take(&self.root, on_wait)
    }

    /// What was moved out of `host_file` or, without one, out of every file.
    pub fn moves(&self, host_file: Option<&Path>) -> Result<Vec<Move>, Error> {
        self.each_move(host_file).into_iter().collect()
    }

    /// Like [`Self::moves`], but a record that can't be read is one error among the other moves.
    pub fn each_move(&self, host_file: Option<&Path>) -> Vec<Result<Move, Error>> {
        let folders = match host_file {
            Some(file) => vec![Folder::of(&self.root, file)],
            None => self.folders().collect(),
        };
        let mut moves = Vec::new();
        for folder in folders {
            match folder {
                Ok(folder) => moves.extend(folder.moves().into_iter().map(Ok)),
                Err(error) => moves.push(Err(error)),
            }
        }
        moves
    }

    fn folders(&self) -> impl Iterator<Item = Result<Folder, Error>> {
        let mut paths: Vec<_> = fs::read_dir(&self.root).into_iter().flatten().flatten().map(|it| it.path()).collect();
        paths.sort();
        paths.into_iter().filter(|path| path.is_dir()).filter_map(|path| Folder::at(path).transpose())
    }
}

/// The hosts' files that exist: the user's own, and then those of the project in the current folder.
pub fn host_files() -> Result<Vec<PathBuf>, Error> {
    Ok(find::host_files(&current_folder()?))
}

fn current_folder() -> Result<PathBuf, Error> {
    crate::paths::resolve(".".as_ref())
}

/// A path as it is written into a config.
fn path_text(path: &Path) -> Result<String, Error> {
    let text = path.to_str().ok_or_else(|| Error::invalid(path, "is not a UTF-8 path", "rename it"))?;
    // Windows gives resolved paths this prefix, which many programs refuse.
    Ok(text.strip_prefix(r"\\?\").filter(|rest| !rest.starts_with("UNC")).unwrap_or(text).to_owned())
}
