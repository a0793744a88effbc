//! JSON pointers.

use jsonptr::Token;

/// The part of a pointer that leads to `key`.
pub(super) fn step(key: &str) -> String {
    format!("/{}", Token::new(key).encoded())
}

/// The keys that `pointer` passes through. Servers forget to escape a `~`, so such a key counts as it is written.
pub(super) fn keys(pointer: &str) -> impl Iterator<Item = String> {
    let decode = |key: &str| Token::from_encoded(key).map_or_else(|_| key.to_owned(), |key| key.decoded().into_owned());
    pointer.split('/').skip(1).map(decode)
}
