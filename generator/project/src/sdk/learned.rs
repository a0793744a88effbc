//! `learned/SERVER.json`. Generation reads it, and never removes it: it can't be made again from a catalog.

use serde::Deserialize;
use serde_json::json;
use toolbind_codegen::learn::Learned;

use super::{Change, Error, Sdk, changes, stored};

#[derive(Deserialize)]
struct File {
    tools: Learned,
}

impl Sdk {
    /// The shapes that are known of a server's results.
    pub fn learned(&self, server: &str) -> Result<Learned, Error> {
        let path = self.dir.join(path_of(server));
        let help = "restore the file, or delete it and run `toolbind learn` again";
        let file = stored::read(&path)?.map(|text| stored::parse::<File>(&path, &text, help)).transpose()?;
        let mut learned = file.map(|file| file.tools).unwrap_or_default();
        learned.merge(self.new_samples.get(server).cloned().unwrap_or_default());
        Ok(learned)
    }

    /// Merges new shapes with those that the folder has.
    pub fn add_learned(&mut self, server: &str, learned: Learned) {
        self.new_samples.entry(server.to_owned()).or_default().merge(learned);
    }

    pub(super) fn learned_changes(&self) -> Result<Vec<Change>, Error> {
        let mut all = Vec::new();
        for server in self.new_samples.keys() {
            let file = json!({ "format": stored::FORMAT, "tools": self.learned(server)? });
            all.extend(changes::of_own_file(&self.dir, &path_of(server), format!("{file:#}\n"))?);
        }
        Ok(all)
    }
}

fn path_of(server: &str) -> String {
    format!("learned/{server}.json")
}
