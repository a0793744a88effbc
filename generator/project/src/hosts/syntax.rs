//! From a file to its values: JSON with comments, TOML, or dotenv.

use std::path::Path;
use std::{fs, io};

use indexmap::IndexMap;
use serde_json::Value;

use crate::Error;

/// Stands in for `$` while dotenvy reads. It would expand variables, which hosts don't.
const HIDDEN_DOLLAR: &str = "\u{e000}";

pub(super) fn read(file: &Path) -> Result<String, Error> {
    text(file).map_err(|problem| Error::input(format!("{} {problem}", file.display())))
}

/// The error completes "the file ...".
pub(super) fn text(file: &Path) -> Result<String, String> {
    match fs::read_to_string(file) {
        Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(error) if error.kind() != io::ErrorKind::InvalidData => Err(format!("can't be read: {error}")),
        _ => Err("is not UTF-8 text; if it is UTF-16 or in a Windows code page, save it as UTF-8".to_owned()),
    }
}

/// Whether a text that [`parse`] took is JSON, not TOML.
pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '/'])
}

/// Parses JSON with comments, or TOML. An error gives a position but never quotes the file, which may hold secrets.
pub(super) fn parse(file: &Path, text: &str) -> Result<Value, Error> {
    let json = match jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()) {
        Ok(root) => return Ok(root),
        Err(error) => error,
    };
    let toml = match toml::from_str(text) {
        Ok(root) => return Ok(root),
        Err(error) => error,
    };
    let named_json = file.extension().is_some_and(|extension| extension == "json" || extension == "jsonc");
    let problem = if named_json || is_json(text) {
        format!("JSON: {json}")
    } else {
        let before = toml.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("TOML: {} on line {}", toml.message(), before.matches('\n').count() + 1)
    };
    Err(Error::input(format!("{} is not valid {problem}", file.display())).with_help("correct the file there"))
}

/// The error completes "the file ...".
pub(super) fn dotenv(file: &Path) -> Result<IndexMap<String, String>, String> {
    let text = text(file)?.replace('$', HIDDEN_DOLLAR).replace("\r\n", "\n");
    let pairs = dotenvy::from_read_iter(text.as_bytes()).enumerate().map(|(index, pair)| match pair {
        Ok((name, value)) => Ok((name, value.replace(HIDDEN_DOLLAR, "$"))),
        Err(_) => Err(format!(
            "has an entry, number {}, that is not NAME=value; put a value with spaces or backslashes in single quotes",
            index + 1
        )),
    });
    pairs.collect()
}
