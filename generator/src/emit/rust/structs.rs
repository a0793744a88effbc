//! Structs with `new` and setters, and tuples.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::docs::docs;
use super::types::{Member, ident};
use crate::model::rust::{Field, Struct, Type};

pub(super) fn tuple(name: &Ident, members: &[Member<'_>]) -> TokenStream {
    let items = members.iter().map(|member| member.unnamed(&quote!(pub)));
    quote! {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(crate = "self::serde")]
        pub struct #name(#(#items),*);
    }
}

pub(super) fn structure(name: &Ident, structure: &Struct, members: &[Member<'_>], in_input: bool) -> TokenStream {
    let slots: Vec<_> = structure.fields.iter().zip(members).map(|(field, member)| Slot { field, member }).collect();
    let rest = members.get(slots.len());
    let fields = slots.iter().map(Slot::declaration);
    let extra = rest.map(|rest| {
        let (ty, numbers) = (rest.full(), rest.numbers().into_iter());
        quote! {
            /// The keys that have no field.
            #[serde(flatten #(, #numbers)*)]
            pub extra: BTreeMap<String, #ty>,
        }
    });
    let default = (in_input && slots.iter().all(|slot| !slot.field.required)).then(|| quote!(Default,));
    let methods = in_input.then(|| methods(name, structure, &slots, rest));
    quote! {
        #[derive(Debug, Clone, #default PartialEq, Serialize, Deserialize)]
        #[serde(crate = "self::serde")]
        #[non_exhaustive]
        pub struct #name { #(#fields,)* #extra }
        #methods
    }
}

fn methods(name: &Ident, structure: &Struct, slots: &[Slot<'_>], rest: Option<&Member<'_>>) -> TokenStream {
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
    member: &'a Member<'a>,
}

impl Slot<'_> {
    /// Absent, null or a value.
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

    fn declaration(&self) -> TokenStream {
        let Field { name, wire, doc, required, ty, .. } = self.field;
        let mut options = Vec::from_iter((name != wire).then(|| quote!(rename = #wire)));
        if self.has_three_states() {
            options.push(quote!(default, skip_serializing_if = "Maybe::is_absent"));
        } else if !required {
            options.push(quote!(default, skip_serializing_if = "Option::is_none"));
            options.extend(
                matches!(ty, Type::Value | Type::Unit).then(|| quote!(deserialize_with = "wire::read_present")),
            );
        }
        options.extend(self.member.numbers());
        let serde = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
        let (docs, name, ty) = (docs(doc), ident(name), self.ty());
        quote!(#docs #serde pub #name: #ty)
    }

    /// A parameter for this field, and the field's value made from it if that is not the parameter itself.
    fn parameter(&self, name: &Ident) -> (TokenStream, Option<TokenStream>) {
        let converts = self.member.boxed || matches!(self.member.ty, Type::String | Type::Value | Type::Named { .. });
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
