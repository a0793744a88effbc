//! Reads what Python's `repr` and `pprint` print, by rewriting it as JSON. Nothing is evaluated.

use std::collections::HashSet;

use super::{
    Format, Found, MOST_DEPTH,
    json::{Scan, closing_quote, is_finite_number, quoted, word_at},
    python_dates::Dates,
    python_scalars::{decimal_as_number, is_complex, unescape_string},
    refusal::Refusal,
    text::{SPACES, is_word_byte, trim},
};

/// Any other bare name is refused, or `[INFO]` would be a list, and a `true` in damaged JSON a string.
const NAMED_VALUES: [&str; 4] = ["Ellipsis", "NotImplemented", "NaT", "datetime.timezone.utc"];

enum Stop {
    /// The text stops being Python at the reader's position.
    NotPython,
    Refused(Refusal),
}

pub(super) fn scan(text: &str, start: usize) -> Result<Scan, Refusal> {
    let mut reader = Reader { text, at: start, dates: Dates::default() };
    match reader.value(0) {
        Ok(json) => Ok(Scan::of(&json, Format::Python, reader.at)),
        Err(Stop::NotPython) => Ok(Scan::Failed { at: reader.at }),
        Err(Stop::Refused(refusal)) => Err(refusal),
    }
}

/// Reads a trimmed text that is one Python value.
pub(super) fn read(text: &str) -> Result<Option<Found>, Refusal> {
    Ok(scan(text, 0)?.into_whole(text))
}

/// Each method that reads a value gives it as JSON.
struct Reader<'a> {
    text: &'a str,
    at: usize,
    dates: Dates,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<String, Stop> {
        self.skip_space();
        let start = self.at;
        // This is how a list or dict that contains itself is printed.
        if depth > 0 && (self.take("[...]") || self.take("{...}") || self.take("(...)")) {
            return Ok(self.source(start));
        }
        match self.peek() {
            Some(b'[' | b'(' | b'{') if depth >= MOST_DEPTH => Err(Stop::Refused(Refusal::too_deep())),
            Some(bracket @ (b'[' | b'(' | b'{')) => {
                self.at += 1;
                match bracket {
                    b'[' => self.list(String::new(), "]", depth + 1),
                    b'(' => self.tuple(start, depth + 1),
                    _ => self.dict_or_set(depth + 1),
                }
            }
            Some(b'<') => self.skip_nested(b'<', b'>').map(|()| self.source(start)),
            Some(b'\'' | b'"') => self.strings(),
            _ => self.word(depth),
        }
    }

    fn word(&mut self, depth: usize) -> Result<String, Stop> {
        let start = self.at;
        let word = word_at(self.text, start);
        self.at += word.len();
        let is_name = word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        match word {
            "u" if self.is_at_quote() => self.strings(),
            "b" if self.is_at_quote() => self.raw_string().map(|_| self.source(start)),
            _ if is_name && self.peek() == Some(b'(') => self.call(word, start, depth),
            "None" | "nan" | "inf" | "-inf" => Ok("null".to_owned()),
            "True" | "False" => Ok(word.to_lowercase()),
            _ if is_finite_number(word) => Ok(word.to_owned()),
            _ if NAMED_VALUES.contains(&word) || is_complex(word) => Ok(self.source(start)),
            _ => {
                self.at = start;
                Err(Stop::NotPython)
            }
        }
    }

    /// Reads the items that follow those given, and the closing bracket.
    fn list(&mut self, mut items: String, close: &str, depth: usize) -> Result<String, Stop> {
        while self.has_more(items.is_empty(), close)? {
            let comma = if items.is_empty() { "" } else { "," };
            items.extend([comma, self.value(depth)?.as_str()]);
        }
        Ok(format!("[{items}]"))
    }

    fn has_more(&mut self, is_first: bool, close: &str) -> Result<bool, Stop> {
        if self.take_after_space(close) {
            return Ok(false);
        }
        if !is_first {
            self.expect(",")?;
        }
        Ok(!self.take_after_space(close))
    }

    fn tuple(&mut self, start: usize, depth: usize) -> Result<String, Stop> {
        if self.take_after_space(")") {
            return Ok("[]".to_owned());
        }
        let first = self.value(depth)?;
        let last = self.text.as_bytes()[self.at - 1];
        if !self.take_after_space(")") {
            return self.list(first, ")", depth);
        }
        // Without a comma it is no tuple. Python prints such brackets around a complex number or a long string.
        match last {
            b'j' => Ok(self.source(start)),
            b'\'' | b'"' => Ok(first),
            _ => Err(Stop::NotPython),
        }
    }

    fn dict_or_set(&mut self, depth: usize) -> Result<String, Stop> {
        let (mut keys, mut members) = (HashSet::new(), String::new());
        while self.has_more(keys.is_empty(), "}")? {
            let start = self.at;
            let json = self.value(depth)?;
            let source = &self.text[start..self.at];
            if !self.take_after_space(":") {
                return if keys.is_empty() { self.list(json, "}", depth) } else { Err(Stop::NotPython) };
            }
            // A key is written as `json.dumps` would write it. A tuple or `nan` keeps its source text.
            let keeps_source = json.starts_with(['[', '{']) || (json == "null" && source != "None");
            let key = if json.starts_with('"') { json } else { quoted(if keeps_source { source } else { &json }) };
            members.extend([if keys.is_empty() { "" } else { "," }, key.as_str(), ":"]);
            if let Some(key) = keys.replace(key) {
                let key: String = serde_json::from_str(&key).unwrap_or_default();
                return Err(Stop::Refused(Refusal::repeated_key(&key)));
            }
            members.push_str(&self.value(depth)?);
        }
        Ok(format!("{{{members}}}"))
    }

    fn call(&mut self, name: &str, start: usize, depth: usize) -> Result<String, Stop> {
        if matches!(name, "set" | "frozenset") {
            self.at += 1;
            if self.take_after_space(")") {
                return Ok("[]".to_owned());
            }
            if !matches!(self.peek(), Some(b'{' | b'[')) {
                return Err(Stop::NotPython);
            }
            let items = self.value(depth)?;
            return self.expect(")").map(|()| items);
        }
        let open = self.at;
        self.skip_nested(b'(', b')')?;
        let inside = trim(&self.text[open + 1..self.at - 1]);
        let is_one_string = inside.starts_with(['\'', '"']) && closing_quote(inside, 0) == inside.len() - 1;
        let text =
            if is_one_string { unescape_string(&inside[1..inside.len() - 1]) } else { self.dates.iso(name, inside) };
        let Some(text) = text else { return Ok(self.source(start)) };
        let number = if matches!(name, "Decimal" | "decimal.Decimal") { decimal_as_number(&text) } else { None };
        Ok(number.unwrap_or_else(|| quoted(&text)))
    }

    /// Moves past a bracket and its partner. What is between them can be anything that a class chooses to print.
    fn skip_nested(&mut self, open: u8, close: u8) -> Result<(), Stop> {
        let mut depth = 0_usize;
        while let Some(next) = self.peek() {
            // The apostrophe in `<User: O'Hare>` starts no string, and the arrow in `<f() -> int>` closes nothing.
            let may_start_string = match self.text.as_bytes()[..self.at] {
                [.., before, b'b' | b'u'] | [.., before] => !is_word_byte(before),
                [] => false,
            };
            if may_start_string && self.is_at_quote() {
                self.raw_string()?;
            } else if !self.take("->") {
                self.at += 1;
                depth = depth + usize::from(next == open) - usize::from(next == close);
                if depth == 0 {
                    return Ok(());
                }
            }
        }
        Err(Stop::NotPython)
    }

    /// Reads a string, which `pprint` may have split over several lines.
    fn strings(&mut self) -> Result<String, Stop> {
        let (start, mut joined) = (self.at, String::new());
        loop {
            let (quote, is_first) = (self.peek(), self.at == start);
            let part = unescape_string(self.raw_string()?).ok_or(Stop::NotPython)?;
            // Python uses double quotes only around an apostrophe. Other such parts are more likely JSON
            // that lacks a comma.
            let may_be_joined = quote == Some(b'\'') || part.contains('\'');
            if !is_first && !may_be_joined {
                return Err(Stop::NotPython);
            }
            joined.push_str(&part);
            let end = self.at;
            self.skip_space();
            let goes_on = may_be_joined && self.is_at_quote() && self.text[end..self.at].contains('\n');
            if !goes_on {
                self.at = end;
                return Ok(quoted(&joined));
            }
        }
    }

    fn raw_string(&mut self) -> Result<&'a str, Stop> {
        let (start, quote) = (self.at, self.peek());
        self.at = closing_quote(self.text, start);
        if self.peek() != quote {
            return Err(Stop::NotPython);
        }
        self.at += 1;
        Ok(&self.text[start + 1..self.at - 1])
    }

    fn source(&self, start: usize) -> String {
        quoted(&self.text[start..self.at])
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn is_at_quote(&self) -> bool {
        matches!(self.peek(), Some(b'\'' | b'"'))
    }

    fn skip_space(&mut self) {
        self.at = self.text.len() - self.text[self.at..].trim_start_matches(SPACES).len();
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.text.as_bytes()[self.at..].starts_with(token.as_bytes());
        if is_next {
            self.at += token.len();
        }
        is_next
    }

    fn take_after_space(&mut self, token: &str) -> bool {
        self.skip_space();
        self.take(token)
    }

    fn expect(&mut self, token: &str) -> Result<(), Stop> {
        if self.take_after_space(token) { Ok(()) } else { Err(Stop::NotPython) }
    }
}
