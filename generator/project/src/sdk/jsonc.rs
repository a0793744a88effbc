//! Edits a user's JSON file with comments. Everything that an edit does not touch stays byte for byte, and no comment
//! is ever lost.

use jsonc_parser::cst::{CstInputValue, CstNewlineKind, CstNode, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

const BOM: char = '\u{feff}';

/// A file whose top level is an object.
pub(crate) struct Document {
    bom: String,
    root: CstRootNode,
}

#[derive(Clone, Copy)]
enum PathSegment<'a> {
    Key(&'a str),
    Index(usize),
}

impl Document {
    pub(crate) fn parse(text: &str) -> Result<Self, ParseError> {
        let body = text.trim_start_matches(BOM);
        let bom = text[..text.len() - body.len()].to_owned();
        Ok(Self { bom, root: CstRootNode::parse(body, &Default::default())? })
    }

    pub(crate) fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    /// Gives the property at `keys` a value or, with none, removes it. Only the parts that differ are rewritten.
    pub(crate) fn set(&mut self, keys: &[&str], value: Option<&Value>) -> Result<(), ParseError> {
        let path: Vec<_> = keys.iter().map(|key| PathSegment::Key(key)).collect();
        let Some(value) = value else { return self.remove(&path) };
        self.root.object_value_or_set();
        for depth in 1..path.len() {
            if self.find(&path[..depth]).and_then(|node| node.as_object()).is_none() {
                self.put(&path[..depth], &Value::Object(Default::default()))?;
            }
        }
        self.put(&path, value)
    }

    fn find(&self, path: &[PathSegment]) -> Option<CstNode> {
        path.iter().try_fold(self.root.value()?, |node, step| match step {
            PathSegment::Key(key) => last_value(&node.as_object()?, key),
            PathSegment::Index(index) => node.as_array()?.elements().get(*index).cloned(),
        })
    }

    fn put(&mut self, path: &[PathSegment], new: &Value) -> Result<(), ParseError> {
        let Some(node) = self.find(path) else {
            if let Some((PathSegment::Key(key), parent)) = path.split_last()
                && let Some(object) = self.find(parent).and_then(|parent| parent.as_object())
            {
                object.append(key, syntax(new));
            }
            return Ok(());
        };
        let old: Value = jsonc_parser::parse_to_serde_value(&node.to_string(), &Default::default())?;
        match (old, new) {
            (old, _) if says(&old, new) => Ok(()),
            (Value::Object(old), Value::Object(new)) => {
                for (key, value) in new {
                    self.put(&below(path, PathSegment::Key(key)), value)?;
                }
                // Remove the keys that are gone. One that is null can stay, since null already means no value.
                let mut gone = old.iter().filter(|(key, value)| !new.contains_key(*key) && !value.is_null());
                gone.try_for_each(|(key, _)| self.remove(&below(path, PathSegment::Key(key))))
            }
            (Value::Array(old), Value::Array(new)) => self.put_items(path, &old, new),
            _ => {
                self.splice(&[(&node, format!("{}null", self.comments_as_text(&node)))])?;
                if let Some(placeholder) = self.find(path).and_then(|node| node.as_null_keyword()) {
                    placeholder.replace_with(syntax(new));
                }
                Ok(())
            }
        }
    }

    /// Rewrites an array. Unchanged items stay where they are, so the comments beside them do too.
    fn put_items(&mut self, path: &[PathSegment], mut old: &[Value], new: &[Value]) -> Result<(), ParseError> {
        for (index, item) in new.iter().enumerate() {
            let here = below(path, PathSegment::Index(index));
            let is_wanted = |old: &Value| new[index..].iter().any(|item| says(old, item));
            while old.first().is_some_and(|first| !is_wanted(first)) && old.iter().any(|old| says(old, item)) {
                self.remove(&here)?;
                old = &old[1..];
            }
            if old.first().is_some_and(|first| says(first, item) || !is_wanted(first)) {
                self.put(&here, item)?;
                old = &old[1..];
            } else if let Some(array) = self.find(path).and_then(|node| node.as_array()) {
                array.insert(index, syntax(item));
            }
        }
        old.iter().try_for_each(|_| self.remove(&below(path, PathSegment::Index(new.len()))))
    }

    fn remove(&mut self, path: &[PathSegment]) -> Result<(), ParseError> {
        while let Some(value) = self.find(path) {
            let property = value.parent().filter(|parent| parent.is_object_prop());
            let node = property.map_or(value, CstNode::from);
            let around = node.parent().map(CstNode::from);
            if around.is_none_or(|around| comments(&around).is_empty()) {
                node.remove();
            } else {
                // The library's `remove` would also delete the comments in and beside the node, so edit the text
                // instead.
                let comma = node.trailing_comma().map(CstNode::from);
                let comma = comma.or_else(|| node.previous_siblings().find(CstNode::is_comma));
                let mut parts = vec![(&node, self.comments_as_text(&node))];
                parts.extend(comma.iter().map(|comma| (comma, String::new())));
                self.splice(&parts)?;
            }
            // A key may be written twice, so the loop looks again. An index would then find the next item, so stop.
            if matches!(path.last(), Some(PathSegment::Index(_))) {
                break;
            }
        }
        Ok(())
    }

    /// The comments inside a node, in a form that can stand in its place.
    fn comments_as_text(&self, node: &CstNode) -> String {
        let newline = if self.root.newline_kind() == CstNewlineKind::CarriageReturnLineFeed { "\r\n" } else { "\n" };
        let indent = node.indent_text().unwrap_or_default();
        comments(node).iter().map(|comment| format!("{}{newline}{indent}", comment.trim_end_matches('\r'))).collect()
    }

    /// Puts texts in the place of nodes, none of which holds another.
    fn splice(&mut self, parts: &[(&CstNode, String)]) -> Result<(), ParseError> {
        let mut parts: Vec<_> = parts.iter().map(|(node, new)| (offset(node), node.to_string().len(), new)).collect();
        parts.sort();
        let mut text = self.root.to_string();
        for (start, length, new) in parts.into_iter().rev() {
            text.replace_range(start..start + length, new);
        }
        self.root = CstRootNode::parse(&text, &Default::default())?;
        Ok(())
    }
}

fn below<'a>(path: &[PathSegment<'a>], step: PathSegment<'a>) -> Vec<PathSegment<'a>> {
    [path, &[step]].concat()
}

/// Of a key that is written twice, readers take the last.
fn last_value(object: &CstObject, key: &str) -> Option<CstNode> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(key))?.value()
}

/// Whether the written value already means `new`. An unquoted `8080` or `true` counts as the same string.
fn says(written: &Value, new: &Value) -> bool {
    let unquoted = (written.is_number() || written.is_boolean()).then(|| written.to_string());
    written == new || unquoted.is_some_and(|text| new.as_str() == Some(&text))
}

fn comments(node: &CstNode) -> Vec<String> {
    match node.as_comment() {
        Some(comment) => vec![comment.raw_value()],
        None => node.children().iter().flat_map(comments).collect(),
    }
}

fn offset(node: &CstNode) -> usize {
    let before: usize = node.previous_siblings().map(|sibling| sibling.to_string().len()).sum();
    before + node.parent().map_or(0, |parent| offset(&parent.into()))
}

fn syntax(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(syntax).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), syntax(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, keys: &[&str], value: Option<&Value>) -> String {
        let mut document = Document::parse(text).unwrap();
        document.set(keys, value).unwrap();
        document.text()
    }

    #[test]
    fn only_what_differs_is_rewritten() {
        let text = "\u{feff}{'a': {\"z\": 80, /* z */ \"y\": [\"p\",   \"q\" /* q */], \"x\": null}}";
        let new = json!({ "y": ["r", "q"], "z": "80" });
        assert_eq!(edited(text, &["a"], Some(&new)), text.replace("\"p\"", "\"r\""));
        assert_eq!(edited(r#"{"a": 1, "a": 2}"#, &["a"], Some(&json!(3))), r#"{"a": 1, "a": 3}"#);
    }

    fn random_value(random: &mut fastrand::Rng, depth: u8) -> Value {
        let keys: Vec<_> = ["a", "b", "c"].into_iter().filter(|_| random.bool()).collect();
        match random.u8(..if depth == 0 { 1 } else { 3 }) {
            0 => json!(random.u8(..3)),
            1 => keys.iter().map(|_| random_value(random, depth - 1)).collect(),
            _ => keys.iter().map(|key| (*key, random_value(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn any_edit_gives_its_value_and_keeps_every_comment() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (mut text, mut notes) = (String::new(), Vec::new());
            for character in json!({ "k": random_value(random, 3), "z": 1 }).to_string().chars() {
                text.push(character);
                if "{}[],:".contains(character) && random.u8(..3) == 0 {
                    let note = format!("<{}>", notes.len());
                    text += &if random.bool() { format!(" // {note}\r\n") } else { format!("/* {note} */") };
                    notes.push(note);
                }
            }
            let text = format!("\r\n{text}");
            let new = (random.u8(..8) > 0).then(|| random_value(random, 3));
            let result = edited(&text, &["k"], new.as_ref());
            let read: Value = jsonc_parser::parse_to_serde_value(&result, &Default::default()).unwrap();
            assert_eq!((read.get("k"), &read["z"]), (new.as_ref(), &json!(1)), "{text}\n{result}");
            assert!(notes.iter().all(|note| result.matches(note).count() == 1), "{text}\n{result}");
            assert!(!result.replace("\r\n", "").contains(['\r', '\n']), "{text:?}\n{result:?}");
        }
    }
}
