//! The connection to Redis or Valkey. It is made and mended in the background, so while the store is down, a command
//! fails at once.

use std::fmt;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use redis::aio::{MultiplexedConnection, PubSub};
use redis::{AsyncConnectionConfig, FromRedisValue, Pipeline, RedisError};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::address::Address;
use super::keys;
use crate::{Event, OnEvent};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
pub(super) const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(250);
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// How long a replica is given to connect again, before the store or that replica counts as lost.
pub(super) const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Store {
    address: Address,
    state: watch::Sender<State>,
    started: Once,
    /// Ends every task that works on the store.
    closed: CancellationToken,
    on_event: OnEvent,
}

#[derive(Clone)]
enum State {
    /// The first try has not ended.
    Connecting,
    Up {
        connection: MultiplexedConnection,
        number: u64,
    },
    Down(Unavailable),
}

/// Why the store did not do what was asked. The text holds no password.
#[derive(Clone)]
pub(super) struct Unavailable {
    reason: String,
    /// When the connection was lost, or `None` if the store answered with a refusal.
    down_since: Option<Instant>,
}

impl Store {
    /// It connects when it is first used.
    pub fn new(address: Address, closed: CancellationToken, on_event: OnEvent) -> Arc<Self> {
        Arc::new(Self { address, state: watch::Sender::new(State::Connecting), started: Once::new(), closed, on_event })
    }

    /// Runs `task` until the store is closed.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    pub async fn query<T: FromRedisValue>(self: &Arc<Self>, commands: &Pipeline) -> Result<T, Unavailable> {
        let (mut connection, number) = self.connection().await?;
        commands.query_async(&mut connection).await.map_err(|error| self.note_failure(number, &error))
    }

    /// A connection of its own that listens to `channels`.
    pub async fn subscribe(self: &Arc<Self>, channels: &[String]) -> Result<PubSub, Unavailable> {
        self.connection().await?;
        let subscribing = async {
            let mut subscription = self.address.client().get_async_pubsub().await?;
            subscription.subscribe(channels).await?;
            Ok::<_, RedisError>(subscription)
        };
        match timeout(CONNECT_TIMEOUT, subscribing).await {
            Ok(subscribed) => subscribed.map_err(|error| self.unavailable(&error)),
            Err(_) => Err(Unavailable::down("timed out")),
        }
    }

    /// Changes whenever the connection is made or lost.
    pub fn changes(&self) -> Changes {
        Changes(self.state.subscribe())
    }

    pub fn warn(&self, predicate: &str) {
        (self.on_event)(Event::Warning(&format!("the store at {} {predicate}", self.address)));
    }

    async fn connection(self: &Arc<Self>) -> Result<(MultiplexedConnection, u64), Unavailable> {
        self.started.call_once(|| self.spawn(self.clone().stay_connected()));
        let mut changes = self.changes();
        loop {
            let state = self.state.borrow().clone();
            match state {
                State::Up { connection, number } => return Ok((connection, number)),
                State::Down(why) => return Err(why),
                State::Connecting => {
                    let changed = self.closed.run_until_cancelled(changes.next()).await;
                    changed.ok_or_else(|| Unavailable::refused("toolbind is stopping"))?;
                }
            }
        }
    }

    async fn stay_connected(self: Arc<Self>) {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(REPLY_TIMEOUT));
        let mut has_warned = false;
        for number in 0..u64::MAX {
            let connecting = async {
                let mut connection =
                    self.address.client().get_multiplexed_async_connection_with_config(&config).await?;
                // This changes nothing, but a store that wants a password, or that only allows reads, refuses it.
                redis::cmd("DEL").arg(keys::never_set()).exec_async(&mut connection).await?;
                Ok::<_, RedisError>(connection)
            };
            let connected = match timeout(CONNECT_TIMEOUT, connecting).await {
                Ok(connected) => connected.map_err(|error| self.address.explain(&error)),
                Err(_) => Err("timed out".to_owned()),
            };
            match connected {
                Ok(connection) => {
                    self.state.send_replace(State::Up { connection, number });
                    if std::mem::take(&mut has_warned) {
                        self.warn("is back");
                    }
                    self.ping_until_down().await;
                }
                Err(reason) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        self.warn(&format!("is down, so only scripts that don't need it will work: {reason}"));
                    }
                    self.state.send_modify(|state| match state {
                        State::Down(why) => why.reason = reason,
                        _ => *state = State::Down(Unavailable::down(reason)),
                    });
                }
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn ping_until_down(self: &Arc<Self>) {
        let mut changes = self.changes();
        loop {
            let State::Up { mut connection, number } = self.state.borrow().clone() else { return };
            if timeout(PING_INTERVAL, changes.next()).await.is_err()
                && let Err(error) = redis::cmd("PING").exec_async(&mut connection).await
            {
                self.note_failure(number, &error);
            }
        }
    }

    /// Gives up the connection with that `number`, if the error shows that it is of no more use.
    fn note_failure(&self, number: u64, error: &RedisError) -> Unavailable {
        let why = self.unavailable(error);
        self.state.send_if_modified(|state| {
            let is_lost = why.is_outage() && matches!(state, State::Up { number: current, .. } if *current == number);
            if is_lost {
                *state = State::Down(why.clone());
            }
            is_lost
        });
        why
    }

    fn unavailable(&self, error: &RedisError) -> Unavailable {
        // A transaction's error repeats the refusal for each of its commands.
        let first_refusal = error.clone().into_server_errors().and_then(|refusals| refusals.first().cloned());
        let error = &first_refusal.map_or_else(|| error.clone(), |(_, refusal)| refusal.into());
        // After a failover, the old primary answers READONLY, and a new connection reaches the new one.
        let is_outage = error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY");
        let reason = self.address.explain(error);
        if is_outage { Unavailable::down(reason) } else { Unavailable::refused(reason) }
    }
}

pub(super) struct Changes(watch::Receiver<State>);

impl Changes {
    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}

impl Unavailable {
    pub fn down(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), down_since: Some(Instant::now()) }
    }

    pub fn refused(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), down_since: None }
    }

    pub fn is_outage(&self) -> bool {
        self.down_since.is_some()
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

/// Repeats `attempt` while an outage is younger than [`GRACE`], so that a restart of the store fails nothing. Once the
/// outage is older, it fails at once.
pub(super) async fn patiently<T, F>(attempt: impl Fn() -> F) -> Result<T, Unavailable>
where
    F: Future<Output = Result<T, Unavailable>>,
{
    let start = Instant::now();
    loop {
        match attempt().await {
            Err(Unavailable { down_since: Some(since), .. }) if since.min(start).elapsed() < GRACE => {}
            result => return result,
        }
        sleep(RETRY_PAUSE).await;
    }
}
