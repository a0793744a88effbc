//! What the store holds of a run: enough to report its writes if its replica dies.
//!
//! A silent replica may only have lost the store, and still be running. So whoever reports a run first marks it as
//! given up, and the run's replica looks for that mark whenever it adds a write. Each does so in one transaction, so a
//! write is either in the report or never sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::keys;
use super::store::{Store, Unavailable};
use crate::runs::Token;

/// How long a record is kept after its last change.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const GIVEN_UP: &str = "givenUp";

/// The fields of the record's hash, with their values.
pub(super) type Fields = BTreeMap<String, String>;

/// A call that is not read-only.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Write {
    /// As `server.tool`.
    pub tool: String,
    /// The start of the arguments, as JSON, without secrets.
    pub arguments: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Ending {
    /// It is about to be sent, is under way, or ended without the tool's answer. So it may have run.
    Unknown,
    Ok,
    /// The tool ran, and reported a failure.
    ToolError,
    NotSent,
}

/// One field of a record.
pub(super) enum Entry<'a> {
    /// A token that was given out.
    Token(&'a Token),
    /// Writes are numbered from 0.
    Write(usize, &'a Write),
    /// How many writes there are, which shows if the store has lost one.
    WriteCount(usize),
    /// The script has ended.
    Finished { has_failed: bool },
}

impl Entry<'_> {
    pub fn into_field(self) -> (String, String) {
        match self {
            Self::Token(token) => (token_field(token), String::new()),
            Self::Write(number, write) => (write_field(number), serde_json::json!(write).to_string()),
            Self::WriteCount(count) => (WRITE_COUNT.to_owned(), count.to_string()),
            Self::Finished { has_failed } => (HAS_FAILED.to_owned(), has_failed.to_string()),
        }
    }
}

const WRITE_COUNT: &str = "writes";
const HAS_FAILED: &str = "hasFailed";

fn token_field(token: &Token) -> String {
    format!("token:{}", keys::digest(token.as_str()))
}

fn write_field(number: usize) -> String {
    format!("write:{number}")
}

/// A record as it was read.
pub(super) struct Contents(pub Fields);

impl Contents {
    pub fn has_token(&self, token: &Token) -> bool {
        self.0.contains_key(&token_field(token))
    }

    pub fn is_given_up(&self) -> bool {
        self.0.contains_key(GIVEN_UP)
    }

    /// `None` if the script had not ended.
    pub fn has_failed(&self) -> Option<bool> {
        self.0.get(HAS_FAILED)?.parse().ok()
    }

    /// The writes that can be read, in order, and whether they are all.
    pub fn writes(&self) -> (Vec<Write>, bool) {
        let read = |(field, json): (&String, &String)| {
            let number: usize = field.strip_prefix("write:")?.parse().ok()?;
            Some((number, serde_json::from_str(json).ok()?))
        };
        let writes: BTreeMap<usize, Write> = self.0.iter().filter_map(read).collect();
        let is_whole = self.0.get(WRITE_COUNT) == Some(&writes.len().to_string());
        (writes.into_values().collect(), is_whole)
    }
}

/// The state of a record after an addition.
pub(super) struct Added {
    pub is_given_up: bool,
    /// How many of the fields of the run's replica it has.
    pub field_count: usize,
}

pub(super) struct Record {
    pub store: Arc<Store>,
    key: String,
}

impl Record {
    pub fn new(store: Arc<Store>, replica_id: &str, run_id: &str) -> Self {
        Self { store, key: keys::run(replica_id, run_id) }
    }

    pub async fn add(&self, fields: &Fields) -> Result<Added, Unavailable> {
        let mut commands = self.change(fields.iter().map(|(field, value)| (field.as_str(), value.as_str())));
        commands.hexists(&self.key, GIVEN_UP).hlen(&self.key);
        let (is_given_up, length): (bool, usize) = self.store.query(&commands).await?;
        Ok(Added { is_given_up, field_count: length - usize::from(is_given_up) })
    }

    /// Empty if there is no record.
    pub async fn read(&self) -> Result<Contents, Unavailable> {
        let (fields,) = self.store.query(redis::pipe().hgetall(&self.key)).await?;
        Ok(Contents(fields))
    }

    /// Bars the run from sending any write that the returned contents lack.
    pub async fn give_up(&self) -> Result<Contents, Unavailable> {
        let (fields,) = self.store.query(self.change([(GIVEN_UP, "")]).hgetall(&self.key)).await?;
        Ok(Contents(fields))
    }

    /// The start of a transaction that sets `fields`.
    fn change<'a>(&self, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> redis::Pipeline {
        let mut commands = redis::pipe();
        commands.atomic();
        for (field, value) in fields {
            commands.hset(&self.key, field, value).ignore();
        }
        commands.cmd("EXPIRE").arg(&self.key).arg(KEPT_FOR.as_secs()).ignore();
        commands
    }
}
