//! The files in which a host keeps its rules, besides the one with its servers.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::Value;

use crate::Error;
use crate::hosts::document::Document;
use crate::hosts::syntax;

/// What a file is to its host.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The user's settings, or a project's.
    Settings,
    /// An administrator's settings.
    Managed,
    /// An administrator's list of the only servers to start.
    OnlyServers,
    /// The servers that the user has turned off with a command.
    Switches,
    /// One of Gemini's policy files, with its tier. Rules of a higher tier win.
    Policy(u64),
}

pub(super) struct RuleFile {
    pub path: PathBuf,
    pub kind: Kind,
    pub root: Value,
}

impl RuleFile {
    pub(super) fn of(document: &Document) -> Self {
        Self { path: document.file.clone(), kind: Kind::Settings, root: document.root.clone() }
    }

    pub(super) fn is_settings(&self) -> bool {
        matches!(self.kind, Kind::Settings | Kind::Managed)
    }
}

/// Reads those of `places` that exist, in order. The document stands in for its own file, and comes last if that is not
/// among them. A file that is there but can't be read is an error, since it may turn tools off.
pub(super) fn read(document: &Document, places: Vec<(PathBuf, Kind)>) -> Result<Vec<RuleFile>, Error> {
    let own = document.file.canonicalize().ok();
    let (mut files, mut seen) = (Vec::new(), Vec::new());
    for (path, kind) in places {
        let real = match path.canonicalize() {
            Err(error) if is_absent(&error) => continue,
            real => real.unwrap_or_else(|_| path.clone()),
        };
        // A project that is the home folder has the user's files as its own.
        if seen.contains(&real) {
            continue;
        }
        files.push(if own.as_ref() == Some(&real) {
            RuleFile { kind, ..RuleFile::of(document) }
        } else {
            one(path, kind)?
        });
        seen.push(real);
    }
    if own.is_none_or(|own| !seen.contains(&own)) {
        files.push(RuleFile::of(document));
    }
    Ok(files)
}

pub(super) fn one(path: PathBuf, kind: Kind) -> Result<RuleFile, Error> {
    let root = syntax::read(&path).and_then(|text| syntax::parse(&path, &text));
    match root.map_err(|error| error.with_help(HELP))? {
        root @ (Value::Object(_) | Value::Null) => Ok(RuleFile { path, kind, root }),
        _ => Err(Error::invalid(&path, "is not an object of settings", HELP)),
    }
}

const HELP: &str = "correct that file; toolbind reads it since it may turn servers or tools off";

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The files in `folder` that have this extension, by name.
pub(super) fn in_folder(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Error> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Ok(paths) => paths,
        Err(error) if is_absent(&error) => Vec::new(),
        Err(error) => return Err(Error::invalid(folder, format!("can't be read: {error}"), HELP)),
    };
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths)
}

/// The files' settings as one object. Where two have a value, the later one wins.
pub(super) fn merged(files: &[RuleFile], keys: &[&str]) -> Value {
    let mut all = Value::Null;
    for file in files.iter().filter(|file| file.is_settings()) {
        merge(&mut all, keys.iter().fold(&file.root, |value, key| &value[key]));
    }
    all
}

fn merge(into: &mut Value, from: &Value) {
    match (into, from) {
        (_, Value::Null) => {}
        (Value::Object(into), Value::Object(from)) => {
            for (key, value) in from {
                merge(into.entry(key).or_insert(Value::Null), value);
            }
        }
        (into, from) => *into = from.clone(),
    }
}

/// The last file that has a value under these keys, and that value.
pub(super) fn last<'a>(files: &'a [RuleFile], keys: &[&str]) -> Option<(&'a RuleFile, &'a Value)> {
    let settings = files.iter().filter(|file| file.is_settings());
    let mut values = settings.map(|file| (file, keys.iter().fold(&file.root, |value, key| &value[key])));
    values.rfind(|(_, value)| !value.is_null())
}

pub(super) fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// The path in an environment variable.
pub(super) fn named_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub(super) fn xdg_config() -> PathBuf {
    named_by("XDG_CONFIG_HOME").unwrap_or_else(|| home().join(".config"))
}

/// The one of three folders that is for this system.
pub(super) fn by_system<T: Into<PathBuf>>(linux: T, macos: T, windows: T) -> PathBuf {
    match env::consts::OS {
        "macos" => macos.into(),
        "windows" => windows.into(),
        _ => linux.into(),
    }
}
