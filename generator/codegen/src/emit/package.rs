//! What the generated packages are called, and where they may be published.

/// The `package` block of `toolbind.json`. The values are written into manifests, so check them first.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Package {
    /// The name of the npm package.
    pub npm: Option<String>,
    /// The version of the npm package and of every crate.
    pub version: Option<String>,
    /// An SPDX licence expression.
    pub license: Option<String>,
    /// One line about the packages.
    pub description: Option<String>,
    /// The Cargo registry that the crates may be published to. Without one, `cargo publish` refuses them.
    pub registry: Option<String>,
    /// The package name of the SDK's copy of the Rust runtime.
    pub runtime_crate: Option<String>,
    /// Whether the code holds the endpoint that it was generated from.
    pub endpoint: bool,
}

impl Default for Package {
    fn default() -> Self {
        Self {
            npm: None,
            version: None,
            license: None,
            description: None,
            registry: None,
            runtime_crate: None,
            endpoint: true,
        }
    }
}
