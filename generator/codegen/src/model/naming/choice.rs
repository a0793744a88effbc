//! Chooses the name for each key: the key itself if it reads well, or else the shortest name that describes the type's
//! place and no other type's.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::paths::{self, Candidate, MAX_LENGTH, Path};
use super::words::{is_vague, is_verb, joined, singular, words};
use super::{Spellings, is_available, reserve};
use crate::model::graph::Graph;
use crate::model::lock::ServerLock;
use crate::model::names;
use crate::model::rust::Layout;
use crate::model::tool::Tool;

/// A longer key gives way to a shorter name.
const LONG_KEY: usize = 40;

/// Words that a key can have although no schema does.
const CONNECTORS: [&str; 3] = ["Extra", "Item", "Value"];

/// One place where a key is used.
struct Place {
    path: Path,
    candidates: Vec<Candidate>,
}

/// Chooses names for the keys that have none in the lock, and records them there.
pub(super) fn choose(graph: &Graph, tools: &[Tool], layout: &Layout, lock: &mut ServerLock) -> Spellings {
    let mut chosen = HashMap::new();
    for (key, path) in paths::of_roots(tools) {
        // A root is named after its tool. Only a key that was cut short is replaced.
        let whole = format!("{}{}", path.tool, path.side);
        let is_cut = (LONG_KEY..whole.len()).contains(&key.len()) && whole.starts_with(key.trim_end_matches(path.side));
        if is_cut && !lock.names.contains_key(key) && is_available(lock, &whole, key) {
            record(lock, key, whole);
        }
        chosen.insert(key.to_owned(), lock.names.get(key).map_or(key, String::as_str).to_owned());
    }

    let used = layout.mentions.iter().map(|mention| &mention.key);
    let keys = IndexSet::<&String>::from_iter(layout.declarations.iter().map(|it| &it.name).chain(used));
    let nested = Vec::from_iter(keys.into_iter().filter(|key| !chosen.contains_key(*key)));
    if nested.iter().any(|key| !lock.names.contains_key(*key)) {
        let chooser = Chooser::new(graph, tools, layout);
        for key in &nested {
            if !lock.names.contains_key(*key) {
                let name = chooser.name(key, lock);
                record(lock, key, name);
            }
        }
    }
    chosen.extend(nested.into_iter().map(|key| (key.clone(), lock.names[key].clone())));
    Spellings(chosen)
}

fn record(lock: &mut ServerLock, key: &str, name: String) {
    reserve(lock, &name, key);
    lock.names.insert(key.to_owned(), name);
}

struct Chooser<'a> {
    places: Vec<Place>,
    /// The places that use each key, with the index of the key's declaration.
    by_key: HashMap<&'a str, (usize, Vec<usize>)>,
    /// For each name, the declarations that it describes, and whether it does so completely.
    claims: HashMap<String, HashSet<(usize, bool)>>,
    /// The words that every tool's name has, such as the server's own name.
    common_words: Vec<String>,
}

impl<'a> Chooser<'a> {
    fn new(graph: &Graph, tools: &'a [Tool], layout: &'a Layout) -> Self {
        let tool_names = Vec::from_iter(tools.iter().map(|tool| names::whole_pascal(&tool.name)));
        let common_words = shared_words(&Vec::from_iter(tool_names.iter().map(String::as_str)));
        let mut chooser = Self { places: Vec::new(), by_key: HashMap::new(), claims: HashMap::new(), common_words };
        let mut first_places = HashMap::new();
        for (at, (mention, path)) in paths::of_mentions(graph, tools, layout).into_iter().enumerate() {
            let candidates = path.candidates();
            for Candidate { name, is_complete } in &candidates {
                chooser.claims.entry(name.clone()).or_default().insert((mention.declaration, *is_complete));
            }
            chooser.by_key.entry(&mention.key).or_insert((mention.declaration, Vec::new())).1.push(at);
            first_places.entry(mention.declaration).or_insert(at);
            chooser.places.push(Place { path, candidates });
        }
        // Every place of a declaration may use an alias of it.
        for (declaration, at) in first_places {
            chooser.by_key.entry(&layout.declarations[declaration].name).or_insert((declaration, vec![at]));
        }
        chooser
    }

    fn name(&self, key: &str, lock: &ServerLock) -> String {
        let Some((declaration, at)) = self.by_key.get(key) else { return key.to_owned() };
        let all = Vec::from_iter(at.iter().map(|&at| &self.places[at]));
        let is_shared = |name: &str, is_complete: bool| {
            let mut claims = self.claims.get(name).into_iter().flatten();
            claims.any(|&(other, is_whole)| other != *declaration && (is_whole || !is_complete))
        };
        let reads_well = key.len() <= LONG_KEY && all.iter().any(|place| has_words_of(key, &place.path));
        let is_ambiguous = (is_vague(key) || is_shared(key, false))
            && all.iter().any(|place| place.path.own() == key)
            && !all.iter().any(|place| place.path.is_defined);
        if reads_well && !is_ambiguous {
            return key.to_owned();
        }

        let places = most_alike(all);
        let first = places[0];
        // A name that ends like a root could be the one that a later tool needs.
        let is_free = |name: &String| {
            is_available(lock, name, key)
                && (first.path.is_defined || !(name.ends_with("Input") || name.ends_with("Output")))
        };
        let is_good = |name: &String| name.len() <= MAX_LENGTH && is_free(name);
        let unique = first.candidates.iter().filter(|it| !is_shared(&it.name, it.is_complete));
        let unique = Vec::from_iter(unique.map(|it| it.name.clone()).filter(is_good));

        let fits_all = |name: &&String| places.iter().all(|place| place.candidates.iter().any(|it| it.name == **name));
        let for_all = unique.iter().find(fits_all).cloned();
        let for_all =
            for_all.or_else(|| self.by_subject(&places).filter(|name| is_good(name) && !is_shared(name, false)));
        // One tool's name would mislead on a type that several use, so a key that reads well is better than that.
        let kept = (reads_well && places.len() > 1).then(|| key.to_owned());
        if let Some(name) = for_all.or(kept).or(unique.first().cloned()) {
            return name;
        }

        // No name is this type's alone. Take an exact one that is still free, or else say what sort of type it is.
        let mut rest = Vec::from_iter(first.candidates.iter());
        rest.sort_by_key(|it| !it.is_complete);
        let plain = Vec::from_iter(rest.iter().map(|it| it.name.clone()));
        let sorted = Vec::from_iter(plain.iter().map(|name| joined([name.as_str(), first.path.sort])));
        let in_order = || plain.iter().zip(&sorted).flat_map(|(plain, sorted)| [plain, sorted]);
        let found = in_order().find(|name| is_good(name));
        let found = found.or_else(|| in_order().filter(|name| is_free(name)).min_by_key(|name| name.len()));
        found.cloned().unwrap_or_else(|| names::numbered(&plain[0], "", |name| is_available(lock, name, key)))
    }

    /// A name from what the tools of several places are about: `IssueState` for `create_issue` and `list_issues`.
    fn by_subject(&self, places: &[&Place]) -> Option<String> {
        let tools = IndexSet::<&str>::from_iter(places.iter().map(|place| place.path.tool.as_str()));
        let mut subject = shared_words(&Vec::from_iter(tools.iter().copied()));
        subject.retain(|word| !is_verb(word) && !self.common_words.contains(word));
        let name = joined([subject.concat().as_str(), places[0].path.own()]);
        (tools.len() > 1 && !subject.is_empty() && !is_vague(&name)).then_some(name)
    }
}

/// The words that all of `names` have, in the singular.
fn shared_words(names: &[&str]) -> Vec<String> {
    let mut lists = names.iter().map(|name| Vec::from_iter(words(name).into_iter().map(singular)));
    let first = lists.next().unwrap_or_default();
    lists.fold(first, |shared, list| shared.into_iter().filter(|word| list.contains(word)).collect())
}

/// The largest group of places that have the same words of their own. Of equal groups, it is the first.
fn most_alike(places: Vec<&Place>) -> Vec<&Place> {
    let mut groups: IndexMap<&str, Vec<&Place>> = IndexMap::new();
    for place in places {
        groups.entry(place.path.own()).or_default().push(place);
    }
    groups.into_values().rev().max_by_key(Vec::len).unwrap_or_default()
}

/// Whether each word of a key is on the way to a place. One that was numbered or cut is not.
fn has_words_of(key: &str, path: &Path) -> bool {
    let steps = path.steps.iter().map(String::as_str).chain([path.tool.as_str(), path.side]).chain(CONNECTORS);
    let known = HashSet::<String>::from_iter(steps.flat_map(words).map(singular));
    words(key).into_iter().all(|word| known.contains(&singular(word)))
}
