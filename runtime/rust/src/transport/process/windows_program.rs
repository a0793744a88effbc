//! Finds the file that a command means on Windows, where `npx` is `npx.cmd`. The standard library tries only `.exe`,
//! but once it has the name of a batch file, it runs that with `cmd.exe` and escapes the arguments.
//!
//! `windows.ts` of the Node runtime has the same rules. Nothing here needs Windows, so that the tests run anywhere.

use std::path::{Path, PathBuf};

/// What Windows can start without another program, in its own default order.
const RUNNABLE: &str = ".com;.exe;.bat;.cmd";

/// The file for `command`, given the server's `PATH`, `PATHEXT` and working folder.
///
/// Unlike `cmd.exe`, this does not look for a bare name in the working folder, where a project could have put one.
pub fn find_program(command: &str, path: &str, path_ext: &str, cwd: &Path) -> Option<PathBuf> {
    let listed = if path_ext.is_empty() { RUNNABLE.to_owned() } else { path_ext.to_ascii_lowercase() };
    let is_runnable = |extension: &&str| RUNNABLE.split(';').any(|runnable| runnable == *extension);
    let has_extension = RUNNABLE.split(';').any(|extension| command.to_ascii_lowercase().ends_with(extension));
    let extensions = if has_extension { vec![""] } else { listed.split(';').filter(is_runnable).collect() };
    let folders = if command.contains(['/', '\\']) {
        vec![cwd]
    } else {
        path.split(';').map(|folder| Path::new(folder.trim_matches('"'))).filter(|it| it.is_absolute()).collect()
    };
    folders
        .iter()
        .flat_map(|folder| extensions.iter().map(move |extension| folder.join(format!("{command}{extension}"))))
        .find(|file| file.is_file())
}
