//! The names that types had before, which keep older code compiling.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::types::ident;
use crate::model::rust::{Body, Declaration};
use crate::model::{ServerModel, names};

/// They are re-exports, since a `type` alias would serve neither `use Old::Variant` nor a tuple struct's constructor.
/// They are not deprecated, since a warning fails many builds.
pub(super) fn former_names(server: &ServerModel) -> TokenStream {
    let exports = server.rust.former_names.iter().map(|(former, name)| {
        let (former, name) = (ident(former), ident(name));
        quote!(#[doc(hidden)] pub use self::#name as #former;)
    });
    exports.chain(server.rust.declarations.iter().filter_map(whole_variants)).collect()
}

/// A constant with the whole name, for each variant whose name was cut short. The variant itself has to stay, since a
/// constant can't stand for it in every pattern or import.
fn whole_variants(declaration: &Declaration) -> Option<TokenStream> {
    let Body::Enum(variants) = &declaration.body else { return None };
    let mut taken = HashSet::<String>::from_iter(variants.iter().map(|(variant, _)| variant.clone()));
    let constants = Vec::from_iter(variants.iter().filter_map(|(variant, value)| {
        let whole = names::uncut_variant(variant, value).filter(|whole| taken.insert(whole.clone()))?;
        let (whole, variant) = (ident(&whole), ident(variant));
        Some(quote!(pub const #whole: Self = Self::#variant;))
    }));
    let name = ident(&declaration.name);
    (!constants.is_empty()).then(|| quote!(#[allow(non_upper_case_globals)] impl #name { #(#constants)* }))
}
