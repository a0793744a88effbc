//! Converts whole floats to integers. JSON Schema counts `7.0` as an integer, but some servers accept only `7`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

/// Writes floats, or collections of them, with whole ones as integers.
pub fn write_numbers<T: Serialize, S: Serializer>(numbers: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut value = serde_json::to_value(numbers).map_err(ser::Error::custom)?;
    make_whole(&mut value);
    value.serialize(serializer)
}

/// A value that is written by [`write_numbers`].
pub(super) struct Numbers<'a, T>(pub &'a T);

impl<T: Serialize> Serialize for Numbers<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_numbers(self.0, serializer)
    }
}

/// Reads integers, or collections of them, that may be written as floats.
pub fn read_integers<'de, T: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    make_whole(&mut value);
    T::deserialize(value).map_err(de::Error::custom)
}

pub(super) fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let fits = |float: &f64| float.fract() == 0.0 && (i64::MIN as f64..i64::MAX as f64).contains(float);
            if let Some(whole) = number.as_f64().filter(fits) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(entries) => entries.values_mut().for_each(make_whole),
        _ => {}
    }
}
