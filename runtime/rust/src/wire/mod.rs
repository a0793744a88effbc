//! Support for generated types and their builders. Most programs name only [`Maybe`].

mod decoded;
mod fields;
mod into_field;
mod macros;
mod maybe;
mod numbers;
mod object;
mod union;

use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::Value;

#[doc(hidden)]
pub use self::fields::{Field, Fields, debug_fields, equal_fields};
pub use self::into_field::IntoField;
#[doc(hidden)]
pub use self::into_field::{TakesInto, or_absent, or_none};
pub use self::maybe::Maybe;
#[doc(hidden)]
pub use self::numbers::{read_integers, write_numbers};
#[doc(hidden)]
pub use self::object::{Reader, write_object};
#[doc(hidden)]
pub use self::union::Union;
#[doc(hidden)]
pub use crate::{__input as input, __object as object, __string_enum as string_enum, __union as union};

/// In the type of a builder, says that a required field has been set.
#[derive(Debug)]
pub enum Set {}

/// In the type of a builder, says that a required field has not been set yet.
#[derive(Debug)]
pub enum Unset {}

/// Reads an optional field for which null is a value, not absence.
#[doc(hidden)]
pub fn read_present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Reads a field of a learned type. A value of another type than the samples had is `None`.
#[doc(hidden)]
pub fn read_learned<'de, T: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(Value::deserialize(deserializer)?).unwrap_or(None))
}

/// Reads an enum of strings.
#[doc(hidden)]
pub fn read_string<'de, T: for<'a> From<&'a str>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    String::deserialize(deserializer).map(|text| T::from(&text))
}
