//! Enums of strings and unions. Both keep a value that they don't list.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::types::{MemberType, ident, type_tokens};
use crate::model::names::UNLISTED;
use crate::model::rust::{Type, Variant};

pub(super) fn string_enum(name: &Ident, variants: &[(String, String)]) -> TokenStream {
    let unlisted = ident(UNLISTED);
    let (variants, values): (Vec<_>, Vec<_>) = variants.iter().map(|(name, value)| (ident(name), value)).unzip();
    quote! {
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum #name {
            #(#variants,)*
            /// A value that the schema did not list.
            #unlisted(String),
        }

        wire::string_enum!(#name => #(#variants = #values),*);
    }
}

pub(super) fn union(name: &Ident, variants: &[Variant], members: &[MemberType<'_>], in_input: bool) -> TokenStream {
    let unlisted = ident(UNLISTED);
    let names: Vec<_> = variants.iter().map(|variant| ident(&variant.name)).collect();
    let types = members.iter().map(MemberType::full);
    let rows = names.iter().zip(variants).zip(members).map(|((name, variant), member)| {
        let tags = variant.tags.iter().map(|(key, value)| quote!(#key = #value));
        let tags = (!variant.tags.is_empty()).then(|| quote!((#(#tags),*)));
        let numbers = (*member.ty.core() == Type::Number).then(|| quote!(as numbers));
        quote!(#name #tags #numbers)
    });
    let is_unique = |ty: &Type| members.iter().filter(|other| is_same(other.ty, ty)).count() == 1;
    let convertible = names.iter().zip(members).filter(|(_, member)| in_input && is_unique(member.ty));
    let conversions = convertible.map(|(variant, member)| conversion(name, variant, member));
    quote! {
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        pub enum #name {
            #(#names(#types),)*
            /// A value that no other variant can hold.
            #unlisted(Value),
        }

        wire::union!(#name => #(#rows),*);

        #(#conversions)*
    }
}

fn conversion(name: &Ident, variant: &Ident, member: &MemberType<'_>) -> TokenStream {
    let from = |ty: TokenStream, value: TokenStream| quote!(impl From<#ty> for #name { fn from(value: #ty) -> Self { Self::#variant(#value) } });
    let mut conversions =
        from(type_tokens(member.ty), if member.boxed { quote!(Box::new(value)) } else { quote!(value) });
    if *member.ty == Type::String {
        conversions.extend(from(quote!(&str), quote!(value.to_owned())));
    }
    conversions
}

/// Whether the compiler sees one type, whatever aliases are used.
fn is_same(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Named { declaration: a, .. }, Type::Named { declaration: b, .. }) => a == b,
        (Type::Option(a), Type::Option(b)) | (Type::Vec(a), Type::Vec(b)) | (Type::Map(a), Type::Map(b)) => {
            is_same(a, b)
        }
        _ => a == b,
    }
}
