//! Replaces the keys in a layout by the names to show.

use std::collections::BTreeMap;

use super::{Body, Layout, Type};
use crate::model::lock::ServerLock;
use crate::model::naming::Spellings;

impl Layout {
    pub(in crate::model) fn respell(&mut self, spellings: &Spellings, lock: &ServerLock) {
        let shown = |key: &str| spellings.of(key).to_owned();
        let is_in_use = |key: &str| self.positions.contains_key(key) || self.roots.contains_key(key);
        let own_keys = self.positions.keys().chain(self.roots.keys()).map(|key| (key, key));
        let all_names = own_keys.chain(lock.aliases.iter().filter(|(_, key)| is_in_use(key)));
        let mut former_names: BTreeMap<_, _> = all_names.map(|(name, key)| (name.clone(), shown(key))).collect();

        for declaration in &mut self.declarations {
            declaration.name = shown(&declaration.name);
            for ty in declaration.body.types_mut() {
                ty.respell(spellings);
            }
        }
        for name in self.names.values_mut() {
            *name = shown(name);
        }
        let roots = std::mem::take(&mut self.roots).into_iter().map(|(key, mut ty)| {
            ty.respell(spellings);
            (shown(&key), ty)
        });
        self.roots = roots.collect();
        self.positions = self.declarations.iter().map(|declaration| declaration.name.clone()).zip(0..).collect();

        // An alias is shown only if a place goes by it.
        self.aliases = self.roots.iter().map(|(name, ty)| (name.clone(), ty.clone())).collect();
        for mention in std::mem::take(&mut self.mentions) {
            let name = self.declarations[mention.declaration].name.clone();
            self.aliases.insert(shown(&mention.key), Type::Named { name, declaration: mention.declaration });
        }
        self.aliases.retain(|name, _| !self.positions.contains_key(name));
        former_names.retain(|name, _| !self.has_name(name));
        self.former_names = former_names;
    }
}

impl Body {
    fn types_mut(&mut self) -> Vec<&mut Type> {
        match self {
            Self::Struct(structure) => {
                structure.fields.iter_mut().map(|field| &mut field.ty).chain(&mut structure.rest).collect()
            }
            Self::Tuple(items) => items.iter_mut().collect(),
            Self::Enum(_) => Vec::new(),
            Self::Union(variants) => variants.iter_mut().map(|variant| &mut variant.ty).collect(),
        }
    }
}

impl Type {
    fn respell(&mut self, spellings: &Spellings) {
        match self {
            Self::Named { name, .. } => *name = spellings.of(name).to_owned(),
            Self::Option(inner) | Self::Vec(inner) | Self::Map(inner) => inner.respell(spellings),
            _ => {}
        }
    }
}
