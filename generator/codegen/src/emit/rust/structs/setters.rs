//! The setters of a struct and of its builder.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Slot;
use crate::emit::rust::docs::{docs, docs_and};
use crate::emit::rust::types::ident;
use crate::model::rust::Type;

/// How a setter takes a value.
enum Conversion {
    Exact,
    Into,
    IntoField,
}

impl Conversion {
    /// The simplest conversion that accepts all that `wire::IntoField` would.
    fn of(ty: &Type) -> Self {
        match ty {
            Type::Bool | Type::Unit => Self::Exact,
            Type::Named { .. } | Type::Value => Self::Into,
            _ => Self::IntoField,
        }
    }

    fn parameter(&self, ty: &TokenStream) -> TokenStream {
        match self {
            Self::Exact => quote!(#ty),
            Self::Into => quote!(impl Into<#ty>),
            Self::IntoField => quote!(impl wire::IntoField<#ty>),
        }
    }

    fn value(&self) -> TokenStream {
        match self {
            Self::Exact => quote!(value),
            Self::Into => quote!(value.into()),
            Self::IntoField => quote!(value.into_field()),
        }
    }
}

impl Slot<'_> {
    /// The struct's own setter. Its parameter is that of `new`, since callers lean on what the compiler infers from it.
    pub(super) fn setter(&self) -> TokenStream {
        let (docs, name) = (self.setter_docs(), ident(&self.field.name));
        let (parameter, value) = self.parameter(&ident("value"));
        let value = value.unwrap_or(quote!(value));
        quote! {
            #docs
            pub fn #name(mut self, #parameter) -> Self {
                self.#name = #value;
                self
            }
        }
    }

    /// The builder's setter. If it changes the builder's type, `next` has that type and the expression that makes it.
    pub(super) fn builder_setter(&self, next: Option<(TokenStream, TokenStream)>) -> TokenStream {
        let (docs, name, field) = (self.setter_docs(), self.name_in_builder(), ident(&self.field.name));
        let (ty, result) = next.unwrap_or((quote!(Self), quote!(self)));
        let conversion = Conversion::of(self.member.ty);
        let is_whole_field = self.field.required || self.has_three_states();
        let parameter = conversion.parameter(&if is_whole_field { self.ty() } else { self.member.value() });
        let value = conversion.value();
        let value = if is_whole_field { value } else { quote!(Some(#value)) };
        quote! {
            #docs
            pub fn #name(mut self, value: #parameter) -> #ty {
                self.0.#field = #value;
                #result
            }
        }
    }

    /// `maybe_NAME`, for an optional field of the struct at `holder`. `plain` is the name of the field's other setter.
    pub(super) fn maybe_setter(&self, holder: &TokenStream, plain: &Ident) -> Option<TokenStream> {
        if self.field.required {
            return None;
        }
        let (name, field) = (ident(&self.maybe_name), ident(&self.field.name));
        let about = format!(" Like `{plain}`, but `None` leaves the field out.");
        let conversion = Conversion::of(self.member.ty.non_null());
        let parameter = conversion.parameter(&self.member.value());
        let value = match conversion {
            _ if self.has_three_states() => quote!(wire::or_absent(value)),
            Conversion::Exact => quote!(value),
            Conversion::Into | Conversion::IntoField => quote!(wire::or_none(value)),
        };
        Some(quote! {
            #[doc = #about]
            pub fn #name(mut self, value: Option<#parameter>) -> Self {
                #holder.#field = #value;
                self
            }
        })
    }

    /// A field called `build` steps aside, so that every builder ends in the same way.
    pub(super) fn name_in_builder(&self) -> Ident {
        ident(if self.field.name == "build" { "build_" } else { &self.field.name })
    }

    /// Whether the plain setter accepts `None`, which it sends as null.
    pub(super) fn takes_none(&self) -> bool {
        self.member.is_nullable() || self.field.ty == Type::Value
    }

    fn setter_docs(&self) -> TokenStream {
        if !self.takes_none() {
            docs(&self.field.doc)
        } else if self.field.required {
            docs_and(&self.field.doc, "`None` sends `null`.")
        } else {
            let maybe = &self.maybe_name;
            let note = format!("`None` sends `null`, which may clear the field. To leave it out, use `{maybe}`.");
            docs_and(&self.field.doc, &note)
        }
    }
}
