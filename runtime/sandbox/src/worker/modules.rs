//! The sandbox's own JavaScript, which is compiled only when a script needs it.

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::{Ctx, Error, Module, Object, Result};

use super::{intl, natives, web};

const MODULES: &[(&str, &str)] = &[
    ("main.js", include_str!("../js/main.js")),
    ("client.js", include_str!("../js/client.js")),
    ("entry.js", include_str!("../js/entry.js")),
    ("failure.js", include_str!("../js/failure.js")),
    ("result.js", include_str!("../js/result.js")),
    ("timers.js", include_str!("../js/timers.js")),
    ("values/codec.js", include_str!("../js/values/codec.js")),
    ("values/index.js", include_str!("../js/values/index.js")),
];

/// A module's exports. None has a top-level `await`, so it has run when this returns.
pub(super) fn load<'js>(ctx: &Ctx<'js>, name: &str) -> Result<Object<'js>> {
    // Load it through an import, to get the same instance that other modules import.
    let importer = format!("import * as exports from {name:?}; export {{ exports }};");
    let (module, ran) = Module::declare(ctx.clone(), "load", importer)?.eval()?;
    ran.result::<()>().transpose()?;
    module.get("exports")
}

pub(super) struct BuiltIn;

impl Resolver for BuiltIn {
    fn resolve<'js>(
        &mut self,
        _: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let folder = base.rfind('/').map_or("", |slash| &base[..=slash]);
        Ok(match name.strip_prefix("./") {
            Some(sibling) => format!("{folder}{sibling}"),
            None => name.trim_start_matches("../").to_owned(),
        })
    }
}

impl Loader for BuiltIn {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js, Declared>> {
        match (name, MODULES.iter().chain(web::MODULES).chain(intl::MODULES).find(|(known, _)| *known == name)) {
            ("toolbind:host", _) => Module::declare_def::<natives::Natives, _>(ctx.clone(), name),
            ("toolbind:web", _) => Module::declare_def::<web::Natives, _>(ctx.clone(), name),
            ("toolbind:intl", _) => Module::declare_def::<intl::Natives, _>(ctx.clone(), name),
            (_, Some((_, source))) => Module::declare(ctx.clone(), name, *source),
            _ => Err(Error::new_loading(name)),
        }
    }
}

/// Defines a module that exports each function under the name beside it.
macro_rules! native_module {
    ($(#[$doc:meta])* $module:ident: $($name:literal => $function:ident),* $(,)?) => {
        $(#[$doc])*
        pub(super) struct $module;

        impl rquickjs::module::ModuleDef for $module {
            fn declare(declarations: &rquickjs::module::Declarations<'_>) -> rquickjs::Result<()> {
                $(declarations.declare($name)?;)*
                Ok(())
            }

            fn evaluate<'js>(ctx: &rquickjs::Ctx<'js>, exports: &rquickjs::module::Exports<'js>) -> rquickjs::Result<()> {
                $(exports.export($name, rquickjs::Function::new(ctx.clone(), $function)?)?;)*
                Ok(())
            }
        }
    };
}
pub(super) use native_module;
