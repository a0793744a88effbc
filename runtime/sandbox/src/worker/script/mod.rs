//! Compiles a script, as a model wrote it, to one JavaScript function, and maps positions in that function back to the
//! script.

mod body;
mod continues;
mod entry;
mod fence;
mod prose;
mod survey;
mod wrappers;

use std::collections::HashSet;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::Diagnostics;
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::SemanticBuilder;
use oxc::span::{SourceType, Span};
use oxc::transformer::{TransformOptions, Transformer};
use serde::Serialize;

use crate::error::offset_of;
use crate::protocol::{Failure, FailureKind};

const FILE: &str = "script.ts";
/// The first parameters of the compiled function; the imported names follow.
const IMPORT_HOOK: &str = "$toolbind$import";
const THROW_HOOK: &str = "$toolbind$throw";
const EXPORT_HOOK: &str = "$toolbind$export";
/// `js/entry.js` looks for this name in the text of a function.
const RAN_HOOK: &str = "$toolbind$ran";

#[derive(Default)]
pub(super) struct Script {
    /// An async function expression, with its body from the second line on.
    pub code: String,
    /// Every module that is imported for more than types, with its offset.
    pub specifiers: Vec<(String, u32)>,
    pub imports: Vec<Import>,
    pub uses: Vec<NameUse>,
    pub entry: entry::Entry,
    /// The names that it uses and does not declare.
    pub free_names: HashSet<String>,
    /// The free names that it tests with `typeof`.
    tested_names: HashSet<String>,
    /// The offset of a Markdown fence that the parser accepted by accident, as a chain of template strings.
    fence: Option<u32>,
    /// Each call of an imported or a free name, outer ones first, with the name if it is free.
    calls: Vec<(Span, Option<String>)>,
    top_level_returns: Vec<u32>,
    /// The script without its fence, with every offset kept.
    source: String,
    /// For each token: line and column in the code's body, then in the source. All start at 0.
    tokens: Vec<[u32; 4]>,
}

/// One imported name, or without a `name` a whole module.
#[derive(Serialize)]
pub(super) struct Import {
    pub specifier: String,
    pub name: Option<String>,
    pub local: String,
    pub offset: u32,
}

/// A call that may be a tool's, such as `docs.searchDocs.items(..)`.
pub(super) struct NameUse {
    pub owner: NameOwner,
    /// At least one name.
    pub members: Vec<String>,
    pub offset: u32,
}

pub(super) enum NameOwner {
    /// An index into the imports.
    Import(usize),
    Free(String),
    /// A server that is named by a string, as in `callMcpTool("docs", ..)`.
    Named(String),
}

pub(super) fn compile(text: &str) -> Result<Script, Failure> {
    translate(text, false).or_else(|as_written| translate(&fence::code_only(text, as_written)?, false))
}

impl Script {
    /// The source for the type checker. A top-level `return` is not allowed in a module, so it becomes `throw `, which
    /// has the same length and keeps every position.
    pub fn as_module(&self) -> String {
        let mut module = self.source.clone();
        for start in self.top_level_returns.iter().map(|start| *start as usize) {
            module.replace_range(start..start + "return".len(), "throw ");
        }
        module
    }

    /// Whether the script may cope with this global being absent: it tests it with `typeof`, or could set it on
    /// `globalThis`.
    pub fn may_define(&self, name: &str) -> bool {
        self.tested_names.contains(name) || self.free_names.contains("globalThis")
    }

    /// The start of the tool call around `offset`. QuickJS places a call at its last argument.
    pub fn call_around(&self, offset: u32, is_ours: impl Fn(&str) -> bool) -> u32 {
        let mut around = self.calls.iter().filter(|(span, _)| (span.start..span.end).contains(&offset));
        around.rfind(|(_, free)| free.as_deref().is_none_or(&is_ours)).map_or(offset, |(span, _)| span.start)
    }

    /// The offset in the script of a position in the code, as QuickJS gives it: from 1, and in bytes.
    pub fn offset_of(&self, line: u32, column: u32) -> Option<u32> {
        let text = self.code.lines().nth(line.checked_sub(1)? as usize)?;
        let column = text[..text.floor_char_boundary(column.saturating_sub(1) as usize)].encode_utf16().count();
        let place = [line.checked_sub(2)?, column as u32];
        // Build the source map only now, since most scripts don't fail.
        let tokens = translate(&self.source, true).ok()?.tokens;
        let on_line = tokens.iter().filter(|token| token[0] == place[0]);
        let token = on_line.clone().rfind(|token| token[1] <= place[1]).or(on_line.min())?;
        Some(offset_of(&self.source, token[2] as usize, token[3] as usize) as u32)
    }
}

fn translate(source: &str, with_map: bool) -> Result<Script, Failure> {
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    let parsed = Parser::new(&allocator, source, SourceType::ts().with_module(true)).with_options(options).parse();
    refuse_errors(&parsed.diagnostics)?;
    let mut program = parsed.program;
    let mut script = Script { source: source.to_owned(), specifiers: body::specifiers(&program), ..Script::default() };

    let analysis = SemanticBuilder::new().with_check_syntax_error(true).with_enum_eval(true).build(&program);
    refuse_errors(&analysis.diagnostics)?;
    let scoping = analysis.semantic.into_scoping();
    let transformer = Transformer::new(&allocator, Path::new(FILE), &TransformOptions::default());
    let stripped = transformer.build_with_scoping(scoping, &mut program);
    refuse_errors(&stripped.diagnostics)?;

    let usage = survey::run(&mut program, &stripped.scoping, &allocator, &mut script);
    if let Some(fence) = script.fence {
        let failure = Failure::new(FailureKind::Syntax, "SyntaxError: a Markdown fence amid code");
        return Err(failure.help(fence::ADVICE).at(fence));
    }
    continues::keep_variables_per_iteration(&mut program, &allocator);
    let candidates = body::make_function_body(&mut program, &usage, &allocator);
    script.entry = entry::track_functions(&mut program, candidates, &allocator);
    let source_map_path = with_map.then(|| FILE.into());
    let options = CodegenOptions { comments: CommentOptions::disabled(), source_map_path, ..Default::default() };
    let printed = Codegen::new().with_options(options).build(&program);
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    script.tokens =
        tokens.map(|it| [it.get_dst_line(), it.get_dst_col(), it.get_src_line(), it.get_src_col()]).collect();
    let imported: String = script.imports.iter().map(|import| format!(", {}", import.local)).collect();
    let hooks = [IMPORT_HOOK, THROW_HOOK, EXPORT_HOOK, RAN_HOOK].join(", ");
    script.code = format!("(async ({hooks}{imported}) => {{\n{}}})", printed.code);
    Ok(script)
}

fn refuse_errors(diagnostics: &Diagnostics) -> Result<(), Failure> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.iter().max_by_key(|it| it.offset()));
    Err(Failure {
        help: error.help.as_deref().map(str::to_owned),
        offset: label.map(|label| label.offset()),
        ..Failure::new(FailureKind::Syntax, format!("SyntaxError: {}", error.message))
    })
}
