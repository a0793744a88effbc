//! The argument that holds the position, within a tool's arguments.

use serde_json::{Map, Value, json};

use super::spec::plain;

pub(super) struct Position {
    /// At least one.
    pub keys: Vec<String>,
    /// The argument's own name, as the conventions have it.
    pub name: String,
}

impl Position {
    /// `argument` is a name, or a JSON pointer.
    pub fn new(argument: &str) -> Self {
        let keys: Vec<String> = match argument.strip_prefix('/') {
            Some(pointer) => pointer.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect(),
            None => vec![argument.to_owned()],
        };
        Self { name: keys.last().map(|name| plain(name)).unwrap_or_default(), keys }
    }

    pub fn get<'a>(&self, arguments: &'a Map<String, Value>) -> Option<&'a Value> {
        let position = self.keys[1..].iter().try_fold(arguments.get(&self.keys[0])?, |value, key| value.get(key));
        position.filter(|position| !position.is_null() && *position != "")
    }

    /// Sets the position, or takes it out.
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
