//! Asks typify where to break cycles of types with a `Box`.
//!
//! This is the only module that uses typify. It fails on many real schemas, so it gets only a skeleton: numbered
//! objects whose numbered, required properties refer to each other.

use std::collections::HashSet;

use schemars08::schema::{InstanceType, Schema, SchemaObject};
use typify::{TypeDetails, TypeSpace};

/// A member that holds a declaration in place, and not on the heap as a `Vec` or a map does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub holder: usize,
    /// Its position among the holder's members.
    pub position: usize,
    pub held: usize,
}

/// The links to box, by holder and position, among `count` declarations.
pub(super) fn links_to_box(count: usize, links: &[Link]) -> Result<HashSet<(usize, usize)>, typify::Error> {
    let mut blank = SchemaObject { instance_type: Some(InstanceType::Object.into()), ..SchemaObject::default() };
    blank.object().additional_properties = Some(Box::new(Schema::Bool(false)));
    let mut skeletons = vec![blank; count];
    for Link { holder, position, held } in links {
        let object = skeletons[*holder].object();
        object.properties.insert(format!("m{position}"), Schema::new_ref(format!("#/definitions/T{held}")));
        object.required.insert(format!("m{position}"));
    }
    let mut space = TypeSpace::default();
    space.add_ref_types(skeletons.into_iter().enumerate().map(|(at, it)| (format!("T{at}"), Schema::from(it))))?;

    let number = |name: &str| name.get(1..)?.parse::<usize>().ok();
    let mut boxed = HashSet::new();
    for ty in space.iter_types() {
        let TypeDetails::Struct(structure) = ty.details() else { continue };
        for (member, id) in structure.properties() {
            if matches!(space.get_type(&id)?.details(), TypeDetails::Box(_)) {
                boxed.extend(number(&ty.name()).zip(number(member)));
            }
        }
    }
    Ok(boxed)
}
