//! One field of a server's form: how it is described, and what value a typed line gives.

use serde_json::{Number, Value};

pub(super) struct Field<'a> {
    pub name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

/// One of the values that a field can have.
struct Choice<'a> {
    value: &'a Value,
    label: String,
}

impl<'a> Field<'a> {
    /// The fields of a form's JSON Schema, in the server's order.
    pub(super) fn all_of(form: &'a Value) -> Vec<Self> {
        let is_required = |name: &str| form["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let properties = form["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| Self { name, schema, is_required: is_required(name) }).collect()
    }

    /// Some lines that say what to type. They hold the server's text as it is.
    pub(super) fn description(&self) -> String {
        let title = self.schema["title"].as_str().unwrap_or(self.name);
        let when_empty = match self.schema.get("default") {
            Some(default) => format!("default {}", self.as_typed(default)),
            None if self.is_required => "required".to_owned(),
            None => "optional".to_owned(),
        };
        let mut lines = vec![format!("{title} ({}; {when_empty})", self.expected())];
        lines.extend(self.schema["description"].as_str().map(str::to_owned));
        lines.extend(self.choices().iter().zip(1..).map(|(choice, number)| format!("  {number}. {}", choice.label)));
        lines.join("\n")
    }

    /// The value of a typed line, or `None` to leave the field out. An error says what to type instead.
    pub(super) fn read(&self, line: &str) -> Result<Option<Value>, String> {
        let typed = line.trim();
        if typed.is_empty() {
            let default = self.schema.get("default").cloned();
            return if default.is_none() && self.is_required {
                Err("this field is required".into())
            } else {
                Ok(default)
            };
        }
        let choices = self.choices();
        let value = match self.kind() {
            "array" if !choices.is_empty() => pick_several(&choices, typed),
            _ if !choices.is_empty() => pick(&choices, typed),
            "string" => Some(Value::from(line)),
            "boolean" => match typed.to_lowercase().as_str() {
                "y" | "yes" | "true" => Some(Value::Bool(true)),
                "n" | "no" | "false" => Some(Value::Bool(false)),
                _ => None,
            },
            "integer" => typed.parse::<i64>().ok().map(Value::from),
            "number" => typed.parse::<Number>().ok().map(Value::Number),
            _ => serde_json::from_str(typed).ok(),
        };
        let value = value.filter(|value| self.is_within_bounds(value));
        value.map(Some).ok_or_else(|| format!("expected {}", self.expected()))
    }

    /// `value` for the user. A choice is given by its number, since the list may show only its title.
    fn as_typed(&self, value: &Value) -> String {
        let choices = self.choices();
        let number = |value: &Value| Some((choices.iter().position(|choice| choice.value == value)? + 1).to_string());
        let numbers = match value {
            Value::Array(items) if !items.is_empty() => items.iter().map(number).collect::<Option<Vec<_>>>(),
            _ => number(value).map(|number| vec![number]),
        };
        numbers.map_or_else(|| value.to_string(), |numbers| numbers.join(","))
    }

    fn kind(&self) -> &str {
        self.schema["type"].as_str().unwrap_or_default()
    }

    /// What to type. Only numbers and well-known words of the schema get into this text.
    fn expected(&self) -> String {
        let kind = match (self.kind(), self.schema["format"].as_str()) {
            ("array", _) if !self.choices().is_empty() => "numbers from the list, with commas between them",
            _ if !self.choices().is_empty() => "a number from the list",
            ("string", Some("email")) => "an email address",
            ("string", Some("uri")) => "a URI",
            ("string", Some("date")) => "a date such as 2030-01-31",
            ("string", Some("date-time")) => "a time such as 2030-01-31T12:00:00Z",
            ("string", _) => "text",
            ("boolean", _) => "yes or no",
            ("integer", _) => "a whole number",
            ("number", _) => "a number",
            // MCP allows no other kind of field, but the user may still know what the server wants.
            _ => "JSON",
        };
        let unit = match self.kind() {
            "string" => " characters",
            "array" => " of them",
            _ => "",
        };
        match self.bounds() {
            [Some(least), Some(most)] => format!("{kind}, from {least} to {most}{unit}"),
            [Some(least), None] => format!("{kind}, at least {least}{unit}"),
            [None, Some(most)] => format!("{kind}, at most {most}{unit}"),
            [None, None] => kind.to_owned(),
        }
    }

    /// The least and the most that a number, or the length of a text or list, may be.
    fn bounds(&self) -> [Option<f64>; 2] {
        let keys = match self.kind() {
            "string" => ["minLength", "maxLength"],
            "array" => ["minItems", "maxItems"],
            _ => ["minimum", "maximum"],
        };
        keys.map(|key| self.schema[key].as_f64())
    }

    fn is_within_bounds(&self, value: &Value) -> bool {
        let size = match value {
            Value::String(text) => Some(text.chars().count() as f64),
            Value::Array(items) => Some(items.len() as f64),
            other => other.as_f64(),
        };
        let [least, most] = self.bounds();
        size.is_none_or(|size| least.is_none_or(|least| size >= least) && most.is_none_or(|most| size <= most))
    }

    /// MCP writes choices as an `enum`, with or without `enumNames`, or as a `oneOf` or `anyOf` of constants with titles.
    fn choices(&self) -> Vec<Choice<'a>> {
        let schema = if self.kind() == "array" { &self.schema["items"] } else { self.schema };
        let list = |key: &str| schema[key].as_array().into_iter().flatten();
        let plain = list("enum").enumerate().map(|(at, value)| (value, &schema["enumNames"][at]));
        let titled = list("oneOf").chain(list("anyOf")).filter_map(|it| Some((it.get("const")?, &it["title"])));
        let choice = |(value, title): (&'a Value, &Value)| {
            let label = title.as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
            // One line for each choice, so that a label can't pass for a further one.
            Choice { value, label: label.replace('\n', " ") }
        };
        plain.chain(titled).map(choice).collect()
    }
}

/// The choice that has this number in the list or, failing that, this label or value.
fn pick(choices: &[Choice<'_>], typed: &str) -> Option<Value> {
    let numbered = typed.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?));
    let named = || choices.iter().find(|choice| choice.label == typed || *choice.value == typed);
    numbered.or_else(named).map(|choice| choice.value.clone())
}

fn pick_several(choices: &[Choice<'_>], typed: &str) -> Option<Value> {
    let mut picked = Vec::new();
    for part in typed.split(',') {
        let value = pick(choices, part.trim())?;
        if !picked.contains(&value) {
            picked.push(value);
        }
    }
    Some(Value::Array(picked))
}
