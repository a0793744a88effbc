//! Macros that implement serde's traits for a generated type, from a list of its members.
//!
//! The type parameters are named `__S` and `__D` so that they can't clash with a type name that came from a server.

/// Implements serde's traits for a struct. Each entry names a method of `Reader`, then the field, then its
/// JSON key if that differs: `Search => required query, optional type_ = "type", maybe limit as numbers, rest extra`.
#[doc(hidden)]
#[macro_export]
macro_rules! __object {
    ($name:ident => $($mode:ident $field:ident $(= $key:literal)? $(as $numbers:ident)?),*) => {
        impl $crate::wire::TakesInto for $name {}

        impl $crate::wire::Fields for $name {
            fn fields(&self) -> ::std::boxed::Box<[$crate::wire::Field<'_>]> {
                ::std::boxed::Box::new([$(
                    $($crate::wire::Field::key($key),)?
                    $($crate::wire::Field::$numbers(&self.$field),)?
                    $crate::wire::Field::$mode(stringify!($field), &self.$field)
                ),*])
            }
        }

        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                $crate::wire::write_object(self, serializer)
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                $crate::wire::Reader::read(deserializer, |_fields| {
                    Some(Self {$(
                        $field: $crate::__field!($mode _fields $(.key($key))? $(.$numbers())? .$mode(stringify!($field)))
                    ),*})
                })
            }
        }
    };
}

/// Like `object!`, and it also implements `Debug` and `PartialEq`. Crates from older releases derive those two,
/// and use `object!` itself.
#[doc(hidden)]
#[macro_export]
macro_rules! __input {
    ($name:ident => $($fields:tt)*) => {
        $crate::__object!($name => $($fields)*);

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $crate::wire::debug_fields(stringify!($name), self, f)
            }
        }

        impl ::std::cmp::PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                $crate::wire::equal_fields(self, other)
            }
        }
    };
}

/// Returns early if a required field could not be read. `?` would take longer to type-check.
#[doc(hidden)]
#[macro_export]
macro_rules! __field {
    (required $($read:tt)*) => { match $($read)* { Some(value) => value, None => return None } };
    ($mode:ident $($read:tt)*) => { $($read)* };
}

/// Implements serde's traits for a union. Each entry is a variant, with any fields whose value is fixed:
/// `Shape => Circle("kind" = "circle"), Number as numbers`.
#[doc(hidden)]
#[macro_export]
macro_rules! __union {
    ($name:ident => $($variant:ident $(($($key:literal = $tag:literal),*))? $(as $numbers:ident)?),*) => {
        impl $crate::wire::TakesInto for $name {}

        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                match self {
                    $(Self::$variant(value) => $crate::__union!(@write $($numbers)?)(value, serializer),)*
                    Self::Unlisted(value) => $crate::serde::Serialize::serialize(value, serializer),
                }
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                let mut union = $crate::wire::Union::read(deserializer)?;
                $(union.variant(Self::$variant, &[$($(($key, $tag)),*)?]);)*
                Ok(union.or(Self::Unlisted))
            }
        }
    };
    (@write) => { $crate::serde::Serialize::serialize };
    (@write numbers) => { $crate::wire::write_numbers };
}

/// Implements `as_str`, `From<&str>`, `FromStr`, `Display` and serde's traits for an enum of strings:
/// `Detail => Concise = "concise", Full = "full"`.
#[doc(hidden)]
#[macro_export]
macro_rules! __string_enum {
    ($name:ident => $($variant:ident = $value:literal),*) => {
        impl $crate::wire::TakesInto for $name {}

        impl $name {
            /// The value on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $value,)*
                    Self::Unlisted(value) => value,
                }
            }
        }

        impl From<&str> for $name {
            fn from(value: &str) -> Self {
                match value {
                    $($value => Self::$variant,)*
                    _ => Self::Unlisted(String::from(value)),
                }
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = ::std::convert::Infallible;

            fn from_str(value: &str) -> Result<Self, ::std::convert::Infallible> {
                Ok(Self::from(value))
            }
        }

        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(&self, serializer: __S) -> Result<__S::Ok, __S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(deserializer: __D) -> Result<Self, __D::Error> {
                $crate::wire::read_string(deserializer)
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
