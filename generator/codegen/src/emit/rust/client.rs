//! Generates `Client`, with one method for each tool.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::docs::docs;
use super::fake::fakes;
use super::types::{ident, type_tokens};
use crate::model::doc::Doc;
use crate::model::rust::Type;
use crate::model::{ServerModel, Tool, names};

/// `sdk_dir` is the path from the crate to the folder against which a relative `cwd` is resolved.
pub(super) fn client(server: &ServerModel, manifest: &TokenStream, sdk_dir: &str) -> TokenStream {
    let about = format!(
        " A client of the `{}` server. It connects at the first call, and its clones share the connection.",
        server.name
    );
    let methods = server.tools.iter().map(|tool| method(server, tool));
    let (fake, with_header) = (free_name(server, "fake"), free_name(server, "with_header"));
    let fakes = fakes(server);
    quote! {
        use std::collections::BTreeMap;
        use toolbind_runtime::{Paged, call_mcp_tool};
        pub use toolbind_runtime as runtime;
        pub use toolbind_runtime::serde_json::{Value, json};
        pub use toolbind_runtime::wire::Maybe;
        pub use toolbind_runtime::{Builder, Call, Endpoint, Error, ErrorKind, Server};

        const MANIFEST: &str = #manifest;

        #[doc = #about]
        #[derive(Debug, Clone)]
        pub struct Client {
            server: Server,
        }

        impl From<Server> for Client {
            fn from(server: Server) -> Self {
                Self { server }
            }
        }

        impl Client {
            /// A client of the endpoint that this code was generated from.
            pub fn new() -> Result<Self, Error> {
                Self::builder().build()
            }

            /// A client with another endpoint, headers, transport or timeout.
            pub fn builder() -> Builder<Self> {
                Builder::new(MANIFEST).sdk_dir(concat!(env!("CARGO_MANIFEST_DIR"), #sdk_dir))
            }

            /// The connection, for reading resources and for closing it.
            pub fn mcp(&self) -> &Server {
                &self.server
            }

            /// A client that sends this header with every call. It is cheap to make, such as one for each tenant.
            #[must_use]
            pub fn #with_header(&self, name: impl Into<String>, value: impl Into<String>) -> Self {
                Self::from(self.server.with_header(name, value))
            }

            /// Starts a client for tests, whose tools are answered by closures. It never connects.
            pub fn #fake() -> fakes::Builder {
                fakes::Builder(runtime::fakes::Fake::new(MANIFEST))
            }

            #(#methods)*
        }

        #fakes
    }
}

/// The name for a method of ours. A tool that has this name keeps it, and ours gets a trailing `_`.
pub(super) fn free_name(server: &ServerModel, wanted: &str) -> Ident {
    let mut name = wanted.to_owned();
    while server.tools.iter().any(|tool| tool.method == name) {
        name.push('_');
    }
    ident(&name)
}

fn method(server: &ServerModel, tool: &Tool) -> TokenStream {
    let (name, input, output) = (ident(&tool.method), ident(&tool.input.name), ident(&tool.output.name));
    let (docs, wire) = (docs(&method_doc(tool)), &tool.name);
    let item = type_tokens(server.rust.item_type(&server.graph, tool).unwrap_or(&Type::Value));
    let (paged, paging) = match tool.page_data(&server.graph).map(|data| ident(&data.name)) {
        Some(data) => (quote!(, toolbind_runtime::PagedData<#item, #data>), quote!(.paged_data())),
        None if tool.paging.is_some() => (quote!(, Paged<#item>), quote!(.paged())),
        None => (quote!(), quote!()),
    };
    quote! {
        #docs
        pub fn #name(&self, input: #input) -> Call<#output #paged> {
            call_mcp_tool(&self.server, #wire, input) #paging
        }
    }
}

/// The tool's doc, and the form of the call that gives its learned data.
fn method_doc(tool: &Tool) -> Doc {
    let mut doc = tool.doc.clone();
    if let Some(data) = &tool.data {
        let format = data.format.as_ref().map(|name| format!(".format(runtime::Format::{})", names::pascal(name)));
        doc.add_text(&format!("For its data, add `{}.data::<{}>()`.", format.unwrap_or_default(), data.root.name));
        doc.add(&data.root.doc);
    }
    doc
}
