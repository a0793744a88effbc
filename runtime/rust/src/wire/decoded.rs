//! Caches the decoded values of nested unions.
//!
//! Each variant of a union decodes the whole value, so without a cache each level of a recursive union would multiply
//! the work. The cache is thread-local because serde passes no state from one type to the next.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

/// A result that took fewer attempts than this is cheaper to decode again than to cache.
const ATTEMPTS_WORTH_KEEPING: u64 = 32;

thread_local! {
    static DECODED: RefCell<Decoded> = RefCell::default();
}

#[derive(Default)]
struct Decoded {
    open_unions: usize,
    attempts: u64,
    /// Keyed by type and JSON text, not by address, since each variant works on its own copy of a value. Cleared when
    /// the outermost union is done.
    results: HashMap<TypeId, HashMap<String, Box<dyn Any>>>,
}

/// The decoding of one union.
#[derive(Debug)]
pub(super) struct Visit {
    attempts_before: u64,
}

impl Visit {
    pub fn start() -> Self {
        DECODED.with_borrow_mut(|decoded| {
            decoded.open_unions += 1;
            Self { attempts_before: decoded.attempts }
        })
    }

    pub fn recall<T: Clone + 'static>(&self, value: &Value) -> Option<T> {
        DECODED.with_borrow(|decoded| {
            decoded.results.get(&TypeId::of::<T>())?.get(&value.to_string())?.downcast_ref::<T>().cloned()
        })
    }

    pub fn count_attempt(&self) {
        DECODED.with_borrow_mut(|decoded| decoded.attempts += 1);
    }

    pub fn finish<T: Clone + 'static>(self, value: Value, decode: impl FnOnce(Value) -> T) -> T {
        let is_worth_keeping = DECODED.with_borrow(|decoded| {
            decoded.open_unions > 1 && decoded.attempts - self.attempts_before >= ATTEMPTS_WORTH_KEEPING
        });
        let text = is_worth_keeping.then(|| value.to_string());
        let result = decode(value);
        if let Some(text) = text {
            let kept = Box::new(result.clone());
            DECODED.with_borrow_mut(|decoded| decoded.results.entry(TypeId::of::<T>()).or_default().insert(text, kept));
        }
        result
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        DECODED.with_borrow_mut(|decoded| {
            decoded.open_unions -= 1;
            if decoded.open_unions == 0 {
                decoded.results.clear();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::DECODED;
    use crate::wire;

    #[derive(Debug, Clone, PartialEq)]
    enum Node {
        Quote(Quote),
        List(List),
        Unlisted(Value),
    }
    wire::union!(Node => Quote, List);

    #[derive(Debug, Clone, PartialEq)]
    struct Quote {
        content: Vec<Node>,
        author: String,
    }
    wire::object!(Quote => required content, required author);

    #[derive(Debug, Clone, PartialEq)]
    struct List {
        content: Vec<Node>,
        style: String,
    }
    wire::object!(List => required content, required style);

    #[test]
    fn a_recursive_union_takes_a_few_attempts_for_each_level() {
        let (mut value, mut expected) = (json!(7), Node::Unlisted(json!(7)));
        for level in 1..=40 {
            value = json!({ "content": [value], "style": level.to_string() });
            expected = Node::List(List { content: vec![expected], style: level.to_string() });
            let before = DECODED.with_borrow(|decoded| decoded.attempts);
            assert_eq!(serde_json::from_value::<Node>(value.clone()).unwrap(), expected);
            DECODED.with_borrow(|decoded| {
                assert!(decoded.attempts - before <= 64 + 2 * level, "{} attempts", decoded.attempts - before);
                assert!(decoded.results.is_empty());
            });
        }
    }
}
