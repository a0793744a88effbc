//! Notes on a run that its reader must see. They don't count towards the output limit, so they have limits of their
//! own.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use toolbind_runtime::{Server, SessionMark};

const NOTES_OF_A_TOPIC: usize = 10;
const NOTE_BYTES: usize = 1000;
/// A layer's note may hold a link, which is of no use unless it is whole.
const LAYER_NOTE_BYTES: usize = 10_000;

/// Each topic has its own limit, so that many notes about one thing don't crowd out the only note about another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Arguments,
    /// The runtime's warnings, such as that a list shrank while it was paged.
    Calls,
    Layers,
    Worker,
}

/// Where a layer leaves [notes](crate::Outcome::notes) on a run, from [`Job::notebook`](crate::Job::notebook). Clones
/// write to the same run.
#[derive(Clone, Default)]
pub struct Notebook(pub(super) Notes);

impl Notebook {
    /// Adds a note, as one line of at most 10 kB. A run keeps the first ten that differ, and says so if there were more.
    pub fn add(&self, text: &str) {
        self.0.add(Topic::Layers, text);
    }
}

impl fmt::Debug for Notebook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notebook").finish_non_exhaustive()
    }
}

/// Clones add to one list.
#[derive(Clone, Default)]
pub(super) struct Notes(Arc<Mutex<Gathered>>);

#[derive(Default)]
struct Gathered {
    kept: Vec<(Topic, String)>,
    has_dropped: bool,
    /// The session that the run first met, by server.
    sessions: BTreeMap<String, SessionMark>,
}

impl Notes {
    /// Adds a note. Its text may come from a script or a server, so it is kept to one line and can't imitate a second
    /// message.
    pub fn add(&self, topic: Topic, text: &str) {
        let longest = if topic == Topic::Layers { LAYER_NOTE_BYTES } else { NOTE_BYTES };
        let start = &text[..text.floor_char_boundary(longest)];
        let note = start.replace(char::is_control, " ") + if start.len() < text.len() { "..." } else { "" };
        let mut gathered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if note.trim().is_empty() || gathered.kept.iter().any(|(_, kept)| *kept == note) {
            return;
        }
        if gathered.kept.iter().filter(|(other, _)| *other == topic).count() < NOTES_OF_A_TOPIC {
            gathered.kept.push((topic, note));
        } else {
            gathered.has_dropped = true;
        }
    }

    /// Remembers the server's current session, so that the outcome gets a note if it is replaced during the run.
    pub fn follow_session(&self, name: &str, server: &Server) {
        let mut gathered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        gathered.sessions.entry(name.to_owned()).or_insert_with(|| SessionMark::new(server));
    }

    pub fn to_vec(&self) -> Vec<String> {
        let gathered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let dropped = gathered.has_dropped.then(|| "more notes like these were left out".to_owned());
        let renewed = gathered.sessions.iter().filter(|(_, mark)| mark.was_renewed()).map(|(name, _)| {
            let name = name.replace(char::is_control, " ");
            format!("{name}: its session was lost, and renewed while the script ran; what the old one held, such as an open page or a transaction, is gone")
        });
        renewed.chain(gathered.kept.iter().map(|(_, note)| note.clone())).chain(dropped).collect()
    }
}
