//! Stops integers that JSON parsing has rounded from being sent to a server, where a rounded id would name the wrong
//! thing. Integers of up to 64 bits are parsed exactly, and larger ones as doubles.

use std::{collections::BTreeSet, sync::Mutex};

use serde_json::{Map, Number, Value};

use crate::{Error, ErrorKind, folded, lock};

const SHOWN_DIGITS: usize = 60;
/// JavaScript writes a number that has more digits with an exponent, so a longer integer was a BigInt.
const DIGITS_OF_A_JS_NUMBER: usize = 21;
const MOST_REMEMBERED: usize = 100_000;
/// For a quick first check, the text is cut into blocks of this length. An integer past 64 bits has at least 19 digits,
/// so it fills at least one block with digits.
const BLOCK: usize = 10;

/// The bits of each double that an integer in a reply was rounded to. All clients share the set, since an id from one
/// server may be sent to another.
static ROUNDED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// Who wrote the JSON, which decides what an integer past 64 bits stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LargeIntegers {
    /// A person typed it, so every digit is meant.
    Typed,
    /// A script wrote it, so it may be just how JavaScript prints a double: `2 ** 64` is `18446744073709552000`.
    FromScript,
}

/// An error message, if sending `json` would round one of its integers. `json` must be valid.
pub fn find_rounded_integer(json: &str, origin: LargeIntegers) -> Option<String> {
    let rounded = integers(json).find(|integer| !survives(integer, origin))?;
    let more = if rounded.len() > SHOWN_DIGITS { "..." } else { "" };
    Some(format!(
        "the integer {rounded:.SHOWN_DIGITS$}{more} does not fit in 64 bits, and would be rounded; \
         pass it as a string if the tool takes one"
    ))
}

/// Notes the doubles that the integers of a reply, which must be valid JSON, are rounded to.
pub(crate) fn remember_rounded(json: &str) {
    if !json.as_bytes().chunks_exact(BLOCK).any(|block| block.iter().all(u8::is_ascii_digit)) {
        return;
    }
    let lost = integers(json).filter(|integer| !survives(integer, LargeIntegers::Typed));
    for double in lost.filter_map(|integer| integer.parse::<f64>().ok()) {
        let mut rounded = lock(&ROUNDED);
        if rounded.len() < MOST_REMEMBERED {
            rounded.insert(double.to_bits());
        }
    }
}

pub(crate) fn refuse_rounded(arguments: &Map<String, Value>) -> Result<(), Error> {
    let Some((name, _)) = arguments.iter().find(|(_, value)| holds_rounded(value)) else { return Ok(()) };
    let message = format!("the argument `{name}` holds a number that was rounded from a reply's integer past 64 bits");
    Err(Error::new(ErrorKind::InvalidArguments, message)
        .with_help("have the server send it as a string, or call from Node with `bigInts: true`"))
}

/// Whether a value has a number that an integer of some reply was rounded to.
pub(crate) fn holds_rounded(value: &Value) -> bool {
    fn search(value: &Value) -> bool {
        if let Some(json) = folded::text(value) {
            let numbers = words(json).filter(|word| word[0] == b'-' || word[0].is_ascii_digit());
            return numbers.filter_map(|word| serde_json::from_slice(word).ok()).any(|number| was_rounded(&number));
        }
        match value {
            Value::Number(number) => was_rounded(number),
            Value::Array(items) => items.iter().any(search),
            Value::Object(fields) => fields.values().any(search),
            _ => false,
        }
    }
    // Most programs never meet such an integer, and need not walk through every reply.
    let has_met_any = !lock(&ROUNDED).is_empty();
    has_met_any && search(value)
}

fn was_rounded(number: &Number) -> bool {
    // An integer just below `i64::MIN` rounds to exactly that, which a generated type then holds as an integer.
    let may_be_rounded = number.is_f64() || number.as_i64() == Some(i64::MIN);
    number.as_f64().filter(|double| may_be_rounded && double.abs() >= i64::MAX as f64).is_some_and(|double| {
        let rounded = lock(&ROUNDED);
        // Once the set is full, we can't tell which doubles were rounded, so assume that any this large was.
        rounded.len() >= MOST_REMEMBERED || rounded.contains(&double.to_bits())
    })
}

fn survives(integer: &str, origin: LargeIntegers) -> bool {
    if integer.parse::<i64>().is_ok() || integer.parse::<u64>().is_ok() {
        return true;
    }
    let Ok(double) = integer.parse::<f64>() else { return false };
    // A double is sent as its shortest digits. Some servers read those digits exactly and others as a double, so both
    // readings must give the integer that was meant.
    let (shortest, exact) = (double.to_string(), format!("{double:.0}"));
    let is_js_number =
        origin == LargeIntegers::FromScript && integer.trim_start_matches('-').len() <= DIGITS_OF_A_JS_NUMBER;
    shortest == integer && (exact == integer || is_js_number)
}

/// The numbers that have no fraction or exponent.
fn integers(json: &str) -> impl Iterator<Item = &str> {
    let is_integer = |word: &&[u8]| word.iter().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    words(json).filter(is_integer).filter_map(|word| str::from_utf8(word).ok())
}

/// Splits JSON into its keys and scalar values.
fn words(json: &str) -> impl Iterator<Item = &[u8]> {
    let (mut in_string, mut is_escaped) = (false, false);
    let ends_a_word = move |byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            _ => {}
        }
        !in_string && (byte.is_ascii_whitespace() || b"{}[]:,".contains(byte))
    };
    json.as_bytes().split(ends_a_word).filter(|word| !word.is_empty())
}
