//! Decides from a reply's evidence whether to fetch another page, end or fail.
//!
//! The list ends only if the reply says so, or if nothing in it suggests that there is more.

use serde_json::Value;

use super::{
    cursor::{NO_WAY_ON, NextPosition},
    evidence::{Claim, Evidence, Failure, near},
    spec::Style,
    values::{integer, number},
};

const TOTAL_NOT_REACHED: &str =
    "the reply says that this is the last page, but the reply's total shows that there is more";
const EMPTY_TOO_SOON: &str = "the page is empty, but the reply's total shows that there is more";
const PROSE_MAY_GO_ON: &str =
    "the reply's data does not say that the list ends, and the prose around it may say how to go on";
/// After this many empty pages in a row, assume that the server will claim to have more for ever.
const MAX_EMPTY_PAGES: usize = 100;

pub(super) enum Decision {
    /// `to_make_sure` means that the list seems to have ended, and one more page is fetched only to check. If that page
    /// repeats an earlier one, the list ends without an error.
    GoOn {
        position: Value,
        to_make_sure: bool,
    },
    End,
    /// The error suggests that the user set the `paging` key named by `setting` to `value`.
    Fail {
        cause: String,
        setting: &'static str,
        value: Option<Value>,
    },
}

/// What has been counted over the pages so far, this one included.
pub(super) struct PagingProgress {
    pub style: Style,
    /// The user's `paging.more` setting names the "has more" flag, so that flag outranks any total.
    pub is_more_stated: bool,
    pub length: i128,
    /// The number of items up to the end of this page, if it is known.
    pub count: Option<i128>,
    /// This page's number or offset.
    pub current: Option<i128>,
    pub first: Option<i128>,
    pub longest: i128,
    pub may_be_full: bool,
    pub empty_pages: usize,
    /// The server has been seen to drop items from a page after slicing it, so a short or empty page need not be the
    /// last.
    pub filters: bool,
    /// The previous reply gave this page's position, for example in `next_offset`.
    pub was_linked: bool,
}

fn fail(cause: impl Into<String>, setting: &'static str, pointer: Option<&str>) -> Decision {
    Decision::Fail { cause: cause.into(), setting, value: pointer.map(Value::from) }
}

fn go_on(position: Value) -> Decision {
    Decision::GoOn { position, to_make_sure: false }
}

pub(super) fn decide(evidence: &Evidence, tally: &PagingProgress) -> Decision {
    let is_cursor = tally.style == Style::Cursor;
    let decision = if is_cursor { by_cursor(evidence, tally) } else { by_number(evidence, tally) };
    let is_explicit = near(evidence.more) == Some(false) || matches!(evidence.next, NextPosition::End);
    if evidence.amid_prose && matches!(decision, Decision::End) && !is_explicit && !is_counted_out(evidence, tally) {
        return fail(PROSE_MAY_GO_ON, "next", None);
    }
    let Some(failure) = evidence.failure else { return decision };

    // A page that reports a failure may be missing items. Accept the decision only if the reply backs it up, for
    // example with a cursor, or with a total that the items have reached.
    let is_vouched_for = match decision {
        Decision::Fail { .. } => true,
        Decision::GoOn { .. } => is_cursor || failure == Failure::Partial,
        Decision::End => {
            near(evidence.total).is_some_and(|total| Some(total) == tally.count)
                || (is_explicit && failure == Failure::Partial)
        }
    };
    if is_vouched_for {
        decision
    } else {
        fail("the reply reports an error, so its items may not be all", "more", None)
    }
}

/// Whether numbers show that the list has ended: its total or its last page is reached, or we have counted past its end.
fn is_counted_out(evidence: &Evidence, tally: &PagingProgress) -> bool {
    near(evidence.total).is_some_and(|total| tally.count >= Some(total))
        || near(has_pages_left(evidence, tally)) == Some(false)
        || (tally.style != Style::Cursor && tally.length == 0)
}

/// The reply's total, if fewer items than that have arrived.
fn unreached_total(evidence: &Evidence, tally: &PagingProgress) -> Option<Claim<i128>> {
    evidence.total.filter(|total| tally.count.is_some_and(|count| count < total.value))
}

fn by_cursor(evidence: &Evidence, tally: &PagingProgress) -> Decision {
    let unreached = unreached_total(evidence, tally);
    let is_surely_short = near(unreached).is_some();
    let says_no_more = near(evidence.more) == Some(false);
    // A `page_count` that equals this page's length may be counting items rather than pages, so it is ignored.
    let is_first_of_many = tally.count == Some(tally.length)
        && evidence.page_count.as_ref().is_some_and(|(pages, name)| {
            pages.is_near && pages.value > 1 && !(name == "pagecount" && pages.value == tally.length)
        });
    match (&evidence.next, evidence.unexplained.as_deref()) {
        _ if says_no_more && (tally.is_more_stated || !is_surely_short) => Decision::End,
        (NextPosition::Found(next), _) if !(says_no_more && tally.length == 0) => go_on(next.value.clone()),
        _ if says_no_more => fail(TOTAL_NOT_REACHED, "more", None),
        (NextPosition::Unclear { cause, pointer }, _) => fail(*cause, "next", pointer.as_deref()),
        (_, unexplained) if near(evidence.more) == Some(true) => fail(NO_WAY_ON, "next", unexplained),
        (NextPosition::End, _) if is_surely_short => fail(TOTAL_NOT_REACHED, "more", None),
        (NextPosition::End, _) => Decision::End,
        (_, Some(field)) => {
            fail(format!("the reply's `{field}` may be a cursor, or a sign of more"), "next", Some(field))
        }
        _ if unreached.is_some() || evidence.more.is_some_and(|more| more.value) => fail(NO_WAY_ON, "next", None),
        _ if is_first_of_many && near(evidence.total).is_none() => fail(NO_WAY_ON, "next", None),
        _ if evidence.is_bare_array => {
            let cause = "the reply is a bare array, which has no cursor and does not show whether there is more";
            fail(cause, "next", Some("/-/FIELD"))
        }
        _ => Decision::End,
    }
}

fn by_number(evidence: &Evidence, tally: &PagingProgress) -> Decision {
    let Evidence { total, size, .. } = *evidence;
    let PagingProgress { length, current, .. } = *tally;
    let pages_left = has_pages_left(evidence, tally);
    let unreached = unreached_total(evidence, tally);
    let is_short = unreached.is_some();
    let has_next = (!matches!(evidence.next, NextPosition::Absent)).then_some(evidence.next.found().is_some());
    let says_more = near(evidence.more).or(has_next).or(near(pages_left));
    let hints = |value: bool| [evidence.more, pages_left].iter().flatten().any(|hint| hint.value == value);

    // Work out how far into the list this page starts. If the server filters its pages, that is more than the number of
    // items received.
    let width = size.unwrap_or(tally.longest);
    let unit = if tally.style == Style::Page { width } else { 1 };
    let start = current.zip(tally.first).map(|(current, first)| (current - first).saturating_mul(unit));
    let reaches =
        |ahead: i128| start.is_some_and(|start| start.saturating_add(ahead) >= total.map_or(0, |total| total.value));

    let mut to_make_sure = false;
    match says_more {
        Some(true) => {}
        Some(false) => {
            if tally.is_more_stated
                || near(unreached).is_none()
                || reaches(if length > 0 { width } else { size.unwrap_or(0) })
            {
                return Decision::End;
            }
            if length == 0 && !tally.filters {
                return fail(EMPTY_TOO_SOON, "more", None);
            }
        }
        None if length == 0 => {
            let is_claimed = hints(true) && near(total).is_none();
            if !is_claimed && (!is_short || reaches(0)) {
                return Decision::End;
            }
            if !is_claimed && !tally.filters {
                return fail(EMPTY_TOO_SOON, "more", None);
            }
        }
        None => {
            // A server that filters may give a total of the filtered items, while its offsets count all of them.
            let is_at_total = !tally.filters && total.is_some_and(|total| Some(total.value) == tally.count);
            // Some servers' `total` counts only this page. So on a page that may be full, a total equal to its length
            // does not prove the end.
            if is_at_total && near(total).is_some_and(|total| !(total == length && tally.may_be_full)) {
                return Decision::End;
            }
            if current.is_none() && evidence.has_self_link && !is_short && !hints(true) {
                return Decision::End;
            }
            to_make_sure = is_at_total || ((hints(false) || tally.was_linked) && !is_short && !tally.filters);
        }
    }

    if tally.empty_pages >= MAX_EMPTY_PAGES {
        let cause = format!("{MAX_EMPTY_PAGES} pages in a row were empty, although each showed that there is more");
        return fail(cause, "more", None);
    }
    let told = evidence.next.found().and_then(|next| integer(&next.value));
    if let Some(told) = told.filter(|told| Some(*told) > current) {
        return go_on(number(told));
    }
    let Some(current) = current else {
        let cause = "nothing says whether the first page is number 0 or 1".to_owned();
        return Decision::Fail { cause, setting: "first", value: Some(1.into()) };
    };
    // Advance an offset by the number of items received, since the server may have capped the page size. If that
    // fetches some items twice, the pager drops the repeats.
    let step = match tally.style {
        Style::Page => 1,
        _ if length > 0 => length,
        _ => width.max(1),
    };
    Decision::GoOn { position: number(current + step), to_make_sure }
}

/// Whether the reply's page count shows more pages. If the field's meaning is ambiguous, the answer is marked as not
/// near, which makes it only a hint.
fn has_pages_left(evidence: &Evidence, tally: &PagingProgress) -> Option<Claim<bool>> {
    let (pages, name) = evidence.page_count.as_ref().filter(|_| tally.style == Style::Page)?;
    let value = tally.current? - tally.first? < pages.value - 1;
    // `last_page` may count from 0, and `page_count` may count this page's items.
    let is_ambiguous = (name == "lastpage" && tally.first == Some(0) && !value)
        || (name == "pagecount" && pages.value == tally.length);
    Some(Claim { value, is_near: pages.is_near && !is_ambiguous })
}
