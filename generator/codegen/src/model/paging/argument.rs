//! Finds the argument that holds a position in a list, by its name, type and description.

use heck::ToSnakeCase;

use super::conventions::{CONVENTIONS, plain};
use super::{Paging, PagingStyle, only};
use crate::model::graph::{Field, Graph, Kind, Object, TypeId};
use crate::model::pointer;

/// Whether the first verb in a tool's name says that it changes something.
pub(super) fn is_named_as_a_write(tool: &str) -> bool {
    let table = &CONVENTIONS.arguments;
    let name = tool.to_snake_case();
    name.split('_')
        .find(|word| table.reading.has(word) || table.writing.has(word))
        .is_some_and(|verb| table.writing.has(verb))
}

/// How a tool with this input pages. A page number or offset is preferred to a cursor: counting up to an empty page
/// can't end early, whereas a cursor in the reply can be missed.
pub(super) fn find(graph: &Graph, input: TypeId) -> Option<Paging> {
    let input = graph.object(input)?;
    let mut found =
        positions(graph, input, "", |wire| if wire.starts_with('/') { pointer::step(wire) } else { wire.into() });
    if found.is_empty() {
        for holder in &input.fields {
            let address = |wire: &str| pointer::step(&holder.wire) + &pointer::step(wire);
            found.extend(
                graph.object(holder.ty).into_iter().flat_map(|inner| positions(graph, inner, &holder.wire, address)),
            );
        }
    }
    // If two arguments have the same style, such as two cursors, use neither: we can't tell which pages forward.
    let sole = |style: PagingStyle| only(found.iter().filter(|paging| paging.style == style)).cloned();
    let number = match (sole(PagingStyle::Page), sole(PagingStyle::Offset)) {
        (Some(page), offset) if page.first.is_some() || offset.is_none() => Some(page),
        (_, offset) => offset,
    };
    match (number, sole(PagingStyle::Cursor)) {
        (Some(number), cursor) => Some(Paging { or_cursor: cursor.map(|cursor| cursor.argument), ..number }),
        (None, cursor) => cursor,
    }
}

fn positions(graph: &Graph, object: &Object, object_name: &str, address: impl Fn(&str) -> String) -> Vec<Paging> {
    let found = |field: &Field| {
        let name = plain(&field.wire);
        // JSON:API's `page[number]` may be a `number` inside a `page`.
        let name = if object_name == "page" && name == "number" { "pagenumber" } else { &name };
        Some(Paging { argument: address(&field.wire), ..position(graph, object, field, name.to_owned())? })
    };
    object.fields.iter().filter_map(found).collect()
}

fn position(graph: &Graph, holder: &Object, field: &Field, name: String) -> Option<Paging> {
    let table = &CONVENTIONS.arguments;
    let lists = [&table.cursor, &table.cursor_unless_described, &table.cursor_if_described, &table.page, &table.offset];
    if !lists.iter().any(|list| list.has(&name)) {
        return None;
    }
    let admits = |is_wanted: fn(&Kind) -> bool| match &graph[graph.non_null(field.ty)].kind {
        Kind::Union(members) => members.iter().any(|member| is_wanted(&graph[*member].kind)),
        kind => is_wanted(kind),
    };
    let is_number = admits(|kind| matches!(kind, Kind::Integer | Kind::Number));
    let is_text = admits(|kind| matches!(kind, Kind::String | Kind::Any));
    let (description, notes) = (words(field.doc.texts()), words(field.doc.notes()));
    let says = |list: &super::conventions::Words| description.iter().any(|word| list.has(word));
    let says_pair = |a: &str, b: &str| description.windows(2).any(|pair| pair == [a, b]);
    let styled = |style, first, as_text| Some(Paging { style, first, as_text, ..Paging::default() });

    if table.page.has(&name) && (is_number || (is_text && (name != "page" || says_pair("page", "number")))) {
        return styled(PagingStyle::Page, first_number(&notes).or(first_number(&description)), !is_number);
    }
    let has_other_size = holder.fields.iter().any(|other| table.other_sizes.has(&plain(&other.wire)));
    let counts_items = !(says(&table.other_units) || (has_other_size && description.is_empty()));
    if is_number && (table.offset.has(&name) || (table.offset_if_described.has(&name) && says(&table.offset_words))) {
        let first = first_number(&notes).or(first_number(&description));
        if counts_pages(&description) {
            let skips = description.iter().any(|word| word == "skip");
            return styled(PagingStyle::Page, if skips { Some(0) } else { first }, false);
        }
        // If an optional count of items to skip has a minimum of 1, then 0 is expressed by leaving it out. It does not
        // mean that items count from 1.
        let omit_first = first == Some(1)
            && !field.required
            && !name.starts_with("start")
            && stated_first(&notes).or(stated_first(&description)) != Some(1);
        let first = first.filter(|first| *first != 0 && !omit_first);
        return counts_items.then(|| Paging { style: PagingStyle::Offset, first, omit_first, ..Paging::default() });
    }
    let is_described = says(&table.cursor_words) || says_pair("next", "page") || says_pair("previous", "response");
    let is_unexplained = description.is_empty() && !notes.iter().any(|word| word == "format");
    let is_cursor = match () {
        () if table.cursor.has(&name) => is_text || is_number,
        () if table.cursor_unless_described.has(&name) => is_text && (is_described || is_unexplained),
        () => table.cursor_if_described.has(&name) && is_text && is_described,
    };
    styled(PagingStyle::Cursor, None, false).filter(|_| is_cursor)
}

/// Whether an offset's description starts with words such as "page number", so that it really counts pages.
fn counts_pages(description: &[String]) -> bool {
    const PHRASES: [[&str; 2]; 4] = [["page", "number"], ["page", "index"], ["which", "page"], ["result", "pages"]];
    let opening = description.iter().take(4).take_while(|word| !matches!(word.as_str(), "not" | "offset"));
    let opening: Vec<&str> = opening.map(String::as_str).collect();
    PHRASES.iter().any(|phrase| opening.windows(2).any(|pair| pair == phrase))
}

fn words<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '.'));
    words.map(|word| word.trim_matches('.').to_lowercase()).filter(|word| !word.is_empty()).collect()
}

/// Whether counting starts at 0 or at 1, if these words say so, outright or by a lower bound.
fn first_number(words: &[String]) -> Option<i64> {
    let above_zero = number_after(words, &["above"]).filter(|bound| *bound == 0).map(|_| 1);
    let lowest = number_after(words, &["min", "minimum"]).or(above_zero);
    // A format such as `uint32` comes with a minimum of 0, which says nothing about the first page's number.
    let is_unsigned = words.iter().any(|word| word.starts_with("uint"));
    stated_first(words).max(lowest.filter(|lowest| *lowest > 0 || !is_unsigned))
}

fn stated_first(words: &[String]) -> Option<i64> {
    let based =
        words.windows(2).find_map(|pair| zero_or_one(&pair[0]).filter(|_| matches!(&*pair[1], "based" | "indexed")));
    based.or(number_after(words, &["start", "starts", "starting"])).or(number_after(words, &["default", "defaults"]))
}

fn number_after(words: &[String], leads: &[&str]) -> Option<i64> {
    let mut starts = (0..words.len()).filter(|at| leads.contains(&words[*at].as_str()));
    starts.find_map(|at| {
        let mut following = words[at + 1..].iter().map(String::as_str);
        zero_or_one(following.find(|word| !matches!(*word, "at" | "from" | "is" | "to" | "with" | "value"))?)
    })
}

fn zero_or_one(word: &str) -> Option<i64> {
    match word {
        "0" | "0.0" | "zero" => Some(0),
        "1" | "1.0" | "one" => Some(1),
        _ => None,
    }
}
