//! Plans `setup --undo`.

use std::path::{Path, PathBuf};

use super::change::{Change, Rewrite};
use super::folder::Folder;
use super::preview::Preview;
use super::record::{Entry, Outcome};
use super::survey::read_host_file;
use super::{Setups, config, host_file};
use crate::sdk::stored::{self, fingerprint};
use crate::{Error, paths};

impl Setups {
    /// The change that gives a host's file its servers back. It is silent if the file was not set up.
    pub fn plan_undo(&self, file: &Path) -> Result<Change, Error> {
        let mut folder = Folder::of(&self.root, file)?;
        if folder.state.steps == 0 {
            folder = self.of_moved_project(file)?.unwrap_or(folder);
        }
        let Some(first) = folder.state.entries.first() else {
            return Ok(Change::new(folder, Preview::new("", file)));
        };
        let mut preview = Preview::new(&first.host, file);
        let backup = folder.before(1);
        let by_hand = format!("the file as it was before the first setup is in {}", backup.display());
        let old = read_host_file(file).map_err(|error| error.with_help(&by_hand))?;
        let (mut new, mut conflicts) = (old.clone(), Vec::new());
        for step in (1..=folder.state.steps).rev() {
            let (before, after) = (read_backup(&folder.before(step))?, read_backup(&folder.after(step))?);
            let undone = host_file::undo(&before, &after, &new).map_err(|it| Error::invalid(file, it, &by_hand))?;
            new = undone.text;
            conflicts.extend(undone.conflicts);
        }

        let keep = self.place_to_keep(&folder);
        let mut must_keep = !conflicts.is_empty() || folder.has_foreign_files();
        let mut relies_on = Vec::new();
        for entry in &folder.state.entries {
            let keys = entry.moved.iter().map(|name| entry.keys.get(name).unwrap_or(name).as_str());
            preview.add("returns", Vec::from_iter(keys).join(", "));
            preview.add("removes", format!("the entry `{}`", entry.name));
            let text = folder.config(&entry.config)?;
            if let Some(edited) = text.as_ref().filter(|text| Some(fingerprint(text)) != entry.unedited) {
                preview.add("note", note_on_edits(entry, edited, &keep.join(&entry.config)));
                must_keep = true;
            }
            relies_on.push((folder.path.join(&entry.config), text));
        }
        if new != read_backup(&backup)? {
            preview.add("keeps", "the edits made to this file since");
        }
        for conflict in conflicts {
            preview.add("note", conflict);
        }
        if must_keep {
            preview.add("keeps", format!("toolbind's config and the backups, in {}", keep.display()));
        }
        let outcome = Outcome::Undone { keep: must_keep.then_some(keep) };
        Change::new(folder, preview).with(Rewrite { old, new, outcome, relies_on })
    }

    /// The folder whose config an entry of `file` serves, if the file that it was made for is gone.
    fn of_moved_project(&self, file: &Path) -> Result<Option<Folder>, Error> {
        let Ok(text) = read_host_file(file) else { return Ok(None) };
        let host_file = paths::resolve(file)?;
        let is_named =
            |folder: &Folder| folder.path.file_name().is_some_and(|it| text.contains(&*it.to_string_lossy()));
        // An undo that was cut short has already put the new path in the record.
        let is_meant = |it: &Folder| it.host_file == host_file || (!it.host_file.exists() && is_named(it));
        let Some(mut folder) = self.folders().flatten().find(is_meant) else { return Ok(None) };
        folder.host_file = host_file;
        Ok(Some(folder))
    }

    fn place_to_keep(&self, folder: &Folder) -> PathBuf {
        let name = folder.path.file_name().unwrap_or_default().to_string_lossy();
        let mut places = (1..u32::MAX).map(|number| self.state.join("undone").join(format!("{name}-{number}")));
        places.find(|place| !place.exists()).unwrap_or_default()
    }
}

fn read_backup(file: &Path) -> Result<String, Error> {
    let help = "put the servers back by hand, from the config in that folder, and then remove the folder";
    stored::read(file)?.ok_or_else(|| Error::invalid(file, "is missing", help))
}

fn note_on_edits(entry: &Entry, text: &str, kept: &Path) -> String {
    let added: Vec<String> = config::server_names(text).into_iter().filter(|it| !entry.moved.contains(it)).collect();
    let servers = if added.is_empty() { String::new() } else { format!(", nor the servers {}", added.join(", ")) };
    format!("the host does not get your edits of toolbind's config{servers}; they are kept in {}", kept.display())
}
