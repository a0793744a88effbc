//! Enums of strings and unions. Both keep a value that they don't list.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::types::{Member, ident, type_tokens};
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

        impl #name {
            /// The value on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    #(Self::#variants => #values,)*
                    Self::#unlisted(value) => value,
                }
            }
        }

        impl From<&str> for #name {
            fn from(value: &str) -> Self {
                match value {
                    #(#values => Self::#variants,)*
                    _ => Self::#unlisted(value.to_owned()),
                }
            }
        }

        wire::string_enum!(#name);
    }
}

pub(super) fn union(name: &Ident, variants: &[Variant], members: &[Member<'_>], in_input: bool) -> TokenStream {
    let unlisted = ident(UNLISTED);
    let names: Vec<_> = variants.iter().map(|variant| ident(&variant.name)).collect();
    let types = members.iter().map(|member| member.unnamed(&TokenStream::new()));
    let tags = variants.iter().map(|variant| {
        let (keys, values): (Vec<_>, Vec<_>) = variant.tags.iter().cloned().unzip();
        quote!(&[#((#keys, #values)),*])
    });
    let is_unique = |ty: &Type| members.iter().filter(|other| is_same(other.ty, ty)).count() == 1;
    let convertible = names.iter().zip(members).filter(|(_, member)| in_input && is_unique(member.ty));
    let conversions = convertible.map(|(variant, member)| conversion(name, variant, member));
    quote! {
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(crate = "self::serde", untagged)]
        #[non_exhaustive]
        pub enum #name {
            #(#names(#types),)*
            /// A value that no other variant can hold.
            #unlisted(Value),
        }

        impl<'de> Deserialize<'de> for #name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let union = wire::Union::read(deserializer)?;
                Ok(union #(.variant(Self::#names, #tags))* .or(Self::#unlisted))
            }
        }

        #(#conversions)*
    }
}

fn conversion(name: &Ident, variant: &Ident, member: &Member<'_>) -> TokenStream {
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
