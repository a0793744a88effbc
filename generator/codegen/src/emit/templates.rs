//! The handlebars templates, which travel inside the generator.

use std::sync::LazyLock;

use handlebars::{Handlebars, TemplateError};
use serde::Serialize;

use super::EmitError;

macro_rules! templates {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../templates/", $name, ".hbs")))),*]
    };
}

static REGISTRY: LazyLock<Result<Handlebars<'static>, TemplateError>> = LazyLock::new(|| {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(handlebars::no_escape);
    for (name, source) in templates![
        "README.md",
        "rust/Cargo.toml",
        "rust/rustfmt.toml",
        "typescript/client.ts",
        "typescript/client-instance.ts",
        "typescript/declarations.ts",
        "typescript/factories.ts",
        "typescript/fetch-server.ts",
        "typescript/index.ts",
        "typescript/manifest.ts",
        "typescript/package.json",
        "typescript/server-manifest.ts",
        "typescript/tool.ts",
        "typescript/tsconfig.json",
        "typescript/types.ts"
    ] {
        registry.register_template_string(name, source.replace("\r\n", "\n"))?;
    }
    Ok(registry)
});

pub(super) fn render(name: &str, data: &impl Serialize) -> Result<String, EmitError> {
    let registry = REGISTRY.as_ref().map_err(|error| EmitError::internal(name, error))?;
    registry.render(name, data).map_err(|error| EmitError::internal(name, error))
}
