//! Serde support for generated types. Programs name only [`Maybe`].

mod maybe;
mod numbers;
mod union;

use serde::{Deserialize, Deserializer};

pub use self::maybe::Maybe;
#[doc(hidden)]
pub use self::numbers::{read_integers, write_numbers};
#[doc(hidden)]
pub use self::union::Union;
#[doc(hidden)]
pub use crate::__string_enum as string_enum;

/// Reads an optional field for which null is a value, not absence.
#[doc(hidden)]
pub fn read_present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Gives serde and `Display` to an enum that has `as_str` and `From<&str>`.
#[doc(hidden)]
#[macro_export]
macro_rules! __string_enum {
    ($name:ident) => {
        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                let text: String = $crate::serde::Deserialize::deserialize(deserializer)?;
                Ok(Self::from(text.as_str()))
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
