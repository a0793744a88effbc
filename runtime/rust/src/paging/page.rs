//! Finds the paging fields of one reply.

use reqwest::Url;
use serde_json::Value;

use super::spec::{Conventions, plain};
use crate::shape::pointer_step;

/// Paging fields sit at the top of a reply, or a few objects down; never inside an item.
const MAX_DEPTH: usize = 3;

pub(super) struct Page<'a> {
    pub value: &'a Value,
    conventions: &'a Conventions,
    fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    name: String,
    pub pointer: String,
    pub value: &'a Value,
    may_be_items: bool,
}

impl<'a> Page<'a> {
    pub fn new(value: &'a Value, conventions: &'a Conventions) -> Self {
        let mut page = Self { value, conventions, fields: Vec::new() };
        page.collect(value, "", true, 1);
        page
    }

    fn collect(&mut self, object: &'a Value, parent: &str, may_be_items: bool, depth: usize) {
        for (key, value) in object.as_object().into_iter().flatten() {
            let (name, pointer) = (plain(key), format!("{parent}{}", pointer_step(key)));
            let may_be_items = may_be_items && !self.conventions.not_items.contains(&name);
            if depth < MAX_DEPTH {
                self.collect(value, &pointer, may_be_items, depth + 1);
            }
            self.fields.push(Field { name, pointer, value, may_be_items });
        }
    }

    /// The value at a JSON pointer, in which `-` is the last item of an array.
    pub fn at(&self, pointer: &str) -> Option<&'a Value> {
        pointer.split('/').skip(1).try_fold(self.value, |value, step| match (value, step) {
            (Value::Array(items), "-") => items.last(),
            _ => value.pointer(&format!("/{step}")),
        })
    }

    fn named<'s>(&'s self, names: &'s [String]) -> impl Iterator<Item = &'s Field<'a>> {
        self.fields
            .iter()
            .filter(|field| names.contains(&field.name) && !field.value.is_object() && !field.value.is_array())
    }

    /// The pointer of each array that could be the items.
    pub fn arrays(&self) -> Vec<&str> {
        if self.value.is_array() {
            return vec![""];
        }
        self.fields
            .iter()
            .filter(|field| field.may_be_items && field.value.is_array())
            .map(|field| field.pointer.as_str())
            .collect()
    }

    /// The fields with the best name for the next value of `argument`.
    pub fn cursors(&self, argument: &str) -> Vec<&Field<'a>> {
        let Conventions { next, maybe_next, link, .. } = self.conventions;
        let own = [format!("next{argument}"), argument.to_owned()];
        let ranks: [&[String]; 5] = [&own[..1], next, &own[1..], link, maybe_next];
        let with_name = |names: &[String]| -> Vec<&Field<'a>> {
            self.fields
                .iter()
                .filter(|field| {
                    names.contains(&field.name)
                        && matches!(field.value, Value::Null | Value::String(_) | Value::Number(_))
                })
                .collect()
        };
        ranks.into_iter().map(with_name).find(|fields| !fields.is_empty()).unwrap_or_default()
    }

    /// A field that looks like a way on, by a name that no list has.
    pub fn unknown_cursor(&self) -> Option<&str> {
        let has = |name: &str, words: &[String]| words.iter().any(|word| name.contains(word));
        let suspect = |field: &&Field<'a>| {
            has(&field.name, &self.conventions.cursor_words)
                && !has(&field.name, &self.conventions.not_forward_words)
                && (field.value.is_object() || field.value.as_str().is_some_and(|text| !text.is_empty()))
        };
        self.fields.iter().find(suspect).map(|field| field.pointer.as_str())
    }

    /// What a flag such as `has_more` or `isLast` says.
    pub fn says_more(&self) -> Option<bool> {
        let more = self.named(&self.conventions.more).filter_map(|field| field.value.as_bool());
        let not_last = self.named(&self.conventions.last).filter_map(|field| field.value.as_bool().map(|last| !last));
        more.chain(not_last).max()
    }

    pub fn link(&self) -> Option<&'a Value> {
        self.named(&self.conventions.link).map(|field| field.value).next()
    }

    pub fn total(&self) -> Option<i64> {
        self.number(&self.conventions.total)
    }

    pub fn page_count(&self) -> Option<i64> {
        self.number(&self.conventions.page_count)
    }

    pub fn page_number(&self) -> Option<i64> {
        self.number(&self.conventions.page)
    }

    fn number(&self, names: &[String]) -> Option<i64> {
        self.named(names).filter_map(|field| integer(field.value)).filter(|number| *number >= 0).max()
    }

    pub fn reports_failure(&self) -> bool {
        let at_top = |field: &&Field<'a>| field.pointer.rfind('/') == Some(0);
        let is_set = |value: &Value| !is_end(value) && value.as_array().is_none_or(|items| !items.is_empty());
        self.fields.iter().filter(at_top).any(|field| {
            (self.conventions.failure.contains(&field.name) && is_set(field.value))
                || (self.conventions.outcome.contains(&field.name) && field.value == "error")
        })
    }

    /// Some APIs leave out a list that is empty. Such a reply has nothing else, or has paging fields.
    pub fn is_empty_page(&self, argument: &str) -> bool {
        let has_markers = self.says_more().is_some() || self.total() == Some(0) || !self.cursors(argument).is_empty();
        let holds_data = self
            .fields
            .iter()
            .any(|field| field.may_be_items && field.value.as_object().is_some_and(|fields| !fields.is_empty()));
        self.fields.iter().all(|field| field.value.is_null()) || (has_markers && !holds_data)
    }
}

/// The ways in which a reply writes "no next page".
pub(super) fn is_end(next: &Value) -> bool {
    next.is_null() || next == "" || next == false || next == 0
}

pub(super) fn integer(value: &Value) -> Option<i64> {
    value
        .as_i64()
        .or_else(|| value.as_str()?.parse().ok())
        .or_else(|| value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

impl Field<'_> {
    /// The cursor itself; or, where this is a link to the next page, the value of `argument` in its query.
    pub fn cursor(&self, argument: &str, conventions: &Conventions) -> Option<Value> {
        let is_link = |text: &&str| {
            self.name != argument
                && conventions.link.contains(&self.name)
                && (text.contains("://") || text.contains('?'))
        };
        let Some(link) = self.value.as_str().filter(is_link) else { return Some(self.value.clone()) };
        let url = Url::parse("http://relative.invalid").and_then(|base| base.join(link)).ok()?;
        url.query_pairs().find(|(name, _)| plain(name) == argument).map(|(_, cursor)| cursor.into())
    }
}
