//! What a host's rules say about one server.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wildmatch::WildMatch;

/// A glob over a server's tools, and whether they are kept. In a list of them, the last that matches decides.
pub(crate) type Switch = (String, bool);

/// What a host does when a tool is called. The later variants are the stricter ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decision {
    Allow,
    /// What it does without a rule, which is to ask at least for writes.
    Usual,
    Ask,
    Deny,
}

#[derive(Default)]
pub(crate) struct Verdict {
    /// The file that turns the server off.
    pub disabled_in: Option<PathBuf>,
    /// Why it is not known what is turned off, so that the server can't be used. Completes "has a server `name` ...".
    pub unclear: Option<String>,
    /// Lists of tools. A tool is kept only if each list keeps it.
    pub lists: Vec<Vec<Switch>>,
    /// Globs over its tools. The last that matches decides.
    pub decisions: Vec<(String, Decision)>,
    /// Why a rule would be lost if the server moved out of its host. Completes "it stays, since ...".
    pub stays: Option<String>,
    /// What the user should know before the server moves. Several servers may have the same note.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Verdict {
    pub(super) fn disable(&mut self, file: &Path) {
        self.disabled_in.get_or_insert_with(|| file.to_owned());
    }

    pub(super) fn decide(&mut self, globs: impl IntoIterator<Item = String>, decision: Decision) {
        self.decisions.extend(globs.into_iter().map(|glob| (glob, decision)));
    }

    pub(super) fn decide_all(&mut self, decision: Decision) {
        self.decisions.push(("*".to_owned(), decision));
    }

    /// Takes a rule that holds only for some calls, or that is not understood, as one for every call of its tools.
    /// `what` completes "FILE has ...".
    pub(super) fn decide_blindly(&mut self, globs: Vec<String>, decision: Decision, file: &Path, what: &str) {
        if globs.is_empty() {
            return;
        }
        let problem = format!("{} has {what}, which toolbind can't read", file.display());
        if decision == Decision::Deny {
            self.warnings.push(format!("{problem}, so it turns off `{}` for every call", globs.join("`, `")));
        }
        self.stays.get_or_insert(problem);
        self.decide(globs, decision);
    }

    /// Notes a rule that only the host can apply. `what` completes "FILE has ...".
    pub(super) fn keep_in_host(&mut self, file: &Path, what: &str) {
        self.stays.get_or_insert_with(|| format!("{} has {what}", file.display()));
    }

    /// Notes a program that the host runs around each call, and that may refuse the call or its result.
    pub(super) fn note_hook(&mut self, file: &Path) {
        let what = "a hook that checks its calls, which toolbind does not run";
        self.warnings.push(format!("{} has {what}", file.display()));
        self.keep_in_host(file, what);
    }

    pub(super) fn refuse(&mut self, file: &Path, key: &str) {
        let problem = || format!("that `{key}` in {} may turn off, but toolbind can't read that value", file.display());
        self.unclear.get_or_insert_with(problem);
    }

    /// The names in a list that turns things off. A lone name counts as a list of one, and anything else is refused.
    pub(super) fn names<'a>(&mut self, list: &'a Value, file: &Path, key: &str) -> Vec<&'a str> {
        if !list.is_null() && !items(list).iter().all(Value::is_string) {
            self.refuse(file, key);
        }
        strings(list).collect()
    }

    /// Every list of tools, with the decisions as one of them.
    pub(crate) fn switches(&self) -> Vec<Vec<Switch>> {
        let denials = self.decisions.iter().map(|(glob, decision)| (glob.clone(), *decision != Decision::Deny));
        let mut denials: Vec<Switch> = denials.collect();
        // A rule that keeps tools matters only if it may undo an earlier denial.
        let mut denied: Vec<String> = Vec::new();
        denials.retain(|(glob, keeps)| {
            let matters = if *keeps { denied.iter().any(|it| may_overlap(it, glob)) } else { true };
            denied.extend((!keeps).then(|| glob.clone()));
            matters
        });
        self.lists.iter().cloned().chain([denials]).collect()
    }

    /// The globs with this decision, without those that a later rule overrides in full.
    pub(crate) fn globs(&self, wanted: Decision) -> Vec<String> {
        let mut globs = Vec::new();
        for (at, (glob, decision)) in self.decisions.iter().enumerate() {
            let is_overridden = self.decisions[at + 1..].iter().any(|(later, decision)| {
                // `policy.approved` can't have exceptions, except for what is asked or denied.
                covers(later, glob)
                    || (wanted == Decision::Allow && *decision == Decision::Usual && may_overlap(later, glob))
            });
            if *decision == wanted && !is_overridden {
                globs.push(glob.clone());
            }
        }
        globs
    }

    /// Whether a tool that the host allows is an exception to a wider rule that asks. toolbind's policy has none.
    pub(crate) fn has_exception_to_ask(&self) -> bool {
        let allowed = self.globs(Decision::Allow);
        self.globs(Decision::Ask).iter().any(|asked| allowed.iter().any(|allowed| covers(asked, allowed)))
    }

    pub(crate) fn decision_for(&self, tool: &str) -> Decision {
        let keeps = |list: &Vec<Switch>| list.iter().rfind(|(glob, _)| covers(glob, tool)).is_none_or(|it| it.1);
        if !self.lists.iter().all(keeps) {
            return Decision::Deny;
        }
        self.decisions.iter().rfind(|(glob, _)| covers(glob, tool)).map_or(Decision::Usual, |it| it.1)
    }
}

/// Whether `wide` surely matches every name that `narrow` does.
fn covers(wide: &str, narrow: &str) -> bool {
    wide == narrow || (!(wide.contains('?') && narrow.contains('*')) && WildMatch::new(wide).matches(narrow))
}

fn may_overlap(one: &str, other: &str) -> bool {
    covers(one, other) || covers(other, one) || [one, other].iter().all(|glob| glob.contains(['*', '?']))
}

/// Turns a glob over prefixed names into globs over the names alone. With the prefix `docs_`, `docs_get*` gives `get*`.
pub(super) fn after_prefix(glob: &str, prefix: &str) -> Vec<String> {
    let cuts = glob.char_indices().filter(|(at, first)| {
        // A `*` can match both the end of the prefix and the start of the name, so it belongs to both sides.
        WildMatch::new(&glob[..at + usize::from(*first == '*')]).matches(prefix)
    });
    cuts.map(|(at, _)| glob[at..].to_owned()).collect()
}

/// A server's name as hosts put it into a tool's name. They are written in JavaScript, which counts in UTF-16.
pub(super) fn identifier(key: &str) -> String {
    let spelled =
        |it: char| if it.is_ascii_alphanumeric() || it == '-' { it.into() } else { "_".repeat(it.len_utf16()) };
    key.chars().map(spelled).collect()
}

/// The items of a list. A lone value counts as a list of one.
pub(super) fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        lone => std::slice::from_ref(lone),
    }
}

pub(super) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().filter_map(Value::as_str)
}
