//! The list of a struct's fields. One list serves `Serialize`, `Debug` and `PartialEq`, where each derive would add code
//! for every field, and with it about a tenth to `cargo check`.

use std::any::Any;
use std::fmt::{self, Debug};

use serde::Serialize;
use serde_json::Value;

use super::Maybe;
use super::numbers::Numbers;

/// A struct that can list its fields. `object!` implements it.
pub trait Fields {
    /// In the order of their declaration.
    fn fields(&self) -> Box<[Field<'_>]>;
}

/// A field, with its name. The variants have the names of `Reader`'s methods, so that one word in a row of
/// `object!` picks both.
#[allow(non_camel_case_types)]
pub enum Field<'a> {
    /// Says that the next field has this key, and not its name.
    key(&'a str),
    /// Says that the next field holds these numbers, which are checked before they are sent.
    numbers(&'a dyn Numbers),
    /// A field that is always there.
    required(&'a str, &'a dyn FieldValue),
    /// A field that is left out if it is `None`.
    optional(&'a str, &'a dyn Optional),
    /// Like `optional`, for a type such as `Value` that can itself hold null.
    optional_json(&'a str, &'a dyn Optional),
    /// A field that is left out if it is absent.
    maybe(&'a str, &'a dyn Optional),
    /// The keys that have no field.
    rest(&'a str, &'a dyn FieldValue),
}

impl<'a> Field<'a> {
    /// `None` for an entry that only says something about the next field.
    fn name_and_value(&self) -> Option<(&'a str, &'a dyn FieldValue)> {
        match *self {
            Self::key(_) | Self::numbers(_) => None,
            Self::required(name, value) | Self::rest(name, value) => Some((name, value)),
            Self::optional(name, value) | Self::optional_json(name, value) | Self::maybe(name, value) => {
                Some((name, value))
            }
        }
    }
}

/// `Serialize`, `Debug` and `PartialEq`, in a form that can be `dyn`.
pub trait FieldValue: Debug + Any {
    /// The value as JSON.
    fn to_json(&self) -> serde_json::Result<Value>;

    /// Whether `other` has the same type and value.
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Serialize + Debug + PartialEq + Any> FieldValue for T {
    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// A field that may be left out.
pub trait Optional: FieldValue {
    /// Whether its key is written.
    fn is_present(&self) -> bool;
}

impl<T: Serialize + Debug + PartialEq + Any> Optional for Option<T> {
    fn is_present(&self) -> bool {
        self.is_some()
    }
}

impl<T: Serialize + Debug + PartialEq + Any> Optional for Maybe<T> {
    fn is_present(&self) -> bool {
        !self.is_absent()
    }
}

/// Prints a struct as `#[derive(Debug)]` does.
pub fn debug_fields(name: &str, object: &dyn Fields, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut printed = formatter.debug_struct(name);
    for (name, value) in object.fields().iter().filter_map(Field::name_and_value) {
        printed.field(name, value);
    }
    printed.finish()
}

/// Compares two values of one struct as `#[derive(PartialEq)]` does.
pub fn equal_fields(left: &dyn Fields, right: &dyn Fields) -> bool {
    let (left, right) = (left.fields(), right.fields());
    let mut pairs =
        left.iter().zip(&right).filter_map(|(left, right)| left.name_and_value().zip(right.name_and_value()));
    pairs.all(|((_, left), (_, right))| left.equals(right))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use crate::wire::{self, Maybe};

    macro_rules! search {
        ($(#[$derives:meta])?) => {
            $(#[$derives])?
            pub struct Search {
                pub query: String,
                pub type_: Option<f64>,
                pub cursor: super::Maybe<String>,
                pub extra: super::BTreeMap<String, bool>,
            }

            /// Each differs from the first in one field.
            pub fn samples() -> Vec<Search> {
                let plain = || Search { query: "a".into(), type_: None, cursor: super::Maybe::Absent, extra: [].into() };
                vec![
                    plain(),
                    Search { query: "b".into(), ..plain() },
                    Search { type_: Some(f64::NAN), ..plain() },
                    Search { cursor: super::Maybe::Null, ..plain() },
                    Search { extra: [("more".into(), true)].into(), ..plain() },
                ]
            }
        };
    }

    mod derived {
        search!(#[derive(Debug, PartialEq)]);
    }

    mod listed {
        search!();
        super::wire::input!(Search => required query, optional type_ = "type" as numbers, maybe cursor, rest extra);
    }

    #[test]
    fn a_struct_prints_and_compares_as_with_the_derives() {
        fn comparisons<T: PartialEq>(values: &[T]) -> Vec<bool> {
            values.iter().flat_map(|left| values.iter().map(move |right| left == right)).collect()
        }
        let (listed, derived) = (listed::samples(), derived::samples());
        assert_eq!(format!("{listed:?} {listed:#?}"), format!("{derived:?} {derived:#?}"));
        assert_eq!(comparisons(&listed), comparisons(&derived));
    }
}
