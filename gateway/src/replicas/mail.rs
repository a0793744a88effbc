//! Messages between replicas, over the store's channels.
//!
//! A channel keeps nothing, so no stale request is delivered later, but a message is lost if its replica is not
//! listening. So each subscription has a number, which is the replica's heartbeat. While that number stays the same,
//! the replica has missed nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use redis::aio::{PubSubSink, PubSubStream};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::keys;
use super::store::{GRACE, REPLY_TIMEOUT, RETRY_PAUSE, Store, Unavailable, patiently};
use crate::serve::Cancellation;

pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const HEARTBEAT_LIFE: Duration = Duration::from_secs(7);
/// A larger message goes by key, since the store disconnects a subscriber that is some megabytes behind.
const CHANNEL_BYTES: usize = 64 << 10;
const PARCEL_LIFE: Duration = Duration::from_secs(60);

/// A request and its reply have the same `id`. They are read apart from the message, so that one which can't be read
/// is still answered.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Request {
        id: String,
        from: String,
        request: Box<RawValue>,
    },
    Reply {
        id: String,
        reply: Box<RawValue>,
    },
    /// Nobody waits for the reply any more.
    Abandon {
        id: String,
    },
    /// A host cancelled a request that the replica which it told does not have.
    Cancel(Cancellation),
    /// The real message is under the key of this parcel.
    Parcel(String),
}

pub(super) struct Mailbox {
    pub store: Arc<Store>,
    pub replica_id: String,
    /// The number of this replica's subscription, or why it has none.
    subscription: watch::Sender<Result<u64, Unavailable>>,
}

impl Mailbox {
    pub fn new(store: Arc<Store>) -> Self {
        let subscription = watch::Sender::new(Err(Unavailable::down("not connected yet")));
        Self { store, replica_id: new_id(), subscription }
    }

    pub async fn send(&self, channel: &str, message: &Message) -> Result<(), Unavailable> {
        let mut text = to_json(message)?;
        if text.len() > CHANNEL_BYTES {
            let id = new_id();
            // Not in the same pipeline: if the store is full and refuses the parcel, nobody must be told of it.
            self.store.query::<()>(redis::pipe().set_ex(keys::parcel(&id), text, PARCEL_LIFE.as_secs())).await?;
            text = to_json(&Message::Parcel(id))?;
        }
        self.store.query(redis::pipe().publish(channel, text)).await
    }

    /// The number of this replica's subscription.
    pub async fn own_subscription(&self) -> Result<u64, Unavailable> {
        patiently(|| std::future::ready(self.subscription.borrow().clone())).await
    }

    /// The number of another replica's subscription, or `None` if it has had none for [`GRACE`].
    pub async fn subscription_of(&self, replica_id: &str) -> Result<Option<u64>, Unavailable> {
        // A replica that was killed has lost its connection at once. One that hangs keeps it, but its heartbeat expires.
        let mut commands = redis::pipe();
        commands.get(keys::heartbeat(replica_id)).cmd("PUBSUB").arg("NUMSUB").arg(keys::inbox(replica_id));
        // Count the tries, not the time, so that an outage of the store is not held against the replica.
        for _ in 0..GRACE.as_millis() / RETRY_PAUSE.as_millis() {
            let (number, (_, listeners)): (Option<u64>, (String, usize)) =
                patiently(|| self.store.query(&commands)).await?;
            if number.is_some() && listeners > 0 {
                return Ok(number);
            }
            sleep(RETRY_PAUSE).await;
        }
        Ok(None)
    }

    /// Gives each message for this replica to `receive`, and subscribes again after each failure.
    pub async fn listen(&self, receive: impl Fn(Message)) {
        let mut has_warned = false;
        for number in 0..u64::MAX {
            let Err(why) = self.listen_once(number, &receive).await;
            let was_listening = self.subscription.borrow().is_ok();
            has_warned &= !was_listening;
            // The store warns of an outage itself.
            if !why.is_outage() && !std::mem::replace(&mut has_warned, true) {
                self.store.warn(&format!("does not pass messages between replicas: {why}"));
            }
            self.subscription.send_modify(|subscription| *subscription = Err(why));
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn listen_once(&self, number: u64, receive: &impl Fn(Message)) -> Result<Infallible, Unavailable> {
        let channels = [keys::inbox(&self.replica_id), keys::everyone()];
        let (sink, stream) = self.store.subscribe(&channels).await?.split();
        tokio::select! {
            failure = self.beat(number, sink) => failure,
            failure = self.read(stream, receive) => failure,
        }
    }

    async fn beat(&self, number: u64, mut sink: PubSubSink) -> Result<Infallible, Unavailable> {
        let mut commands = redis::pipe();
        commands.set_ex(keys::heartbeat(&self.replica_id), number, HEARTBEAT_LIFE.as_secs());
        loop {
            self.store.query::<()>(&commands).await?;
            self.subscription.send_modify(|subscription| *subscription = Ok(number));
            sleep(HEARTBEAT_INTERVAL).await;
            // A connection that only listens would never notice that the network has dropped it.
            if !matches!(timeout(REPLY_TIMEOUT, sink.ping::<()>()).await, Ok(Ok(()))) {
                return Err(Unavailable::down("the connection was lost"));
            }
        }
    }

    async fn read(&self, mut stream: PubSubStream, receive: &impl Fn(Message)) -> Result<Infallible, Unavailable> {
        while let Some(published) = stream.next().await {
            let mut message = serde_json::from_slice(published.get_payload_bytes());
            if let Ok(Message::Parcel(id)) = &message {
                let key = keys::parcel(id);
                let (text,): (Option<String>,) = self.store.query(redis::pipe().get(&key).del(&key).ignore()).await?;
                // Failing gives the subscription a new number, which tells whoever waits that a message was lost.
                message = serde_json::from_str(&text.ok_or_else(|| Unavailable::refused("it lost a message"))?);
            }
            match message {
                Ok(message) => receive(message),
                Err(_) => self.store.warn("passed on a message that is not from a replica of this version"),
            }
        }
        Err(Unavailable::down("the connection was lost"))
    }
}

pub(super) fn new_id() -> String {
    Uuid::new_v4().simple().to_string()
}

fn to_json(message: &Message) -> Result<String, Unavailable> {
    serde_json::to_string(message).map_err(|error| Unavailable::refused(error.to_string()))
}
