//! A file as a tree that has every byte of it, in one form for JSON and TOML.

use std::iter::Peekable;
use std::vec;

use super::syntax::{BOM, Kind, Syntax, Token};

pub(super) struct Tree {
    pub syntax: Syntax,
    /// The line end that the file uses.
    pub newline: &'static str,
    /// The BOM, and in JSON the comments above the top object.
    prefix: String,
    pub root: Block,
    suffix: String,
}

/// An object, a list, an inline table, or a whole TOML file.
#[derive(Clone, PartialEq)]
pub(super) struct Block {
    /// `None` for a TOML file.
    pub bracket: Option<char>,
    pub items: Vec<Item>,
    /// The white space after the last item.
    pub tail: String,
    pub has_trailing_comma: bool,
    /// Whether members came or went, so that the commas have to be put right.
    pub is_edited: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Item {
    /// The white space before it.
    pub lead: String,
    pub role: Role,
    /// Of a field, the text from the start of its key to the start of its value.
    pub key: String,
    pub body: Body,
}

#[derive(Clone, PartialEq)]
pub(super) enum Role {
    Comment,
    Comma,
    /// A `[table]` line of TOML.
    Header(Vec<String>),
    /// A key and its value. The path starts at the block, so in a TOML file it starts with the header's.
    Field(Vec<String>),
    /// A value in a list.
    Element,
}

#[derive(Clone, PartialEq)]
pub(super) enum Body {
    Text(String),
    Block(Block),
}

impl Tree {
    /// Takes a text that [`Syntax::read`] has accepted, which also limits how deep it is nested.
    pub(super) fn parse(syntax: Syntax, whole: &str) -> Option<Self> {
        let text = whole.trim_start_matches(BOM);
        let mut parser = Parser::new(syntax, text)?;
        let (start, root) = match syntax {
            Syntax::Toml => (0, parser.block(None)?),
            Syntax::Json => {
                parser.skip_comments();
                (parser.take(Kind::Open)?.range.start, parser.block(Some('{'))?)
            }
        };
        let prefix = whole[..whole.len() - text.len() + start].to_owned();
        let newline = if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" };
        Some(Self { syntax, newline, prefix, root, suffix: text[parser.end..].to_owned() })
    }

    pub(super) fn text(&self) -> String {
        let mut text = self.prefix.clone();
        self.root.write(self.newline, &mut text);
        text + &self.suffix
    }
}

impl Item {
    pub(super) fn new(lead: &str, role: Role, text: String) -> Self {
        Self { lead: lead.to_owned(), role, key: String::new(), body: Body::Text(text) }
    }

    pub(super) fn path(&self) -> Option<&[String]> {
        match &self.role {
            Role::Header(path) | Role::Field(path) => Some(path),
            _ => None,
        }
    }

    pub(super) fn is_member(&self) -> bool {
        !matches!(self.role, Role::Comment | Role::Comma)
    }

    pub(super) fn is_header(&self) -> bool {
        matches!(self.role, Role::Header(_))
    }

    /// Whether it is a comment on the line of the item before it.
    pub(super) fn is_comment_beside(&self) -> bool {
        self.role == Role::Comment && !self.lead.contains('\n')
    }

    /// Whether the two stand for the same thing in two versions of a file.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.role == other.role && (self.path().is_some() || self.body.text() == other.body.text())
    }

    /// The white space that its line starts with, if it is first on the line.
    pub(super) fn indent(&self) -> Option<&str> {
        self.lead.rsplit_once('\n').map(|(_, indent)| indent)
    }

    fn ends_its_line(&self) -> bool {
        matches!((&self.role, &self.body), (Role::Comment, Body::Text(text)) if !text.starts_with("/*"))
    }
}

impl Body {
    pub(super) fn parse(syntax: Syntax, text: &str) -> Option<Self> {
        Parser::new(syntax, text)?.body()
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        self.write("\n", &mut text);
        text
    }

    fn write(&self, newline: &str, out: &mut String) {
        match self {
            Self::Text(text) => out.push_str(text),
            Self::Block(block) => block.write(newline, out),
        }
    }
}

impl Block {
    /// The index of the field whose value is at `path` or holds it, and the rest of the path. Of a key that is written
    /// twice, readers take the last.
    pub(super) fn holder<'a>(&self, path: &'a [String]) -> Option<(usize, &'a [String])> {
        self.items.iter().enumerate().rev().find_map(|(index, item)| match &item.role {
            Role::Field(own) => Some((index, path.strip_prefix(own.as_slice())?)),
            _ => None,
        })
    }

    /// For each item, whether it is part of what is at `path`. In a TOML file that may be many lines, and then the
    /// comments beside and between them count too.
    pub(super) fn parts_of(&self, path: &[String]) -> Vec<bool> {
        let mut parts: Vec<_> =
            self.items.iter().map(|it| it.path().is_some_and(|own| own.starts_with(path))).collect();
        let mut last_part = None;
        for (index, item) in self.items.iter().enumerate().filter(|_| self.bracket.is_none()) {
            if item.is_member() {
                if let Some(last) = last_part.filter(|_| parts[index]) {
                    parts[last..index].fill(true);
                }
                last_part = parts[index].then_some(index);
            } else if item.is_comment_beside() && last_part.is_some() {
                parts[index] = true;
            }
        }
        parts
    }

    /// In a TOML file, where the keys of the table that is open at `index` end.
    pub(super) fn end_of_table(&self, index: usize) -> usize {
        let rest = self.items[index..].iter().enumerate().take_while(|(_, item)| !item.is_header());
        let own = rest.filter(|(at, item)| item.is_member() || (item.is_comment_beside() && index + at > 0));
        own.last().map_or(index, |(at, _)| index + at + 1)
    }

    fn write(&self, newline: &str, out: &mut String) {
        out.extend(self.bracket);
        let comma = Item::new("", Role::Comma, ",".to_owned());
        let items = match self.bracket {
            Some(_) if self.is_edited => self.with_right_commas(&comma),
            _ => self.items.iter().collect(),
        };
        let mut previous: Option<&Item> = None;
        for item in items {
            let is_statement = self.bracket.is_none() && item.is_member();
            if previous.is_some_and(|it| is_statement || it.ends_its_line()) && !item.lead.contains(['\n', '\r']) {
                out.push_str(newline);
            }
            out.extend([item.lead.as_str(), item.key.as_str()]);
            item.body.write(newline, out);
            previous = Some(item);
        }
        if self.bracket.is_some() && previous.is_some_and(Item::ends_its_line) && !self.tail.contains(['\n', '\r']) {
            out.push_str(newline);
        }
        out.push_str(&self.tail);
        out.extend(self.bracket.map(|open| if open == '{' { '}' } else { ']' }));
    }

    /// The items, with one comma after each member that needs one. A comma that is in a right place stays there.
    fn with_right_commas<'a>(&'a self, comma: &'a Item) -> Vec<&'a Item> {
        let mut items = Vec::new();
        let mut is_comma_due = false;
        for (index, item) in self.items.iter().enumerate() {
            if item.role != Role::Comma || std::mem::take(&mut is_comma_due) {
                items.push(item);
            }
            if item.is_member() {
                let rest = &self.items[index + 1..];
                let needs_one = self.has_trailing_comma || rest.iter().any(Item::is_member);
                let has_one = rest.iter().take_while(|it| !it.is_member()).any(|it| it.role == Role::Comma);
                items.extend((needs_one && !has_one).then_some(comma));
                is_comma_due = needs_one && has_one;
            }
        }
        items
    }
}

struct Parser<'a> {
    syntax: Syntax,
    text: &'a str,
    tokens: Peekable<vec::IntoIter<Token>>,
    /// Where the last token that was taken ends.
    end: usize,
}

impl<'a> Parser<'a> {
    fn new(syntax: Syntax, text: &'a str) -> Option<Self> {
        Some(Self { syntax, text, tokens: syntax.tokens(text)?.into_iter().peekable(), end: 0 })
    }

    fn take(&mut self, kind: Kind) -> Option<Token> {
        self.tokens.next_if(|token| token.kind == kind).inspect(|token| self.end = token.range.end)
    }

    fn take_text(&mut self, kind: Kind) -> Option<&'a str> {
        let text = self.text;
        self.take(kind).map(|token| &text[token.range])
    }

    fn skip_comments(&mut self) {
        while self.take(Kind::Comment).is_some() {}
    }

    fn next_start(&mut self) -> usize {
        self.tokens.peek().map_or(self.text.len(), |token| token.range.start)
    }

    /// Reads from after the opening bracket.
    fn block(&mut self, bracket: Option<char>) -> Option<Block> {
        let text = self.text;
        let mut items: Vec<Item> = Vec::new();
        let mut table = Vec::new();
        loop {
            let start = self.next_start();
            let lead = &text[self.end..start];
            let item = match self.tokens.peek().map(|token| token.kind) {
                None | Some(Kind::Close) => {
                    self.end = start;
                    self.take(Kind::Close);
                    let last = items.iter().rfind(|item| item.role != Role::Comment);
                    let has_trailing_comma = last.is_some_and(|item| item.role == Role::Comma);
                    return Some(Block { bracket, items, tail: lead.to_owned(), has_trailing_comma, is_edited: false });
                }
                Some(Kind::Comment) => Item::new(lead, Role::Comment, self.take_text(Kind::Comment)?.to_owned()),
                Some(Kind::Comma) => Item::new(lead, Role::Comma, self.take_text(Kind::Comma)?.to_owned()),
                Some(Kind::Open) if bracket.is_none() => {
                    while self.take(Kind::Open).is_some() {}
                    table = self.syntax.names(self.take_text(Kind::Word)?)?;
                    while self.take(Kind::Close).is_some() {}
                    Item::new(lead, Role::Header(table.clone()), text[start..self.end].to_owned())
                }
                _ if bracket == Some('[') => {
                    Item { lead: lead.to_owned(), role: Role::Element, key: String::new(), body: self.body()? }
                }
                _ => {
                    let path = [table.clone(), self.syntax.names(self.take_text(Kind::Word)?)?].concat();
                    self.skip_comments();
                    self.take(Kind::Assign)?;
                    self.skip_comments();
                    let key = text[start..self.next_start()].to_owned();
                    Item { lead: lead.to_owned(), role: Role::Field(path), key, body: self.body()? }
                }
            };
            items.push(item);
        }
    }

    fn body(&mut self) -> Option<Body> {
        match self.take_text(Kind::Open) {
            Some(bracket) => self.block(bracket.chars().next()).map(Body::Block),
            None => self.take_text(Kind::Word).map(|text| Body::Text(text.to_owned())),
        }
    }
}
