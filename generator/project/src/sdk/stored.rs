//! Reads the folder's JSON files, as editors and version control leave them.

use std::path::Path;
use std::{fs, io};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Error;

/// The format of `toolbind.json` and `toolbind.lock` that this version writes.
pub(super) const FORMAT: u64 = 1;
pub(super) const BOM: char = '\u{feff}';

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::invalid(path, "is not UTF-8 text", "save it as UTF-8"))
        }
        Err(error) => Err(Error::io(path, "read", &error)),
    }
}

/// Tells texts apart, and is the same in every version: 64-bit FNV-1a. It is no defence against a forger.
pub(crate) fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// What every format has. It is checked first, since a newer file may have any shape.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
pub(crate) struct Header {
    pub format: Option<u64>,
}

/// Parses JSON with comments.
pub(super) fn parse<T: DeserializeOwned>(path: &Path, text: &str, help: &str) -> Result<T, Error> {
    if text.trim_start_matches(BOM).trim().is_empty() {
        return Err(Error::invalid(path, "is empty", help));
    }
    check_format(path, decode::<Header>(path, text, help)?.format)?;
    decode(path, text, help)
}

pub(crate) fn check_format(path: &Path, format: Option<u64>) -> Result<(), Error> {
    if let Some(format) = format.filter(|format| *format > FORMAT) {
        let problem = format!("has format {format}, and this toolbind reads format {FORMAT}");
        return Err(Error::invalid(path, problem, "upgrade toolbind"));
    }
    Ok(())
}

fn decode<T: DeserializeOwned>(path: &Path, text: &str, help: &str) -> Result<T, Error> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches(BOM), &Default::default())
        .map_err(|error| Error::invalid(path, format!("is not valid: {error}"), help))
}
