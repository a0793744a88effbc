//! Finds the code in a script that came as Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::protocol::{Failure, FailureKind};

const LANGUAGES: [&str; 9] = ["", "ts", "typescript", "tsx", "mts", "js", "javascript", "mjs", "node"];

/// The text with all but its one block of code blanked, so that offsets stay. `None` if it has no block.
pub(super) fn code_only(text: &str) -> Result<Option<String>, Failure> {
    // A fence that is indented as a whole would be a block of its own kind.
    let start = text.len() - text.trim_start().len();
    let mut blocks = code_blocks(&text[start..]).into_iter().map(|block| block.start + start..block.end + start);
    let Some(mut block) = blocks.next() else { return Ok(None) };
    if let Some(second) = blocks.next() {
        let failure = Failure::new(FailureKind::Syntax, "the script has more than one block of code");
        return Err(failure.help("send a single block").at(second.start as u32));
    }
    // Markdown takes a closing fence for code if it is indented, or follows code on its line.
    block.end = block.start + text[block.clone()].trim_end().trim_end_matches("```").len();
    let blank = |part: &str| part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    Ok(Some(blank(&text[..block.start]) + &text[block.clone()] + &blank(&text[block.end..])))
}

fn code_blocks(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut inside, mut block) = (Vec::new(), false, None::<Range<usize>>);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split_whitespace().next().unwrap_or_default().to_lowercase();
                inside = LANGUAGES.contains(&language.as_str());
            }
            Event::Text(_) if inside => block = Some(block.map_or(range.start, |block| block.start)..range.end),
            Event::End(TagEnd::CodeBlock) if inside => {
                blocks.push(block.take().unwrap_or(range.end..range.end));
                inside = false;
            }
            _ => {}
        }
    }
    blocks
}
