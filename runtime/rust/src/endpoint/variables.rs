//! Expands `${VAR}` and `${VAR:-default}`, and in a header or an `env` entry also `${VAR?}`.

use super::{Endpoint, Environment, Secrets};
use crate::{Error, ErrorKind};

impl Endpoint {
    /// Expands the variables in another setting as those of an endpoint are. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn expand_variables(text: &str, field: &str) -> Result<String, Error> {
        expand(text, field, &Environment::default(), &Secrets::default())
    }
}

/// `field` names the setting that `text` came from, for the error.
pub(super) fn expand(text: &str, field: &str, environment: &Environment, secrets: &Secrets) -> Result<String, Error> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        let Some((name, default, after)) = reference(after) else {
            expanded.push_str("${");
            rest = after;
            continue;
        };
        match (environment.get(name), default) {
            (Some(value), _) if !value.is_empty() || default.is_none() => {
                secrets.note(name, &value, &format!("${{{name}}}"));
                expanded.push_str(&value);
            }
            (_, Some(default)) => expanded.push_str(default),
            (_, None) => {
                return Err(Error::new(
                    ErrorKind::Unreachable,
                    format!("the variable {name} is not set, and `{field}` needs it"),
                )
                .with_help(format!("set {name} in the environment")));
            }
        }
        rest = after;
    }
    Ok(expanded + rest)
}

/// The value of a header or an `env` entry, with each `${VAR?}` written as `${VAR}`. `None` if such a variable is unset
/// or blank, which leaves the whole entry out.
pub(super) fn if_present(text: &str, environment: &Environment) -> Option<String> {
    let mut required = text.to_owned();
    for name in text.split("${").skip(1).filter_map(|after| after.split_once("?}")).map(|(name, _)| name) {
        if is_name(name) {
            environment.get(name).filter(|value| !value.trim().is_empty())?;
            required = required.replace(&format!("${{{name}?}}"), &format!("${{{name}}}"));
        }
    }
    Some(required)
}

/// The names of the variables that `text` refers to.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(reference).map(|(name, ..)| name)
}

/// The name, the default and what follows, for the text after a `${`.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let (inside, after) = text.split_once('}')?;
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
    is_name(name).then_some((name, default, after))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
