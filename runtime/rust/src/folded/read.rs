//! Reads large JSON without building its tree. It accepts the same texts as reading a [`Value`] does.

use std::fmt;

use serde::{
    Deserializer, Serialize,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use super::{LARGE, fold};

/// A JSON-RPC message or a batch, in which a result's large `structuredContent` is folded.
pub(crate) fn read_message(text: &str) -> serde_json::Result<Value> {
    read(text, &["result", "structuredContent"])
}

/// A value, folded if it is large.
pub(crate) fn read_value(text: &str) -> serde_json::Result<Value> {
    read(text, &[])
}

fn read(text: &str, path: &[&str]) -> serde_json::Result<Value> {
    if text.len() <= LARGE {
        return serde_json::from_str(text);
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    match FoldAt(path).deserialize(&mut reader) {
        // A key on the path holds a scalar, so this is not a tool's result. Parse it the ordinary way.
        Err(error) if error.is_data() => serde_json::from_str(text),
        value => value.and_then(|value| reader.end().map(|()| value)),
    }
}

/// Parses JSON into a tree, but folds the value at this path of keys.
#[derive(Clone, Copy)]
struct FoldAt<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for FoldAt<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        if !self.0.is_empty() {
            return reader.deserialize_any(self);
        }
        let mut json = Vec::new();
        Compact(&mut json).deserialize(reader)?;
        String::from_utf8(json).map(fold).map_err(de::Error::custom)
    }
}

impl<'de> Visitor<'de> for FoldAt<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut batch: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| batch.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = object.next_key::<String>()? {
            let value = if key == self.0[0] { object.next_value_seed(Self(&self.0[1..])) } else { object.next_value() };
            fields.insert(key, value?);
        }
        Ok(Value::Object(fields))
    }
}

/// Copies JSON into a buffer in compact form, exactly as a `Value` would print it.
struct Compact<'a>(&'a mut Vec<u8>);

impl Compact<'_> {
    fn scalar<E: de::Error>(self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(self.0, &value).map_err(E::custom)
    }

    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Compact<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Compact<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Compact(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.0.push(b'{');
        while fields.next_key_seed(Compact(self.0))?.is_some() {
            self.0.push(b':');
            fields.next_value_seed(Compact(self.0))?;
            self.0.push(b',');
        }
        self.close(b'}');
        Ok(())
    }
}
