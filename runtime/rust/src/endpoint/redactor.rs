//! Hides secrets in free text, such as a script or its output, without a connection to any server.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{
    Environment, HttpEndpoint, InheritEnv, Overrides, Place, Secrets, StdioEndpoint, recognise,
    secrets::HIDDEN,
    variables::{expand, if_present},
};
use crate::{auth::note_stored_login, manifest::StoredEndpoint};

/// A longer value is hidden where it is recognised, but is not looked for elsewhere.
const LONGEST_REMEMBERED: usize = 4096;

/// A set of secrets to hide. For the gateway's history; not a stable interface.
#[derive(Default)]
pub struct Redactor(Arc<Secrets>);

impl Redactor {
    /// Adds what a server's errors would hide: the secrets of its `endpoint`, as `toolbind.json` has it, and its login.
    pub fn add_server(&self, name: &str, endpoint: &Value) {
        let stored = StoredEndpoint::deserialize(endpoint).unwrap_or_default();
        self.add_as_written(&stored);
        if let Ok(Place::Http(http)) = Overrides::default().over(Some(stored)).resolve(name, &self.0) {
            note_stored_login(&http, name, &self.0);
        }
    }

    /// Adds the secrets that a server inherits through the setting `inheritEnv`, which is `true` or a list of names.
    pub fn add_inherited(&self, inherit_env: &Value) {
        InheritEnv::deserialize(inherit_env).unwrap_or_default().select(&[], &Environment::default(), &self.0);
    }

    /// Unlike a connection, this goes on past a variable that is not set, and takes no `<NAME>_MCP_URL` in its place.
    fn add_as_written(&self, stored: &StoredEndpoint) {
        let environment = Environment::default();
        let text = |text: &String| expand(text, "", &environment, &self.0).unwrap_or_else(|_| text.clone());
        let entry = |(name, value): (&String, &String)| {
            (name.clone(), text(&if_present(value, &environment).unwrap_or_default()))
        };
        self.0.note_all_in(&Place::Http(HttpEndpoint {
            url: stored.url.as_ref().map(text).unwrap_or_default(),
            headers: stored.headers.iter().map(entry).collect(),
            ..HttpEndpoint::default()
        }));
        self.0.note_all_in(&Place::Stdio(StdioEndpoint {
            command: stored.command.as_ref().map(text).unwrap_or_default(),
            args: stored.args.iter().map(text).collect(),
            env: stored.env.iter().map(entry).collect(),
            ..StdioEndpoint::default()
        }));
    }

    /// `text` without the secrets that were added, or that [`Self::hide_recognised`] has met lately.
    pub fn hide_known(&self, text: &str) -> String {
        self.0.hide(text)
    }

    /// `text` without what is a secret by its name or its form. Such a value is then also hidden where it has no name.
    ///
    /// The search is made in `searched`, which is `text` itself or a copy with some ASCII characters replaced by others.
    pub fn hide_recognised(&self, text: &str, searched: &str) -> String {
        let (mut safe, mut done) = (String::new(), 0);
        for found in recognise::in_text(searched) {
            let value = &text[found.range.clone()];
            let word = value.strip_prefix("Bearer ").unwrap_or(value);
            if word != HIDDEN && word.len() <= LONGEST_REMEMBERED && !word.contains(char::is_whitespace) {
                self.0.note_token(word);
            }
            safe.extend([&text[done..found.range.start], HIDDEN]);
            done = found.range.end;
        }
        self.0.hide(&(safe + &text[done..]))
    }
}
