//! Counts the messages that a stdio host has yet to read, so that no more work is taken from one that reads none.

use tokio::sync::watch;

const MOST_UNWRITTEN: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Backlog(watch::Sender<usize>);

/// A message that counts until this is dropped.
pub(crate) struct Unwritten(Backlog);

impl Backlog {
    pub fn add(&self) -> Unwritten {
        self.0.send_modify(|count| *count += 1);
        Unwritten(self.clone())
    }

    pub async fn has_room(&self) {
        // It can't fail while `self` holds the sender.
        let _ = self.0.subscribe().wait_for(|count| *count < MOST_UNWRITTEN).await;
    }
}

impl Drop for Unwritten {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count -= 1);
    }
}
