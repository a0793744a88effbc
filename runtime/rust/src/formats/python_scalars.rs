//! Python's strings, decimals and complex numbers.

const LONGEST_DECIMAL: usize = 400;
const LONGEST_COMPLEX: usize = 60;
const MOST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// The text between a string's quotes, or `None` if it has an escape that `repr` never writes.
pub(super) fn unescape_string(source: &str) -> Option<String> {
    if !source.contains('\\') {
        return Some(source.to_owned());
    }
    // Python escapes each half of a surrogate pair on its own, so the text is put together in UTF-16.
    let mut units: Vec<u16> = Vec::with_capacity(source.len());
    let mut rest = source;
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let hex = |length: usize| {
            let digits = escape.get(1..=length).filter(|digits| !digits.starts_with('+'))?;
            Some((u32::from_str_radix(digits, 16).ok()?, length + 1))
        };
        let (code, length) = match escape.chars().next()? {
            'x' => hex(2)?,
            'u' => hex(4)?,
            'U' => hex(8)?,
            'n' => (u32::from('\n'), 1),
            'r' => (u32::from('\r'), 1),
            't' => (u32::from('\t'), 1),
            same @ ('\\' | '\'' | '"') => (u32::from(same), 1),
            _ => return None,
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
        rest = &escape[length..];
    }
    Some(String::from_utf16_lossy(&units) + rest)
}

/// A `Decimal` as a JSON number, if a double prints with the same digits. Zeros at the end don't count.
pub(super) fn decimal_as_number(decimal: &str) -> Option<String> {
    if decimal.len() > LONGEST_DECIMAL || serde_json::from_str::<f64>(decimal).is_err() {
        return None;
    }
    let number: f64 = decimal.parse().ok()?;
    // Where two last digits are equally near, serde_json prints the even one, as Python and JavaScript do. `format!`
    // does not.
    if significant_digits(&serde_json::to_string(&number).ok()?) != significant_digits(decimal) {
        return None;
    }
    Some(if number.fract() == 0.0 && number.abs() <= MOST_SAFE_INTEGER {
        (number as i64).to_string()
    } else if decimal.contains(['.', 'e', 'E']) {
        decimal.to_owned()
    } else {
        format!("{decimal}.0")
    })
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.chars().take_while(|character| !matches!(character, 'e' | 'E'));
    mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
}

/// Whether a word is a complex number, such as `1+2j`.
pub(super) fn is_complex(word: &str) -> bool {
    let Some(parts) = word.strip_suffix('j') else { return false };
    let parts = parts.replace("nan", "0").replace("inf", "0");
    (1..=LONGEST_COMPLEX).contains(&parts.len()) && parts.bytes().all(|byte| b"0123456789.e+-".contains(&byte))
}
