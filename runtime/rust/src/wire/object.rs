//! Reads and writes a struct through a list of its fields, which compiles much faster than serde's derive.
//!
//! Type-checking a call to a generic function is most of that time. So writing makes no call for a field, and reading
//! makes one: `Reader` remembers the first error, and generated code need not check for one after each field.

use std::collections::BTreeMap;
use std::mem::take;

use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serializer, de, ser};
use serde_json::{Map, Value};

use super::Maybe;
use super::fields::{Field, FieldValue, Fields};
use super::numbers::make_whole;

/// Writes the fields of a struct as a map.
pub fn write_object<S: Serializer>(object: &dyn Fields, serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    let (mut next_key, mut next_numbers) = (None, None);
    for field in &object.fields() {
        let (name, value, is_present): (_, &dyn FieldValue, _) = match *field {
            Field::key(key) => {
                next_key = Some(key);
                continue;
            }
            Field::numbers(numbers) => {
                next_numbers = Some(numbers);
                continue;
            }
            Field::required(name, value) | Field::rest(name, value) => (name, value, true),
            Field::optional(name, value) | Field::optional_json(name, value) | Field::maybe(name, value) => {
                (name, value, value.is_present())
            }
        };
        let (key, numbers) = (next_key.take().unwrap_or(name), next_numbers.take());
        if !is_present {
            continue;
        }
        let mut value = value.to_json().map_err(ser::Error::custom)?;
        if let Some(numbers) = numbers {
            if let Some(fault) = numbers.fault() {
                return Err(ser::Error::custom(format!("`{name}` was given {fault}")));
            }
            make_whole(&mut value);
        }
        match (field, &value) {
            (Field::rest(..), Value::Object(entries)) => {
                entries.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
            }
            _ => map.serialize_entry(key, &value)?,
        }
    }
    map.end()
}

/// Takes the fields of a struct out of a map.
#[derive(Debug)]
pub struct Reader {
    entries: Map<String, Value>,
    /// The key of the next field, if that is not its name.
    key: Option<&'static str>,
    numbers: bool,
    fault: Option<String>,
}

impl Reader {
    /// Reads a map, from which `build` takes the fields. It gives `None` only after a field has failed.
    pub fn read<'de, T, D: Deserializer<'de>>(
        deserializer: D,
        build: fn(&mut Self) -> Option<T>,
    ) -> Result<T, D::Error> {
        let entries = match Value::deserialize(deserializer)? {
            Value::Object(entries) => entries,
            _ => return Err(de::Error::custom("expected an object")),
        };
        let mut reader = Self { entries, key: None, numbers: false, fault: None };
        match (build(&mut reader), reader.fault) {
            (Some(value), None) => Ok(value),
            (_, fault) => Err(de::Error::custom(fault.unwrap_or_default())),
        }
    }

    /// Says that the next field has this key, and not its name.
    pub fn key(&mut self, key: &'static str) -> &mut Self {
        self.key = Some(key);
        self
    }

    /// Says that the next field holds numbers.
    pub fn numbers(&mut self) -> &mut Self {
        self.numbers = true;
        self
    }

    /// Takes a field that must be there.
    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let key = self.key.take().unwrap_or(name);
        if !self.entries.contains_key(key) {
            self.fault.get_or_insert_with(|| format!("missing field `{key}`"));
        }
        self.optional_json(key)
    }

    /// Takes an optional field, treating null as absent.
    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        self.maybe(name).into_option()
    }

    /// Takes an optional field whose type, such as `Value`, can itself hold null.
    pub fn optional_json<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let key = self.key.take().unwrap_or(name);
        let value = self.take(key)?;
        T::deserialize(&value).map_err(|error| self.fault = Some(format!("in `{key}`: {error}"))).ok()
    }

    /// Takes a field that may be absent or null.
    pub fn maybe<T: DeserializeOwned>(&mut self, name: &str) -> Maybe<T> {
        self.optional_json(name).unwrap_or_default()
    }

    /// Takes the keys that no field has taken.
    pub fn rest<T: DeserializeOwned>(&mut self, _field: &str) -> BTreeMap<String, T> {
        let (numbers, keys): (_, Vec<_>) = (self.numbers, self.entries.keys().cloned().collect());
        let entries = keys.into_iter().filter_map(|key| {
            self.numbers = numbers;
            self.optional_json(&key).map(|value| (key, value))
        });
        entries.collect()
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        let numbers = take(&mut self.numbers);
        let mut value = self.entries.remove(key).filter(|_| self.fault.is_none())?;
        if numbers {
            make_whole(&mut value);
        }
        Some(value)
    }
}
