//! Reads a script from a file or from standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use toolbind_sandbox::{Limit, ScriptError, ScriptErrorKind};

use crate::cli::failure::Failure;

/// Reads the script, or gives an error for one longer than `limit`. Reading stops there, since the input may have no
/// end.
pub(super) fn read(path: &Path, limit: usize) -> Result<Result<String, ScriptError>, Failure> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "on standard input".to_owned() } else { path.display().to_string() };
    let take = |input: &mut dyn Read| {
        let mut bytes = Vec::new();
        input.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = if is_stdin { take(&mut io::stdin()) } else { File::open(path).and_then(|mut file| take(&mut file)) };
    let bytes = bytes.map_err(|error| {
        Failure::usage(format!("can't read the script {name}: {error}"))
            .help("name a file, or pipe the script to `toolbind run -`")
    })?;
    if bytes.len() > limit {
        let message = format!("the script is past its size limit of {limit} bytes");
        return Ok(Err(ScriptError::new(ScriptErrorKind::Limit(Limit::ScriptSize), message)));
    }
    let text = String::from_utf8(bytes)
        .map_err(|error| Failure::usage(format!("the script {name} is not UTF-8: {error}")).help("save it as UTF-8"))?;
    Ok(Ok(text.trim_start_matches('\u{feff}').to_owned()))
}
