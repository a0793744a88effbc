//! Generates the module `fakes`, with the builder that `Client::fake()` gives.

use proc_macro2::TokenStream;
use quote::quote;

use super::client::free_name;
use super::types::ident;
use crate::model::{ServerModel, Tool};

/// The builder is called `Builder`, since no type of a server can have that name. For the same reason the runtime's
/// types are written with their paths.
pub(super) fn fakes(server: &ServerModel) -> TokenStream {
    let [build, layer, raw, resources] = ["build", "layer", "raw", "resources"].map(|name| free_name(server, name));
    let [resource_list, resource_template_list, prompt_list, prompt] =
        ["resource_list", "resource_template_list", "prompt_list", "prompt"].map(|name| free_name(server, name));
    let methods = server.tools.iter().map(method);
    quote! {
        /// A client for tests, whose tools are answered by closures.
        pub mod fakes {
            use super::*;
            pub use super::runtime::fakes::{from_json, operation};

            /// Takes a closure for each tool that a test needs. A call to any other tool fails.
            #[derive(Debug)]
            #[must_use]
            pub struct Builder(pub(super) runtime::fakes::Fake);

            impl Builder {
                /// Makes the client.
                pub fn #build(self) -> Client {
                    Client::from(self.0.build())
                }

                /// Adds a layer, which sees each call before its fake does.
                pub fn #layer(self, layer: impl runtime::layer::Layer) -> Self {
                    Self(self.0.layer(layer))
                }

                /// Fakes a tool by its wire name, with a closure that gives the whole MCP result.
                pub fn #raw(self, tool: &str, handler: impl runtime::fakes::Handler<Value, Value>) -> Self {
                    Self(self.0.raw(tool, handler))
                }

                /// Fakes `read_resource`, with a closure that takes the URI.
                pub fn #resources(
                    self,
                    handler: impl runtime::fakes::Handler<String, Vec<runtime::ResourceContents>>,
                ) -> Self {
                    Self(self.0.resources(handler))
                }

                /// Fakes `list_resources`.
                pub fn #resource_list(
                    self,
                    handler: impl runtime::fakes::Handler<(), Vec<runtime::Resource>>,
                ) -> Self {
                    Self(self.0.resource_list(handler))
                }

                /// Fakes `list_resource_templates`.
                pub fn #resource_template_list(
                    self,
                    handler: impl runtime::fakes::Handler<(), Vec<runtime::ResourceTemplate>>,
                ) -> Self {
                    Self(self.0.resource_template_list(handler))
                }

                /// Fakes `list_prompts`.
                pub fn #prompt_list(
                    self,
                    handler: impl runtime::fakes::Handler<(), Vec<runtime::Prompt>>,
                ) -> Self {
                    Self(self.0.prompt_list(handler))
                }

                /// Fakes `get_prompt` for one prompt, with a closure that takes the arguments.
                pub fn #prompt(
                    self,
                    name: &str,
                    handler: impl runtime::fakes::Handler<Value, runtime::PromptResult>,
                ) -> Self {
                    Self(self.0.prompt(name, handler))
                }

                #(#methods)*
            }
        }
    }
}

/// Each method is one call to the runtime, so that a server with many tools stays quick to type-check.
fn method(tool: &Tool) -> TokenStream {
    let (name, input, output) = (ident(&tool.method), ident(&tool.input.name), ident(&tool.output.name));
    let (about, wire) = (format!(" Fakes [`Client::{name}`]."), &tool.name);
    quote! {
        #[doc = #about]
        pub fn #name(self, handler: impl runtime::fakes::Handler<#input, #output>) -> Self {
            Self(self.0.tool(#wire, handler))
        }
    }
}
