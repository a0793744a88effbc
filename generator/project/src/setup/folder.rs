//! The private folder of one host's file, and the order of writes that lets `setup` be killed at any point.
//!
//! A change first stages the host's new file beside the old one, and notes itself in the record as pending. Then it
//! writes the configs, and renames the staged file. That rename decides: while the staged file is there, the change
//! has not happened, and whoever opens the folder next takes it back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbind_codegen::model::server_slug;

use super::record::{FORMAT, Outcome, Pending, Record, State};
use super::{Move, config, disk, host_file};
use crate::sdk::stored::{self, fingerprint};
use crate::{Error, paths};

const RECORD: &str = "record.json";

pub(super) struct Folder {
    pub path: PathBuf,
    pub host_file: PathBuf,
    /// What holds now. A change that was cut short counts either whole or not at all.
    pub state: State,
    cut_short: Option<CutShort>,
}

struct CutShort {
    outcome: Outcome,
    has_happened: bool,
}

impl Folder {
    /// The folder of `file`, which is empty if that was never set up.
    pub(super) fn of(root: &Path, file: &Path) -> Result<Self, Error> {
        let host_file = paths::resolve(file)?;
        let parent = host_file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let path = root.join(format!("{}-{}", server_slug(&parent), fingerprint(super::path_text(&host_file)?)));
        Ok(Self::at(path.clone())?.unwrap_or(Self { path, host_file, state: State::default(), cut_short: None }))
    }

    /// Reads the record in `path`, if there is one.
    pub(super) fn at(path: PathBuf) -> Result<Option<Self>, Error> {
        let file = path.join(RECORD);
        let Some(text) = stored::read(&file)? else { return Ok(None) };
        let help = "the host's file as it was is in `before-1` beside it; restore that by hand, and remove the folder";
        let damaged = |_| Error::invalid(&file, "is damaged", help);
        stored::check_format(&file, serde_json::from_str::<stored::Header>(&text).map_err(damaged)?.format)?;
        let Record { host_file, state, pending, .. } = serde_json::from_str(&text).map_err(damaged)?;
        let cut_short = pending.map(|Pending { host_was, outcome }| {
            // The user may have cleared the staged file away, so the host's file must have changed too.
            let is_unchanged = fs::read(&host_file).is_ok_and(|now| fingerprint(now) == host_was);
            CutShort { outcome, has_happened: !disk::staged(&host_file).exists() && !is_unchanged }
        });
        let state = match &cut_short {
            Some(CutShort { outcome: Outcome::Moved { state, .. }, has_happened: true }) => state.clone(),
            Some(CutShort { outcome: Outcome::Undone { .. }, has_happened: true }) => State::default(),
            _ => state,
        };
        Ok(Some(Self { path, host_file, state, cut_short }))
    }

    /// The host's file before change number `step`, which counts from 1.
    pub(super) fn before(&self, step: usize) -> PathBuf {
        self.path.join(format!("before-{step}"))
    }

    pub(super) fn after(&self, step: usize) -> PathBuf {
        self.path.join(format!("after-{step}"))
    }

    /// The text of a config, without what a change that did not happen has put there.
    pub(super) fn config(&self, name: &str) -> Result<Option<String>, Error> {
        let text = stored::read(&self.path.join(name))?;
        Ok(match &self.cut_short {
            Some(CutShort { outcome: Outcome::Moved { configs, .. }, has_happened: false }) => {
                let written = configs.iter().find(|it| it.name == name && Some(&it.new) == text.as_ref());
                written.map_or(text, |change| change.old.clone())
            }
            Some(CutShort { outcome: Outcome::Undone { .. }, has_happened: true }) => None,
            _ => text,
        })
    }

    pub(super) fn moves(&self) -> Vec<Move> {
        let root = fs::read_to_string(&self.host_file).ok().and_then(|text| host_file::parse(&text).ok());
        let root = root.unwrap_or_default();
        let moves = self.state.entries.iter().map(|entry| {
            let table = entry.table.iter().fold(&root, |value, key| &value[key]);
            let is_there = |(key, _): &&(String, String)| table.get(key).is_some();
            let mut stayed: Vec<_> = entry.stayed.iter().filter(is_there).cloned().collect();
            for (key, server) in table.as_object().into_iter().flatten() {
                // opencode keeps settings in the same table.
                let is_server = ["command", "url", "serverUrl", "httpUrl"].iter().any(|it| server.get(it).is_some());
                if is_server && *key != entry.name && stayed.iter().all(|(known, _)| known != key) {
                    stayed.push((
                        key.clone(),
                        "it was added after the last setup; run `toolbind setup` again".to_owned(),
                    ));
                }
            }
            Move { host_file: self.host_file.clone(), config: self.path.join(&entry.config), stayed }
        });
        moves.collect()
    }

    /// Completes or takes back a change that was cut short, and clears away what it left.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        self.write_settled().map_err(|error| Error::unsettled(&self.path, &error))?;
        self.cut_short = None;
        Ok(())
    }

    /// Replaces the host's file, if it still reads `old`, and brings the folder to `outcome`.
    pub(super) fn change(&mut self, old: &str, new: &str, outcome: Outcome) -> Result<(), Error> {
        let result = self.write_change(old, new, &outcome);
        self.cut_short = Some(CutShort { has_happened: result.is_ok(), outcome: outcome.clone() });
        if let (Ok(()), Outcome::Moved { state, .. }) = (&result, outcome) {
            self.state = state;
        }
        let settled = self.settle();
        result.and(settled)
    }

    fn write_change(&self, old: &str, new: &str, outcome: &Outcome) -> Result<(), Error> {
        let in_folder = |error| Error::io(&self.path, "written", &error);
        let in_host = |error| Error::io(&self.host_file, "written", &error);
        disk::make_private_folder(&self.path).map_err(in_folder)?;
        if let Outcome::Moved { state, .. } = outcome {
            disk::write_private(&self.before(state.steps), old).map_err(in_folder)?;
            disk::write_private(&self.after(state.steps), new).map_err(in_folder)?;
        } else {
            disk::write_private(&self.path.join("before-undo"), old).map_err(in_folder)?;
        }
        disk::stage_alike(&self.host_file, new.as_bytes()).map_err(in_host)?;
        self.save(Some(Pending { host_was: fingerprint(old), outcome: outcome.clone() })).map_err(in_folder)?;
        if let Outcome::Moved { configs, .. } = outcome {
            for change in configs.iter().filter(|change| change.old.as_ref() != Some(&change.new)) {
                let file = self.path.join(&change.name);
                expect(&file, change.old.as_deref())?;
                disk::write_private(&file, &change.new).map_err(in_folder)?;
                config::check(&file)?;
            }
        }
        expect(&self.host_file, Some(old))?;
        disk::commit(&self.host_file).map_err(in_host)
    }

    fn write_settled(&self) -> io::Result<()> {
        match &self.cut_short {
            Some(CutShort { outcome: Outcome::Undone { keep: Some(keep) }, has_happened: true }) => {
                disk::make_private_folder(keep.parent().unwrap_or(keep))?;
                return fs::rename(&self.path, keep);
            }
            Some(CutShort { outcome: Outcome::Undone { keep: None }, has_happened: true }) => return self.remove(),
            Some(CutShort { outcome: Outcome::Moved { configs, .. }, has_happened: false }) => {
                for change in configs {
                    let file = self.path.join(&change.name);
                    match &change.old {
                        _ if fs::read_to_string(&file).ok().as_ref() != Some(&change.new) => {}
                        Some(old) => disk::write_private(&file, old)?,
                        None => disk::remove(&file)?,
                    }
                }
            }
            _ => {}
        }
        if self.cut_short.is_some() {
            self.save(None)?;
        }
        disk::remove(&disk::staged(&self.host_file))?;
        // With no step, all that is here are copies from a first change that did not happen. A config that is still
        // here has been edited by the user.
        if self.state.steps == 0 && self.path.exists() && !self.path.join(config::NAME).exists() {
            self.remove()?;
        }
        Ok(())
    }

    fn save(&self, pending: Option<Pending>) -> io::Result<()> {
        let record = Record { format: FORMAT, host_file: self.host_file.clone(), state: self.state.clone(), pending };
        disk::write_private(&self.path.join(RECORD), &serde_json::to_string_pretty(&record)?)
    }

    /// The record goes last, so that after a kill it still tells the next command to go on removing.
    fn remove(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            if entry.file_name() != RECORD {
                fs::remove_file(entry.path())?;
            }
        }
        disk::remove(&self.path.join(RECORD))?;
        fs::remove_dir(&self.path)
    }

    /// Whether the folder has files that the user has put there.
    pub(super) fn has_foreign_files(&self) -> bool {
        let is_ours = |name: &str| {
            name == RECORD
                || ["before-", "after-"].iter().any(|start| name.starts_with(start))
                || name.ends_with(".toolbind-new")
                || self.state.entries.iter().any(|entry| entry.config == name)
        };
        fs::read_dir(&self.path).into_iter().flatten().flatten().any(|it| !is_ours(&it.file_name().to_string_lossy()))
    }
}

/// Fails if `file` no longer has the text that the plan was made from.
pub(super) fn expect(file: &Path, text: Option<&str>) -> Result<(), Error> {
    if stored::read(file)?.as_deref() == text {
        return Ok(());
    }
    Err(Error::invalid(file, "changed while toolbind ran", "nothing was changed; run the command again"))
}
