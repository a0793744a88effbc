//! Empty on purpose: see Cargo.toml.
fn main() {}
