//! Guesses the page numbers or offsets that follow the next one. A wrong guess costs a call, but never changes a result.

use super::{
    decide::PagingProgress,
    evidence::{Evidence, near},
    spec::Style,
};

#[derive(Default)]
pub(super) struct Forecast {
    /// How far the position moves with each page, if it seems to do so evenly.
    step: Option<i128>,
    /// The first position past the list, by the latest reply that told it.
    end: Option<i128>,
    pages_read: usize,
}

impl Forecast {
    /// Learns from a page. `next` is the position after it, unless that is asked for only to confirm the end.
    pub fn update(&mut self, evidence: &Evidence, tally: &PagingProgress, next: Option<i128>) {
        let is_even = |step: &i128| match tally.style {
            Style::Cursor => false,
            Style::Page => *step == 1,
            // This goes by what came and not by what was asked for, since a server may cap its page size.
            Style::Offset => *step == tally.longest || Some(*step) == evidence.size,
        };
        let step = next.zip(tally.current).map(|(next, current)| next - current);
        self.step = step.filter(|step| tally.length > 0 && is_even(step));
        self.end = end(evidence, tally).or(self.end);
        self.pages_read += 1;
    }

    /// The position `distance` pages after `next`.
    pub fn position(&self, next: i128, distance: usize) -> Option<i128> {
        let position = next + self.step? * distance as i128;
        // With no end in sight, the guesses grow with the list, so that a short one costs few calls.
        self.end.map_or(distance <= self.pages_read, |end| position < end).then_some(position)
    }
}

fn end(evidence: &Evidence, tally: &PagingProgress) -> Option<i128> {
    if let Some(last) = evidence.last_number {
        return Some(last + 1);
    }
    let total = near(evidence.total);
    // A `page_count` that equals this page's length may be counting items rather than pages.
    let stated = evidence.page_count.as_ref();
    let stated = stated.filter(|(pages, name)| !(name == "pagecount" && pages.value == tally.length));
    let pages = near(stated.map(|(pages, _)| *pages));
    let width = evidence.size.unwrap_or(0).max(tally.longest);
    let extent = match tally.style {
        Style::Cursor => None,
        Style::Offset => total.or_else(|| pages?.checked_mul(width)),
        Style::Page => pages.or_else(|| (total? + width - 1).checked_div(width)),
    };
    tally.first.unwrap_or(0).checked_add(extent?)
}
