//! Struct layout by typify: which members need a `Box` for their type to have a size.
//!
//! This is the only module that touches typify. It sees a skeleton that it can't stumble on:
//! numbered objects whose numbered, required properties refer to each other.

use std::collections::HashSet;

use schemars08::schema::{InstanceType, Schema, SchemaObject};
use typify::{TypeDetails, TypeSpace};

use crate::emit::EmitError;
use crate::model::rust::{Body, Declaration, Type};

/// The members to box, as a declaration's index and a position in [`Body::types`].
pub(super) fn boxed_members(declarations: &[Declaration]) -> Result<HashSet<(usize, usize)>, EmitError> {
    let failed = |error: typify::Error| EmitError::internal("the layout of Rust types", error);
    let mut space = TypeSpace::default();
    let skeletons =
        declarations.iter().enumerate().map(|(at, declaration)| (format!("T{at}"), skeleton(&declaration.body)));
    space.add_ref_types(skeletons).map_err(failed)?;

    let number = |name: &str| name.get(1..)?.parse::<usize>().ok();
    let mut boxed = HashSet::new();
    for ty in space.iter_types() {
        let TypeDetails::Struct(structure) = ty.details() else { continue };
        for (member, id) in structure.properties() {
            if matches!(space.get_type(&id).map_err(failed)?.details(), TypeDetails::Box(_)) {
                boxed.extend(number(&ty.name()).zip(number(member)));
            }
        }
    }
    Ok(boxed)
}

/// The members that a declaration holds in place. A `Vec` or a map holds its own on the heap.
fn skeleton(body: &Body) -> Schema {
    let mut schema = SchemaObject { instance_type: Some(InstanceType::Object.into()), ..SchemaObject::default() };
    let object = schema.object();
    object.additional_properties = Some(Box::new(Schema::Bool(false)));
    let mut members = body.types();
    if let Body::Struct(structure) = body {
        members.truncate(structure.fields.len());
    }
    for (position, ty) in members.into_iter().enumerate() {
        if let Type::Named { declaration, .. } = ty.non_null() {
            object.properties.insert(format!("m{position}"), Schema::new_ref(format!("#/definitions/T{declaration}")));
            object.required.insert(format!("m{position}"));
        }
    }
    schema.into()
}
