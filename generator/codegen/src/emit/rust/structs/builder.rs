//! Named builders, such as `CreateIssueInput::builder().title("t").build()`.
//!
//! A builder wraps the struct itself, with blanks in its required fields. It has a type parameter for each of them, which
//! that field's setter turns from `Unset` to `Set`, and `build` asks for all to be `Set`. So no blank ever gets out, and
//! each setter is one assignment, which keeps a large crate quick to type-check. For the same reason a builder
//! derives nothing.

use std::collections::{BTreeSet, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Slot, has_default};
use crate::emit::rust::types::{MemberType, ident};
use crate::model::names::{self, UNLISTED};
use crate::model::rust::{Body, Field, Layout, Struct, Type};

/// Each required field's setter names every type parameter, so a builder's size grows with the square of their number.
const MAX_REQUIRED_FIELDS: usize = 100;

/// Gathers the module `builders`.
pub(in crate::emit::rust) struct Builders<'a> {
    layout: &'a Layout,
    /// For each declaration, whether a blank of it can be made.
    has_blank: Vec<bool>,
    /// The tuples whose blanks are needed, or would be by a builder of a struct that holds them.
    blank_tuples: HashSet<usize>,
    items: Vec<(String, TokenStream)>,
    /// The names of the setters that some builder requires.
    required: BTreeSet<Ident>,
}

impl<'a> Builders<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let has_blank = find_blanks(layout);
        let mut blank_tuples = HashSet::new();
        let built = layout
            .declarations
            .iter()
            .zip(&has_blank)
            .filter(|(declaration, has_blank)| **has_blank && matches!(declaration.body, Body::Struct(_)));
        let mut pending: Vec<_> = built.flat_map(|(declaration, _)| blanks_within(&declaration.body)).collect();
        while let Some(at) = pending.pop() {
            let body = &layout.declarations[at].body;
            if matches!(body, Body::Tuple(_)) && blank_tuples.insert(at) {
                pending.extend(blanks_within(body));
            }
        }
        Self { layout, has_blank, blank_tuples, items: Vec::new(), required: BTreeSet::new() }
    }

    /// Adds the builder of the struct that is declaration `at`, and gives the struct's function that starts it.
    pub(super) fn add(
        &mut self,
        at: usize,
        structure: &Struct,
        slots: &[Slot<'_>],
        rest: Option<&MemberType<'_>>,
    ) -> Option<TokenStream> {
        if !self.has_blank[at] {
            return None;
        }
        let name = &self.layout.declarations[at].name;
        let builder = self.free_type_name(format!("{name}Builder"), &[]);
        let start = start_name(structure);
        let item = self.builder(&ident(name), &builder, &start, slots, rest);
        self.items.push((name.clone(), item));

        let required = slots.iter().filter(|slot| must_be_set(slot.field));
        let required: Vec<_> = required.map(|slot| format!("`{}`", slot.name_in_builder())).collect();
        let (about, state) = match required.as_slice() {
            [] => (" Starts a builder.".to_owned(), None),
            names => {
                (format!(" Starts a builder, which needs {}.", names.join(", ")), Some(quote!(, marker::PhantomData)))
            }
        };
        let value = if has_default(&self.layout.declarations[at], slots) {
            quote!(Self::default())
        } else {
            let fields = slots.iter().map(|slot| {
                let name = ident(&slot.field.name);
                let blank = must_be_set(slot.field).then(|| self.blank(slot.member));
                blank.map_or_else(|| slot.initial(false), |blank| quote!(#name: #blank))
            });
            let extra = rest.map(|_| quote!(extra: BTreeMap::new(),));
            quote!(Self { #(#fields,)* #extra })
        };
        Some(quote! {
            #[doc = #about]
            pub fn #start() -> builders::#builder {
                builders::#builder(#value #state)
            }
        })
    }

    fn builder(
        &mut self,
        name: &Ident,
        builder: &Ident,
        start: &Ident,
        slots: &[Slot<'_>],
        rest: Option<&MemberType<'_>>,
    ) -> TokenStream {
        let required: Vec<_> =
            slots.iter().filter(|slot| must_be_set(slot.field)).map(|slot| slot.name_in_builder()).collect();
        self.required.extend(required.iter().cloned());
        let mut taken = vec![builder.clone()];
        for setter in &required {
            taken.push(self.free_type_name(format!("Has{}", names::pascal(&setter.to_string())), &taken));
        }
        let states = &taken[1..];

        let setters = slots.iter().map(|slot| {
            let setter = slot.name_in_builder();
            let next = must_be_set(slot.field).then(|| {
                let after = states.iter().zip(&required);
                let after = after.map(|(state, of)| if *of == setter { quote!(wire::Set) } else { quote!(#state) });
                (quote!(#builder<#(#after),*>), quote!(#builder(self.0, marker::PhantomData)))
            });
            let (plain, maybe) = (slot.builder_setter(next), slot.maybe_setter(&quote!(self.0), &setter));
            quote!(#plain #maybe)
        });
        let extra = rest.map(|rest| {
            let ty = rest.full();
            quote! {
                /// Sets a key that has no field.
                pub fn extra(mut self, key: impl Into<String>, value: impl wire::IntoField<#ty>) -> Self {
                    self.0.extra.insert(key.into(), value.into_field());
                    self
                }
            }
        });
        let about = format!(" What [`{name}::{start}`] gives.");
        let state = (!states.is_empty()).then(|| quote!(pub(super) marker::PhantomData<(#(#states,)*)>));
        quote! {
            #[doc = #about]
            #[must_use]
            pub struct #builder<#(#states = wire::Unset),*>(pub(super) #name, #state);

            impl<#(#states),*> #builder<#(#states),*> {
                #(#setters)*
                #extra

                pub fn build(self) -> #name where #(#states: required::#required),* {
                    self.0
                }
            }
        }
    }

    /// No name of a server's type ends in `_`.
    fn free_type_name(&self, mut name: String, taken: &[Ident]) -> Ident {
        while self.layout.has_name(&name) || taken.iter().any(|other| *other == name) {
            name.push('_');
        }
        ident(&name)
    }

    /// The function that makes a blank of the tuple that is declaration `at`, if one is needed.
    pub(super) fn tuple_blank(&self, at: usize, members: &[MemberType<'_>]) -> Option<TokenStream> {
        let name = ident(&self.layout.declarations[at].name);
        let items = members.iter().map(|member| self.blank(member));
        self.blank_tuples.contains(&at).then(|| quote!(impl #name { fn blank() -> Self { Self(#(#items),*) } }))
    }

    /// The cheapest value of a type.
    fn blank(&self, member: &MemberType<'_>) -> TokenStream {
        let value = match member.ty {
            Type::Option(_) => return quote!(None),
            Type::Value => quote!(Value::Null),
            Type::Unit => quote!(()),
            Type::Bool => quote!(false),
            Type::Integer => quote!(0),
            Type::Number => quote!(0.0),
            Type::String => quote!(String::new()),
            Type::Vec(_) => quote!(Vec::new()),
            Type::Map(_) => quote!(BTreeMap::new()),
            Type::Named { name, declaration } => {
                let (name, unlisted) = (ident(name), ident(UNLISTED));
                match &self.layout.declarations[*declaration].body {
                    Body::Enum(_) => quote!(#name::#unlisted(String::new())),
                    Body::Union(_) => quote!(#name::#unlisted(Value::Null)),
                    Body::Tuple(_) => quote!(#name::blank()),
                    Body::Struct(structure) => {
                        let start = start_name(structure);
                        quote!(#name::#start().0)
                    }
                }
            }
        };
        if member.boxed { quote!(Box::new(#value)) } else { value }
    }

    /// The module. Each required field has a trait of its own, since that is what lets the compiler's error name it.
    pub fn into_module(mut self) -> TokenStream {
        self.items.sort_by(|(a, _), (b, _)| a.cmp(b));
        let items = self.items.iter().map(|(_, item)| item);
        let traits = self.required.iter().map(|setter| {
            let message = format!("the required field `{setter}` is not set");
            let label = format!("call `.{setter}(..)` before this");
            quote! {
                #[diagnostic::on_unimplemented(message = #message, label = #label)]
                pub trait #setter {}
                impl #setter for super::wire::Set {}
            }
        });
        quote! {
            /// The types of the builders. Start one with a struct's `builder()`.
            pub mod builders {
                use super::*;
                use toolbind_runtime::wire::IntoField as _;

                #(#items)*

                #[doc(hidden)]
                #[allow(non_camel_case_types)]
                pub mod required { #(#traits)* }
            }
        }
    }
}

/// `builder`, unless a field has that name.
fn start_name(structure: &Struct) -> Ident {
    ident(if structure.fields.iter().any(|field| field.name == "builder") { "builder_" } else { "builder" })
}

fn must_be_set(field: &Field) -> bool {
    field.required && field.preset.is_none()
}

/// The declarations whose blanks a blank of this one holds.
fn blanks_within(body: &Body) -> Vec<usize> {
    let types = match body {
        Body::Struct(structure) => {
            structure.fields.iter().filter(|field| must_be_set(field)).map(|field| &field.ty).collect()
        }
        Body::Tuple(_) => body.types(),
        Body::Enum(_) | Body::Union(_) => Vec::new(),
    };
    let declaration = |ty: &Type| match ty {
        Type::Named { declaration, .. } => Some(*declaration),
        _ => None,
    };
    types.into_iter().filter_map(declaration).collect()
}

/// A declaration has a blank once all those within it have one. That leaves out a struct that requires itself, of which
/// there can be no value at all.
fn find_blanks(layout: &Layout) -> Vec<bool> {
    let count = layout.declarations.len();
    let (mut waiting_for, mut holders) = (vec![0; count], vec![Vec::new(); count]);
    for (at, declaration) in layout.declarations.iter().enumerate() {
        for inner in blanks_within(&declaration.body) {
            waiting_for[at] += 1;
            holders[inner].push(at);
        }
    }
    let is_too_wide = |at: usize| match &layout.declarations[at].body {
        Body::Struct(structure) => structure.fields.iter().filter(|it| must_be_set(it)).count() > MAX_REQUIRED_FIELDS,
        _ => false,
    };
    let mut has_blank = vec![false; count];
    let mut ready: Vec<_> = (0..count).filter(|&at| waiting_for[at] == 0).collect();
    while let Some(at) = ready.pop() {
        if is_too_wide(at) {
            continue;
        }
        has_blank[at] = true;
        for &holder in &holders[at] {
            waiting_for[holder] -= 1;
            if waiting_for[holder] == 0 {
                ready.push(holder);
            }
        }
    }
    has_blank
}
