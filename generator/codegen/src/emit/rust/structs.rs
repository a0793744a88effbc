//! Structs with `new` and setters, and tuples.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::docs::docs;
use super::types::{MemberType, ident};
use crate::model::rust::{Declaration, Field, Struct, Type};

pub(super) fn tuple(name: &Ident, members: &[MemberType<'_>]) -> TokenStream {
    let items = members.iter().map(|member| {
        let (numbers, ty) = (member.numbers().into_iter(), member.full());
        quote!(#(#[serde(#numbers)])* pub #ty)
    });
    quote! {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(crate = "self::serde")]
        pub struct #name(#(#items),*);
    }
}

/// Structs in results use serde's derive, which decodes fastest and reports an error's path. It is slow to compile, so
/// the many structs that are only sent use the `wire::object!` macro instead.
pub(super) fn structure(
    name: &Ident,
    structure: &Struct,
    members: &[MemberType<'_>],
    usage: &Declaration,
) -> TokenStream {
    let slots: Vec<_> = structure
        .fields
        .iter()
        .zip(members)
        .map(|(field, member)| Slot { field, member, learned: usage.learned })
        .collect();
    let rest = members.get(slots.len());
    let derives_serde = usage.in_result;
    let fields = slots.iter().map(|slot| slot.declaration(derives_serde));
    let extra = rest.map(|rest| {
        let (ty, numbers) = (rest.full(), rest.numbers().into_iter());
        let serde = derives_serde.then(|| quote!(#[serde(flatten #(, #numbers)*)]));
        quote! {
            /// The keys that have no field.
            #serde
            pub extra: BTreeMap<String, #ty>,
        }
    });
    let default = (usage.in_input && slots.iter().all(|slot| !slot.field.required)).then(|| quote!(Default,));
    let (derives, table) = if derives_serde {
        let derives = quote! {
            #[derive(Debug, Clone, #default PartialEq, Serialize, Deserialize)]
            #[serde(crate = "self::serde")]
        };
        (derives, None)
    } else {
        let rest = rest.map(|rest| row(quote!(rest extra), rest));
        let rows = slots.iter().map(Slot::row).chain(rest);
        (quote!(#[derive(Debug, Clone, #default PartialEq)]), Some(quote!(wire::object!(#name => #(#rows),*);)))
    };
    let methods = usage.in_input.then(|| methods(name, structure, &slots, rest));
    quote! {
        #derives
        #[non_exhaustive]
        pub struct #name { #(#fields,)* #extra }
        #table
        #methods
    }
}

fn row(start: TokenStream, member: &MemberType<'_>) -> TokenStream {
    let numbers = member.numbers().map(|_| quote!(as numbers));
    quote!(#start #numbers)
}

fn methods(name: &Ident, structure: &Struct, slots: &[Slot<'_>], rest: Option<&MemberType<'_>>) -> TokenStream {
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
    let setters = slots.iter().filter(|slot| !slot.field.required || slot.field.preset.is_some()).map(Slot::setter);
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
    learned: bool,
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
        if self.learned {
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
        options.extend(self.member.numbers());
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

    fn setter(&self) -> TokenStream {
        let name = ident(&self.field.name);
        let (parameter, value) = self.parameter(&ident("value"));
        let value = value.unwrap_or(quote!(value));
        quote! {
            pub fn #name(mut self, #parameter) -> Self {
                self.#name = #value;
                self
            }
        }
    }
}
