//! A path of this program that still works after a package runner has cleared its cache.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::disk;
use crate::Error;

/// Folders that are cleared without notice, or that an upgrade renames: those of npx, pnpm, bun, uv, pipx and Homebrew.
const PASSING_FOLDERS: [&str; 10] =
    ["_npx", "npm-cache", "dlx", ".pnpm", ".cache", "cache", "Cache", "Caches", "archive-v0", "Cellar"];
/// How the temporary folders of `bunx` and `yarn dlx` start.
const PASSING_PREFIXES: [&str; 2] = ["bunx-", "xfs-"];

/// The program that entries name.
#[derive(Clone)]
pub(super) struct Binary {
    pub path: PathBuf,
    /// The running program, if it must first be copied to `path`.
    pub source: Option<PathBuf>,
    /// Whether the user started it through a package runner, and so may have no `toolbind` on their PATH.
    pub is_copy: bool,
}

impl Binary {
    pub(super) fn find(state: &Path) -> Result<Self, Error> {
        let running = env::current_exe().map_err(|error| Error::io("toolbind".as_ref(), "located", &error))?;
        let copy = state.join("bin").join(format!("toolbind{}", env::consts::EXE_SUFFIX));
        if running == copy || lasts(&running) {
            return Ok(Self { path: running, source: None, is_copy: false });
        }
        let bytes = fs::read(&running).map_err(|error| Error::io(&running, "read", &error))?;
        let is_current = fs::read(&copy).is_ok_and(|old| old == bytes);
        Ok(Self { path: copy, source: (!is_current).then_some(running), is_copy: true })
    }

    /// Makes the copy, if one is needed. A `serve` that runs the old copy goes on undisturbed.
    pub(super) fn install(&self) -> Result<(), Error> {
        let Some(source) = &self.source else { return Ok(()) };
        self.copy(source).map_err(|error| Error::io(&self.path, "written", &error))
    }

    fn copy(&self, source: &Path) -> io::Result<()> {
        disk::make_private_folder(self.path.parent().unwrap_or(&self.path))?;
        let staged = disk::stage(&self.path, &fs::read(source)?)?;
        #[cfg(unix)]
        staged.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        drop(staged);
        // Windows can rename a running program, but not replace it.
        if cfg!(windows) && self.path.exists() {
            let aside = self.path.with_extension("old");
            disk::remove(&aside)?;
            fs::rename(&self.path, aside)?;
        }
        disk::commit(&self.path)
    }
}

fn lasts(program: &Path) -> bool {
    let is_passing =
        |name: &str| PASSING_FOLDERS.contains(&name) || PASSING_PREFIXES.iter().any(|start| name.starts_with(start));
    // A cache that the user has moved can have any name, but those of uv and pipx mark themselves.
    let is_marked = |folder: &Path| folder.join("CACHEDIR.TAG").is_file() && !folder.join(".rustc_info.json").is_file();
    let is_environment = |folder: &Path| folder.join("pyvenv.cfg").is_file();
    !program.iter().filter_map(|name| name.to_str()).any(is_passing)
        // Cargo's target folder and Python's environments bear the same mark, but nothing clears them unasked.
        && !program.ancestors().any(|folder| is_marked(folder) && !is_environment(folder))
}
