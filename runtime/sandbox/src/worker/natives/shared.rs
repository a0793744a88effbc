//! The files of the Node runtime that the sandbox runs too, so that both treat a value alike.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::codegen::Codegen;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};
use rquickjs::{Ctx, Module, Object, Result};

use crate::worker::modules;

/// Each comes after those that it imports, which QuickJS then finds without asking the loader.
const FILES: [(&str, &str); 4] = [
    ("node/big-integers.js", include_str!("../../../../typescript/src/big-integers.ts")),
    ("node/json.js", include_str!("../../../../typescript/src/json.ts")),
    ("node/rounded.js", include_str!("../../../../typescript/src/rounded.ts")),
    ("node/arguments.js", include_str!("../../../../typescript/src/arguments.ts")),
];

/// The exports of all of them. Few scripts need any, so their types are stripped only now.
pub(super) fn load(ctx: Ctx<'_>) -> Result<Object<'_>> {
    let mut index = String::new();
    for (name, typescript) in FILES {
        Module::declare(ctx.clone(), name, without_types(typescript))?;
        index += &format!("export * from {name:?};");
    }
    Module::declare(ctx.clone(), "node/index.js", index)?;
    modules::load(&ctx, "node/index.js")
}

fn without_types(typescript: &str) -> String {
    let allocator = Allocator::default();
    let mut program = Parser::new(&allocator, typescript, SourceType::ts().with_module(true)).parse().program;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let transformer = Transformer::new(&allocator, Path::new("shared.ts"), &TransformOptions::default());
    let _ = transformer.build_with_scoping(scoping, &mut program);
    Codegen::new().build(&program).code
}

/// Whether JSON may have an integer past 2^53, in a string or not. It spares most replies the search in JavaScript.
pub(super) fn may_have_big_integer(json: &[u8]) -> bool {
    const DIGITS_OF_2_TO_53: usize = 16;
    // Check only every 16th byte, since a run of 16 digits must include one of those.
    (0..json.len()).step_by(DIGITS_OF_2_TO_53).filter(|&at| json[at].is_ascii_digit()).any(|at| {
        let before = json[..at].iter().rev().take(DIGITS_OF_2_TO_53).take_while(|byte| byte.is_ascii_digit()).count();
        let after = json[at..].iter().take(DIGITS_OF_2_TO_53).take_while(|byte| byte.is_ascii_digit()).count();
        before + after >= DIGITS_OF_2_TO_53 && !json[..at - before].ends_with(b".")
    })
}
