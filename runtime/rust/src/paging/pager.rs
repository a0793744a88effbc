//! Decides, from each reply, where its items are and what to ask for next. It never guesses at an end.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use serde_json::{Map, Value, json};

use super::{
    page::{Page, integer, is_end},
    position::Position,
    spec::{Conventions, Paging, Style},
};
use crate::shape::type_name;

/// No server cuts its pages shorter than this unless it is asked to.
const SMALLEST_DEFAULT_PAGE: i64 = 5;
const FAILED: &str = "the reply reports an error in place of items";
const POINTER_TO_FILL_IN: &str = "/PATH/IN/THE/REPLY";

/// Why paging can't go on, and the `paging` setting that could help.
pub(super) struct Stuck {
    pub cause: String,
    pub entry: Value,
}

impl Stuck {
    pub fn new(cause: impl Into<String>, entry: Value) -> Self {
        Self { cause: cause.into(), entry }
    }
}

pub(super) struct Step {
    /// The pointer to the page's items, if it has any that were asked for.
    pub items: Option<String>,
    pub goes_on: Result<bool, Stuck>,
}

pub(super) struct Pager {
    /// The arguments for the next page.
    pub arguments: Map<String, Value>,
    paging: Paging,
    position: Position,
    wants_items: bool,
    /// The items before the next page, if that is known.
    count: Option<i64>,
    /// The last page reached the reply's total, and the next is asked for only to make sure.
    making_sure: bool,
    found_items: Option<String>,
    seen_cursors: HashSet<u64>,
    last_items: Option<u64>,
    hasher: RandomState,
}

impl Pager {
    pub fn new(paging: Paging, arguments: Map<String, Value>, wants_items: bool) -> Self {
        let has_cursor = paging.or_cursor.as_ref().is_some_and(|name| Position::new(name).get(&arguments).is_some());
        let paging = if has_cursor { paging.by_cursor() } else { paging };
        let mut pager = Self {
            position: Position::new(&paging.argument),
            arguments,
            paging,
            wants_items,
            count: None,
            making_sure: false,
            found_items: None,
            seen_cursors: HashSet::new(),
            last_items: None,
            hasher: RandomState::new(),
        };
        let first = pager.paging.first.or((pager.paging.style == Style::Offset).then_some(0));
        pager.count = match (pager.paging.style, pager.position.get(&pager.arguments).cloned()) {
            (Style::Cursor, Some(cursor)) => {
                pager.seen_cursors.insert(pager.hasher.hash_one(cursor));
                None
            }
            (Style::Cursor, None) => Some(0),
            // Sent outright: without it, some servers give everything, and then page 2 all the same.
            (_, None) => {
                first.into_iter().for_each(|first| pager.set_position(first.into()));
                Some(0)
            }
            (Style::Page, Some(page)) => (integer(&page) == first).then_some(0),
            (Style::Offset, Some(offset)) => {
                integer(&offset).zip(first).map(|(offset, first)| offset.saturating_sub(first))
            }
        };
        pager
    }

    /// Takes in the reply to the current arguments; `None` stands for several content blocks.
    pub fn read(&mut self, reply: Option<&Value>, conventions: &Conventions) -> Result<Step, Stuck> {
        let Some(value) = reply.filter(|value| value.is_object() || value.is_array()) else {
            let found =
                reply.map_or(
                    "several content blocks",
                    |value| if value.is_string() { "plain text" } else { type_name(value) },
                );
            return Err(Stuck::new(
                format!("the reply is {found}, not a JSON page, so call the tool page by page and turn its paging off"),
                json!(false),
            ));
        };
        let page = Page::new(value, conventions);
        self.prefer_cursor(&page, conventions);
        let pointer = match self.find_items(&page) {
            Err(_) if !self.wants_items && self.paging.style == Style::Cursor && !self.is_no_page(&page) => {
                self.count = None;
                None
            }
            found => found?,
        };
        let items = pointer.as_deref().and_then(|pointer| page.at(pointer)?.as_array()).map_or(&[][..], Vec::as_slice);
        if self.paging.style != Style::Cursor {
            let fingerprint = Some(self.hasher.hash_one(items));
            if std::mem::replace(&mut self.last_items, fingerprint) == fingerprint {
                let ignored = self.stuck(
                    format!("the server gave the same page twice, so it seems to ignore `{}`", self.paging.argument),
                    "argument",
                    "NAME",
                );
                return if self.making_sure { Ok(Step { items: None, goes_on: Ok(false) }) } else { Err(ignored) };
            }
        }
        let length = items.len() as i64;
        self.count = self.count.map(|count| count.saturating_add(length));
        let more = self
            .paging
            .more
            .as_deref()
            .map_or_else(|| page.says_more(), |more| Some(page.at(more).is_some_and(|flag| !is_end(flag))));
        let goes_on = match (more, self.paging.style) {
            (Some(false), _) => Ok(false),
            (_, Style::Cursor) => self.next_cursor(&page, conventions, more.is_some()),
            _ => self.next_number(&page, length, more.is_some()),
        };
        Ok(Step { items: pointer, goes_on })
    }

    /// Whether a reply without items is an error, or has neither the list of earlier pages nor a paging field.
    fn is_no_page(&self, page: &Page<'_>) -> bool {
        let has_cursor = match &self.paging.next {
            Some(next) => page.at(next).is_some(),
            None => !page.cursors(&self.position.name).is_empty(),
        };
        let is_bare = page.arrays().is_empty() && !has_cursor && page.says_more().is_none();
        page.reports_failure() || (self.found_items.is_some() && is_bare)
    }

    /// A tool that takes both a number and a cursor goes on by the cursor, if it gives one.
    fn prefer_cursor(&mut self, page: &Page<'_>, conventions: &Conventions) {
        let Some(position) = self.paging.or_cursor.as_deref().map(Position::new) else { return };
        let fields = page.cursors(&position.name);
        let mut cursors = fields.iter().filter_map(|field| field.cursor(&position.name, conventions));
        if cursors.any(|cursor| cursor.is_string() && cursor != "" && integer(&cursor).is_none()) {
            self.position.set(&mut self.arguments, None);
            (self.paging, self.position) = (self.paging.by_cursor(), position);
        }
    }

    /// `None` for a page that leaves out its empty list.
    fn find_items(&mut self, page: &Page<'_>) -> Result<Option<String>, Stuck> {
        let arrays = page.arrays();
        let known =
            self.paging.items.clone().or_else(|| {
                self.found_items.clone().filter(|found| arrays.is_empty() || arrays.contains(&found.as_str()))
            });
        let stuck = |cause: String, pointer: &str| Err(self.stuck(cause, "items", pointer));
        if arrays.is_empty() && page.reports_failure() && known.as_deref().and_then(|known| page.at(known)).is_none() {
            return stuck(FAILED.to_owned(), POINTER_TO_FILL_IN);
        }
        let pointer = match (known, arrays.as_slice()) {
            (Some(known), _) => match page.at(&known) {
                Some(Value::Array(_)) => Some(known),
                None | Some(Value::Null)
                    if page.value.is_object()
                        && (self.paging.items.is_some() || page.is_empty_page(&self.position.name)) =>
                {
                    None
                }
                _ => return stuck(format!("the reply has no array at `{known}`"), POINTER_TO_FILL_IN),
            },
            (None, [only]) => Some((*only).to_owned()),
            (None, []) if page.is_empty_page(&self.position.name) => None,
            (None, []) => return stuck("the reply has no array of items".to_owned(), POINTER_TO_FILL_IN),
            (None, [first, ..]) => {
                return stuck(format!("the items could be at any of `{}`", arrays.join("`, `")), first);
            }
        };
        let is_empty = pointer.as_deref().and_then(|pointer| page.at(pointer)?.as_array()).is_none_or(Vec::is_empty);
        if is_empty && page.reports_failure() {
            return stuck(FAILED.to_owned(), POINTER_TO_FILL_IN);
        }
        self.found_items = pointer.clone().or(self.found_items.take());
        Ok(pointer)
    }

    fn next_cursor(&mut self, page: &Page<'_>, conventions: &Conventions, says_more: bool) -> Result<bool, Stuck> {
        let stuck = |cause: &str, pointer: &str| Err(self.stuck(cause, "next", pointer));
        let no_way_on = "the reply shows that there is more, but not how to get it";
        let argument = self.position.name.clone();
        let cursor = if let Some(next) = &self.paging.next {
            page.at(next).cloned().unwrap_or_default()
        } else {
            let fields = page.cursors(&argument);
            let open: Vec<_> = fields.iter().filter(|field| !is_end(field.value)).collect();
            match (open.first(), page.unknown_cursor()) {
                (Some(first), _) if open.iter().any(|other| other.value != first.value) => {
                    return stuck("the reply has several cursors", &first.pointer);
                }
                (Some(first), _) => match first.cursor(&argument, conventions) {
                    Some(cursor) => cursor,
                    None => return stuck(no_way_on, POINTER_TO_FILL_IN),
                },
                (None, _) if !fields.is_empty() => Value::Null,
                (None, Some(unknown)) => return stuck(&format!("the reply's `{unknown}` may be a cursor"), unknown),
                (None, None) if self.count.zip(page.total()).is_some_and(|(count, total)| count < total) => {
                    return stuck(no_way_on, POINTER_TO_FILL_IN);
                }
                (None, None) if page.value.as_array().is_some_and(|items| !items.is_empty()) => {
                    return stuck(
                        "the reply is a bare array, which has no cursor and does not show whether there is more",
                        "/-/FIELD",
                    );
                }
                (None, None) => Value::Null,
            }
        };
        match cursor {
            _ if is_end(&cursor) && says_more => stuck(no_way_on, page.unknown_cursor().unwrap_or(POINTER_TO_FILL_IN)),
            _ if is_end(&cursor) => Ok(false),
            _ if self.seen_cursors.contains(&self.hasher.hash_one(&cursor)) => {
                stuck("the server repeated a cursor, so the pages would never end", POINTER_TO_FILL_IN)
            }
            cursor => {
                self.seen_cursors.insert(self.hasher.hash_one(&cursor));
                self.set_position(cursor);
                Ok(true)
            }
        }
    }

    fn next_number(&mut self, page: &Page<'_>, length: i64, says_more: bool) -> Result<bool, Stuck> {
        let is_page = self.paging.style == Style::Page;
        let link =
            self.paging.next.as_deref().map_or_else(|| page.link(), |next| Some(page.at(next).unwrap_or(&Value::Null)));
        if link.is_some_and(is_end) && !says_more {
            return Ok(false);
        }
        let sent = self.position.get(&self.arguments).and_then(integer);
        if sent.is_none() {
            self.paging.first = page.page_number();
        }
        let current = sent.or(self.paging.first);
        let pages_left = page
            .page_count()
            .zip(current.zip(self.paging.first))
            .filter(|_| is_page)
            .map(|(pages, (current, first))| current.saturating_sub(first) < pages - 1);
        if !says_more
            && link.is_none()
            && pages_left != Some(true)
            && (pages_left == Some(false) || self.is_at_the_end(page, length)?)
        {
            return Ok(false);
        }
        let told = link.and_then(integer).filter(|next| {
            current.is_none_or(|current| *next > current)
                && (is_page || self.paging.next.is_some() || page.page_number().is_none())
        });
        let step = if is_page { 1 } else { length };
        let next = told.or(current.map(|current| current.saturating_add(step)));
        let next =
            next.ok_or_else(|| self.stuck("nothing says whether the first page is number 0 or 1", "first", 1))?;
        self.set_position(next.into());
        Ok(true)
    }

    /// Judges by the number of items alone. A short page is no sign, since a server may filter after it cuts.
    fn is_at_the_end(&mut self, page: &Page<'_>, length: i64) -> Result<bool, Stuck> {
        let remaining = self.count.zip(page.total()).map(|(count, total)| total.saturating_sub(count));
        if length == 0 {
            let cause = "the page is empty, but the reply's total shows that there is more";
            return if remaining.is_some_and(|left| left > 0) {
                Err(self.stuck(cause, "more", POINTER_TO_FILL_IN))
            } else {
                Ok(true)
            };
        }
        // Some servers' `total` counts just this page, so a page that may be full proves nothing.
        let may_be_full = length >= SMALLEST_DEFAULT_PAGE
            || self
                .arguments
                .iter()
                .any(|(name, value)| *name != self.position.keys[0] && integer(value) == Some(length));
        self.making_sure = remaining == Some(0) && page.total() == Some(length) && may_be_full;
        Ok(remaining == Some(0) && !self.making_sure)
    }

    fn set_position(&mut self, position: Value) {
        let position = if self.paging.as_text && position.is_number() { position.to_string().into() } else { position };
        self.position.set(&mut self.arguments, Some(position));
    }

    /// The tool's current setting, with the one field that would settle the matter.
    fn stuck(&self, cause: impl Into<String>, field: &str, value: impl Into<Value>) -> Stuck {
        let mut entry = json!(self.paging);
        entry[field] = value.into();
        Stuck::new(cause, entry)
    }
}
