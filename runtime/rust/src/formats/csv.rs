//! CSV with a header, whose delimiter is a comma, a semicolon or a tab.

use std::cmp::Reverse;

use super::{
    Format, Found,
    refusal::Refusal,
    table::{Rows, ragged_row, table_of},
};

const DELIMITERS: [u8; 3] = *b",;\t";

pub(super) fn read(text: &str) -> Result<Found, Refusal> {
    // Excel's way to name the delimiter.
    if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = text.as_bytes()
        && DELIMITERS.contains(named)
    {
        return table_of(rows_of(&text["sep=,".len()..], *named)?, Format::Csv);
    }

    let mut fit: Option<(u8, Rows)> = None;
    let mut first_refusal = None;
    for delimiter in delimiters_in_header(text.as_bytes()) {
        match (rows_of(text, delimiter), &fit) {
            (Ok(_), Some((rival, _))) => return Err(ambiguous(*rival, delimiter)),
            (Ok(rows), None) => fit = Some((delimiter, rows)),
            (Err(refusal), _) => first_refusal = first_refusal.or(Some(refusal)),
        }
    }
    match (fit, first_refusal) {
        // A sentence such as "Sorry, no results" is not a table without rows.
        (Some((_, rows)), _) if rows.len() == 1 && rows[0].iter().any(|cell| cell.starts_with(' ')) => {
            Err(Refusal::no_data(Some(Format::Csv)))
        }
        (Some((_, rows)), _) => table_of(rows, Format::Csv),
        (None, Some(refusal)) => Err(refusal),
        (None, None) => one_column(text),
    }
}

fn one_column(text: &str) -> Result<Found, Refusal> {
    let rows = rows_of(text, b',')?;
    // A line such as "No results" is not a table without rows, and a table with `|` has more than one column.
    if rows.len() < 2 || rows.iter().flatten().all(|cell| cell.contains('|')) {
        return Err(Refusal::no_data(Some(Format::Csv)));
    }
    // The first line may be a title above a table with another delimiter.
    let is_in_every_row = |other: &u8| rows[1..].iter().flatten().all(|cell| cell.as_bytes().contains(other));
    match b";\t".iter().copied().find(is_in_every_row) {
        Some(other) => Err(ambiguous(b',', other)),
        None => table_of(rows, Format::Csv),
    }
}

fn ambiguous(one: u8, other: u8) -> Refusal {
    let name = |delimiter: u8| match delimiter {
        b',' => "a comma",
        b';' => "a semicolon",
        _ => "a tab",
    };
    Refusal::new(format!("the CSV's delimiter could be {} or {}", name(one), name(other)))
        .with_help("read it as text, and parse it with a first line that names the delimiter, such as `sep=;`")
}

/// The delimiters that the header has outside quotes, the most frequent first.
fn delimiters_in_header(text: &[u8]) -> Vec<u8> {
    let mut counts = DELIMITERS.map(|delimiter| (delimiter, 0_usize));
    let mut at = text.iter().take_while(|byte| ends_line(Some(*byte))).count();
    let mut starts_cell = true;
    while !ends_line(text.get(at)) {
        let next = text[at];
        if let Some((_, count)) = counts.iter_mut().find(|(delimiter, _)| *delimiter == next) {
            *count += 1;
        }
        at = if starts_cell && next == b'"' { quoted_end(text, at).unwrap_or(text.len()) } else { at + 1 };
        starts_cell = DELIMITERS.contains(&next);
    }
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().filter(|&(_, count)| count > 0).map(|(delimiter, _)| delimiter).collect()
}

fn rows_of(text: &str, delimiter: u8) -> Result<Rows, Refusal> {
    check_quotes(text.as_bytes(), delimiter)?;
    let mut reader =
        ::csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut rows = Rows::new();
    for record in reader.records() {
        let record = record.map_err(|error| Refusal::new("the text is not valid CSV").with_help(error.to_string()))?;
        if let Some(header) = rows.first().filter(|header| header.len() != record.len()) {
            return Err(ragged_row(rows.len(), record.len(), header.len()));
        }
        rows.push(record.iter().map(str::to_owned).collect());
    }
    Ok(rows)
}

/// A parser that allows a quote within a cell, as in `5" disk`, also lets a broken quoted cell pass.
fn check_quotes(text: &[u8], delimiter: u8) -> Result<(), Refusal> {
    let is_edge = |byte: Option<&u8>| byte == Some(&delimiter) || ends_line(byte);
    let mut at = 0;
    while at < text.len() {
        if text[at] != b'"' || !is_edge(text[..at].last()) {
            at += 1;
            continue;
        }
        at = quoted_end(text, at)
            .ok_or_else(|| Refusal::new("the CSV ends inside a quoted cell, so it may be cut short"))?;
        if !is_edge(text.get(at)) {
            return Err(Refusal::new("a cell of the CSV goes on after its closing quote"));
        }
    }
    Ok(())
}

fn quoted_end(text: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    loop {
        at += text[at + 1..].iter().position(|&byte| byte == b'"')? + 2;
        if text.get(at) != Some(&b'"') {
            return Some(at);
        }
    }
}

fn ends_line(byte: Option<&u8>) -> bool {
    matches!(byte, None | Some(b'\n' | b'\r'))
}
