//! `learned/SERVER.json`. Generation reads it, and never removes it: it can't be made again from a catalog.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolbind_codegen::learn::{DATA_FORMAT, Learned};

use super::{Change, Error, Sdk, changes, stored};

/// Read before the rest, since a newer `data` section may have any shape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    data_format: Option<u64>,
}

#[derive(Serialize)]
struct File {
    format: u64,
    #[serde(flatten)]
    learned: Learned,
}

impl Sdk {
    /// The shapes that are known of a server's results.
    pub fn learned(&self, server: &str) -> Result<Learned, Error> {
        let path = self.dir.join(path_of(server));
        let mut learned = stored::read(&path)?.map(|text| parse(&path, &text)).transpose()?.unwrap_or_default();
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
            let file = json!(File { format: stored::FORMAT, learned: self.learned(server)? });
            all.extend(changes::of_own_file(&self.dir, &path_of(server), format!("{file:#}\n"))?);
        }
        Ok(all)
    }
}

fn parse(path: &Path, text: &str) -> Result<Learned, Error> {
    let help = "restore the file, or delete it and run `toolbind learn` again";
    if let Some(format) = stored::parse::<Header>(path, text, help)?.data_format.filter(|it| *it > DATA_FORMAT) {
        let problem = format!("has data of format {format}, and this toolbind reads format {DATA_FORMAT}");
        return Err(Error::invalid(path, problem, "upgrade toolbind"));
    }
    stored::parse(path, text, help)
}

fn path_of(server: &str) -> String {
    format!("learned/{server}.json")
}
