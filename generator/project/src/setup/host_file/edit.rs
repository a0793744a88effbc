//! Takes things out of a tree, and writes new ones in the style of their neighbours. `None` means that the tree has
//! something else than the edit needs, such as a number in place of a list.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::syntax::{Syntax, toml_key, toml_value};
use super::tree::{Block, Body, Item, Role, Tree};

/// How the text of a block is laid out.
#[derive(Clone)]
struct Style {
    syntax: Syntax,
    newline: &'static str,
    /// One level of indentation. `None` in a file that is all on one line.
    step: Option<String>,
    /// The indentation of the line on which the block opens.
    indent: String,
}

/// Where a path leads: the innermost block on it, and the rest of the path.
struct Place<'a> {
    block: &'a mut Block,
    path: &'a [String],
    style: Style,
}

impl Tree {
    /// The comments inside what is removed go with it, since they may hold its old secrets. Those around it stay.
    pub(super) fn remove(&mut self, path: &[String]) {
        let Place { block, path, .. } = self.place(path);
        block.remove(&block.parts_of(path));
    }

    /// Removes something that toolbind wrote. A comment inside it is the user's, so it stays.
    pub(super) fn remove_but_comments(&mut self, path: &[String]) {
        let Place { block, path, .. } = self.place(path);
        let parts = block.parts_of(path);
        for index in (0..parts.len()).rev().filter(|index| parts[*index]) {
            let item = &block.items[index];
            let comments = comments_in(&item.body).into_iter().map(|text| Item::new(&item.lead, Role::Comment, text));
            let comments: Vec<_> = comments.collect();
            block.items.splice(index..index, comments);
        }
        let members = block.parts_of(path).into_iter().zip(&block.items).map(|(is_part, it)| is_part && it.is_member());
        block.remove(&members.collect::<Vec<_>>());
    }

    pub(super) fn set(&mut self, path: &[String], value: &Value) -> Option<()> {
        let Place { block, path, style } = self.place(path);
        if let Some((index, rest)) = block.holder(path) {
            let item = &mut block.items[index];
            item.body = style.body(&nested(rest, value), item.indent())?;
            return Some(());
        }
        block.remove(&block.parts_of(path));
        match (style.syntax, block.bracket) {
            (_, None) => block.add_lines(path, value, &style),
            (Syntax::Toml, _) => block.add(Role::Field(path.to_vec()), format!("{} = ", toml_key(path)), value, &style),
            (Syntax::Json, _) => {
                let (name, rest) = path.split_first()?;
                block.add(Role::Field(vec![name.clone()]), format!("{}: ", json!(name)), &nested(rest, value), &style)
            }
        }
    }

    /// Adds a value to the end of the list at `path`.
    pub(super) fn append(&mut self, path: &[String], value: &Value) -> Option<()> {
        let (list, style) = self.list(path)?;
        list.add(Role::Element, String::new(), value, &style)
    }

    /// Removes the value with this index from the list at `path`.
    pub(super) fn remove_element(&mut self, path: &[String], index: usize) -> Option<()> {
        let (list, _) = self.list(path)?;
        let (at, _) = list.items.iter().enumerate().filter(|(_, item)| item.is_member()).nth(index)?;
        list.remove(&(0..list.items.len()).map(|it| it == at).collect::<Vec<_>>());
        Some(())
    }

    fn list<'a>(&'a mut self, path: &'a [String]) -> Option<(&'a mut Block, Style)> {
        let Place { block, path, style } = self.place(path);
        let (index, _) = block.holder(path)?;
        let item = &mut block.items[index];
        let style = style.inside(item);
        match &mut item.body {
            Body::Block(list) if list.bracket == Some('[') => Some((list, style)),
            _ => None,
        }
    }

    fn place<'a>(&'a mut self, path: &'a [String]) -> Place<'a> {
        let step = self.root.items.iter().filter(|item| item.is_member()).find_map(Item::indent).map(str::to_owned);
        let step = step.or_else(|| self.root.tail.contains('\n').then(|| "  ".to_owned()));
        let style = Style { syntax: self.syntax, newline: self.newline, step, indent: String::new() };
        descend(Place { block: &mut self.root, path, style })
    }
}

fn descend(place: Place<'_>) -> Place<'_> {
    let is_table = |index: usize| matches!(&place.block.items[index].body, Body::Block(it) if it.bracket == Some('{'));
    let holder = place.block.holder(place.path).filter(|(index, rest)| !rest.is_empty() && is_table(*index));
    let Some((index, path)) = holder else { return place };
    let style = place.style.inside(&place.block.items[index]);
    let Body::Block(block) = &mut place.block.items[index].body else { unreachable!("it is a table") };
    descend(Place { block, path, style })
}

impl Style {
    fn inside(&self, item: &Item) -> Self {
        Self { indent: item.indent().unwrap_or(&self.indent).to_owned(), ..self.clone() }
    }

    /// A value for an item with this indentation. JSON takes several lines if the item has a line of its own.
    fn body(&self, value: &Value, indent: Option<&str>) -> Option<Body> {
        let text = match (self.syntax, indent.zip(self.step.as_ref())) {
            (Syntax::Toml, _) => toml_value(value),
            (Syntax::Json, None) => value.to_string(),
            (Syntax::Json, Some((indent, step))) => {
                let mut writer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(step.as_bytes()));
                value.serialize(&mut writer).ok()?;
                String::from_utf8(writer.into_inner()).ok()?.replace('\n', &format!("{}{indent}", self.newline))
            }
        };
        Body::parse(self.syntax, &text)
    }
}

impl Block {
    /// Removes the marked items, each with its comma and the white space before it.
    pub(super) fn remove(&mut self, marked: &[bool]) {
        // The white space before the first of the items that were removed just now.
        let mut freed: Option<String> = None;
        for (mut item, is_marked) in std::mem::take(&mut self.items).into_iter().zip(marked) {
            if *is_marked {
                freed.get_or_insert(item.lead);
                self.is_edited = true;
            } else if freed.is_none() || item.role != Role::Comma {
                // The item moves up if it is now the first of the block, or if it stood beside what was removed.
                if let Some(lead) = freed.take().filter(|_| self.items.is_empty() || !item.lead.contains('\n')) {
                    item.lead = lead;
                }
                self.items.push(item);
            }
        }
    }

    /// Adds a last member between brackets.
    fn add(&mut self, role: Role, key: String, value: &Value, style: &Style) -> Option<()> {
        let Style { newline, indent, .. } = style;
        let lead =
            match (self.items.iter().rev().filter(|it| it.role != Role::Comma).find_map(Item::indent), &style.step) {
                (Some(indent), _) => format!("{newline}{indent}"),
                (None, Some(step)) if style.syntax == Syntax::Json && !self.items.iter().any(Item::is_member) => {
                    self.tail = format!("{newline}{indent}");
                    format!("{newline}{indent}{step}")
                }
                _ => " ".to_owned(),
            };
        let body = style.body(value, lead.rsplit_once('\n').map(|(_, indent)| indent))?;
        self.items.push(Item { lead, role, key, body });
        self.is_edited = true;
        Some(())
    }

    /// Adds to a TOML file. A table goes to the end, and any other value under the header that is nearest to it.
    fn add_lines(&mut self, path: &[String], value: &Value, style: &Style) -> Option<()> {
        let Value::Object(fields) = value else {
            let headers = self.items.iter().enumerate().filter(|(_, item)| item.is_header());
            let above = headers.filter_map(|(at, it)| Some((at + 1, path.strip_prefix(it.path()?)?)));
            let (start, rest) = above.min_by_key(|(_, rest)| rest.len()).unwrap_or((0, path));
            let at = self.end_of_table(start);
            let lead = if at == 0 { "" } else { style.newline }.to_owned();
            let (role, key) = (Role::Field(path.to_vec()), format!("{} = ", toml_key(rest)));
            self.items.insert(at, Item { lead, role, key, body: style.body(value, None)? });
            return Some(());
        };
        // A table that holds only tables needs no header.
        if fields.is_empty() || !fields.values().all(Value::is_object) {
            let lead = style.newline.repeat(if self.items.is_empty() { 0 } else { 2 });
            self.items.push(Item::new(&lead, Role::Header(path.to_vec()), format!("[{}]", toml_key(path))));
        }
        fields.iter().try_for_each(|(name, value)| self.add_lines(&super::below(path, name), value, style))
    }
}

/// `value`, inside one object for each name of `path`.
fn nested(path: &[String], value: &Value) -> Value {
    path.iter().rev().fold(value.clone(), |value, name| json!({ name: value }))
}

fn comments_in(body: &Body) -> Vec<String> {
    let Body::Block(block) = body else { return Vec::new() };
    let of = |item: &Item| if item.role == Role::Comment { vec![item.body.text()] } else { comments_in(&item.body) };
    block.items.iter().flat_map(of).collect()
}
