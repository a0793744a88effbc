//! Carries a host's request to the replica that holds its run, and the reply back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::oneshot;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::keys;
use super::mail::{HEARTBEAT_INTERVAL, Mailbox, Message, new_id};
use super::store::{Unavailable, patiently};
use crate::runs::{RunReply, RunRequest, Runs};
use crate::serve::{Cancellation, Cancellations};

pub(super) struct Relay {
    pub mailbox: Mailbox,
    /// This replica's requests that have no reply yet, by id.
    awaited: Mutex<HashMap<String, oneshot::Sender<Box<RawValue>>>>,
    /// Other replicas' requests that are being answered here, by id.
    answering: Mutex<HashMap<String, CancellationToken>>,
    tasks: TaskTracker,
}

/// Why a request has no reply.
pub(super) enum Failure {
    /// It never left this replica.
    NotSent(Unavailable),
    /// It may have reached the run.
    Unconfirmed(Unavailable),
    /// The run's replica has gone silent, before or after it got the request.
    HolderGone,
}

impl Relay {
    pub fn new(mailbox: Mailbox) -> Arc<Self> {
        Arc::new(Self { mailbox, awaited: Mutex::default(), answering: Mutex::default(), tasks: TaskTracker::new() })
    }

    /// Sends `request` at most once. Dropping the future drops the one that handles it at `holder`.
    pub async fn ask(self: &Arc<Self>, holder: &str, request: &RunRequest) -> Result<RunReply, Failure> {
        let request =
            to_raw_value(request).map_err(|error| Failure::NotSent(Unavailable::refused(error.to_string())))?;
        let theirs =
            self.mailbox.subscription_of(holder).await.map_err(Failure::NotSent)?.ok_or(Failure::HolderGone)?;
        let ours = self.mailbox.own_subscription().await.map_err(Failure::NotSent)?;
        let (id, (sender, reply)) = (new_id(), oneshot::channel());
        lock(&self.awaited).insert(id.clone(), sender);
        let _awaiting = Awaiting { relay: self, holder, id: id.clone() };
        let message = Message::Request { id, from: self.mailbox.replica_id.clone(), request };
        self.mailbox.send(&keys::inbox(holder), &message).await.map_err(Failure::Unconfirmed)?;
        tokio::select! {
            biased;
            Ok(reply) = reply => serde_json::from_str(reply.get())
                .map_err(|_| Failure::Unconfirmed(Unavailable::refused("the reply can't be read"))),
            failure = self.watch(holder, ours, theirs) => Err(failure),
        }
    }

    /// Resolves once a reply from `holder` may never come, since one of the two subscriptions has ended.
    async fn watch(&self, holder: &str, ours: u64, theirs: u64) -> Failure {
        loop {
            sleep(HEARTBEAT_INTERVAL).await;
            let why = match (self.mailbox.subscription_of(holder).await, self.mailbox.own_subscription().await) {
                (Ok(None), _) => return Failure::HolderGone,
                (Ok(Some(their_now)), Ok(our_now)) if (our_now, their_now) == (ours, theirs) => continue,
                (Err(why), _) | (_, Err(why)) => why,
                _ => Unavailable::down("a replica lost its connection for a moment"),
            };
            return Failure::Unconfirmed(why);
        }
    }

    /// Answers other replicas from `runs`, and exchanges hosts' cancellations with them.
    pub fn serve(self: &Arc<Self>, runs: Runs, cancellations: Arc<Cancellations>) {
        let relay = self.clone();
        cancellations.forward_to(move |cancellation: Cancellation| {
            relay.send_in_background(keys::everyone(), Message::Cancel(cancellation));
        });
        let relay = self.clone();
        self.mailbox.store.spawn(async move {
            relay.mailbox.listen(|message| relay.receive(message, &runs, &cancellations)).await;
        });
    }

    /// Lets the last replies and messages leave.
    pub async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn receive(self: &Arc<Self>, message: Message, runs: &Runs, cancellations: &Cancellations) {
        match message {
            Message::Request { id, from, request } => {
                let abandoned = CancellationToken::new();
                lock(&self.answering).insert(id.clone(), abandoned.clone());
                let (relay, runs) = (self.clone(), runs.clone());
                self.tasks.spawn(async move {
                    // The request comes first, so that it takes effect even if it has been abandoned already.
                    tokio::select! {
                        biased;
                        reply = handle(&runs, &request) => relay.reply(&from, &id, &reply).await,
                        () = abandoned.cancelled() => {}
                    }
                    lock(&relay.answering).remove(&id);
                });
            }
            Message::Reply { id, reply } => {
                if let Some(sender) = lock(&self.awaited).remove(&id) {
                    drop(sender.send(reply));
                }
            }
            Message::Abandon { id } => lock(&self.answering).get(&id).into_iter().for_each(CancellationToken::cancel),
            Message::Cancel(cancellation) => _ = cancellations.cancel(&cancellation),
            // The mailbox has opened the parcel, and nobody puts one inside another.
            Message::Parcel(_) => {}
        }
    }

    async fn reply(&self, to: &str, id: &str, reply: &RunReply) {
        if let Err(why) = self.try_reply(to, id, reply).await {
            // A full store refuses a large reply, and still passes on a short one. If this fails too, the heartbeat has
            // failed as well, and the other replica notices that.
            let text =
                format!("error: the run's reply could not pass through the store ({why}). Its calls may have run.");
            let _ = self.try_reply(to, id, &RunReply::error(text)).await;
        }
    }

    async fn try_reply(&self, to: &str, id: &str, reply: &RunReply) -> Result<(), Unavailable> {
        let reply = to_raw_value(reply).map_err(|error| Unavailable::refused(error.to_string()))?;
        let (channel, message) = (keys::inbox(to), Message::Reply { id: id.to_owned(), reply });
        patiently(|| self.mailbox.send(&channel, &message)).await
    }

    /// For a message that does no harm if it arrives twice, and whose sender can do nothing if it is lost.
    fn send_in_background(self: &Arc<Self>, channel: String, message: Message) {
        let relay = self.clone();
        self.tasks.spawn(async move { drop(patiently(|| relay.mailbox.send(&channel, &message)).await) });
    }
}

/// Tells the holder if a request is given up before its reply has come.
struct Awaiting<'a> {
    relay: &'a Arc<Relay>,
    holder: &'a str,
    id: String,
}

impl Drop for Awaiting<'_> {
    fn drop(&mut self) {
        if lock(&self.relay.awaited).remove(&self.id).is_some() {
            self.relay.send_in_background(keys::inbox(self.holder), Message::Abandon { id: self.id.clone() });
        }
    }
}

async fn handle(runs: &Runs, request: &RawValue) -> RunReply {
    match serde_json::from_str(request.get()) {
        Ok(request) => runs.handle(request).await,
        Err(_) => RunReply::error("error: the run's replica can't read this request, so the run is as it was."),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
