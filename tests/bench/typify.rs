//! The baseline of `check.ts`: `typify CATALOG DIR` writes typify's default output for each schema that it accepts.
//!
//! Each schema gets a file, since typify merges types of the same name without comparing them. They share `error.rs`.

use std::error::Error;
use std::path::Path;
use std::{env, fs, panic};

use schemars08::schema::RootSchema;
use serde_json::Value;
use typify::TypeSpace;

fn types(schema: &Value) -> Option<syn::File> {
    let mut root: RootSchema = serde_json::from_value(schema.clone()).ok()?;
    root.schema.metadata().title.get_or_insert_with(|| "Root".into());
    let mut space = TypeSpace::default();
    space.add_root_schema(root).ok()?;
    syn::parse2(space.to_stream()).ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, catalog, dir] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("name a catalog and a folder".into());
    };
    let dir = Path::new(dir);
    let catalog: Value = serde_json::from_str(&fs::read_to_string(catalog)?)?;
    let tools = catalog["tools"].as_array().ok_or("the catalog has no tools")?;
    let schemas = tools.iter().flat_map(|tool| [&tool["inputSchema"], &tool["outputSchema"]]);

    // A panic is one of typify's ways to refuse a schema.
    panic::set_hook(Box::new(|_| {}));
    for (index, schema) in schemas.filter(|schema| schema.is_object()).enumerate() {
        let Ok(Some(mut file)) = panic::catch_unwind(|| types(schema)) else { continue };
        for item in &mut file.items {
            if let syn::Item::Mod(module) = item
                && module.ident == "error"
            {
                let items = module.content.take().map(|(_, items)| items).unwrap_or_default();
                let error = syn::File { shebang: None, attrs: Vec::new(), items };
                fs::write(dir.join("error.rs"), prettyplease::unparse(&error))?;
                *item = syn::parse_quote!(
                    use crate::error;
                );
            }
        }
        fs::write(dir.join(format!("schema_{index}.rs")), prettyplease::unparse(&file))?;
    }
    Ok(())
}
