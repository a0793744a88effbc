//! Keeps an endpoint's secrets out of errors and catalogs, even when a server echoes them.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    iter,
    path::Path,
    sync::{Arc, Mutex},
};

use super::{
    Place, echoes,
    recognise::{
        self,
        escapes::unescaped,
        names::{is_mode, looks_random, names_a_secret},
        urls::user_info,
    },
    scrub::Scrubber,
};
use crate::lock;

/// Shorter values, such as `1` or `true`, would match all over an error's text.
const SHORTEST_SECRET: usize = 6;
const TOKENS_KEPT: usize = 64;
/// How the variables of a Linux desktop begin. They speak of a session, as in `DESKTOP_SESSION=ubuntu`, but of no login.
const DESKTOP_PREFIXES: [&str; 6] = ["DBUS_", "DESKTOP_", "GNOME_", "KDE_", "SESSION_MANAGER", "XDG_"];
pub(super) const HIDDEN: &str = "[hidden]";

#[derive(Default)]
pub(crate) struct Secrets {
    values: Mutex<Vec<KnownSecret>>,
    /// The spellings of each token, newest first.
    tokens: Mutex<VecDeque<Vec<String>>>,
    /// In a tenant's secrets, those of its client. They are hidden too, and whatever is noted later goes to them.
    client: Option<Arc<Secrets>>,
}

struct KnownSecret {
    text: String,
    shown_as: String,
    /// False for a value that may be just a setting, such as `production`. That is hidden in messages, but left in
    /// data.
    is_credential: bool,
}

impl Secrets {
    /// These secrets, and the values of a tenant's headers. Those are forgotten together with the tenant.
    pub fn with_headers<'a>(self: &Arc<Self>, headers: impl Iterator<Item = (&'a String, &'a String)>) -> Arc<Self> {
        let own = Self::default();
        headers.for_each(|(name, value)| own.note_header(name, value));
        Arc::new(Self { client: Some(self.clone()), ..own })
    }

    fn note_header(&self, name: &str, value: &str) {
        self.note(name, value.trim(), HIDDEN);
        // Also hide the last word alone, because a server may echo a token without `Bearer`.
        self.keep(value.split_whitespace().last().unwrap_or_default(), HIDDEN, false);
    }

    /// Where new secrets are noted.
    fn shared(&self) -> &Self {
        self.client.as_deref().unwrap_or(self)
    }

    fn own_and_shared(&self) -> impl Iterator<Item = &Self> {
        iter::once(self).chain(self.client.as_deref())
    }

    /// Notes the value of a variable, a header or a URL's parameter, and the secrets inside it.
    pub fn note(&self, name: &str, value: &str, shown_as: &str) {
        self.keep(value, shown_as, false);
        if names_a_secret(name) || looks_random(value) {
            self.note_credential(value);
        }
        self.note_inside(&[], value);
    }

    /// Notes what is secret in a variable that a server gets without the user having named it. Most such values are
    /// everyday words, and hiding those would garble messages.
    pub fn note_inherited(&self, name: &str, value: &str) {
        if names_a_secret(name) && !DESKTOP_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            self.note_credential(value);
        } else if looks_random(value) {
            // It may as well be a commit or a host name, so it is left in data.
            self.keep(value, &format!("${{{name}}}"), false);
        }
        self.note_inside(&[], value);
        self.note_login(value);
    }

    /// Notes a URL's `user:password` as a whole, since that is how a `Basic` header encodes it.
    fn note_login(&self, url: &str) {
        if let Some(login) = user_info(url).map(|range| &url[range]) {
            self.keep(login, HIDDEN, true);
        }
    }

    fn note_inside(&self, earlier: &[String], text: &str) {
        for found in recognise::in_argument(earlier, text) {
            self.note_credential(&text[found.range]);
        }
    }

    fn note_credential(&self, value: &str) {
        self.keep(value, HIDDEN, true);
        let plain = unescaped(value).0;
        // If the credential is JSON, its keys and most of its values are not secret. Keep only the parts that look
        // random.
        let is_json = plain.starts_with(['{', '[']) && plain.contains('"');
        for part in echoes::parts(value).iter().filter(|part| !is_json || looks_random(part)) {
            self.keep(part, HIDDEN, true);
        }
        for found in recognise::in_text(&plain) {
            self.keep(&plain[found.range], HIDDEN, true);
        }
        for string in plain.split('"').filter(|string| is_json && looks_random(string)) {
            self.keep(&string.replace("\\n", "\n"), HIDDEN, true);
        }
    }

    /// Records each line of `value` separately, since the part of a server's stderr that we show may start at any line.
    fn keep(&self, value: &str, shown_as: &str, is_credential: bool) {
        for line in value.lines().map(str::trim) {
            let is_path = Path::new(line).is_absolute() && Path::new(line).exists();
            if line.len() < SHORTEST_SECRET || is_path || is_mode(line) {
                continue;
            }
            let others = if is_credential { echoes::spellings(line) } else { Vec::new() };
            let mut values = lock(&self.shared().values);
            for text in others.into_iter().filter(|it| it.len() >= SHORTEST_SECRET).chain([line.to_owned()]) {
                match values.iter_mut().find(|known| known.text == text) {
                    Some(known) => known.is_credential |= is_credential,
                    None => values.push(KnownSecret { text, shown_as: shown_as.to_owned(), is_credential }),
                }
            }
        }
    }

    /// Records a token. Only the latest are kept, since a client that runs for months keeps getting new ones.
    pub fn note_token(&self, token: &str) {
        let mut tokens = lock(&self.shared().tokens);
        if token.len() >= SHORTEST_SECRET && !tokens.iter().any(|spellings| spellings[0] == token) {
            tokens.truncate(TOKENS_KEPT - 1);
            tokens.push_front([vec![token.to_owned()], echoes::spellings(token)].concat());
        }
    }

    pub(super) fn note_all_in(&self, place: &Place) {
        match place {
            Place::Http(http) => {
                http.headers.iter().for_each(|(name, value)| self.note_header(name, value));
                self.note_inside(&[], &http.url);
                self.note_login(&http.url);
                #[cfg(feature = "http")]
                if let Ok(url) = reqwest::Url::parse(&http.url) {
                    self.keep(url.query().unwrap_or_default(), HIDDEN, false);
                    url.query_pairs().for_each(|(name, value)| self.note(&name, &value, HIDDEN));
                }
            }
            Place::Stdio(stdio) => {
                stdio.env.iter().for_each(|(name, value)| self.note(name, value, &format!("${{{name}}}")));
                self.note_inside(&[], &stdio.command);
                for (at, arg) in stdio.args.iter().enumerate() {
                    self.note_inside(&stdio.args[..at], arg);
                }
            }
        }
    }

    /// `text` with every recorded value replaced by its label.
    pub fn hide(&self, text: &str) -> String {
        let lists = Vec::from_iter(self.own_and_shared().map(|secrets| lock(&secrets.values)));
        let (values, tokens) = (lists.iter().flat_map(|list| list.iter()), lock(&self.shared().tokens));
        let tokens = tokens.iter().flatten().map(|token| (token.as_str(), HIDDEN));
        let all = Vec::from_iter(tokens.chain(values.map(|it| (it.text.as_str(), it.shown_as.as_str()))));
        replaced(text, &all).unwrap_or_else(|| text.to_owned())
    }

    pub fn scrubber(&self) -> Scrubber {
        let mut credentials = Vec::new();
        for secrets in self.own_and_shared() {
            credentials.extend(lock(&secrets.values).iter().filter(|it| it.is_credential).map(|it| it.text.clone()));
        }
        credentials.extend(lock(&self.shared().tokens).iter().flatten().cloned());
        Scrubber::new(credentials)
    }
}

/// `text` with each secret replaced by its label. `None` if it contains no secret.
pub(super) fn replaced(text: &str, secrets: &[(&str, &str)]) -> Option<String> {
    let mut found = echoes::occurrences(text, secrets);
    found.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
    let (mut safe, mut done) = (String::new(), 0);
    for (range, label) in &found {
        if range.start >= done {
            safe.extend([&text[done..range.start], *label]);
        }
        done = done.max(range.end);
    }
    (!found.is_empty()).then(|| safe + &text[done..])
}
