//! A server's data types, and what all kinds of them share.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::docs::TypeDocs;
use super::{enums, structs};
use crate::model::ServerModel;
use crate::model::rust::{Body, Type};

/// The type of a field, a tuple's item or a variant.
pub(super) struct MemberType<'a> {
    pub ty: &'a Type,
    pub boxed: bool,
}

pub(super) fn declarations(server: &ServerModel) -> TokenStream {
    let mut items = Vec::new();
    let (docs, mut builders) = (TypeDocs::new(server), structs::Builders::new(&server.rust));
    for (at, declaration) in server.rust.declarations.iter().enumerate() {
        let types = declaration.body.types().into_iter().enumerate();
        let members: Vec<_> =
            types.map(|(position, ty)| MemberType { ty, boxed: server.rust.is_boxed(at, position) }).collect();
        let name = ident(&declaration.name);
        let item = match &declaration.body {
            Body::Struct(structure) => structs::structure(at, declaration, structure, &members, &mut builders),
            Body::Tuple(_) => structs::tuple(at, declaration, &members, &builders),
            Body::Enum(variants) => enums::string_enum(&name, variants),
            Body::Union(variants) => enums::union(&name, variants, &members, declaration.in_input),
        };
        let docs = docs.of_declaration(at);
        items.push((&declaration.name, quote!(#docs #item)));
    }
    for (alias, ty) in &server.rust.aliases {
        let (docs, name, ty) = (docs.of_alias(alias), ident(alias), type_tokens(ty));
        items.push((alias, quote!(#docs pub type #name = #ty;)));
    }
    items.sort_by_key(|(name, _)| *name);
    let items = items.into_iter().map(|(_, item)| item);
    let builders = builders.into_module();
    quote! {
        use std::collections::BTreeMap;
        use std::marker;
        use toolbind_runtime::serde::{self, Deserialize, Serialize};
        use toolbind_runtime::serde_json::Value;
        use toolbind_runtime::wire::{self, Maybe};
        #(#items)*
        #builders
    }
}

pub(super) fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

pub(super) fn type_tokens(ty: &Type) -> TokenStream {
    let generic = |start: TokenStream, inner: &Type| {
        let inner = type_tokens(inner);
        quote!(#start #inner>)
    };
    match ty {
        Type::Value => quote!(Value),
        Type::Unit => quote!(()),
        Type::Bool => quote!(bool),
        Type::Integer => quote!(i64),
        Type::Number => quote!(f64),
        Type::String => quote!(String),
        Type::Named { name, .. } => {
            let name = ident(name);
            quote!(#name)
        }
        Type::Option(inner) => generic(quote!(Option<), inner),
        Type::Vec(item) => generic(quote!(Vec<), item),
        Type::Map(values) => generic(quote!(BTreeMap < String,), values),
    }
}

impl MemberType<'_> {
    pub fn is_nullable(&self) -> bool {
        matches!(self.ty, Type::Option(_))
    }

    /// The type of a value that is not null.
    pub fn value(&self) -> TokenStream {
        let ty = type_tokens(self.ty.non_null());
        if self.boxed { quote!(Box<#ty>) } else { ty }
    }

    /// The type, with `Option` for null.
    pub fn full(&self) -> TokenStream {
        let value = self.value();
        if self.is_nullable() { quote!(Option<#value>) } else { value }
    }

    /// The serde option that sends 7.0 as 7 and reads 7.0 as an integer, if this holds numbers.
    pub fn numbers(&self) -> Option<TokenStream> {
        match self.ty.core() {
            Type::Integer => Some(quote!(deserialize_with = "wire::read_integers")),
            Type::Number => Some(quote!(serialize_with = "wire::write_numbers")),
            _ => None,
        }
    }
}
