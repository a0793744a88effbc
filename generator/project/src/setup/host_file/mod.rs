//! Edits the text of a host's file, in JSON with comments or in TOML. Every byte that an edit does not concern stays.
//!
//! The editors of `jsonc-parser` and `toml_edit` can't put a piece of text back where it stood, and the latter rewrites
//! line ends, so this module builds its own [`tree`] from their tokens. Each result is parsed again, and must mean
//! exactly what was asked for. Errors complete "the file ...", and never quote a value.

mod edit;
mod entry;
mod restore;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod undo;

use serde_json::{Value, json};

pub(crate) use self::entry::{Launch, entry, gateway_after_edits, rule_edits};
use self::syntax::Syntax;
use self::tree::Tree;
pub(crate) use self::undo::undo;

const NOT_EDITABLE: &str = "has a layout that toolbind can't edit safely";

/// One change. A path is the keys from the top of the file.
#[derive(Clone)]
pub(crate) enum Edit {
    /// The comments inside the value go with it. Those above and beside it stay.
    Remove { path: Vec<String> },
    /// Replaces a value, or adds it last in its table. Makes the tables above it.
    Set { path: Vec<String>, value: Value },
    /// Adds a value to a list that does not have it yet. Makes the list.
    Append { path: Vec<String>, value: Value },
}

/// What a text means.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    Syntax::of(text).read(text)
}

/// Makes the edits, in their order.
pub(crate) fn apply(text: &str, edits: &[Edit]) -> Result<String, String> {
    let syntax = Syntax::of(text);
    let mut wanted = syntax.read(text)?;
    let mut tree = Tree::parse(syntax, text).ok_or(NOT_EDITABLE)?;
    for edit in edits {
        apply_one(edit, &mut tree, &mut wanted).ok_or_else(|| {
            let (Edit::Remove { path } | Edit::Set { path, .. } | Edit::Append { path, .. }) = edit;
            format!("has a value of an unexpected type at or above `{}`", path.join("."))
        })?;
    }
    Ok(checked(&tree, &wanted).ok_or(NOT_EDITABLE)?)
}

/// Makes an edit both in the tree and in `wanted`, the value that the tree's text should have.
fn apply_one(edit: &Edit, tree: &mut Tree, wanted: &mut Value) -> Option<()> {
    match edit {
        Edit::Remove { path } => {
            let (key, above) = path.split_last()?;
            let table = above.iter().try_fold(wanted, |value, key| value.get_mut(key));
            if table.and_then(Value::as_object_mut).and_then(|table| table.shift_remove(key)).is_some() {
                tree.remove(path);
            }
        }
        Edit::Set { path, value } => {
            if std::mem::replace(slot(wanted, path)?, value.clone()) != *value {
                tree.set(path, value)?;
            }
        }
        Edit::Append { path, value } => match slot(wanted, path)? {
            Value::Array(list) if list.contains(value) => {}
            Value::Array(list) => {
                list.push(value.clone());
                tree.append(path, value)?;
            }
            missing @ Value::Null => {
                *missing = json!([value]);
                tree.set(path, missing)?;
            }
            _ => return None,
        },
    }
    Some(())
}

/// The value at `path`, which is null if it had to be made.
fn slot<'a>(root: &'a mut Value, path: &[String]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |value, key| (value.is_object() || value.is_null()).then(|| &mut value[key]))
}

/// The tree's text, if it means `wanted`.
fn checked(tree: &Tree, wanted: &Value) -> Option<String> {
    let text = tree.text();
    let read = tree.syntax.read(&text).ok()?;
    let is_right = match tree.syntax {
        Syntax::Json => read == *wanted,
        // A table without a header of its own is gone once the last table inside it is.
        Syntax::Toml => without_empty_tables(&read) == without_empty_tables(wanted),
    };
    is_right.then_some(text)
}

fn without_empty_tables(value: &Value) -> Value {
    let Value::Object(fields) = value else { return value.clone() };
    let fields = fields.iter().map(|(key, value)| (key.clone(), without_empty_tables(value)));
    fields.filter(|(_, value)| *value != json!({})).collect()
}

fn below(path: &[String], key: &str) -> Vec<String> {
    path.iter().cloned().chain([key.to_owned()]).collect()
}
