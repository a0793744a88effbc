//! Keeps numbers exact, and converts whole floats to integers. JSON Schema counts `7.0` as an integer, but some servers
//! accept only `7`.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

use super::Maybe;

/// A setter can't fail, so it stores this for an integer that is no `i64`, as it stores NaN for one that is no `f64`.
/// Writing either is an error. It is far from any real quantity, and is not `i64::MIN`, which programs do send.
const OUT_OF_RANGE: i64 = -9_223_372_036_854_770_001;

pub(super) fn exact_integer(value: impl TryInto<i64>) -> i64 {
    value.try_into().unwrap_or(OUT_OF_RANGE)
}

/// Past 2^53 a float holds only some integers. All are refused, so that a program does not work for just some ids.
pub(super) fn exact_float(value: impl TryInto<i64>) -> f64 {
    value.try_into().ok().filter(|whole| whole.unsigned_abs() <= 1 << 53).map_or(f64::NAN, |whole| whole as f64)
}

/// A number, or a collection of them.
pub trait Numbers {
    /// What it holds that must not be sent, if anything.
    fn fault(&self) -> Option<&'static str>;
}

impl Numbers for i64 {
    fn fault(&self) -> Option<&'static str> {
        (*self == OUT_OF_RANGE).then_some("an integer that does not fit in an i64")
    }
}

impl Numbers for f64 {
    fn fault(&self) -> Option<&'static str> {
        // serde_json would write null, which clears the field on many servers.
        (!self.is_finite()).then_some("NaN, an infinity, or an integer past 2^53, which an f64 would round")
    }
}

impl<T: Numbers> Numbers for Option<T> {
    fn fault(&self) -> Option<&'static str> {
        self.as_ref()?.fault()
    }
}

impl<T: Numbers> Numbers for Maybe<T> {
    fn fault(&self) -> Option<&'static str> {
        self.as_option()?.fault()
    }
}

impl<T: Numbers> Numbers for Vec<T> {
    fn fault(&self) -> Option<&'static str> {
        self.iter().find_map(T::fault)
    }
}

impl<T: Numbers> Numbers for BTreeMap<String, T> {
    fn fault(&self) -> Option<&'static str> {
        self.values().find_map(T::fault)
    }
}

/// Writes numbers, or collections of them, with whole floats as integers.
pub fn write_numbers<T: Serialize + Numbers, S: Serializer>(numbers: &T, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(fault) = numbers.fault() {
        return Err(ser::Error::custom(format!("a field was given {fault}")));
    }
    let mut value = serde_json::to_value(numbers).map_err(ser::Error::custom)?;
    make_whole(&mut value);
    value.serialize(serializer)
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
