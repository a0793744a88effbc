//! Finds the integers that reading JSON would round. Those of up to 64 bits are read exactly, and the others as doubles.

const SHOWN_DIGITS: usize = 60;
/// JavaScript writes a number that has more digits with an exponent, so a longer integer was a BigInt.
const DIGITS_OF_A_JS_NUMBER: usize = 21;

/// Who wrote the JSON, which decides what an integer past 64 bits stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LargeIntegers {
    /// Every digit is meant.
    Typed,
    /// It may be how JavaScript prints a double: `2 ** 64` is `18446744073709552000`.
    FromScript,
}

/// Why `json`, which must be valid, can't be sent without changing one of its integers.
pub fn find_rounded_integer(json: &str, origin: LargeIntegers) -> Option<String> {
    let rounded = integers(json).find(|integer| !survives(integer, origin))?;
    let more = if rounded.len() > SHOWN_DIGITS { "..." } else { "" };
    Some(format!(
        "the integer {rounded:.SHOWN_DIGITS$}{more} does not fit in 64 bits, and would be rounded; \
         pass it as a string if the tool takes one"
    ))
}

fn survives(integer: &str, origin: LargeIntegers) -> bool {
    if integer.parse::<i64>().is_ok() || integer.parse::<u64>().is_ok() {
        return true;
    }
    let Ok(double) = integer.parse::<f64>() else { return false };
    // A double is sent in its shortest digits. One server reads those as a decimal, and another as the double.
    let (shortest, exact) = (double.to_string(), format!("{double:.0}"));
    let is_js_number =
        origin == LargeIntegers::FromScript && integer.trim_start_matches('-').len() <= DIGITS_OF_A_JS_NUMBER;
    shortest == integer && (exact == integer || is_js_number)
}

/// The numbers that have no fraction or exponent.
fn integers(json: &str) -> impl Iterator<Item = &str> {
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
    let is_integer = |word: &&[u8]| !word.is_empty() && word.iter().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    json.as_bytes().split(ends_a_word).filter(is_integer).filter_map(|word| str::from_utf8(word).ok())
}
