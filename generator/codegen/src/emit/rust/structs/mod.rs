//! Structs with `new`, setters and a builder, and tuples.

mod builder;
mod setters;

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub(super) use self::builder::Builders;
use super::docs::docs;
use super::types::{MemberType, ident};
use crate::model::rust::{Declaration, Field, Struct, Type};

/// `at` is the index of the declaration.
pub(super) fn tuple(
    at: usize,
    usage: &Declaration,
    members: &[MemberType<'_>],
    builders: &Builders<'_>,
) -> TokenStream {
    let name = ident(&usage.name);
    let items = members.iter().map(|member| {
        let (numbers, ty) = (member.numbers().into_iter(), member.full());
        quote!(#(#[serde(#numbers)])* pub #ty)
    });
    let (takes_into, blank) = (takes_into(&name), builders.tuple_blank(at, members));
    quote! {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(crate = "self::serde")]
        pub struct #name(#(#items),*);
        #takes_into
        #blank
    }
}

/// Lets setters take a type in a list or in a nullable field. The `wire` macros do this for the types that use them.
fn takes_into(name: &Ident) -> TokenStream {
    quote!(impl wire::TakesInto for #name {})
}

/// Structs in results use serde's derive, which decodes fastest and reports an error's path. It is slow to compile, so
/// the many structs that are only sent use the `wire::input!` macro instead.
pub(super) fn structure(
    at: usize,
    usage: &Declaration,
    structure: &Struct,
    members: &[MemberType<'_>],
    builders: &mut Builders<'_>,
) -> TokenStream {
    let name = &ident(&usage.name);
    let field_names: HashSet<_> = structure.fields.iter().map(|field| field.name.as_str()).collect();
    let slots: Vec<_> = structure
        .fields
        .iter()
        .zip(members)
        .map(|(field, member)| Slot { field, member, usage, maybe_name: maybe_name(field, &field_names) })
        .collect();
    let rest = members.get(slots.len());
    let derives_serde = usage.in_result;
    let fields = slots.iter().map(|slot| slot.declaration(derives_serde));
    let extra = rest.map(|rest| {
        let (ty, numbers) = (rest.full(), number_options(rest, usage));
        let serde = derives_serde.then(|| quote!(#[serde(flatten #(, #numbers)*)]));
        quote! {
            /// The keys that have no field.
            #serde
            pub extra: BTreeMap<String, #ty>,
        }
    });
    let default = has_default(usage, &slots).then(|| quote!(Default,));
    let (derives, traits) = if derives_serde {
        let derives = quote! {
            #[derive(Debug, Clone, #default PartialEq, Serialize, Deserialize)]
            #[serde(crate = "self::serde")]
        };
        (derives, takes_into(name))
    } else {
        let rest = rest.map(|rest| row(quote!(rest extra), rest));
        let rows = slots.iter().map(Slot::row).chain(rest);
        (quote!(#[derive(#default Clone)]), quote!(wire::input!(#name => #(#rows),*);))
    };
    let start_builder = builders.add(at, structure, &slots, rest);
    // A struct that is only received has a builder too, with which a test makes the result of a fake.
    let methods = if usage.in_input {
        Some(methods(name, structure, &slots, rest, start_builder))
    } else {
        start_builder.map(|start| quote!(impl #name { #start }))
    };
    quote! {
        #derives
        #[non_exhaustive]
        pub struct #name { #(#fields,)* #extra }
        #traits
        #methods
    }
}

fn has_default(usage: &Declaration, slots: &[Slot<'_>]) -> bool {
    usage.in_input && slots.iter().all(|slot| !slot.field.required)
}

/// `maybe_NAME`, with a trailing `_` if another field has that name.
fn maybe_name(field: &Field, field_names: &HashSet<&str>) -> String {
    let name = format!("maybe_{}", field.name.trim_end_matches('_'));
    if field_names.contains(name.as_str()) { name + "_" } else { name }
}

/// The serde options for a member that holds numbers. Integers that a setter may have stored are checked when written.
fn number_options(member: &MemberType<'_>, usage: &Declaration) -> Vec<TokenStream> {
    let is_checked = usage.in_input && *member.ty.core() == Type::Integer;
    member.numbers().into_iter().chain(is_checked.then(|| quote!(serialize_with = "wire::write_numbers"))).collect()
}

fn row(start: TokenStream, member: &MemberType<'_>) -> TokenStream {
    let numbers = member.numbers().map(|_| quote!(as numbers));
    quote!(#start #numbers)
}

fn methods(
    name: &Ident,
    structure: &Struct,
    slots: &[Slot<'_>],
    rest: Option<&MemberType<'_>>,
    start_builder: Option<TokenStream>,
) -> TokenStream {
    let parameters = structure.arguments.iter().enumerate().map(|(position, field)| match field {
        Some(field) => slots[*field].parameter(&ident(&slots[*field].field.name)).0,
        None => {
            let name = format_ident!("_removed_{position}");
            quote!(#name: ())
        }
    });
    let is_argument = |at: usize| structure.arguments.contains(&Some(at));
    let has_required = slots.iter().any(|slot| slot.field.required);
    let body = if has_required || !structure.arguments.is_empty() {
        let values = slots.iter().enumerate().map(|(at, slot)| slot.initial(is_argument(at)));
        let extra = rest.map(|_| quote!(extra: BTreeMap::new(),));
        quote!(Self { #(#values,)* #extra })
    } else {
        quote!(Self::default())
    };
    let default = (has_required && structure.arguments.is_empty())
        .then(|| quote!(impl Default for #name { fn default() -> Self { Self::new() } }));
    let setters = slots.iter().filter(|slot| !slot.field.required || slot.field.preset.is_some()).map(|slot| {
        // Each function adds to `cargo check`, so the struct has `maybe_NAME` only where `None` would send null.
        let maybe = slot.maybe_setter(&quote!(self), &ident(&slot.field.name)).filter(|_| slot.takes_none());
        let plain = slot.setter();
        quote!(#plain #maybe)
    });
    let extra = rest.map(|rest| {
        let ty = rest.full();
        quote! {
            /// Sets a key that has no field.
            pub fn extra(mut self, key: impl Into<String>, value: impl Into<#ty>) -> Self {
                self.extra.insert(key.into(), value.into());
                self
            }
        }
    });
    quote! {
        impl #name {
            #start_builder
            pub fn new(#(#parameters),*) -> Self { #body }
            #(#setters)*
            #extra
        }
        #default
    }
}

struct Slot<'a> {
    field: &'a Field,
    member: &'a MemberType<'a>,
    usage: &'a Declaration,
    /// The name of the setter that takes an `Option`.
    maybe_name: String,
}

impl Slot<'_> {
    /// Whether the field can be absent, null or a value, and so is a `Maybe`.
    fn has_three_states(&self) -> bool {
        !self.field.required && self.member.is_nullable()
    }

    fn ty(&self) -> TokenStream {
        let value = self.member.value();
        match (self.field.required, self.member.is_nullable()) {
            (true, _) => self.member.full(),
            (false, true) => quote!(Maybe<#value>),
            (false, false) => quote!(Option<#value>),
        }
    }

    /// Whether the field's own type can hold null, so that an `Option` is enough to tell null from absent.
    fn holds_null(&self) -> bool {
        matches!(self.field.ty, Type::Value | Type::Unit)
    }

    fn row(&self) -> TokenStream {
        let Field { name, wire, required, .. } = self.field;
        let mode = match required {
            true => quote!(required),
            false if self.has_three_states() => quote!(maybe),
            false if self.holds_null() => quote!(optional_json),
            false => quote!(optional),
        };
        let (field, key) = (ident(name), (name != wire).then(|| quote!(= #wire)));
        row(quote!(#mode #field #key), self.member)
    }

    fn declaration(&self, derives_serde: bool) -> TokenStream {
        let (docs, name, ty) = (docs(&self.field.doc), ident(&self.field.name), self.ty());
        let serde = if derives_serde { self.serde_attribute() } else { None };
        quote!(#docs #serde pub #name: #ty)
    }

    fn serde_attribute(&self) -> Option<TokenStream> {
        let Field { name, wire, required, .. } = self.field;
        let mut options = Vec::from_iter((name != wire).then(|| quote!(rename = #wire)));
        if self.usage.learned {
            options.push(quote!(
                default,
                skip_serializing_if = "Option::is_none",
                deserialize_with = "wire::read_learned"
            ));
        } else if self.has_three_states() {
            options.push(quote!(default, skip_serializing_if = "Maybe::is_absent"));
        } else if !required {
            options.push(quote!(default, skip_serializing_if = "Option::is_none"));
            options.extend(self.holds_null().then(|| quote!(deserialize_with = "wire::read_present")));
        } else if self.member.is_nullable() && *self.member.ty.core() == Type::Integer {
            // Serde reads a missing `Option` as `None`, but not under `deserialize_with`.
            options.push(quote!(default));
        }
        options.extend(number_options(self.member, self.usage));
        (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]))
    }

    /// A parameter for this field, and the expression that converts it to the field's value, if one is needed.
    fn parameter(&self, name: &Ident) -> (TokenStream, Option<TokenStream>) {
        // Many servers declare an id or a count as `number`, so `impl Into<f64>` lets a caller write `7`.
        let converts = self.member.boxed
            || matches!(self.member.ty, Type::String | Type::Number | Type::Value | Type::Named { .. });
        let (ty, value) = (self.member.full(), if converts { quote!(#name.into()) } else { quote!(#name) });
        if self.has_three_states() {
            let ty = self.ty();
            return (quote!(#name: impl Into<#ty>), Some(quote!(#name.into())));
        }
        let parameter = if converts { quote!(#name: impl Into<#ty>) } else { quote!(#name: #ty) };
        (parameter, if self.field.required { converts.then_some(value) } else { Some(quote!(Some(#value))) })
    }

    fn initial(&self, is_argument: bool) -> TokenStream {
        let name = ident(&self.field.name);
        let value = match &self.field.preset {
            Some(constant) => Some(quote!(#constant.into())),
            None if is_argument => self.parameter(&name).1,
            None if self.has_three_states() => Some(quote!(Maybe::Absent)),
            None => Some(quote!(None)),
        };
        value.map_or(quote!(#name), |value| quote!(#name: #value))
    }
}
