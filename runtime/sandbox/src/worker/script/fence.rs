//! Finds the code in a script that came as Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::prose;
use crate::protocol::{Failure, FailureKind};

const LANGUAGES: [&str; 9] = ["", "ts", "typescript", "tsx", "mts", "js", "javascript", "mjs", "node"];
pub(super) const ADVICE: &str = "a fence is taken off only if it holds JavaScript or TypeScript amid prose; in a template string, write each ` as \\`";

struct Block {
    with_fences: Range<usize>,
    /// What is inside, unless that is in another language.
    code: Option<Range<usize>>,
}

/// Replaces everything outside the text's one block of code with spaces, which keeps all offsets. If the text is not a
/// code block amid prose, it was meant as a script, so the error from parsing it `as_written` is returned.
///
/// If the text is not a block amid prose, it is a script, and its error is the one that it gave `as_written`.
pub(super) fn code_only(text: &str, as_written: Failure) -> Result<String, Failure> {
    let blocks = fenced_blocks(text);
    let mut code = blocks.iter().filter_map(|block| block.code.clone());
    let Some(mut block) = code.next() else { return Err(as_written) };
    if let Some(offset) = code_outside(text, &blocks, block.start) {
        let line = text[..offset].matches('\n').count() + 1;
        return Err(as_written.help(format!("line {line} reads as code, and {ADVICE}")));
    }
    if let Some(second) = code.next() {
        let failure = Failure::new(FailureKind::Syntax, "the script has more than one block of code");
        return Err(failure.help("send a single block").at(second.start as u32));
    }
    // Markdown treats a closing fence as code if it is indented, or follows code on its line. Remove it.
    block.end = block.start + text[block.clone()].trim_end().trim_end_matches("```").len();
    let blank = |part: &str| part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    Ok(blank(&text[..block.start]) + &text[block.clone()] + &blank(&text[block.end..]))
}

/// The offset of a line of code that is in no block.
fn code_outside(text: &str, blocks: &[Block], first_code: usize) -> Option<usize> {
    let gap_starts = [0].into_iter().chain(blocks.iter().map(|block| block.with_fences.end));
    let gap_ends = blocks.iter().map(|block| block.with_fences.start).chain([text.len()]);
    let mut lines = Vec::new();
    for (mut offset, end) in gap_starts.zip(gap_ends) {
        for line in text[offset..end].split_inclusive('\n') {
            lines.push((offset, line.trim_start_matches('\u{feff}')));
            offset += line.len();
        }
    }
    let before = &lines[..lines.partition_point(|(offset, _)| *offset < first_code)];
    let opens_template = || {
        let is_open = prose::leaves_template_open(before.iter().map(|(_, line)| *line));
        before.iter().rfind(|(_, line)| is_open && line.contains('`'))
    };
    lines.iter().find(|(_, line)| prose::is_code(line)).or_else(opens_template).map(|(offset, _)| *offset)
}

fn fenced_blocks(text: &str) -> Vec<Block> {
    // Skip leading space, since Markdown would read an indented fence as an indented code block.
    let start = text.len() - text.trim_start().len();
    let (mut blocks, mut is_script, mut content) = (Vec::new(), None, None::<Range<usize>>);
    for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
        let range = range.start + start..range.end + start;
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split_whitespace().next().unwrap_or_default().to_lowercase();
                is_script = Some(LANGUAGES.contains(&language.as_str()));
            }
            Event::Text(_) if is_script.is_some() => {
                content = Some(content.map_or(range.start, |content| content.start)..range.end);
            }
            Event::End(TagEnd::CodeBlock) => {
                let content = content.take().unwrap_or(range.end..range.end);
                blocks.extend(is_script.take().map(|it| Block { with_fences: range, code: it.then_some(content) }));
            }
            _ => {}
        }
    }
    blocks
}
