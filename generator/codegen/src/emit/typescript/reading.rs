//! Declarations of a few tools from any servers, as one text for a language model to read.

use super::printer::{Printer, comment};
use super::{TypeDeclaration, named, other_forms, root};
use crate::model::reading::{CONTENT_BLOCK, Excerpt, UNPARSED, View};
use crate::model::{Length, PagingStyle, Root, ServerModel, Tool};

const UNPARSED_DOC: &str = "Text, or of unknown shape. For rows or JSON, call `server.tool.data(input)`. That throws on \
    plain text, such as a write's reply: call `server.tool.text(input)` for a string.";
const AHEAD_HINT: &str = " // faster on a long list: items(input, { ahead: 4 })";

/// TypeScript declarations that give each type once, and that compile on their own.
#[derive(Debug, Default)]
pub struct Declarations {
    namespaces: Vec<String>,
    has_unparsed: bool,
    has_blocks: bool,
}

impl Declarations {
    /// Adds a namespace called `global`, with those of the model's tools that are `wanted` by their wire names.
    pub fn add(&mut self, global: &str, model: ServerModel, wanted: &[(&str, Length)]) {
        let excerpt = Excerpt::new(model, wanted);
        let mut printer = Printer::new(&excerpt.model);
        let mut body = String::new();
        for (tool, view) in excerpt.model.tools.iter().zip(&excerpt.views) {
            self.has_unparsed |= view.is_unparsed;
            body += &function(&mut printer, tool, *view);
        }
        body.extend(excerpt.written.iter().filter_map(|&id| named(&mut printer, id)).map(alias));
        self.has_blocks |= printer.mentioned.iter().any(|&id| excerpt.model.typescript.name(id) == Some(CONTENT_BLOCK));
        self.namespaces.push(format!("declare namespace {global} {{\n{body}}}"));
    }

    /// The bytes of the namespaces, without the types that they all share.
    pub fn size(&self) -> usize {
        self.namespaces.iter().map(String::len).sum()
    }

    /// The namespaces, and then the types that they all share.
    pub fn text(self) -> String {
        let mut parts = self.namespaces;
        if self.has_unparsed {
            parts.push(format!("/** {UNPARSED_DOC} */\ntype {UNPARSED}<Plain = any> = Plain"));
        }
        if self.has_blocks {
            parts.push(format!("/** As in MCP. */\ntype {CONTENT_BLOCK} = {{ type: string; [field: string]: any }}"));
        }
        parts.join("\n")
    }
}

fn function(printer: &mut Printer<'_>, tool: &Tool, View { length, is_unparsed }: View) -> String {
    let mut text = String::new();
    let mut write = |own: &Root| {
        if length == Length::Full {
            text.extend(root(printer, own).map(alias));
            printer.root_name(own)
        } else {
            in_place(printer, own)
        }
    };
    let (input, output) = (write(&tool.input), write(&tool.output));
    let data = tool.data.as_ref().map(|data| write(&data.root));
    let graph = &printer.server.graph;
    let needs_input = graph.object(tool.input.ty).is_none_or(|input| input.fields.iter().any(|field| field.required));
    let input = if input == "Record<string, never>" { "{}" } else { &input };
    let parameter = format!("input{}: {input}", if needs_input { "" } else { "?" });
    let result = match output.as_str() {
        "any" => UNPARSED.to_owned(),
        // Text that was only seen, and not declared, needs no warning: `Unparsed` promises no shape.
        _ if is_unparsed && graph[tool.output.ty].learned && output.ends_with("*/ string") => {
            format!("{UNPARSED}<string>")
        }
        _ if is_unparsed => format!("{UNPARSED}<{output}>"),
        _ => output.clone(),
    };
    let name = tool.function_name();
    text += &format!("{}function {name}({parameter}): Promise<{result}>\n", comment(&tool.doc, ""));
    let forms = other_forms(printer, tool, &parameter, &output, data.as_deref());
    if !forms.is_empty() {
        let hint = if has_pages_side_by_side(tool) { AHEAD_HINT } else { "" };
        text += &format!("{forms}{hint}\n");
    }
    text
}

/// Whether the option `ahead` is allowed, and gains much. With a cursor, each page still waits for the one before.
fn has_pages_side_by_side(tool: &Tool) -> bool {
    tool.repeatable && tool.paging.as_ref().is_some_and(|paging| paging.style != PagingStyle::Cursor)
}

/// A tool's input or output as it stands in a signature, after its comment unless a declaration has that.
fn in_place(printer: &mut Printer<'_>, own: &Root) -> String {
    let ty = printer.reference(own.ty, "");
    match comment(&own.doc, "") {
        doc if doc.is_empty() || ty == own.name => ty,
        doc => format!("{} {ty}", doc.trim_end()),
    }
}

fn alias(TypeDeclaration { doc, name, body }: TypeDeclaration) -> String {
    format!("{doc}type {name} = {body}\n")
}
