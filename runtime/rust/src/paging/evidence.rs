//! Gathers what a reply says about the list, from everywhere outside the items. It decides nothing.

use serde_json::Value;

use super::{
    cursor::{CursorSearch, Found, NextPosition, find_cursor, last_edge_cursor, unexplained},
    link::{address, parameter},
    page::{ELSEWHERE, Page, PlacedField, is_inside, nearest, parent_of},
    position::Position,
    spec::{Conventions, Names, Paging, Style},
    values::{flag, integer, integer_in, is_end, is_scalar, number, plain},
};

#[derive(Clone, Copy)]
pub(super) struct Claim<T> {
    pub value: T,
    /// The field is beside the list or in an envelope such as `meta`, not in an object that may describe something
    /// else.
    pub is_near: bool,
}

/// The value, unless its field is in an object that may describe something other than the list.
pub(super) fn near<T>(said: Option<Claim<T>>) -> Option<T> {
    said.filter(|said| said.is_near).map(|said| said.value)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Failure {
    Whole,
    /// A sign of failure that can come with a usable page, such as GraphQL's `errors`.
    Partial,
}

pub(super) struct Evidence {
    pub next: NextPosition,
    /// Whether there is more, by a flag or a link.
    pub more: Option<Claim<bool>>,
    pub total: Option<Claim<i128>>,
    /// The number of pages, and the name of the field that gave it.
    pub page_count: Option<(Claim<i128>, String)>,
    /// The reply's own page number or offset, whichever the tool takes.
    pub here: Option<Claim<i128>>,
    /// The page number or offset in the query of the reply's `self` link.
    pub self_number: Option<i128>,
    pub has_self_link: bool,
    /// The page number or offset in the query of the link to the last page.
    pub last_number: Option<i128>,
    /// How many items the server says that a page can hold.
    pub size: Option<i128>,
    pub failure: Option<Failure>,
    pub unexplained: Option<String>,
    pub is_bare_array: bool,
    /// The reply has SCIM's `startIndex` and `totalResults`. SCIM counts items from 1.
    pub is_scim: bool,
    /// The reply has other text around the page, which may say more than the page does.
    pub amid_prose: bool,
}

pub(super) fn gather(page: &Page<'_>, list: Option<&str>, paging: &Paging, search: &CursorSearch<'_>) -> Evidence {
    let conventions = page.conventions;
    let fields = page.around(list);
    let is_cursor = paging.style == Style::Cursor;
    let own_names = if paging.style == Style::Page { &conventions.page } else { &conventions.offset };
    let query_names = || [&search.position.query_names[..], &own_names[..]].concat();

    let links = if paging.next.is_none() { links_on(page, &fields, search.position) } else { Vec::new() };
    let mut next = match &paging.next {
        Some(pointer) => stated_next(page, &fields, pointer),
        None if is_cursor => find_cursor(page, &fields, search),
        None => next_number(page, &fields, &links, paging.style, &query_names()),
    };
    let more = match &paging.more {
        Some(pointer) => Some(Claim { value: page.at(pointer).is_some_and(|flag| !is_end(flag)), is_near: true }),
        None => says_more(page, &fields, &links, &next, is_cursor),
    };
    if let Some(list) = list
        && is_cursor
        && matches!(next, NextPosition::Absent)
        && more.is_some_and(|more| more.value)
    {
        next = last_edge_cursor(page, list);
    }

    let self_links = nearest(&fields, |field| field.name == "self" && field.is_near());
    let self_link = self_links.first().and_then(|field| field.value.as_str());
    let last_link = fields.iter().find(|field| !is_cursor && field.name == "last" && field.is_near());
    let last_link = last_link.and_then(|field| address(field.value).unwrap_or(field.value).as_str());
    let has = |name: &str| fields.iter().any(|field| field.name == name && field.distance == 0);
    Evidence {
        next,
        more,
        total: total(page, &fields),
        page_count: largest_field(&fields, |name| conventions.page_count.has(name))
            .map(|(said, name)| (said, name.to_owned())),
        here: if is_cursor { None } else { here(page, &fields, paging.style == Style::Page, own_names) },
        self_number: self_link.and_then(|url| integer_in(&parameter(url, &query_names())?)),
        has_self_link: self_link.is_some(),
        last_number: last_link.and_then(|url| integer_in(&parameter(url, &query_names())?)),
        size: near(largest(&fields, &conventions.size)).filter(|size| *size > 0),
        failure: failure(page, list),
        unexplained: if is_cursor { unexplained(page, &fields, search.position) } else { None },
        is_bare_array: !page.items_at(Some("")).is_empty(),
        is_scim: has("startindex") && has("totalresults"),
        amid_prose: false,
    }
}

fn stated_next(page: &Page<'_>, fields: &[PlacedField<'_>], pointer: &str) -> NextPosition {
    let Some(value) = page.at(pointer).filter(|value| !is_end(value)) else { return NextPosition::End };
    let distance = fields.iter().find(|field| field.pointer == pointer).map_or(ELSEWHERE, |field| field.distance);
    NextPosition::Found(Found { value: value.clone(), pointer: pointer.to_owned(), distance, is_from_link: false })
}

/// The nearest fields that name the next page, such as `next`, `next_offset` or `next: { offset }`.
fn links_on<'a>(page: &Page<'_>, fields: &[PlacedField<'a>], position: &'a Position) -> Vec<PlacedField<'a>> {
    let link = &page.conventions.link;
    let rename = |field: &PlacedField<'a>| {
        let is_own = field.name == position.name && link.has(&field.holder_name());
        PlacedField { name: if is_own { &position.next_name } else { field.name }, ..*field }
    };
    let renamed: Vec<_> = fields.iter().map(rename).collect();
    nearest(&renamed, |field| is_scalar(field.value) && (field.name == position.next_name || link.has(field.name)))
}

fn next_number(
    page: &Page<'_>,
    fields: &[PlacedField<'_>],
    links: &[PlacedField<'_>],
    style: Style,
    query_names: &[String],
) -> NextPosition {
    if !links.iter().any(PlacedField::is_near) {
        return NextPosition::Absent;
    }
    if links.iter().all(|field| is_end(field.value)) {
        return NextPosition::End;
    }
    // Use a number only if it is in the argument's unit: `next_page: 2` is not an offset, and `next_offset: 20` is not
    // a page number.
    let is_in_our_unit = |name: &str| match () {
        () if name.strip_prefix("next") == Some(query_names[0].as_str()) => true,
        () if ["offset", "start", "skip"].iter().any(|part| name.contains(part)) => style == Style::Offset,
        () => style == Style::Page || !(name.contains("page") || largest(fields, &page.conventions.page).is_some()),
    };
    let found = links.iter().filter(|field| !is_end(field.value)).find_map(|field| {
        let in_query = field.value.as_str().and_then(|url| integer_in(&parameter(url, query_names)?));
        let next = in_query.or(integer(field.value).filter(|_| is_in_our_unit(field.name)))?;
        Some(NextPosition::at(field, number(next), in_query.is_some()))
    });
    found.unwrap_or(NextPosition::Absent)
}

fn says_more(
    page: &Page<'_>,
    fields: &[PlacedField<'_>],
    links: &[PlacedField<'_>],
    next: &NextPosition,
    is_cursor: bool,
) -> Option<Claim<bool>> {
    let Conventions { more, last, .. } = page.conventions;
    // `last_page: true` marks the last page, but `last_page: 1` is a page number, so only booleans count there.
    let flags = nearest(fields, |field| {
        (more.has(field.name) && flag(field.value).is_some()) || (last.has(field.name) && field.value.is_boolean())
    });
    let is_more = |field: &PlacedField<'_>| flag(field.value) == Some(more.has(field.name));
    // A flag can overrule the cursor only if it is in the cursor's object, or at least as near to the list as the
    // cursor.
    let cursor = next.found().filter(|_| is_cursor);
    let is_with_list = |field: &&PlacedField<'_>| match cursor {
        None => field.is_near(),
        Some(cursor) => {
            field.parent == parent_of(&cursor.pointer) || (field.is_near() && field.distance <= cursor.distance)
        }
    };
    if let Some(value) = flags.iter().filter(is_with_list).map(is_more).max() {
        return Some(Claim { value, is_near: true });
    }

    // Once the cursor is empty, a number such as `next_page: 3` may just be this page plus one, so only a link still
    // shows that there is more.
    let has_cursor_ended = is_cursor && matches!(next, NextPosition::End);
    let is_open =
        |field: &PlacedField<'_>| !(is_end(field.value) || (has_cursor_ended && integer(field.value).is_some()));
    if links.iter().any(|field| field.is_near() && is_open(field)) {
        return Some(Claim { value: true, is_near: cursor.is_none() });
    }
    let value = flags.iter().map(is_more).max().or(links.iter().map(is_open).max())?;
    Some(Claim { value, is_near: false })
}

fn total(page: &Page<'_>, fields: &[PlacedField<'_>]) -> Option<Claim<i128>> {
    let Conventions { total, estimate_words, .. } = page.conventions;
    let marks: Vec<_> =
        fields.iter().filter(|field| *field.value == true && estimate_words.occurs_in(field.name)).collect();
    let exact: Vec<_> =
        fields.iter().copied().filter(|field| !marks.iter().any(|mark| mark.parent == field.parent)).collect();
    largest(&exact, total)
}

fn here(page: &Page<'_>, fields: &[PlacedField<'_>], is_page: bool, names: &Names) -> Option<Claim<i128>> {
    let Conventions { link, page_count, .. } = page.conventions;
    let mut own: Vec<_> = fields.iter().copied().filter(|field| !link.has(&field.holder_name())).collect();
    largest(&own, names).or_else(|| {
        // Spring calls the current page `number`. Trust that name only beside a page count such as `totalPages`.
        let counts: Vec<_> = fields.iter().filter(|field| is_page && page_count.has(field.name)).collect();
        own.retain(|field| counts.iter().any(|count| count.parent == field.parent));
        largest_field(&own, |name| name == "number").map(|(said, _)| said)
    })
}

/// Whether the reply reports a failure. Only fields of the objects that enclose the list count.
pub(super) fn failure(page: &Page<'_>, list: Option<&str>) -> Option<Failure> {
    let Conventions { failure: errors, outcome, success, failed_outcomes, .. } = page.conventions;
    let leads_to_list = |holder: &str| holder.is_empty() || list.is_some_and(|list| is_inside(list, holder));
    let mut found = None;
    for field in page.fields.iter().filter(|field| leads_to_list(field.parent())) {
        let (name, value) = (field.name.as_str(), field.value);
        let is_error = errors.has(name) && !says_no_error(page, value);
        if (success.has(name) && flag(value) == Some(false)) || (is_error && !name.ends_with('s')) {
            return Some(Failure::Whole);
        }
        // A field such as `status: "failed"` may describe a job whose log is being listed, so it is only a partial
        // failure.
        let is_bad_outcome = outcome.has(name)
            && (value.as_str().map(plain).is_some_and(|word| word == "error" || failed_outcomes.has(&word))
                || integer(value).is_some_and(|code| (400..600).contains(&code)));
        if is_error || is_bad_outcome {
            found = Some(Failure::Partial);
        }
    }
    found
}

/// Some APIs always send `error`, and fill it with `"0"` or `{ "code": "ok" }` when there is none.
fn says_no_error(page: &Page<'_>, error: &Value) -> bool {
    let Conventions { outcome, success, .. } = page.conventions;
    match error {
        Value::Array(items) => items.is_empty(),
        Value::Object(parts) => {
            // Many HTTP clients report a failed connection as code 0 with a message. So a numeric code means success
            // only if every field of the error is empty or zero.
            let is_good = |code: &Value| {
                code.as_str().is_some_and(|word| success.has(&plain(word)))
                    || (code.is_number() && parts.values().all(is_end))
            };
            parts.is_empty() || parts.iter().any(|(key, code)| outcome.has(&plain(key)) && is_good(code))
        }
        _ => is_end(error) || flag(error) == Some(false),
    }
}

fn largest(fields: &[PlacedField<'_>], names: &Names) -> Option<Claim<i128>> {
    largest_field(fields, |name| names.has(name)).map(|(said, _)| said)
}

/// The largest of the nearest numbers with a wanted name, and that name.
fn largest_field<'a>(fields: &[PlacedField<'a>], is_wanted: impl Fn(&str) -> bool) -> Option<(Claim<i128>, &'a str)> {
    let numbers = nearest(fields, |field| is_wanted(field.name) && integer(field.value) >= Some(0));
    let field = numbers.into_iter().rev().max_by_key(|field| integer(field.value))?;
    Some((Claim { value: integer(field.value)?, is_near: field.is_near() }, field.name))
}
