//! Keeps a server from before MCP 2026-07-28 up to date with the client's roots.
//!
//! Such a server asks for them by itself, after the handshake and after each change, and never says when they apply. A
//! call that overtook that exchange would run on the old roots, so calls are held back for a moment. A newer server
//! asks in the result of the call that needs them, and needs none of this.

use std::{sync::Arc, time::Duration};

use rmcp::{Peer, RoleClient, model::ClientNotification};
use tokio::{sync::watch, time::Instant};

use crate::{Root, Roots};

/// How long a server gets to ask after the handshake, and to apply an answer.
const MOMENT: Duration = Duration::from_millis(100);
/// How long a server that has asked before gets to ask again after a change.
const ASKING_AGAIN: Duration = Duration::from_secs(1);

pub(super) struct RootsFeed {
    roots: Roots,
    /// Subscribed before the handshake, so that a change during it is announced too.
    changes: watch::Receiver<Arc<[Root]>>,
    state: watch::Sender<State>,
}

struct State {
    /// What the server was given when it last asked.
    given: Option<Arc<[Root]>>,
    /// The latest roots that calls have been held back for.
    awaited: Arc<[Root]>,
    hold_until: Instant,
}

impl RootsFeed {
    pub fn new(roots: Roots) -> Self {
        let changes = roots.changes();
        let state = State { given: None, awaited: roots.current(), hold_until: Instant::now() };
        Self { roots, changes, state: watch::Sender::new(state) }
    }

    pub fn note_handshake(&self) {
        self.state.send_modify(|state| state.hold_until = Instant::now() + MOMENT);
    }

    /// The roots for a server that asks. Some ask in every call, so only roots that are new to it hold calls back.
    pub fn give(&self) -> Arc<[Root]> {
        let roots = self.roots.current();
        self.state.send_modify(|state| {
            if state.given.as_ref() != Some(&roots) {
                let hold_until = Instant::now() + MOMENT;
                *state = State { given: Some(roots.clone()), awaited: roots.clone(), hold_until };
            }
        });
        roots
    }

    /// Tells the server of each change, until the future is dropped.
    pub async fn announce_changes(self: Arc<Self>, peer: Peer<RoleClient>) {
        let mut changes = self.changes.clone();
        while changes.changed().await.is_ok() {
            self.note_change();
            // If the connection is lost, the server asks anew on the next one.
            let _ = peer.send_notification(ClientNotification::RootsListChangedNotification(Default::default())).await;
        }
    }

    /// Waits until the server can be expected to have applied the current roots.
    pub async fn until_applied(&self) {
        // The task that announces a change may not have run yet.
        self.note_change();
        let mut states = self.state.subscribe();
        // Roots that never stop changing must not hold a call for ever.
        let latest = Instant::now() + ASKING_AGAIN + MOMENT;
        loop {
            let until = states.borrow_and_update().hold_until.min(latest);
            if until <= Instant::now() {
                return;
            }
            let _ = tokio::time::timeout_at(until, states.changed()).await;
        }
    }

    fn note_change(&self) {
        let roots = self.roots.current();
        self.state.send_if_modified(|state| {
            let is_new = std::mem::replace(&mut state.awaited, roots.clone()) != roots;
            let will_ask = is_new && state.given.as_ref().is_some_and(|given| *given != roots);
            if will_ask {
                state.hold_until = Instant::now() + ASKING_AGAIN;
            }
            will_ask
        });
    }
}
