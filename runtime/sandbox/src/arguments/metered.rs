//! Wraps JSON for the validator so that every access spends a step on the meter, whichever keyword is being checked.

use std::borrow::Cow;
use std::iter::Map as Mapped;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node, NodeIdentity, Object, SerdeJson, cmp, unique};
use serde_json::{Map, Value, map};

use super::meter::{spend, text_weight, weight};

/// The fixed cost of an error, which holds two paths and part of the schema as well as its copy of the value.
const STEPS_PER_ERROR: u64 = 8;

pub(crate) struct MeteredJson;

#[derive(Clone, Copy)]
pub(crate) struct Metered<T>(pub T);

impl Json for MeteredJson {
    type Node<'a> = Metered<&'a Value>;
    type PreparedKey = String;
    type StringBuffer = Value;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>(buffer: &mut Value, string: &str, read: impl FnOnce(Self::Node<'_>) -> T) -> T {
        *buffer = string.into();
        read(Metered(&*buffer))
    }
}

impl<'a> Metered<&'a Value> {
    fn look(&self) -> &'a Value {
        spend(1);
        self.0
    }
}

impl<'a> Node<'a, MeteredJson> for Metered<&'a Value> {
    type Object = Metered<&'a Map<String, Value>>;
    type Array = Metered<&'a [Value]>;
    type Number = <&'a Value as Node<'a, SerdeJson>>::Number;

    fn as_object(&self) -> Option<Self::Object> {
        Value::as_object(self.look()).map(Metered)
    }

    fn as_array(&self) -> Option<Self::Array> {
        Value::as_array(self.look()).map(|items| Metered(items.as_slice()))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        Value::as_str(self.look()).inspect(|text| spend(text_weight(text))).map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<Self::Number> {
        Node::<SerdeJson>::as_number(&self.look())
    }

    fn as_boolean(&self) -> Option<bool> {
        Value::as_bool(self.look())
    }

    fn is_null(&self) -> bool {
        Value::is_null(self.look())
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        cmp::equal(self.look(), expected)
    }

    /// The validator asks for this to make an error, and copies it if the error is one of several alternatives'.
    fn to_value(&self) -> Cow<'a, Value> {
        spend(STEPS_PER_ERROR + weight(self.0));
        Cow::Borrowed(self.0)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Node::<SerdeJson>::identity(&self.look())
    }
}

type ObjectEntry<'a> = (&'a str, Metered<&'a Value>);

impl<'a> Object<'a, MeteredJson> for Metered<&'a Map<String, Value>> {
    type Node = Metered<&'a Value>;
    type MemberName = &'a str;
    type MembersIter = Mapped<map::Iter<'a>, fn((&'a String, &'a Value)) -> ObjectEntry<'a>>;

    fn len(&self) -> usize {
        Map::len(self.0)
    }

    fn get(&self, key: &String) -> Option<Self::Node> {
        Map::get(self.0, key).map(step_into)
    }

    fn members(&self) -> Self::MembersIter {
        let member: fn((&'a String, &'a Value)) -> ObjectEntry<'a> = |(key, field)| (key.as_str(), step_into(field));
        self.0.iter().map(member)
    }
}

impl<'a> Array<'a, MeteredJson> for Metered<&'a [Value]> {
    type Node = Metered<&'a Value>;
    type ElementsIter = Mapped<std::slice::Iter<'a, Value>, fn(&'a Value) -> Self::Node>;

    fn len(&self) -> usize {
        <[Value]>::len(self.0)
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().map(step_into as fn(&'a Value) -> Self::Node)
    }

    fn is_unique(&self) -> bool {
        spend(self.0.iter().map(weight).sum());
        unique::is_unique(self.0)
    }
}

fn step_into(value: &Value) -> Metered<&Value> {
    spend(1);
    Metered(value)
}
