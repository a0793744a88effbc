//! Takes the secrets out of one endpoint, and names a variable for each.

use std::ops::Range;

use toolbind_codegen::model::names::{capitals, numbered};

use super::Secret;
use super::recognise::names::{is_mode, names_a_secret};
use super::recognise::{self, urls::user_info};
use super::references::{DOLLAR, WORKSPACE, mask_references, reference};

/// A value such as `Bearer ${TOKEN}` is safe to store. With more letters and digits than this outside the reference, it
/// may hold a credential.
const LONGEST_SCHEME: usize = 12;

pub(super) struct Vault<'a> {
    pub server: &'a str,
    /// The whole endpoint, to see which variables it already uses.
    pub original: String,
    pub secrets: Vec<Secret>,
}

impl Vault<'_> {
    /// Returns a reference to store instead of `value`. An empty value is kept, and so is one that already has a
    /// reference and no evident secret.
    pub fn take(&mut self, name: &str, place: String, value: &str) -> String {
        let unescaped = value.replace(DOLLAR, "_");
        let mask = mask_references(&unescaped);
        let spells_a_secret = names_a_secret(name)
            && !value.contains(WORKSPACE)
            && mask.matches(char::is_alphanumeric).count() > LONGEST_SCHEME;
        if value.is_empty() || (mask != unescaped && !spells_a_secret) {
            let value = self.defaults(name, &place, value);
            return self.argument(&[], &value);
        }
        let variable = self.new_variable(name);
        let stand_in = reference(&variable);
        let server = self.server.to_owned();
        self.secrets.push(Secret { server, place, variable });
        stand_in
    }

    /// `value` without each `:-default` that is plainly a secret.
    pub fn defaults(&mut self, name: &str, place: &str, value: &str) -> String {
        let mut safe = value.to_owned();
        for inside in value.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            let Some((variable, default)) = inside.split_once(":-") else { continue };
            if default.is_empty() || variable == WORKSPACE || reference(inside) == DOLLAR {
                continue;
            }
            let mut probe = Vault { server: self.server, original: String::new(), secrets: Vec::new() };
            if ((names_a_secret(name) || names_a_secret(variable)) && !is_mode(default))
                || probe.argument(&[], default) != default
            {
                safe = safe.replace(&reference(inside), &reference(variable));
                let (server, place) = (self.server.to_owned(), format!("the default in {place}"));
                self.secrets.push(Secret { server, place, variable: variable.to_owned() });
            }
        }
        safe
    }

    /// An unused variable name. It starts with the server's name, so that one server's secret is never sent to another.
    fn new_variable(&self, name: &str) -> String {
        let prefix = format!("{}_", capitals(self.server));
        let name = capitals(name.trim_start_matches('-'));
        let mut base = format!("{prefix}{}", name.strip_prefix(&prefix).unwrap_or(&name));
        if base.starts_with(|first: char| first.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let taken = |variable: &str| {
            variable == format!("{prefix}MCP_URL")
                || self.original.contains(&reference(variable))
                || self.secrets.iter().any(|secret| secret.variable == variable)
        };
        numbered(&base, "_", |variable| !taken(variable))
    }

    /// `arg` with a reference for each secret in it. `earlier` has the arguments before it.
    pub fn argument(&mut self, earlier: &[String], arg: &str) -> String {
        let found = recognise::in_argument(earlier, &mask_references(arg)).into_iter().map(|found| {
            let place = format!("argument `{}`", found.name);
            (found.range, found.name, place)
        });
        self.take_all(arg, found.collect())
    }

    /// `text` with a reference for each range, which comes with its name and its place.
    fn take_all(&mut self, text: &str, found: Vec<(Range<usize>, String, String)>) -> String {
        let (mut safe, mut done) = (String::new(), 0);
        for (range, name, place) in found {
            safe += &text[done..range.start];
            done = range.end;
            safe += &self.take(&name, place, &text[range]);
        }
        safe + &text[done..]
    }

    /// Replaces the credentials and every query value in a server's URL with references. It works on the text, because
    /// a URL with references in it can't be parsed.
    pub fn url(&mut self, url: &str) -> String {
        let mask = mask_references(url);
        let mut found: Vec<(Range<usize>, String, String)> = Vec::new();
        let user = user_info(&mask);
        let host = user.as_ref().map_or(0, |user| user.end);
        if let Some(user) = user {
            match mask[user.clone()].find(':').filter(|colon| colon + 1 < user.len()) {
                Some(colon) => {
                    found.push((user.start + colon + 1..user.end, "password".into(), "URL password".into()));
                }
                // With no password, the user name is the token.
                None => {
                    found.push((user, "user".into(), "URL user name".into()));
                }
            }
        }
        let end = mask[host..].find('#').map_or(mask.len(), |at| host + at);
        if let Some(mark) = mask[host..end].find('?') {
            let mut start = host + mark + 1;
            for pair in mask[start..end].split('&') {
                let (name, skip) = pair
                    .split_once('=')
                    .map_or(("query", 0), |(name, _)| (&url[start..start + name.len()], name.len() + 1));
                found.push((start + skip..start + pair.len(), name.into(), format!("URL parameter `{name}`")));
                start += pair.len() + 1;
            }
        }
        self.take_all(url, found)
    }
}
