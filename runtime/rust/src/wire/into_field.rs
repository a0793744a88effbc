//! What the setters of builders accept.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::Maybe;
use super::numbers::{exact_float, exact_integer};

/// A value that a builder's setter, or a `maybe_` setter, accepts for a field of type `T`.
///
/// | Field | Accepts |
/// |---|---|
/// | `String` | `&str`, `String`, `&String`, `Cow<str>` |
/// | `i64` | any integer |
/// | `f64` | any integer or float |
/// | `Vec<T>` | an array, slice, `Vec` or set of what `T` accepts |
/// | `BTreeMap<String, T>` | a map, or other pairs of a key and what `T` accepts |
/// | `Maybe<T>`, `Option<T>` | what `T` accepts, or `None` for null |
/// | any other `T` | whatever is `Into<T>` |
///
/// If a field can't hold an integer exactly, the call fails with `InvalidArguments`, and nothing is sent.
#[diagnostic::on_unimplemented(message = "a field of type `{T}` does not accept `{Self}`")]
pub trait IntoField<T> {
    /// The field's value.
    fn into_field(self) -> T;
}

/// A type whose fields accept whatever is `Into` it. Generated types are among these.
#[doc(hidden)]
pub trait TakesInto {}

impl TakesInto for () {}
impl TakesInto for bool {}
impl TakesInto for Value {}
impl<T> TakesInto for Box<T> {}

#[diagnostic::do_not_recommend]
impl<T: TakesInto, V: Into<T>> IntoField<T> for V {
    fn into_field(self) -> T {
        self.into()
    }
}

/// A value that a nullable field accepts as it is. Without this bound, the compiler could not tell it from an `Option`.
pub trait NotNull {}

impl<T: TakesInto> NotNull for T {}

macro_rules! scalars {
    ($($source:ty),* => $field:ty, $convert:expr) => {$(
        impl IntoField<$field> for $source {
            fn into_field(self) -> $field {
                $convert(self)
            }
        }
    )*};
}

scalars!(&str, String, &String, Cow<'_, str> => String, String::from);
scalars!(f32, f64 => f64, f64::from);
scalars!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize => i64, exact_integer);
scalars!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize => f64, exact_float);

macro_rules! not_null {
    ($($source:ty),*) => { $(impl NotNull for $source {})* };
}

not_null!(&str, String, &String, Cow<'_, str>, f32, f64);
not_null!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

// A list does not accept every `IntoIterator`, since `Option` is one: `None` would send an empty list, and clear it.
macro_rules! lists {
    ($([$($generics:tt)*] $source:ty => $items:expr;)*) => {$(
        impl<$($generics)*> NotNull for $source {}

        impl<T, $($generics)*> IntoField<Vec<T>> for $source where V: IntoField<T> {
            fn into_field(self) -> Vec<T> {
                $items(self).map(V::into_field).collect()
            }
        }
    )*};
}

lists! {
    [V] Vec<V> => IntoIterator::into_iter;
    [V, const N: usize] [V; N] => IntoIterator::into_iter;
    [V] BTreeSet<V> => IntoIterator::into_iter;
    [V, S] HashSet<V, S> => IntoIterator::into_iter;
    [V: Clone] &[V] => clones;
    [V: Clone] &Vec<V> => clones;
    [V: Clone, const N: usize] &[V; N] => clones;
    [V: Clone] &BTreeSet<V> => clones;
    [V: Clone, S] &HashSet<V, S> => clones;
}

fn clones<'a, V: Clone + 'a>(items: impl IntoIterator<Item = &'a V>) -> impl Iterator<Item = V> {
    items.into_iter().cloned()
}

impl<K, V> NotNull for BTreeMap<K, V> {}
impl<K, V, S> NotNull for HashMap<K, V, S> {}

#[diagnostic::do_not_recommend]
impl<T, K: Into<String>, V: IntoField<T>, Pairs> IntoField<BTreeMap<String, T>> for Pairs
where
    Pairs: NotNull + IntoIterator<Item = (K, V)>,
{
    fn into_field(self) -> BTreeMap<String, T> {
        self.into_iter().map(|(key, value)| (key.into(), value.into_field())).collect()
    }
}

#[diagnostic::do_not_recommend]
impl<T, V: NotNull + IntoField<T>> IntoField<Maybe<T>> for V {
    fn into_field(self) -> Maybe<T> {
        Maybe::Value(IntoField::<T>::into_field(self))
    }
}

#[diagnostic::do_not_recommend]
impl<T, V: NotNull + IntoField<T>> IntoField<Option<T>> for V {
    fn into_field(self) -> Option<T> {
        Some(IntoField::<T>::into_field(self))
    }
}

// These three take exactly `T`, so that a bare `None` or `Maybe::Null` needs no type.
impl<T> IntoField<Maybe<T>> for Maybe<T> {
    fn into_field(self) -> Self {
        self
    }
}

impl<T> IntoField<Maybe<T>> for Option<T> {
    fn into_field(self) -> Maybe<T> {
        self.into()
    }
}

impl<T> IntoField<Option<T>> for Option<T> {
    fn into_field(self) -> Self {
        self
    }
}

/// What a `maybe_` setter stores in an optional field.
pub fn or_none<T>(value: Option<impl IntoField<T>>) -> Option<T> {
    value.map(IntoField::into_field)
}

/// What a `maybe_` setter stores in a field that is optional and nullable.
pub fn or_absent<T>(value: Option<impl IntoField<T>>) -> Maybe<T> {
    or_none(value).map_or(Maybe::Absent, Maybe::Value)
}
