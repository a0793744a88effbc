//! Finds the page in each reply: its plain value if that is JSON, and otherwise its data.

use serde_json::Value;

use super::{history::has_id, list::candidates, page::Page, pager::PagingProblem, paging_error, spec::Conventions};
use crate::{
    Data, Error, ErrorKind,
    call::CallTarget,
    formats::Format,
    reply::Reply,
    result_text::{error_text, quote, wrapper},
};

const NOT_A_PAGE: &str = "if the reply is CSV or YAML, set the tool's `format` in toolbind.json; \
                          if it is prose, call the tool page by page and set its `paging` to false";
const MAY_BE_RECORDS: &str =
    "if the tool gives a block or a line for each item, set its `format` to `blocks` or `jsonl` in toolbind.json";

/// Remembers how earlier replies were read, since a short last page may look like another format.
#[derive(Clone, Default)]
pub(super) struct PageReader {
    /// The format of an earlier page that had a block or a line for each item.
    records: Option<Format>,
    /// Whether JSON that only wraps text is opened. The first reply decides: if its text holds no list, the JSON itself
    /// is the page, such as a list whose items are content blocks.
    opens_wrappers: Option<bool>,
    /// The data came out of a list of content blocks.
    pub has_opened_blocks: bool,
}

impl PageReader {
    /// The reply's data, or `None` if the page is `plain`, the reply's [plain value](Reply::page).
    pub fn read(&mut self, reply: &Reply, plain: Option<&Value>, target: &CallTarget) -> Result<Option<Data>, Error> {
        let (conventions, secrets) = (target.server.conventions(), target.server.secrets());
        let format = target.format().or(self.records);
        let wrapper = plain.and_then(|plain| wrapper(plain, reply.raw()));
        // Some servers write a page that has no records as `[]`.
        let is_empty_list = plain.and_then(Value::as_array).is_some_and(Vec::is_empty);
        if plain.is_some() && wrapper.is_none() && (format.is_none() || is_empty_list) {
            self.opens_wrappers.get_or_insert(false);
            return Ok(None);
        }
        let data = reply.data(&target.server, &target.tool, target.decoding.with_format(format));
        let error_text = error_text(reply.raw());
        if let Some(wrapper) = &wrapper
            && format.is_none()
            && !plain.is_some_and(Value::is_string)
        {
            let holds_a_list = data.as_ref().is_ok_and(|data| {
                data.format != Some(Format::Blocks) && !candidates(&Page::new(&data.value, conventions)).is_empty()
            });
            let is_error = wrapper.texts.len() == 1 && error_text.is_some();
            if !*self.opens_wrappers.get_or_insert(holds_a_list) && !is_error {
                return Ok(None);
            }
        }
        self.has_opened_blocks = wrapper.is_some_and(|wrapper| wrapper.is_block_list);
        let data = data.map_err(|error| match &error_text {
            Some(text) => error_page(text, target),
            None => paging_error(target, PagingProblem::new(error.message(), false.into())).with_help(NOT_A_PAGE),
        })?;
        if matches!(data.format, Some(Format::Blocks | Format::Jsonl)) {
            self.records = data.format;
            let records = data.value.as_array().map_or(&[][..], Vec::as_slice);
            if let ([_], Some(text)) = (records, &error_text) {
                return Err(error_page(text, target));
            }
            if let Some(stray) = find_stray(records, conventions) {
                let stray = quote(&stray.to_string(), secrets);
                return Err(problem(format!("the reply has a block or a line that may not be an item: {stray}"))
                    .with_help("call the tool page by page, and read each reply with `.data()`"));
            }
        }
        Ok(Some(data))
    }
}

/// The error for a page that the pager refuses. It quotes an error, or gives advice if the page may be one item or none.
pub(super) fn refused_page(target: &CallTarget, mut problem: PagingProblem, page: &Value, reply: &Reply) -> Error {
    if let Some(text) = error_text(reply.raw()) {
        problem.cause += &format!(": {}", quote(&text, target.server.secrets()));
        return paging_error(target, problem);
    }
    let may_be_records = page.as_object().map_or(page.is_null(), |fields| !fields.values().any(Value::is_array));
    let error = paging_error(target, problem);
    if may_be_records { error.with_help(MAY_BE_RECORDS) } else { error }
}

/// For an empty last page. Its text may be "Error: rate limited" or "Could not find any", and only the caller can tell
/// which of those is a failure.
pub(super) fn warn_of_error_text(target: &CallTarget, reply: &Reply) {
    if let Some(text) = error_text(reply.raw()) {
        let quoted = quote(&text, target.server.secrets());
        target.warn(&format!("the list ended at an empty page whose text reads as an error: {quoted}"));
    }
}

/// A record that seems to describe the list and not to be in it, such as a last line `{"has_more": true}`.
fn find_stray<'a>(records: &'a [Value], conventions: &Conventions) -> Option<&'a Value> {
    let has_array = records.iter().any(Value::is_array);
    records.iter().find(|record| {
        if has_array {
            return !record.is_array();
        }
        if has_id(record) {
            return false;
        }
        let page = Page::new(record, conventions);
        let is_paging_name = |name: &str| conventions.next.has(name) || conventions.more.has(name);
        page.around(Some("")).iter().any(|field| field.is_near() && is_paging_name(field.name))
    })
}

fn error_page(text: &str, target: &CallTarget) -> Error {
    problem(format!("the page reads as an error: {}", quote(text, target.server.secrets())))
}

fn problem(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Paging, message)
}
