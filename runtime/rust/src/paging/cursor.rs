//! Finds the next cursor among a reply's fields.

use serde_json::Value;

use super::{
    link::{looks_like_url, parameter},
    page::{Page, PlacedField, is_inside, nearest, parent_of},
    position::Position,
    spec::Conventions,
    values::{flag, integer, is_end, is_scalar},
};

pub(super) const NO_WAY_ON: &str = "the reply shows that there is more, but not how to get it";

/// What a reply says about the next position.
pub(super) enum NextPosition {
    Found(Found),
    Unclear {
        cause: &'static str,
        pointer: Option<String>,
    },
    /// The field for the next position is present but empty, such as `"next_cursor": null`.
    End,
    Absent,
}

pub(super) struct Found {
    pub value: Value,
    pub pointer: String,
    pub distance: usize,
    pub is_from_link: bool,
}

impl NextPosition {
    pub fn at(field: &PlacedField<'_>, value: Value, is_from_link: bool) -> Self {
        Self::Found(Found { value, pointer: field.pointer.to_owned(), distance: field.distance, is_from_link })
    }

    pub fn found(&self) -> Option<&Found> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }
}

pub(super) struct CursorSearch<'a> {
    pub position: &'a Position,
    /// The cursor that this page was asked for with.
    pub sent: Option<&'a Value>,
    /// The JSON pointer at which the previous page had its cursor.
    pub source: Option<&'a str>,
}

/// How surely a field's name means the next cursor, from best to worst. For an argument named `token`, `next_token` is
/// `NextOfArgument` and `token` is `Argument`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    NextOfArgument,
    NextPosition,
    Argument,
    Link,
    Maybe,
}

fn rank(name: &str, position: &Position, conventions: &Conventions) -> Option<Rank> {
    let ranks = [
        (name == position.next_name, Rank::NextOfArgument),
        (conventions.next.has(name), Rank::NextPosition),
        (name == position.name, Rank::Argument),
        (conventions.link.has(name), Rank::Link),
        (conventions.maybe_next.has(name), Rank::Maybe),
    ];
    ranks.into_iter().find_map(|(fits, rank)| fits.then_some(rank))
}

/// The fields that have a name for the next cursor, or for a link to the next page.
pub(super) fn cursor_fields<'a>(
    page: &Page<'_>,
    fields: &[PlacedField<'a>],
    position: &Position,
) -> Vec<PlacedField<'a>> {
    let is_cursor = |field: &PlacedField<'a>| {
        rank(field.name, position, page.conventions).is_some() && is_scalar(field.value) && !field.value.is_boolean()
    };
    fields.iter().copied().filter(is_cursor).collect()
}

pub(super) fn find_cursor<'a>(page: &Page<'_>, fields: &[PlacedField<'a>], search: &CursorSearch<'_>) -> NextPosition {
    let CursorSearch { position, sent, source } = *search;
    let Conventions { link, cursor_parameters, .. } = page.conventions;
    let rank_of = |field: &PlacedField<'a>| rank(field.name, position, page.conventions);
    let best = |among: &[PlacedField<'a>]| {
        let best = among.iter().filter_map(rank_of).min();
        nearest(among, |field| rank_of(field) == best)
    };
    let is_sure = |field: &PlacedField<'a>| rank_of(field) <= Some(Rank::NextPosition) || link.has(field.name);

    let (near, mut far): (Vec<_>, Vec<_>) =
        cursor_fields(page, fields, position).into_iter().partition(PlacedField::is_near);
    far.retain(|field| source.is_none_or(|source| field.parent == parent_of(source)));
    let mut found = best(&near);
    // A field such as `cursor` may only echo the cursor that we sent. Then look for a surer name, such as
    // `next_cursor`.
    let is_echo = |field: &PlacedField<'a>| {
        !is_sure(field) && Some(field.pointer) != source && (is_end(field.value) || Some(field.value) == sent)
    };
    if found.is_empty() {
        found = best(&far);
    } else if found.iter().all(is_echo) {
        let better = best(&near.iter().chain(&far).copied().filter(is_sure).collect::<Vec<_>>());
        if !better.is_empty() || source.is_some() {
            found = better;
        }
    }

    let mut open = found.iter().filter(|field| !is_end(field.value));
    let Some(first) = open.next() else {
        let is_explicit =
            found.iter().any(|field| Some(field.pointer) == source || (is_sure(field) && field.is_near()));
        return if is_explicit { NextPosition::End } else { NextPosition::Absent };
    };
    if open.any(|other| other.value != first.value) {
        return NextPosition::Unclear {
            cause: "the reply has several cursors",
            pointer: Some(first.pointer.to_owned()),
        };
    }
    let argument = position.name.as_str();
    let takes_link =
        first.name == argument || (link.has(argument) && (argument.contains("link") || argument.contains("url")));
    let is_link = |text: &&str| !takes_link && link.has(first.name) && (first.is_link_object || looks_like_url(text));
    let Some(url) = first.value.as_str().filter(is_link) else {
        return NextPosition::at(first, first.value.clone(), false);
    };
    match parameter(url, &[&position.query_names[..], &cursor_parameters[..]].concat()) {
        Some(cursor) if !cursor.is_empty() => NextPosition::at(first, cursor.into(), true),
        _ => NextPosition::Unclear { cause: NO_WAY_ON, pointer: None },
    }
}

/// Takes the cursor from the last edge of a Relay connection, for GraphQL queries that do not select `endCursor`.
pub(super) fn last_edge_cursor(page: &Page<'_>, list: &str) -> NextPosition {
    let pointer = format!("{}/edges/-/cursor", parent_of(list));
    match page.at(&pointer).filter(|value| !is_end(value)) {
        Some(value) => NextPosition::Found(Found { value: value.clone(), pointer, distance: 0, is_from_link: false }),
        None => NextPosition::Absent,
    }
}

/// The pointer of a field that looks like a cursor or a "has more" flag, but whose name or value we don't understand.
/// With such a field in the reply, a missing cursor can't be taken for the end of the list.
pub(super) fn unexplained(page: &Page<'_>, fields: &[PlacedField<'_>], position: &Position) -> Option<String> {
    let Conventions { cursor_words, not_forward_words, next_endings, more_words, more, link, .. } = page.conventions;
    let Conventions { cursor_names, not_next_words, .. } = page.conventions;
    let known = cursor_fields(page, fields, position);
    let is_suspect = |field: &&PlacedField<'_>| {
        let PlacedField { name, pointer, value, .. } = **field;
        if is_end(value) || known.iter().any(|known| known.pointer == pointer || is_inside(known.pointer, pointer)) {
            return false;
        }
        let is_forward = !not_forward_words.occurs_in(name);
        let is_next =
            link.has(name) || (name.starts_with("next") && next_endings.iter().any(|end| name.ends_with(end.as_str())));
        // Outside an object such as `pagination`, a `token` is more often a coin or a credential.
        let is_cursor_name = cursor_names.has(name) || (name == "token" && page.is_envelope(&field.holder_name()));
        match value {
            _ if more.has(name) => field.is_near() && flag(value).is_none(),
            Value::Bool(_) => field.is_near() && more_words.occurs_in(name) && is_forward,
            Value::Array(items) if items.is_empty() => false,
            _ if name.starts_with("next") && not_next_words.occurs_in(name) => false,
            Value::String(_) if field.is_near() && is_cursor_name && integer(value).is_none() => true,
            _ if field.is_near() && is_next => value.as_object().is_none_or(|parts| !parts.values().all(is_end)),
            _ => {
                cursor_words.occurs_in(name)
                    && is_forward
                    && (field.is_near() || value.is_string() || value.is_object())
            }
        }
    };
    fields.iter().find(is_suspect).map(|field| field.pointer.to_owned())
}
