//! Keeps the shapes that were learned of a server's results.

use std::sync::PoisonError;

use toolbind_codegen::learn::{DATA_FORMAT, Learned};

use super::ServerCache;

#[derive(Default)]
pub(super) struct KeptShapes {
    /// Fixed at the first save, so that a later login does not get the shapes that were seen under this one.
    file: Option<String>,
    /// What this process had learned when it last saved.
    saved: Learned,
}

impl ServerCache {
    /// What earlier processes have learned.
    pub fn shapes(&self) -> Learned {
        self.shapes_file().map(|file| self.read_shapes(&file)).unwrap_or_default()
    }

    /// Adds all that this process has `learned` to what the file has, since other processes may write it too.
    pub fn save_shapes(&self, learned: Learned) {
        let mut kept = self.shapes.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.saved == learned {
            return;
        }
        kept.file = kept.file.take().or_else(|| self.shapes_file());
        let Some(file) = &kept.file else { return };
        let _lock = self.folder.lock();
        let mut all = self.read_shapes(file);
        all.merge(learned.clone());
        self.folder.write(file, &all);
        kept.saved = learned;
    }

    /// The name has the number of the shapes' own format, so that two versions of toolbind never share the file.
    fn shapes_file(&self) -> Option<String> {
        Some(format!("{}.shapes-{DATA_FORMAT}.json", self.key.digest()?))
    }

    fn read_shapes(&self, file: &str) -> Learned {
        let stored = self.folder.read(file).and_then(|text| serde_json::from_str::<Learned>(&text).ok());
        stored.unwrap_or_default().in_passing()
    }
}
