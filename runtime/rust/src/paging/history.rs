//! Detects pages that repeat or overlap earlier ones. It keeps item hashes for only a few pages, however long the list.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use serde_json::Value;

use super::values::plain;

/// Pages made of one repeated value, such as all zeros, can really be equal to the first page. Allow this many in a
/// row.
const MAX_UNIFORM_PAGES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    Latest,
    Earlier,
}

pub(super) struct Overlap {
    /// How many items at the start of this page were at the end of the last.
    pub length: usize,
    /// The items have ids, so equal items are really the same item.
    pub have_ids: bool,
}

#[derive(Default)]
pub(super) struct PageHistory {
    /// How many pages in a row have been the same as the one before.
    pub same_in_a_row: i128,
    hasher: RandomState,
    cursors: HashSet<u64>,
    first: Vec<u64>,
    /// The latest of pages 2, 4, 8 and so on. Comparing with it detects a cycle that does not include the first page.
    landmark: Vec<u64>,
    pages: usize,
    latest: Vec<u64>,
    before_latest: Vec<u64>,
    uniform_pages: usize,
}

impl PageHistory {
    /// Records a cursor, and returns whether it is new.
    pub fn is_new_cursor(&mut self, cursor: &Value) -> bool {
        self.cursors.insert(self.hasher.hash_one(cursor))
    }

    /// For paging by cursor: records a page, and returns whether the server has gone back to the first page.
    pub fn restarts(&mut self, items: &[Value]) -> bool {
        if items.is_empty() {
            return false;
        }
        let keys = items.iter().map(|item| self.hasher.hash_one(item));
        if self.first.is_empty() {
            self.first = keys.collect();
            return false;
        }
        let is_same = keys.eq(self.first.iter().copied());
        self.uniform_pages = if is_same { self.uniform_pages + 1 } else { MAX_UNIFORM_PAGES };
        is_same && (distinct(&self.first) > 1 || self.uniform_pages > MAX_UNIFORM_PAGES)
    }

    /// For paging by page number or offset: records a page, and returns which earlier page it repeats, if any.
    pub fn repeats(&mut self, items: &[Value]) -> Option<Repeat> {
        let keys = items.iter().map(|item| self.hasher.hash_one(item)).collect();
        self.before_latest = std::mem::replace(&mut self.latest, keys);
        if items.is_empty() {
            return None;
        }
        let is_earlier = self.latest == self.first || (self.latest == self.landmark && distinct(&self.latest) > 1);
        self.pages += 1;
        if self.pages == 1 {
            self.first.clone_from(&self.latest);
        } else if self.pages.is_power_of_two() {
            self.landmark.clone_from(&self.latest);
        }
        self.same_in_a_row = if self.latest == self.before_latest { self.same_in_a_row + 1 } else { 0 };
        if self.same_in_a_row > 0 { Some(Repeat::Latest) } else { is_earlier.then_some(Repeat::Earlier) }
    }

    /// How the page last given to `repeats` overlaps the one before it. `None` if either page has duplicates of its
    /// own, since equal items then prove nothing.
    pub fn overlap(&self, items: &[Value]) -> Option<Overlap> {
        let (before, keys) = (&self.before_latest, &self.latest);
        let tail = &before[before.iter().position(|key| Some(key) == keys.first())?..];
        if !keys.starts_with(tail) || distinct(before) < before.len() || distinct(keys) < keys.len() {
            return None;
        }
        Some(Overlap { length: tail.len(), have_ids: has_id(items.first()?) })
    }
}

pub(super) fn has_id(item: &Value) -> bool {
    item.as_object().into_iter().flatten().any(|(key, _)| matches!(&*plain(key), "id" | "uuid" | "key"))
}

fn distinct(keys: &[u64]) -> usize {
    keys.iter().collect::<HashSet<_>>().len()
}
