//! A folder in the user's state directory that nobody else can read.

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};

/// Where the folder `name` is, beside the stored logins. It may not exist yet.
pub(crate) fn of_user(name: &str) -> io::Result<PathBuf> {
    let state = toolbind_runtime::state_folder();
    state.map(|state| state.join(name)).ok_or_else(|| io::Error::other("there is no home folder; set TOOLBIND_HOME"))
}

/// Creates the folder if need be. On Unix, it also closes one that others could read.
pub(crate) fn prepare(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Removes a file. It is no error if another process was quicker.
pub(crate) fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Names the folder in an error, which the system's own message does not.
pub(crate) fn naming(folder: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", folder.display()))
}
