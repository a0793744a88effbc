//! Writes files so that a kill or a loss of power leaves the old one or the new, and nobody else can read a copy.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// On Unix, the folders that this creates are closed to other users, and so is `folder` if it was there.
pub(super) fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Where the next content of `file` waits. It is in the same folder, since only there is a rename sure to work.
pub(super) fn staged(file: &Path) -> PathBuf {
    file.with_file_name(format!(".{}.toolbind-new", file.file_name().unwrap_or_default().to_string_lossy()))
}

/// Writes the next content of `file` beside it, for only the user to read.
pub(super) fn stage(file: &Path, content: &[u8]) -> io::Result<File> {
    let path = staged(file);
    remove(&path)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut staged = options.write(true).create_new(true).open(path)?;
    staged.write_all(content)?;
    staged.sync_all()?;
    Ok(staged)
}

/// Like [`stage`], but with the owner, group and mode that `file` has.
pub(super) fn stage_alike(file: &Path, content: &[u8]) -> io::Result<()> {
    let old = fs::metadata(file)?;
    let staged = stage(file, content)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let new = staged.metadata()?;
        if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
            fchown(&staged, Some(old.uid()), Some(old.gid()))?;
        }
    }
    staged.set_permissions(old.permissions())
}

/// Puts the staged content in the place of `file`.
pub(super) fn commit(file: &Path) -> io::Result<()> {
    fs::rename(staged(file), file)?;
    // This keeps renames in order if the power fails. Not every system can flush a folder, and the rename is done.
    let _ = file.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(())
}

pub(super) fn write_private(file: &Path, text: &str) -> io::Result<()> {
    stage(file, text.as_bytes())?;
    commit(file)
}

/// It is no error if there is no such file.
pub(super) fn remove(file: &Path) -> io::Result<()> {
    if file.symlink_metadata().is_ok() { fs::remove_file(file) } else { Ok(()) }
}
