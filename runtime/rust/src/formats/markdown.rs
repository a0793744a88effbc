//! A Markdown table. Markdown parsers pad a short row and cut a long one in silence, so the cells are counted first.

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{
    Format, Found,
    refusal::Refusal,
    table::{Rows, ragged_row, table_of},
    text::trim,
};

/// The parser needs far more memory than the cells do, so it gets a long table in parts.
const ROWS_AT_ONCE: usize = 1000;

/// Whether a trimmed line is the rule under a header, such as `|---|:-:|`.
pub(super) fn is_rule(line: &str) -> bool {
    line.contains('|')
        && rule_cells(line).all(|cell| {
            let dashes = without_ends(cell, ':');
            !dashes.is_empty() && dashes.bytes().all(|byte| byte == b'-')
        })
}

fn rule_cells(line: &str) -> impl Iterator<Item = &str> {
    without_ends(line, '|').split('|').map(trim)
}

fn without_ends(text: &str, end: char) -> &str {
    let text = text.strip_prefix(end).unwrap_or(text);
    text.strip_suffix(end).unwrap_or(text)
}

/// Reads a table's trimmed lines: the header, the rule and the rows.
pub(super) fn read_table(lines: &[&str]) -> Result<Found, Refusal> {
    let invalid = || Refusal::new("the table is not valid Markdown");
    let [header, rule, body @ ..] = lines else { return Err(invalid()) };
    let columns = rule_cells(rule).count();
    let rows: Vec<_> = std::iter::once(header).chain(body).map(|line| with_outer_pipes(line)).collect();
    for (index, row) in rows.iter().enumerate() {
        let cells = row.matches('|').count() - row.matches("\\|").count() - 1;
        if index == 0 && cells != columns {
            return Err(Refusal::new("the table's header and the rule under it differ in length"));
        }
        if index > 0 && is_rule(row) && rule_cells(row).all(|cell| cell.len() >= 3) {
            return Err(Refusal::several_values());
        }
        if cells != columns {
            return Err(ragged_row(index, cells, columns));
        }
    }
    if is_closed(header) && !is_closed(body.last().unwrap_or(header)) {
        return Err(Refusal::new("the table's last row has no closing `|`, so it may be cut short"));
    }

    let top = format!("{}|\n{}|\n", "|x".repeat(columns), "|-".repeat(columns));
    let mut table = Rows::new();
    for part in rows.chunks(ROWS_AT_ONCE) {
        let source = top.clone() + &part.join("\n");
        let cells: Vec<_> = Parser::new_ext(&source, Options::ENABLE_TABLES)
            .into_offset_iter()
            .filter(|(event, _)| matches!(event, Event::Start(Tag::TableCell)))
            .map(|(_, range)| source[range].trim_matches(is_padding).replace("\\|", "|"))
            .collect();
        table.extend(cells.chunks(columns).skip(1).map(<[String]>::to_vec));
    }
    if table.len() != rows.len() {
        return Err(invalid());
    }
    table_of(table, Format::Markdown)
}

fn with_outer_pipes(line: &str) -> String {
    format!("{}{line}{}", if line.starts_with('|') { "" } else { "|" }, if is_closed(line) { "" } else { " |" })
}

fn is_closed(line: &str) -> bool {
    line.len() > 1 && line.ends_with('|') && !line.ends_with("\\|")
}

/// What JavaScript's `trim` removes, as the parser on Node does.
fn is_padding(character: char) -> bool {
    (character.is_whitespace() && character != '\u{85}') || character == '\u{feff}'
}
