//! Reads and writes a struct with one method call for each field, which compiles much faster than serde's derive.
//!
//! `Reader` and `Writer` remember the first error, so generated code need not check for one after each field.

use std::collections::BTreeMap;
use std::mem::take;

use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value};

use super::Maybe;
use super::numbers::{Numbers, Whole, make_whole};

/// Writes the fields of a struct as a map.
pub struct Writer<S: Serializer> {
    map: Result<S::SerializeMap, S::Error>,
    numbers: bool,
}

impl<S: Serializer> Writer<S> {
    /// Starts the map.
    pub fn new(serializer: S) -> Self {
        Self { map: serializer.serialize_map(None), numbers: false }
    }

    /// Says that the next field holds numbers, and checks that they can be sent.
    pub fn numbers(&mut self, field: &str, numbers: &dyn Numbers) -> &mut Self {
        if let Some(fault) = numbers.fault() {
            self.map = Err(ser::Error::custom(format!("`{field}` was given {fault}")));
        }
        self.numbers = true;
        self
    }

    /// Writes a field that is always there.
    pub fn required<T: Serialize>(&mut self, key: &str, value: &T) {
        let numbers = take(&mut self.numbers);
        let Ok(map) = &mut self.map else { return };
        let written = if numbers { map.serialize_entry(key, &Whole(value)) } else { map.serialize_entry(key, value) };
        if let Err(error) = written {
            self.map = Err(error);
        }
    }

    /// Writes a field unless it is `None`.
    pub fn optional<T: Serialize>(&mut self, key: &str, value: &Option<T>) {
        match value {
            Some(value) => self.required(key, value),
            None => self.numbers = false,
        }
    }

    /// Like `optional`, for a type such as `Value` that can itself hold null.
    pub fn optional_json<T: Serialize>(&mut self, key: &str, value: &Option<T>) {
        self.optional(key, value);
    }

    /// Writes a field unless it is absent.
    pub fn maybe<T: Serialize>(&mut self, key: &str, value: &Maybe<T>) {
        self.optional(key, &(!value.is_absent()).then_some(value));
    }

    /// Writes the keys that have no field.
    pub fn rest<T: Serialize>(&mut self, _field: &str, entries: &BTreeMap<String, T>) {
        let numbers = self.numbers;
        for (key, value) in entries {
            self.numbers = numbers;
            self.required(key, value);
        }
    }

    /// Ends the map.
    pub fn end(self) -> Result<S::Ok, S::Error> {
        self.map?.end()
    }
}

/// Takes the fields of a struct out of a map.
#[derive(Debug)]
pub struct Reader {
    entries: Map<String, Value>,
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
        let mut reader = Self { entries, numbers: false, fault: None };
        match (build(&mut reader), reader.fault) {
            (Some(value), None) => Ok(value),
            (_, fault) => Err(de::Error::custom(fault.unwrap_or_default())),
        }
    }

    /// Says that the next field holds numbers.
    pub fn numbers(&mut self) -> &mut Self {
        self.numbers = true;
        self
    }

    /// Takes a field that must be there.
    pub fn required<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        if !self.entries.contains_key(key) {
            self.fault.get_or_insert_with(|| format!("missing field `{key}`"));
        }
        self.optional_json(key)
    }

    /// Takes an optional field, treating null as absent.
    pub fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        self.maybe(key).into_option()
    }

    /// Takes an optional field whose type, such as `Value`, can itself hold null.
    pub fn optional_json<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        let value = self.take(key)?;
        T::deserialize(&value).map_err(|error| self.fault = Some(format!("in `{key}`: {error}"))).ok()
    }

    /// Takes a field that may be absent or null.
    pub fn maybe<T: DeserializeOwned>(&mut self, key: &str) -> Maybe<T> {
        self.optional_json(key).unwrap_or_default()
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
