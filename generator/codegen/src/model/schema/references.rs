//! What a `$ref` points to. Nothing is fetched.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::part::Part;
use crate::model::pointer;

/// The address of a schema that gives itself none.
const UNNAMED: &str = "toolbind:///schema";

pub(crate) const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// Keywords that hold values, in which `$id` and `$ref` mean nothing.
const DATA: [&str; 4] = ["enum", "const", "default", "examples"];

/// Keywords whose keys are the author's names.
pub(crate) const BY_NAME: [&str; 6] =
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/// The root, or a subschema with an `$id`.
struct Resource<'a> {
    url: Url,
    root: Part<'a>,
    anchors: HashMap<&'a str, Part<'a>>,
}

/// Everything in one schema that a reference can name.
pub(super) struct Targets<'a> {
    resources: Vec<Resource<'a>>,
    /// None where different schemas claim one address.
    by_url: HashMap<Url, Option<usize>>,
    /// For each subschema with a reference, the index of the resource that it is in.
    homes: HashMap<*const Value, usize>,
    /// How often each dynamic anchor is declared. `$recursiveAnchor` counts under the empty name.
    dynamic: HashMap<&'a str, usize>,
}

impl<'a> Targets<'a> {
    pub fn of(root: &Part<'a>) -> Self {
        let dialect = root.text("$schema").unwrap_or_default();
        let id_keyword = if dialect.contains("draft-04") { "id" } else { "$id" };
        let mut targets =
            Self { resources: Vec::new(), by_url: HashMap::new(), homes: HashMap::new(), dynamic: HashMap::new() };
        targets.add_resource(Url::parse(UNNAMED).expect("a valid URL"), root);
        let mut pending = vec![(root.clone(), 0)];
        while let Some((part, outer)) = pending.pop() {
            // Up to draft 7, an `$id` beside a `$ref` is ignored.
            let id = part.text(id_keyword).filter(|_| !dialect.contains("draft-0") || part.get("$ref").is_none());
            let home = targets.visit(&part, id.unwrap_or_default(), outer);
            for (key, value) in part.schema.as_object().into_iter().flatten() {
                let inner = match value {
                    _ if DATA.contains(&key.as_str()) => continue,
                    Value::Array(_) => part.list(key),
                    _ if BY_NAME.contains(&key.as_str()) => part.entries(key).into_iter().map(|e| e.1).collect(),
                    Value::Object(_) => Vec::from_iter(part.child(key)),
                    _ => continue,
                };
                pending.extend(inner.into_iter().map(|part| (part, home)));
            }
        }
        targets
    }

    /// Records a subschema's `$id` and anchors, and returns the index of the resource that it is in.
    fn visit(&mut self, part: &Part<'a>, id: &'a str, outer: usize) -> usize {
        let (address, id_anchor) = id.split_once('#').unwrap_or((id, ""));
        let url = if address.is_empty() { None } else { self.address(outer, address) };
        let home = url.map_or(outer, |url| self.add_resource(url, part));
        for anchor in [Some(id_anchor), part.text("$anchor"), part.text("$dynamicAnchor")].into_iter().flatten() {
            if !anchor.is_empty() {
                self.resources[home].anchors.entry(anchor).or_insert_with(|| part.clone());
            }
        }
        if let Some(anchor) = part.text("$dynamicAnchor").or(part.get("$recursiveAnchor").map(|_| "")) {
            *self.dynamic.entry(anchor).or_default() += 1;
        }
        if part.reference().is_some() {
            self.homes.insert(part.schema, home);
        }
        home
    }

    fn add_resource(&mut self, url: Url, root: &Part<'a>) -> usize {
        let at = self.resources.len();
        self.resources.push(Resource { url: url.clone(), root: root.clone(), anchors: HashMap::new() });
        // Some libraries repeat a schema, with its `$id`, wherever it is used. Equal copies are not a conflict.
        let known = self.by_url.entry(url).or_insert(Some(at));
        *known = known.filter(|&known| known == at || self.resources[known].root.schema == root.schema);
        at
    }

    /// Resolves an address against the resource `home`. If that fails, as under a URN, which has no path, it uses the
    /// root.
    fn address(&self, home: usize, relative: &str) -> Option<Url> {
        [home, 0].into_iter().find_map(|at| self.resources[at].url.join(relative).ok())
    }

    pub fn resolve(&self, from: &Part<'a>) -> Option<Part<'a>> {
        let (keyword, reference) = from.reference()?;
        let reference = reference.as_str()?;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        // With several dynamic anchors of one name, the target depends on the route through the schema. Leave it
        // unresolved.
        if keyword != "$ref" && self.dynamic.get(&*fragment).is_some_and(|&count| count > 1) {
            return None;
        }
        let home = self.homes.get(&std::ptr::from_ref(from.schema)).copied().unwrap_or(0);
        if address.is_empty() {
            // Fall back to the outer root, since a schema that was pasted into another often has pointers that start
            // there.
            return self.within(home, &fragment).or_else(|| self.within(0, &fragment));
        }
        self.within((*self.by_url.get(&self.address(home, address)?)?)?, &fragment)
    }

    fn within(&self, resource: usize, fragment: &str) -> Option<Part<'a>> {
        let Resource { root, anchors, .. } = &self.resources[resource];
        let mut target = if fragment.is_empty() || fragment.starts_with('/') {
            pointer::keys(fragment).try_fold(root.clone(), |part, key| part.child(&key))?
        } else {
            anchors.get(fragment)?.clone()
        };
        target.definition = target.key_in(&["$defs", "definitions", "schemas"]);
        Some(target)
    }
}
