//! The names that types had before, which keep older code compiling.

use proc_macro2::TokenStream;
use quote::quote;

use super::types::ident;
use crate::model::ServerModel;

/// They are re-exports, since a `type` alias would serve neither `use Old::Variant` nor a tuple struct's constructor.
/// They are not deprecated, since a warning fails many builds.
pub(super) fn former_names(server: &ServerModel) -> TokenStream {
    let exports = server.rust.former_names.iter().map(|(former, name)| {
        let (former, name) = (ident(former), ident(name));
        quote!(#[doc(hidden)] pub use self::#name as #former;)
    });
    exports.collect()
}
