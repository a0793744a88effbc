//! A path of this program that still works after a package runner has cleared its cache.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::disk;
use crate::Error;

/// npx, `pnpm dlx`, `yarn dlx` and bunx run it from a `node_modules` in a cache. One in a project, or under one version
/// of Node, does not last either. Homebrew renames its folder in `Cellar` at each upgrade.
const PASSING_FOLDERS: [&str; 2] = ["node_modules", "Cellar"];
/// What marks the Python environments of `uv tool install` and `pipx install`, which stay until they are uninstalled.
const RECEIPTS: [&str; 2] = ["uv-receipt.toml", "pipx_metadata.json"];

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
    let real = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    if let Some(environment) = real.ancestors().nth(2).filter(|folder| folder.join("pyvenv.cfg").is_file()) {
        // `pipx run` writes a receipt too, but inside its cache. The environment itself always has the tag of a cache.
        let is_cached = environment.ancestors().skip(1).any(|folder| folder.join("CACHEDIR.TAG").is_file());
        return !is_cached && RECEIPTS.iter().any(|receipt| environment.join(receipt).is_file());
    }
    !real.iter().any(|name| PASSING_FOLDERS.iter().any(|passing| name == *passing))
}
