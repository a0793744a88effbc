//! Takes a flag's default from `serve` in the config or SDK folder.

use std::fmt::Display;

use toolbind_project::{ServeSettings, ServerEntry};

use super::failure::Failure;

/// What the source of some servers sets under `serve`.
pub(super) struct Settings(pub ServeSettings);

impl Settings {
    pub(super) fn of(entries: &[ServerEntry]) -> Self {
        Self(entries.first().and_then(ServerEntry::serve_settings).cloned().unwrap_or_default())
    }

    /// The flag's value if it was given. Otherwise the setting `key`, whose text is `written`, read as the flag would be.
    pub(super) fn unless_flag<T, E: Display>(
        &self,
        flag: Option<T>,
        key: &str,
        written: Option<&str>,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Failure> {
        if flag.is_some() {
            return Ok(flag);
        }
        let invalid = |error| Failure::usage(format!("`serve.{key}` in {}: {error}", self.0.file.display()));
        written.map(parse).transpose().map_err(invalid)
    }
}
