//! Holds the state between pages. For each reply it finds the items, gathers the evidence, and acts on the decision.

use serde_json::{Map, Value, json};

use super::{
    cursor::{CursorSearch, NextPosition, cursor_fields, find_cursor},
    decide::{Decision, PagingProgress, decide},
    evidence::{Claim, Evidence, failure, gather, near},
    forecast::Forecast,
    history::{PageHistory, Repeat},
    list::{candidates, is_left_out},
    page::Page,
    position::Position,
    spec::{Conventions, Paging, Style},
    values::{MAX_EXACT_FLOAT, integer, is_scalar, number, plain},
};
use crate::shape::type_name;

/// We assume that no server's default page size is below this, so a shorter page is not full unless the caller asked
/// for that size.
const SMALLEST_DEFAULT_PAGE: i128 = 5;
/// The most arrays that an error about an ambiguous list names.
const MAX_NAMED_ARRAYS: usize = 10;
const RESTARTED: &str = "the server started again at an earlier page";
const POINTER_TO_FILL_IN: &str = "/PATH/IN/THE/REPLY";

/// Why paging can't go on, and the `paging` setting that could help.
pub(super) struct PagingProblem {
    pub cause: String,
    pub entry: Value,
}

impl PagingProblem {
    pub fn new(cause: impl Into<String>, entry: Value) -> Self {
        Self { cause: cause.into(), entry }
    }
}

pub(super) struct PageOutcome {
    /// The JSON pointer to the page's items, if it has any to hand over.
    pub items: Option<String>,
    /// How many leading items to skip, because an earlier page had them.
    pub skip: usize,
    pub goes_on: Result<bool, PagingProblem>,
}

/// What is remembered about the previous page.
#[derive(Clone, Copy)]
struct Previous {
    length: i128,
    total: Option<i128>,
    size: Option<i128>,
    /// Its reply gave the next position, so we did not have to count items to get it.
    was_linked: bool,
    to_make_sure: bool,
}

pub(super) struct Pager {
    /// The arguments for the next page.
    pub arguments: Map<String, Value>,
    paging: Paging,
    position: Position,
    wants_items: bool,
    history: PageHistory,
    forecast: Forecast,
    /// The distinct warnings so far. `doubts_taken` counts those that have been reported.
    doubts: Vec<&'static str>,
    doubts_taken: usize,
    /// The number of items before the next page, if it is known.
    count: Option<i128>,
    list: Option<String>,
    cursor_source: Option<String>,
    previous: Option<Previous>,
    first_total: Option<i128>,
    /// The page size that the caller passed, in an argument such as `limit` beside the position.
    asked_size: Option<i128>,
    /// The position that replies report, minus the one that was sent: 1 if the reply counts from 1 and the argument
    /// from 0. `None` if replies report the next page's position instead of their own.
    shift: Option<i128>,
    longest: i128,
    empty_pages: usize,
    filters: bool,
}

impl Pager {
    pub fn new(paging: Paging, arguments: Map<String, Value>, wants_items: bool, conventions: &Conventions) -> Self {
        let has_cursor = paging.or_cursor.as_ref().is_some_and(|name| Position::new(name).get(&arguments).is_some());
        let paging = if has_cursor { paging.by_cursor() } else { paging };
        let position = Position::new(&paging.argument);
        let mut beside = position.holder(&arguments).into_iter().flatten();
        let size = beside.find(|(name, value)| is_scalar(value) && conventions.size.has(&plain(name)));
        let asked_size = size.and_then(|(_, size)| integer(size));
        let mut pager = Self {
            arguments,
            paging,
            position,
            wants_items,
            history: PageHistory::default(),
            forecast: Forecast::default(),
            doubts: Vec::new(),
            doubts_taken: 0,
            count: None,
            list: None,
            cursor_source: None,
            previous: None,
            first_total: None,
            asked_size,
            shift: Some(0),
            longest: 0,
            empty_pages: 0,
            filters: false,
        };
        let first = pager.first();
        match pager.position.get(&pager.arguments) {
            None => {
                pager.count = Some(0);
                // Send the first position explicitly. Without one, some servers return every item, and still answer
                // page 2 with some of them again.
                if let Some(first) = first.filter(|_| !pager.is_by_cursor() && !pager.paging.omit_first) {
                    pager.set_position(number(first));
                }
            }
            Some(cursor) if pager.is_by_cursor() => _ = pager.history.is_new_cursor(cursor),
            // With `omit_first` we don't know whether offsets start at 0 or 1, so the caller's offset does not tell how
            // many items came before.
            Some(_) if pager.paging.omit_first => {}
            Some(given) => {
                let before = integer(given).zip(first).map(|(given, first)| given - first);
                pager.count = before.filter(|before| *before == 0 || pager.paging.style == Style::Offset);
            }
        }
        pager
    }

    /// The warnings that have come up since the last call. Each is returned once.
    pub fn take_doubts(&mut self) -> &[&'static str] {
        &self.doubts[std::mem::replace(&mut self.doubts_taken, self.doubts.len())..]
    }

    /// The likely arguments for the page that comes `distance` pages after the next one, if it is worth asking for.
    pub fn guess(&self, distance: usize) -> Option<Map<String, Value>> {
        let position = self.forecast.position(self.current()?, distance)?;
        let mut arguments = self.arguments.clone();
        self.position.set(&mut arguments, Some(self.as_sent(number(position))));
        Some(arguments)
    }

    /// A schema that declares a list of content blocks points to that list as the items. Look for them in the data.
    pub fn forget_list_of_blocks(&mut self, data: &Value) {
        let is_list = |pointer: &str| data.pointer(pointer).is_some_and(Value::is_array);
        self.paging.items.take_if(|items| matches!(items.as_str(), "" | "/content") && !is_list(items));
    }

    /// Whether a page after the first has no items, and no flag, link or number that shows the end. An overloaded
    /// server may answer so.
    pub fn lacks_items(&self, value: &Value, conventions: &Conventions) -> bool {
        let (page, list) = (Page::new(value, conventions), self.list.as_deref());
        if !page.items_at(list).is_empty() {
            return false;
        }
        let search = CursorSearch { position: &self.position, sent: None, source: None };
        let Evidence { more, next, total, page_count, failure, .. } = gather(&page, list, &self.paging, &search);
        let total = near(total);
        let before_last_page = |pages: i128| (pages - 1).saturating_mul(self.longest);
        let pages = near(page_count.map(|(pages, _)| pages)).filter(|pages| *pages > 0);
        let is_end = near(more) == Some(false)
            || matches!(next, NextPosition::End)
            || pages.is_some_and(|pages| self.count > Some(before_last_page(pages)))
            || total.is_some_and(|total| self.count >= Some(total));
        // A total of 0 explains nothing, since earlier pages had items.
        !is_end || failure.is_some() || total == Some(0)
    }

    /// Reads the page that the current arguments gave. `amid_prose` says that the reply had other text around it.
    pub fn read(
        &mut self,
        value: &Value,
        amid_prose: bool,
        conventions: &Conventions,
    ) -> Result<PageOutcome, PagingProblem> {
        if is_scalar(value) {
            let found = type_name(value);
            return Err(PagingProblem::new(
                format!("the reply is {found}, not a JSON page, so call the tool page by page and turn its paging off"),
                json!(false),
            ));
        }
        let page = Page::new(value, conventions);
        let found = self.find_items(&page);
        self.prefer_cursor(&page);
        let pointer = match found {
            Err(_) if !self.wants_items && self.is_by_cursor() && !self.is_no_page(&page) => {
                self.count = None;
                None
            }
            found => found?,
        };
        let items = page.items_at(pointer.as_deref());
        let sent = self.position.get(&self.arguments);
        let search = CursorSearch { position: &self.position, sent, source: self.cursor_source.as_deref() };
        let evidence = Evidence { amid_prose, ..gather(&page, self.list.as_deref(), &self.paging, &search) };

        let checked = if self.is_by_cursor() {
            self.check_cursor_page(items)
        } else {
            self.check_numbered_page(&evidence, items)
        };
        match checked {
            Ok(skip) => Ok(PageOutcome { items: pointer, skip, goes_on: self.advance(evidence, items.len() as i128) }),
            Err(_) if self.previous.is_some_and(|previous| previous.to_make_sure) => {
                Ok(PageOutcome { items: None, skip: 0, goes_on: Ok(false) })
            }
            Err(problem) => Err(problem),
        }
    }

    /// The pointer to the items; `None` for a page that leaves out its empty list.
    fn find_items(&mut self, page: &Page<'_>) -> Result<Option<String>, PagingProblem> {
        let arrays = if self.paging.items.is_none() { candidates(page) } else { Vec::new() };
        // Once an array has supplied items, keep to it on later pages, even if another looks likelier there.
        let settled =
            self.list.as_deref().filter(|list| self.longest > 0 || arrays.is_empty() || arrays.contains(list));
        let known = self.paging.items.as_deref().or(settled);
        if known.is_none() && arrays.len() > 1 {
            let named = arrays[..arrays.len().min(MAX_NAMED_ARRAYS)].join("`, `");
            return Err(self.problem(format!("the items could be at any of `{named}`"), "items", arrays[0]));
        }
        let pointer = known.or(arrays.first().copied()).map(str::to_owned);
        let list = pointer.as_deref();
        if page.items_at(list).is_empty() && failure(page, list).is_some() {
            return Err(self.problem("the reply reports an error in place of items", "items", POINTER_TO_FILL_IN));
        }
        self.list.clone_from(&pointer);
        let there = list.and_then(|list| page.at(list));
        if there.is_some_and(Value::is_array) {
            return Ok(pointer);
        }

        let has_other_items = arrays.iter().any(|other| !page.items_at(Some(other)).is_empty());
        let may_be_left_out =
            self.paging.items.is_some() || (!has_other_items && is_left_out(page, list, self.has_paging_fields(page)));
        if there.is_none_or(Value::is_null) && page.value.is_object() && may_be_left_out {
            return Ok(None);
        }
        let what = list.map_or("of items".to_owned(), |list| format!("at `{list}`"));
        Err(self.problem(format!("the reply has no array {what}"), "items", POINTER_TO_FILL_IN))
    }

    fn has_paging_fields(&self, page: &Page<'_>) -> bool {
        let Conventions { more, last, .. } = page.conventions;
        let fields = page.around(self.list.as_deref());
        let has_flag =
            fields.iter().any(|field| (more.has(field.name) || last.has(field.name)) && field.value.is_boolean());
        let has_stated = self.paging.next.as_deref().is_some_and(|next| page.at(next).is_some());
        has_flag || has_stated || !cursor_fields(page, &fields, &self.position).is_empty()
    }

    /// Whether a reply whose items can't be found is not a page at all: it reports an error, or it has neither an array
    /// nor a paging field although earlier pages had a list.
    fn is_no_page(&self, page: &Page<'_>) -> bool {
        let is_bare = candidates(page).is_empty() && !self.has_paging_fields(page);
        failure(page, self.list.as_deref()).is_some() || (self.list.is_some() && is_bare)
    }

    /// If a tool takes both a page number and a cursor, go by page number until a reply has a cursor, and then switch.
    fn prefer_cursor(&mut self, page: &Page<'_>) {
        let Some(position) = self.paging.or_cursor.as_deref().map(Position::new) else { return };
        let search = CursorSearch { position: &position, sent: None, source: None };
        let next = find_cursor(page, &page.around(self.list.as_deref()), &search);
        if next
            .found()
            .is_some_and(|next| next.value.is_string() && (next.is_from_link || integer(&next.value).is_none()))
        {
            self.position.set(&mut self.arguments, None);
            (self.paging, self.position) = (self.paging.by_cursor(), position);
        }
    }

    fn check_cursor_page(&mut self, items: &[Value]) -> Result<usize, PagingProblem> {
        if self.history.restarts(items) { Err(self.problem(RESTARTED, "next", POINTER_TO_FILL_IN)) } else { Ok(0) }
    }

    /// Checks that this is the page that was asked for. Returns how many of its leading items an earlier page had.
    fn check_numbered_page(&mut self, evidence: &Evidence, items: &[Value]) -> Result<usize, PagingProblem> {
        let length = items.len() as i128;
        let placed = self.check_position(evidence, length);
        let repeat = self.history.repeats(items);
        let Some(previous) = self.previous else { return placed.map(|()| 0) };

        // If the server filters a page of 10 down to 3 items, adding 3 to the offset lands inside the same 10. The next
        // reply may then repeat items without the server being at fault.
        let was_counted = self.paging.style == Style::Offset && !previous.was_linked;
        let size = previous.size.or(self.asked_size);
        let room = size.unwrap_or(0).max(self.longest).max(length);
        // A reply that reports the offset we sent has not ignored it, so allow for a normal page size even if every
        // page so far was short.
        let is_in_place = near(evidence.here).or(evidence.self_number) == self.current();
        let reach = if is_in_place { room.max(SMALLEST_DEFAULT_PAGE) } else { room };
        let is_still_inside =
            was_counted && !previous.to_make_sure && (self.history.same_in_a_row + 1) * previous.length <= reach;
        match repeat {
            Some(Repeat::Earlier) => return Err(self.problem(RESTARTED, "more", POINTER_TO_FILL_IN)),
            Some(Repeat::Latest) if !is_still_inside => {
                let cause =
                    format!("the server gave the same page twice, so it seems to ignore `{}`", self.paging.argument);
                return Err(self.problem(cause, "argument", "NAME"));
            }
            _ => placed?,
        }

        // If the schema forbids offset 0, offsets may count from 1. Then the second page starts with the last item of
        // the first.
        let may_count_from_one = self.paging.omit_first && self.current() == Some(previous.length);
        let Some(overlap) = self.history.overlap(items).filter(|_| was_counted) else { return Ok(0) };
        if !(overlap.have_ids || may_count_from_one) && Some(previous.length) == size {
            return Ok(0);
        }
        // This page is new after all, so an error below must be reported, not taken to confirm the end.
        self.previous = Some(Previous { to_make_sure: false, ..previous });
        let is_explained = self.filters || may_count_from_one || previous.length < room || overlap.length > 1;
        if !overlap.have_ids && !is_explained {
            let cause = "the page starts with what ended the last one, which may or may not be the same item";
            return Err(self.problem(cause, "next", POINTER_TO_FILL_IN));
        }
        self.filters = true;
        if !self.wants_items {
            self.doubt("its pages overlap, so some items come twice; `items` gives each once");
        } else if !overlap.have_ids {
            self.doubt("its pages overlap, so items that are equal to the ones just before them were dropped");
        }
        Ok(overlap.length)
    }

    fn check_position(&mut self, evidence: &Evidence, length: i128) -> Result<(), PagingProblem> {
        let is_offset = self.paging.style == Style::Offset;
        let Some(sent) = self.current() else {
            let first = evidence.here.map(|here| here.value).or(evidence.self_number);
            self.paging.first = first.and_then(|first| first.try_into().ok());
            return Ok(());
        };
        let Some(here) = near(evidence.here).filter(|_| length > 0) else { return Ok(()) };
        let shift = here - sent;
        if self.previous.is_none() {
            // SCIM counts from 1, but some servers with the same fields count from 0. So the caller's start index does
            // not tell how many items came before.
            if is_offset && evidence.is_scim && sent > 0 && self.paging.first.is_none() {
                self.count = None;
            }
            // We sent 0 and the reply says 1, as SCIM servers do. Count from 1 from now on.
            if is_offset && sent == 0 && here == 1 && (evidence.is_scim || (self.paging.omit_first && length > 1)) {
                (self.paging.first, self.paging.omit_first) = (Some(1), false);
                self.set_position(1.into());
                return Ok(());
            }
            // Learn from the first reply how it reports positions. Some give the next page's offset, and some number
            // their pages from 1 although the argument counts from 0.
            if is_offset && (shift == length || Some(shift) == evidence.size.or(self.asked_size)) {
                self.shift = None;
            } else if shift.abs() == 1 {
                self.shift = Some(shift);
            }
        }
        if self.shift.is_none_or(|known| known == shift) {
            return Ok(());
        }
        let cause = format!("the reply is at {here}, although `{}` asked for {sent}", self.paging.argument);
        Err(if self.shift == Some(0) {
            self.problem(cause, "argument", "NAME")
        } else {
            self.problem(cause, "first", 1)
        })
    }

    /// Decides whether there is another page, and if so sets the arguments for it.
    fn advance(&mut self, mut evidence: Evidence, length: i128) -> Result<bool, PagingProblem> {
        let total = near(evidence.total);
        self.first_total = self.first_total.or(total);
        if !self.is_by_cursor() {
            self.notice_shrinking(total, length);
        } else if let Some((first, total)) = self.first_total.zip(total) {
            // Items added to the part that we have already read raise the total, but will never arrive. So use the
            // smaller of the first total and this one.
            evidence.total = Some(Claim { value: first.min(total), is_near: true });
        }

        let tally = self.tally(length);
        let (position, to_make_sure) = match decide(&evidence, &tally) {
            Decision::GoOn { position, to_make_sure } => (position, to_make_sure),
            Decision::End => return Ok(false),
            Decision::Fail { cause, setting, value } => {
                return Err(self.problem(cause, setting, value.unwrap_or(POINTER_TO_FILL_IN.into())));
            }
        };
        // Send a cursor of `5.0` back as `5`, as the Node runtime does.
        let position = integer(&position).filter(|_| position.is_f64()).map_or(position, number);
        if position.is_f64() && position.as_f64().is_some_and(|float| float.abs() > MAX_EXACT_FLOAT) {
            return Err(self.problem(
                "the cursor is a number too large to send back exactly",
                "next",
                POINTER_TO_FILL_IN,
            ));
        }
        if self.is_by_cursor() && !self.history.is_new_cursor(&position) {
            let is_confirmed_end = length == 0 && evidence.more.is_some_and(|more| !more.value);
            let cause = "the server repeated a cursor, so the pages would never end";
            return if is_confirmed_end { Ok(false) } else { Err(self.problem(cause, "next", POINTER_TO_FILL_IN)) };
        }
        self.forecast.update(&evidence, &tally, integer(&position).filter(|_| !to_make_sure));
        let mut was_linked = false;
        if let NextPosition::Found(next) = evidence.next {
            was_linked = integer(&next.value) == integer(&position);
            self.cursor_source = self.is_by_cursor().then_some(next.pointer);
        }
        self.previous = Some(Previous { length, total, size: evidence.size, was_linked, to_make_sure });
        self.set_position(position);
        Ok(true)
    }

    fn tally(&mut self, length: i128) -> PagingProgress {
        let (current, first) = (self.current(), self.first());
        if self.paging.style == Style::Offset {
            self.count = self.count.and(current.zip(first)).map(|(current, first)| current - first);
        }
        self.count = self.count.map(|count| count + length);
        self.longest = self.longest.max(length);
        self.empty_pages = if length == 0 { self.empty_pages + 1 } else { 0 };
        let mut others = self.arguments.iter().filter(|(name, _)| **name != self.position.keys[0]);
        let is_asked_for = self.asked_size == Some(length) || others.any(|(_, value)| integer(value) == Some(length));
        PagingProgress {
            style: self.paging.style,
            is_more_stated: self.paging.more.is_some(),
            length,
            count: self.count,
            current,
            first,
            longest: self.longest,
            may_be_full: length >= SMALLEST_DEFAULT_PAGE || is_asked_for,
            empty_pages: self.empty_pages,
            filters: self.filters,
            was_linked: self.previous.is_some_and(|previous| previous.was_linked),
        }
    }

    fn notice_shrinking(&mut self, total: Option<i128>, length: i128) {
        let (Some(total), Some(Previous { total: Some(before), length: length_before, .. })) = (total, self.previous)
        else {
            return;
        };
        // A smaller total does not mean a smaller list if it counts only its own page, or is 0 on a page past the end.
        if total < before && before != length_before && !(total == 0 && length == 0) {
            self.doubt(
                "the list shrank while it was being paged, so items may have been skipped. \
                 Collect all the items first, and then change them",
            );
        }
    }

    fn doubt(&mut self, doubt: &'static str) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    fn is_by_cursor(&self) -> bool {
        self.paging.style == Style::Cursor
    }

    fn first(&self) -> Option<i128> {
        self.paging.first.map(i128::from).or((self.paging.style == Style::Offset).then_some(0))
    }

    fn current(&self) -> Option<i128> {
        self.position.get(&self.arguments).and_then(integer).or(self.first())
    }

    fn set_position(&mut self, position: Value) {
        let position = self.as_sent(position);
        self.position.set(&mut self.arguments, Some(position));
    }

    fn as_sent(&self, position: Value) -> Value {
        if self.paging.as_text && position.is_number() { position.to_string().into() } else { position }
    }

    /// An error that suggests the tool's current `paging` setting, with `field` set to `value`.
    fn problem(&self, cause: impl Into<String>, field: &str, value: impl Into<Value>) -> PagingProblem {
        let mut entry = json!(self.paging);
        entry[field] = value.into();
        PagingProblem::new(cause, entry)
    }
}
