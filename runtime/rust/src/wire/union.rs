//! Picks the variant of a union that keeps the most of a value.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::decoded::Visit;
use super::numbers::make_whole;
use crate::shape::pointer_step;

/// A value that is being tried against each variant of `T`.
#[derive(Debug)]
pub struct Union<T> {
    value: Value,
    /// The variants that decode, each with the JSON pointers of the data that it would lose or change.
    candidates: Vec<(T, BTreeSet<String>)>,
    /// The cached result, if an equal value has been decoded before.
    known: Option<T>,
    visit: Visit,
}

impl<T: Serialize + Clone + 'static> Union<T> {
    /// Reads the value.
    pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        make_whole(&mut value);
        let visit = Visit::start();
        Ok(Self { known: visit.recall(&value), value, candidates: Vec::new(), visit })
    }

    /// Tries a variant, unless one of its constant fields differs or an earlier variant fits exactly.
    pub fn variant<V: DeserializeOwned>(&mut self, wrap: fn(V) -> T, tags: &[(&str, &str)]) {
        let settled = self.known.is_some() || self.candidates.last().is_some_and(|(_, lost)| lost.is_empty());
        if settled || tags.iter().any(|(key, tag)| self.value.get(key).is_some_and(|found| found != tag)) {
            return;
        }
        self.visit.count_attempt();
        if let Ok(candidate) = V::deserialize(&self.value).map(wrap)
            && let Ok(kept) = serde_json::to_value(&candidate)
            // Serde would also fill a struct from an array.
            && kept.is_array() == self.value.is_array()
        {
            let mut lost = BTreeSet::new();
            find_differences(&self.value, &kept, "", &mut lost);
            self.candidates.push((candidate, lost));
        }
    }

    /// Picks the first variant that loses only what all the others lose too, such as a field that the server has added.
    /// If there is none, wraps the raw value with `unlisted`.
    pub fn or(mut self, unlisted: fn(Value) -> T) -> T {
        if let Some(known) = self.known {
            return known;
        }
        let is_lost_in = |place: &str, lost: &BTreeSet<String>| {
            lost.contains(place) || place.match_indices('/').any(|(at, _)| lost.contains(&place[..at]))
        };
        let best = self.candidates.iter().position(|(_, lost)| {
            self.candidates.iter().all(|(_, other)| lost.iter().all(|place| is_lost_in(place, other)))
        });
        self.visit.finish(self.value, |value| match best {
            Some(best) => self.candidates.swap_remove(best).0,
            None => unlisted(value),
        })
    }
}

fn find_differences(sent: &Value, kept: &Value, place: &str, found: &mut BTreeSet<String>) {
    match (sent, kept) {
        _ if sent == kept => {}
        (Value::Object(sent), Value::Object(kept)) => {
            for key in sent.keys().chain(kept.keys().filter(|key| !sent.contains_key(*key))) {
                let place = format!("{place}{}", pointer_step(key));
                match sent.get(key).zip(kept.get(key)) {
                    Some((sent, kept)) => find_differences(sent, kept, &place, found),
                    None => drop(found.insert(place)),
                }
            }
        }
        (Value::Array(sent), Value::Array(kept)) if sent.len() == kept.len() => {
            for (at, (sent, kept)) in sent.iter().zip(kept).enumerate() {
                find_differences(sent, kept, &format!("{place}/{at}"), found);
            }
        }
        _ => drop(found.insert(place.to_owned())),
    }
}
