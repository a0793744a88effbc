//! The web's globals.

use rquickjs::module::ModuleDef;

pub const MODULES: &[(&str, &str)] = &[];
pub const GLOBALS: &[(&str, &str)] = &[];
pub struct Natives;

impl ModuleDef for Natives {}
