//! Records the names, argument positions and boxes that earlier runs chose, so that regenerating keeps them. Names are
//! never removed, so an old name is never reused for something else.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use heck::ToUpperCamelCase;
use serde::{Deserialize, Serialize};

use super::names;

/// The format number of the lock's layout records: which members are boxed, and which list each paged tool goes
/// through.
pub const LAYOUT_FORMAT: u64 = 1;

/// The place, among the [uses](TypeLock::uses) of a tool's output, of the type of the tool's `.data()`.
const DATA: &str = "data()";

/// One server's part of `toolbind.lock`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerLock {
    /// `None` in an older lock that has no layout records.
    #[serde(rename = "layoutFormat", skip_serializing_if = "Option::is_none")]
    pub(crate) layout_format: Option<u64>,
    /// By wire name.
    pub(super) tools: BTreeMap<String, ToolLock>,
    /// By type name.
    pub(super) types: BTreeMap<String, TypeLock>,
    /// Each alias, with the name of the type that it stands for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) aliases: BTreeMap<String, String>,
    /// For a type or alias, the name that is shown for it: itself, or an alias of the same type. Without an entry, a
    /// name is chosen at the next run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) names: BTreeMap<String, String>,
    /// Types that TypeScript has exported before. They stay exported, so that imports keep working.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) exported: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ToolLock {
    pub name: String,
    pub input: String,
    pub output: String,
    /// A JSON pointer to the list that the tool pages through, if its output schema has ever shown which that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TypeLock {
    /// Field names by wire name, where they differ.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub renamed: BTreeMap<String, String>,
    /// Fields that go by their wire name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub fields: BTreeSet<String>,
    /// Variant names, by an enum's value or by the key of a union's member.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variants: BTreeMap<String, String>,
    /// The wire names of the arguments of `new`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new: Vec<String>,
    /// Constants that `new` fills in.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub presets: BTreeMap<String, String>,
    /// The names of the types that this one uses, by place: `.filter` for a field, the key of a union's member, or
    /// `data()` for the learned data of the tool whose output this is.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: BTreeMap<String, String>,
    /// Whether each place is in a `Box`, for the places that hold another type directly rather than in a list or map.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub boxed: BTreeMap<String, bool>,
}

impl ServerLock {
    /// A copy without names that are invalid or used twice. People edit and merge the lock, and its names end up in
    /// code and paths.
    pub(super) fn without_invalid_names(&self) -> Self {
        let mut lock = self.clone();
        let (mut tool_names, mut roots) = (HashSet::new(), HashSet::new());
        lock.tools.retain(|_, tool| {
            names::is_snake(&tool.name)
                && tool_names.insert(folded(&tool.name))
                && [&tool.input, &tool.output]
                    .iter()
                    .all(|name| names::is_type_name(name) && roots.insert((*name).clone()))
        });
        lock.types.retain(|name, _| names::is_type_name(name));
        for tool in lock.tools.values() {
            let Some(output) = lock.types.get_mut(&tool.output) else { continue };
            output
                .uses
                .retain(|place, name| place != DATA || (names::is_type_name(name) && roots.insert(name.clone())));
        }
        for root in roots {
            lock.types.entry(root).or_default();
        }
        lock.aliases.retain(|alias, _| names::is_type_name(alias) && !lock.types.contains_key(alias));
        let mut shown = std::mem::take(&mut lock.names);
        shown.retain(|key, name| names::is_type_name(name) && lock.target(key) == lock.target(name));
        lock.names = shown;
        for entry in lock.types.values_mut() {
            entry.fields.retain(|name| names::is_snake(name));
            let mut taken: HashSet<_> = entry.fields.iter().cloned().collect();
            entry.renamed.retain(|_, name| names::is_snake(name) && taken.insert(name.clone()));
            entry.variants.retain(|_, name| names::is_variant_name(name) && taken.insert(name.clone()));
            let mut arguments = HashSet::new();
            entry.new.retain(|wire| arguments.insert(wire.clone()));
        }
        lock
    }

    /// Whether it records boxes and the lists of paged tools.
    pub fn has_layout(&self) -> bool {
        self.layout_format.is_some()
    }

    /// The name of the type that `name` is, or is an alias of.
    pub(super) fn target<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, String::as_str)
    }

    /// The format in which the lock records the layout of Rust types, if it does. See [`LAYOUT_FORMAT`].
    pub fn layout_format(&self) -> Option<u64> {
        self.layout_format
    }

    pub(super) fn is_free_type_name(&self, name: &str) -> bool {
        names::is_type_name(name) && !self.types.contains_key(name) && !self.aliases.contains_key(name)
    }

    pub(super) fn add_type(&mut self, wanted: &str) -> String {
        let name = names::numbered(wanted, "", |name| self.is_free_type_name(name));
        self.types.insert(name.clone(), TypeLock::default());
        name
    }

    /// The name of the type of a tool's data, if that has ever been learned.
    pub(super) fn data_type(&self, wire: &str) -> Option<&str> {
        self.types.get(&self.tools.get(wire)?.output)?.uses.get(DATA).map(String::as_str)
    }

    /// Names the type of a named tool's data, unless it has a name.
    pub(super) fn name_data_type(&mut self, wire: &str) -> String {
        if let Some(name) = self.data_type(wire) {
            return name.to_owned();
        }
        let ToolLock { name: tool, output, .. } = self.tools[wire].clone();
        let name = self.add_type(&format!("{}Data", tool.to_upper_camel_case()));
        self.types.entry(output).or_default().uses.insert(DATA.to_owned(), name.clone());
        name
    }

    /// The names of all tools' inputs, outputs and data.
    pub(super) fn root_names(&self) -> impl Iterator<Item = &str> {
        self.tools
            .iter()
            .flat_map(|(wire, tool)| [tool.input.as_str(), &tool.output].into_iter().chain(self.data_type(wire)))
    }

    /// A copy in which each of these tools has a name: the same that building their model would give.
    pub fn with_tools<'a>(&self, wires: impl Iterator<Item = &'a str>) -> Self {
        let mut lock = self.without_invalid_names();
        lock.name_tools(wires);
        lock
    }

    /// The part of the lock that is needed to build a model of this one tool.
    pub fn of_tool(&self, wire: &str) -> Self {
        let mut part = Self { layout_format: self.layout_format, ..Self::default() };
        let Some(tool) = self.tools.get(wire) else { return part };
        part.tools.insert(wire.to_owned(), tool.clone());
        // The tool's new types will be named after it, so include the taken names that start the same way.
        let stem = tool.name.to_upper_camel_case();
        let alike = self.types.range(stem.clone()..).map(|(name, _)| name).take_while(|name| name.starts_with(&stem));
        part.types.extend(alike.map(|name| (name.clone(), TypeLock::default())));
        let (mut pending, mut seen) = (vec![&tool.input, &tool.output], HashSet::new());
        while let Some(name) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            part.exported.extend(self.exported.get(name).cloned());
            if let Some(shown) = self.names.get(name) {
                part.names.insert(name.clone(), shown.clone());
            }
            if let Some(target) = self.aliases.get(name) {
                part.aliases.insert(name.clone(), target.clone());
                pending.push(target);
            }
            if let Some(entry) = self.types.get(name) {
                part.types.insert(name.clone(), entry.clone());
                pending.extend(entry.uses.values());
            }
        }
        // The shown names are among these types' aliases, and the `rename` setting may use any of the others.
        let aliases = self.aliases.iter().filter(|(_, target)| seen.contains(target));
        part.aliases.extend(aliases.map(|(alias, target)| (alias.clone(), target.clone())));
        part
    }

    /// The part of the lock that is needed to build a model of these tools.
    pub fn of_tools<'a>(&self, wires: impl Iterator<Item = &'a str>) -> Self {
        let mut all = Self { layout_format: self.layout_format, ..Self::default() };
        for part in wires.map(|wire| self.of_tool(wire)) {
            all.tools.extend(part.tools);
            all.aliases.extend(part.aliases);
            all.names.extend(part.names);
            all.exported.extend(part.exported);
            for (name, entry) in part.types {
                // One tool's part may only reserve a name whose entry another's has.
                let known = all.types.entry(name).or_default();
                if *known == TypeLock::default() {
                    *known = entry;
                }
            }
        }
        all
    }

    /// The TypeScript function of a tool that has a name.
    pub fn function(&self, wire: &str) -> Option<String> {
        self.tools.get(wire).map(|tool| names::javascript(&tool.name))
    }

    pub(super) fn name_tools<'a>(&mut self, wires: impl Iterator<Item = &'a str>) {
        let mut taken: HashSet<_> = self.tools.values().map(|tool| folded(&tool.name)).collect();
        for (wire, wanted) in in_naming_order(wires.filter(|wire| !self.tools.contains_key(*wire)), names::snake) {
            let name = names::numbered(&wanted, "_", |name| !taken.contains(&folded(name)));
            taken.insert(folded(&name));
            let stem = name.to_upper_camel_case();
            let input = self.add_type(&format!("{stem}Input"));
            let output = self.add_type(&format!("{stem}Output"));
            self.tools.insert(wire.to_owned(), ToolLock { name, input, output, items: None });
        }
    }
}

impl TypeLock {
    /// The wire names of all fields that the type has ever had.
    pub fn wires(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().chain(self.renamed.keys()).map(String::as_str)
    }

    pub fn name_fields<'a>(&mut self, wires: impl Iterator<Item = &'a str>) {
        let mut taken: HashSet<_> = self.fields.iter().chain(self.renamed.values()).cloned().collect();
        let unnamed = wires.filter(|wire| !self.fields.contains(*wire) && !self.renamed.contains_key(*wire));
        for (wire, wanted) in in_naming_order(unnamed, names::snake) {
            let name = names::numbered(&wanted, "_", |name| !taken.contains(name));
            taken.insert(name.clone());
            if name == wire {
                self.fields.insert(name);
            } else {
                self.renamed.insert(wire.to_owned(), name);
            }
        }
    }

    pub fn field_name<'a>(&'a self, wire: &'a str) -> &'a str {
        self.renamed.get(wire).map_or(wire, String::as_str)
    }

    pub fn name_variants<'a>(&mut self, keys: impl Iterator<Item = &'a str>, wanted: impl Fn(&str) -> String) {
        let mut taken: HashSet<_> = self.variants.values().cloned().collect();
        for (key, wanted) in in_naming_order(keys.filter(|key| !self.variants.contains_key(*key)), wanted) {
            let name = names::numbered(&wanted, "", |name| names::is_variant_name(name) && !taken.contains(name));
            taken.insert(name.clone());
            self.variants.insert(key.to_owned(), name);
        }
    }
}

/// Each key with its preferred name, sorted so that naming does not depend on the server's order. Keys already in snake
/// case come first, so `user_id` keeps its name if there is also a `userId`.
fn in_naming_order<'a>(keys: impl Iterator<Item = &'a str>, wanted: impl Fn(&str) -> String) -> Vec<(&'a str, String)> {
    let ordered: BTreeSet<_> = keys.map(|key| (!names::is_snake(key), key)).collect();
    ordered.into_iter().map(|(_, key)| (key, wanted(key))).collect()
}

/// A name without its word breaks. `get_user` and `getuser` would become the same file on a case-insensitive file
/// system.
fn folded(name: &str) -> String {
    name.replace('_', "")
}
