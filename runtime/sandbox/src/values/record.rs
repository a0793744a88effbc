//! What a store keeps: a value's JSON, with a format number and how to read it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    format: u64,
    pub encoding: Encoding,
    #[serde(borrow)]
    pub value: &'a RawValue,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Encoding {
    /// As `js/values/codec.js` writes it, with tags for what JSON lacks.
    Tagged,
    /// A script's result, as it would have been printed.
    Json,
}

/// Why a record can't be read.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unreadable {
    Newer,
    Damaged,
}

impl<'a> Record<'a> {
    pub fn write(encoding: Encoding, value: &'a RawValue) -> String {
        serde_json::to_string(&Self { format: FORMAT, encoding, value }).expect("a record has only string keys")
    }

    pub fn read(text: &'a str) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct AnyFormat {
            format: u64,
        }
        match serde_json::from_str::<Self>(text) {
            Ok(record) if record.format == FORMAT => Ok(record),
            _ if serde_json::from_str(text).is_ok_and(|it: AnyFormat| it.format > FORMAT) => Err(Unreadable::Newer),
            _ => Err(Unreadable::Damaged),
        }
    }
}
