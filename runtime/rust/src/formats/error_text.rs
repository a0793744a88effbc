//! Recognises the text that a server gives for a failure when it does not set `isError`.

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::{
    MOST_WRAPPERS, json, python,
    text::{trim, without_bom},
};

/// A longer JSON text is data, and is not parsed.
const LONGEST_REPORT: usize = 64 << 10;
/// Of other text, only this many characters are looked at.
const LONGEST_START: usize = 1000;
/// An object that has none of these keys neither [reports a failure](reports_failure) nor wraps a text.
const TELLING_KEYS: [&str; 7] = ["error", "errors", "isError", "ok", "result", "status", "success"];

fn any_of(flags: &str, patterns: &[&str]) -> Regex {
    Regex::new(&format!("^(?{flags}:{})", patterns.join("|"))).expect("the patterns are valid")
}

/// How the first line of a failure starts.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        "i",
        &[
            r"❌|✗|✘|⛔|🚫",
            r"(?:error|fatal|exception|failure|failed|panic)(?: code)?(?: ?[\[(]?[a-z]?-?\d+[\])]?)?(?: \([^)]*\))?(?:[\]:!]| -|\.?$)",
            r"error (?:\w+ing|while|when|during|occurred)\b",
            r"error [\w-]+ [^:,;\t]{1,80}:",
            r"(?:[a-z][\w.-]* ){1,3}(?:error|exception)(?: -?\d+| \([^)]*\))?:",
            r"(?:an? )?(?:internal|unexpected|unknown|unhandled|fatal) (?:server )?(?:error|exception)(?:[.!]?$| (?:\w+ing|while|in)\b)",
            r"(?:an? )?(?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error|something went wrong",
            r"traceback \(most recent call last\)",
            r"(?:failed to|unable to|could not|cannot) \w",
            r"(?:[a-z][\w.-]* ){1,3}failed(?::|[.!]?$| (?:with|because|due to) )",
            r"(?:[a-z]+ ){0,2}not found(?::|\.?$)",
            r"(?:permission denied|access denied|unauthorized|forbidden|rate limit exceeded|connection refused)(?:[:.!]| -|$)",
            r"(?:invalid|unknown|unsupported|missing required) (?:tool|argument|parameter|input|request|field|path|query|time ?zone|token|url)s?(?::| for )",
            r#"(?:[a-z]+ ){1,3}['"][^'"]*['"] (?:was )?(?:not found|does not exist)(?:[.!]?$|:| in )"#,
            r"(?:invalid|unknown|unsupported) (?:[\w-]+ ){1,3}(?:provided|given|specified)(?::|\.?$)",
            r"(?:invalid|unknown|unsupported) (?:[\w-]+ ){0,2}(?:type|format|name|value|option|mode|id): \D",
            r"only (?:[\w-]+ ){1,3}(?:queries|statements) are (?:allowed|permitted|supported)\b",
            r"(?:[\w-]+ ){1,3}(?:queries|statements|operations) are not (?:allowed|permitted|supported)\b",
            r"(?:request|operation|query|connection) timed out(?:[:.!]| after |$)",
            r"\d+ validation errors? for |syntax error (?:at|near) ",
            r"(?:http )?[45]\d\d:? (?:bad |unauthorized|forbidden|not found|too many requests|internal server|service unavailable)",
        ],
    )
});
/// The name of an exception or of a system error, where case matters.
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        "",
        &[
            r"(?:Uncaught |\()?(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:[:()]|$)",
            r"(?:\w+\.)+(?:errors|exceptions)\.\w+:",
            r"(?:ENOENT|EACCES|EPERM|EEXIST|EISDIR|ENOTDIR|ECONNREFUSED|ETIMEDOUT|SQLITE_[A-Z]+):|\[?Errno \d",
        ],
    )
});
/// First lines that start like a failure, but give a figure, say that all is well, or have errors as their topic.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        "i",
        &[
            r#"[^:]*: *(?:\d\d?|-?\d*\.\d+(?:e-?\d+)?%?|\d+%|none|null|nil|false|no errors?|n/a|~|""|''|\[\]|\{\})\.?$"#,
            r"(?:no|zero|last|latest|previous|standard|mean|on|if|when|about|common|example|sample|fix|fixe[sd]|handle|add|how|the) ",
            r"(?:margin of|trial and|human|root mean \w+) error",
            r"error (?:handling|reporting|logging|tracking|monitoring|checking|messaging|budgeting|correcting)(?:[^:]*$|:| (?:in|is|for|with|and|best|guide) )",
            r"error (?:rates?|counts?|codes|logs?|messages|summary|budgets?|reports?|analysis|statistics|boundar[a-z]+|types|pages?) ",
        ],
    )
});
/// Failures that start with a word that is harmless elsewhere.
static NEVER_HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        "i",
        &[
            r"no such (?:table|column|function|file or directory)(?::|\.?$)",
            r"the (?:request|operation|query) failed(?::|\.?$| with )",
            r"(?:the )?[\w-]+ (?:extension|package|module|plugin) (?:is required [^.]{1,80}, but it )?is not (?:currently )?installed",
        ],
    )
});
/// A later line that shows the text to be a log or a checklist.
static LISTING: LazyLock<Regex> =
    LazyLock::new(|| any_of("", &[r"\[?(?:INFO|DEBUG|WARN|TRACE)\b|\[?\d{4}-\d\d-\d\d[ T]\d|✅|✓|✔"]));
static FIELD: LazyLock<Regex> = LazyLock::new(|| any_of("", &[r"[a-z_]\w*:(?: |$)"]));
/// Fields that command-line programs print under an error.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    any_of("", &["(?:error|fatal|warning|hint|help|note|usage|details?|message|code|status|reason|cause):"])
});

static REPORT_KEYS: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        "i",
        &[
            "(?:errors?|error_?(?:type|code|message|description)|is_?error|success|ok|status|status_?code|code|type|message|details?|reason|hint|help|traceback|stack|request_?id|timestamp|jsonrpc)$",
        ],
    )
});

/// Whether a result's text says that the call failed. Prose, logs and data that only mention errors do not.
pub fn reads_as_error(text: &str) -> bool {
    !is_plain_data(text) && reads_as_wrapped_error(text, 0)
}

/// The quick answer for most JSON replies. It reads only the outermost keys, and builds no tree of the data.
fn is_plain_data(text: &str) -> bool {
    let keys = || serde_json::from_str::<BTreeMap<&str, IgnoredAny>>(text);
    text.len() <= LONGEST_REPORT && keys().is_ok_and(|keys| !TELLING_KEYS.iter().any(|key| keys.contains_key(key)))
}

fn reads_as_wrapped_error(text: &str, wrappers: usize) -> bool {
    let value = short_value(trim(without_bom(text))).unwrap_or_default();
    match (json::wrapped_text(&value), &value) {
        (Some(inner), _) => wrappers < MOST_WRAPPERS && reads_as_wrapped_error(inner, wrappers + 1),
        (None, Value::Object(fields)) => reports_failure(fields),
        (None, _) => reads_as_failure(text),
    }
}

fn short_value(text: &str) -> Option<Value> {
    if !text.starts_with(['{', '"']) || text.len() > LONGEST_REPORT {
        return None;
    }
    json::read(text).ok()?.or_else(|| python::read(text).ok()?).map(|found| found.value)
}

/// Tells a report of a failure from a record that has a field `error` or `status`, such as a job's.
fn reports_failure(fields: &Map<String, Value>) -> bool {
    let field = |name: &str| fields.get(name).unwrap_or(&Value::Null);
    let is = |name: &str, flag: bool| field(name).as_bool() == Some(flag);
    if is("success", true) || is("ok", true) {
        return false;
    }
    // JavaScript moves keys that are numbers to the front, so they are left out.
    let keys = || fields.keys().filter(|key| !key.starts_with(|first: char| first.is_ascii_digit()));
    let is_only_report = || keys().all(|key| field(key).is_null() || REPORT_KEYS.is_match(key));
    let has_error = is_filled(field("error")) || is_filled(field("errors"));
    if is("success", false) || is("ok", false) || is("isError", true) {
        return has_error || is_filled(field("message")) || is_only_report();
    }
    let starts_with_error = keys().next().is_some_and(|key| key == "error") && is_filled(field("error"));
    starts_with_error || ((has_error || field("status") == "error") && is_only_report())
}

fn is_filled(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => *flag,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Null | Value::Number(_) => false,
    }
}

/// Whether prose starts as the message of a failure does.
pub(super) fn reads_as_failure(text: &str) -> bool {
    let start: String = trim(without_bom(text)).chars().take(LONGEST_START).collect();
    let mut lines = start.split(['\r', '\n']);
    let first = lines.next().unwrap_or_default();
    let plain = first.replace("**", "");
    let line = trim(plain.trim_start_matches(['#', '>', '[', ' ', '⚠', '\u{fe0f}', '❗', '🚨']));
    let starts_as_failure = (FAILURE.is_match(line) || EXCEPTION.is_match(line)) && !HARMLESS.is_match(line);
    if !starts_as_failure && !NEVER_HARMLESS.is_match(line) {
        return false;
    }
    let is_record =
        FIELD.is_match(first) && lines.clone().any(|later| FIELD.is_match(later) && !REMARK.is_match(later));
    !is_record && !lines.any(|later| LISTING.is_match(later))
}
