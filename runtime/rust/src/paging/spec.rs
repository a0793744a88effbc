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
    /// Surely the next cursor.
    pub next: Vec<String>,
    /// The next cursor, unless a better name is there too.
    pub maybe_next: Vec<String>,
    /// The next page's URL or number.
    pub link: Vec<String>,
    /// True while there are more pages.
    pub more: Vec<String>,
    /// True on the last page.
    pub last: Vec<String>,
    /// The number of items on all pages.
    pub total: Vec<String>,
    pub page_count: Vec<String>,
    /// The number of this page.
    pub page: Vec<String>,
    /// Fields whose arrays are not the items.
    pub not_items: Vec<String>,
    /// Fields that report a failure.
    pub failure: Vec<String>,
    /// Fields that report a failure by the value `error`.
    pub outcome: Vec<String>,
    /// Parts of a name that suggest a cursor which the other lists don't know...
    pub cursor_words: Vec<String>,
    /// ...unless it has one of these too.
    pub not_forward_words: Vec<String>,
}

/// A name as [`Conventions`] has it.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
