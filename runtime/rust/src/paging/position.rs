//! Reads and sets the argument that holds the position: a cursor, a page number or an offset.

use serde_json::{Map, Value, json};

use super::values::plain;

pub(super) struct Position {
    /// The path to the argument, such as `["page", "offset"]`. Never empty.
    pub keys: Vec<String>,
    /// The last key, in lower case and without punctuation.
    pub name: String,
    /// `name` with `next` in front, such as `nextoffset`.
    pub next_name: String,
    /// The names that a link's query may use for it. For example, the argument `offset` may appear as `page[offset]`.
    pub query_names: [String; 3],
}

impl Position {
    /// `argument` is a name, or a JSON pointer.
    pub fn new(argument: &str) -> Self {
        let keys: Vec<String> = match argument.strip_prefix('/') {
            Some(pointer) => pointer.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect(),
            None => vec![argument.to_owned()],
        };
        let name = keys.last().map(|name| plain(name)).unwrap_or_default();
        let short = name.strip_prefix("page").filter(|rest| !rest.is_empty()).unwrap_or(&name).to_owned();
        Self { keys, next_name: format!("next{name}"), query_names: [name.clone(), format!("page{name}"), short], name }
    }

    /// The object that holds the position, or would.
    pub fn holder<'a>(&self, arguments: &'a Map<String, Value>) -> Option<&'a Map<String, Value>> {
        self.keys.split_last()?.1.iter().try_fold(arguments, |holder, key| holder.get(key)?.as_object())
    }

    pub fn get<'a>(&self, arguments: &'a Map<String, Value>) -> Option<&'a Value> {
        let position = self.holder(arguments)?.get(self.keys.last()?);
        position.filter(|position| !position.is_null() && *position != "")
    }

    /// Sets the position, or removes it if given `None`.
    pub fn set(&self, arguments: &mut Map<String, Value>, position: Option<Value>) {
        let Some((last, parents)) = self.keys.split_last() else { return };
        let mut holder = arguments;
        for key in parents {
            let slot = holder.entry(key).or_insert(Value::Null);
            if !slot.is_object() {
                *slot = json!({});
            }
            let Value::Object(inner) = slot else { return };
            holder = inner;
        }
        match position {
            Some(position) => holder.insert(last.clone(), position),
            None => holder.shift_remove(last),
        };
    }
}
