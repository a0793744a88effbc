//! What the manifest says about paging.

use serde::{Deserialize, Serialize};

/// How one tool pages. What it leaves out is found in each reply, by [`Conventions`].
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paging {
    /// The name of the argument that holds the position, or a JSON pointer to a nested one.
    pub argument: String,
    #[serde(default)]
    pub style: Style,
    /// The number of the first page or item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<i64>,
    /// The first page is asked for without a position.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub omit_first: bool,
    /// The number is sent as a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_text: bool,
    /// A cursor argument that takes over from the number if the reply has a cursor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub or_cursor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<String>,
}

impl Paging {
    pub(super) fn by_cursor(&self) -> Self {
        let argument = self.or_cursor.as_ref().unwrap_or(&self.argument).clone();
        Self { argument, items: self.items.clone(), more: self.more.clone(), ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Style {
    #[default]
    Cursor,
    Page,
    Offset,
}

/// The names that replies give their paging fields, in lower case and without punctuation.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Conventions {
    /// Names that always mean the next cursor.
    pub next: Names,
    /// Names that mean the next cursor, unless the reply also has a surer one.
    pub maybe_next: Names,
    /// The next page's URL or number.
    pub link: Names,
    /// True while there are more pages.
    pub more: Names,
    /// True on the last page.
    pub last: Names,
    /// The number of items on all pages.
    pub total: Names,
    pub page_count: Names,
    /// The number of this page.
    pub page: Names,
    /// Fields whose arrays are not the items.
    pub not_items: Names,
    /// Fields that report a failure.
    pub failure: Names,
    /// Fields that report a failure by the value `error`.
    pub outcome: Names,
    /// Parts of a name that suggest a cursor which the other lists don't know...
    pub cursor_words: Names,
    /// ...unless it has one of these too.
    pub not_forward_words: Names,
    /// The offset of this page.
    pub offset: Names,
    /// How many items a page can hold.
    pub size: Names,
    /// Objects whose fields speak for the list beside them.
    pub envelopes: Option<Names>,
    /// Objects whose fields are never about the list.
    pub unrelated: Names,
    /// False if the call failed.
    pub success: Names,
    /// Further values by which an `outcome` reports a failure.
    pub failed_outcomes: Names,
    /// What a link's query calls a cursor.
    pub cursor_parameters: Names,
    /// Endings that make a name starting with `next` look like a pointer to the next page.
    pub next_endings: Names,
    /// Parts of a name that suggest a flag which `more` does not know.
    pub more_words: Names,
    /// Parts of the name of a flag that marks the total beside it as an estimate.
    pub estimate_words: Names,
    /// Whole names that suggest a cursor if their value is text.
    pub cursor_names: Names,
    /// Parts of a name which show that, although it starts with `next`, it is not about the next page.
    pub not_next_words: Names,
    /// Counts that may cover only this page. They can't serve as a total, but 0 shows that the page is empty.
    pub loose_count: Names,
}

#[derive(Default, Deserialize)]
pub(crate) struct Names(Vec<String>);

impl Names {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|known| known == name)
    }

    /// Whether one of these is a part of `name`.
    pub(super) fn occurs_in(&self, name: &str) -> bool {
        self.0.iter().any(|part| name.contains(part.as_str()))
    }
}

impl std::ops::Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}
