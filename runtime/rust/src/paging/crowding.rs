//! Decides whether a page that failed, or came back empty, is asked for again. The other pages of its loop may have
//! overloaded the server, or used up its rate limit.

use std::{sync::LazyLock, time::Duration};

use regex_lite::Regex;

use crate::{Error, ErrorKind};

pub(super) const LOWER_AHEAD: &str = "fetching pages side by side may have used up the rate limit: lower `ahead`";
/// How long a page waits for the others to end. Cancelling them is not enough, since many servers work on regardless.
pub(super) const LONGEST_WAIT_FOR_OTHERS: Duration = Duration::from_secs(10);
/// The pause before each further ask for a page that meets a rate limit.
const PAUSES_MS: [u64; 3] = [500, 1000, 3000];

/// A server that wraps an API passes its HTTP 429 on as text.
static RATE_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b429\b|rate[ -]limit|rate_?limit_?(ed|exceeded|error)|too many requests")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub(super) struct Crowding {
    /// The loop has fetched pages side by side.
    pub has_happened: bool,
    /// The page whose turn it is has been under way beside others.
    pub is_present: bool,
    /// How many times that page has been asked for again.
    pub further_asks: usize,
}

impl Crowding {
    /// The pause before the page is asked for again, or `None` if it is not.
    pub fn pause(&self, is_rate_limit: bool) -> Option<Duration> {
        if is_rate_limit {
            PAUSES_MS.get(self.further_asks).copied().map(Duration::from_millis)
        } else {
            self.is_present.then_some(Duration::ZERO)
        }
    }
}

pub(super) fn reads_as_rate_limit(text: &str) -> bool {
    RATE_LIMIT.is_match(text)
}

/// A refusal would only be repeated, and a server that has asked for a wait must not get the call again before it.
pub(super) fn is_final(error: &Error) -> bool {
    error.kind() == ErrorKind::Denied || error.retry_after().is_some_and(|wait| !wait.is_zero())
}
