//! Finds the array that holds a page's items.

use serde_json::Value;

use super::{
    page::{Field, Page, PlacedField, SHALLOW, is_inside},
    spec::Conventions,
    values::integer,
};

/// With more arrays than this, don't try to pick the likeliest: comparing each with every field would be slow.
const MAX_CANDIDATES: usize = 100;

/// The pointer of each array that could be the items.
pub(super) fn candidates<'p>(page: &'p Page<'_>) -> Vec<&'p str> {
    if page.value.is_array() {
        return vec![""];
    }
    let mut arrays: Vec<&Field<'_>> =
        page.fields.iter().filter(|field| field.may_be_items && field.value.is_array()).collect();
    // In a SCIM reply, only `Resources` can be the items. `schemas` is an array too, but only names the reply's format.
    if arrays.iter().any(|field| field.name == "schemas" && field.value[0].as_str().is_some_and(is_scim_urn)) {
        arrays.retain(|field| field.name == "resources");
    }
    let found = if arrays.len() > MAX_CANDIDATES { arrays } else { likeliest(page, &arrays) };
    found.into_iter().map(|field| field.pointer.as_str()).collect()
}

fn is_scim_urn(text: &str) -> bool {
    text.starts_with("urn:") && text.contains(":scim:")
}

fn likeliest<'p, 'a>(page: &Page<'_>, arrays: &[&'p Field<'a>]) -> Vec<&'p Field<'a>> {
    let is_beside = |field: &Field<'_>, name: &str| {
        page.fields.iter().any(|other| other.name == name && other.parent() == field.parent() && !other.value.is_null())
    };
    // A Relay connection has `nodes`, `edges` or both, and the nodes are the same items without their wrapping.
    let is_connection = |field: &Field<'_>| {
        (field.name == "nodes" || (field.name == "edges" && !is_beside(field, "nodes"))) && is_beside(field, "pageinfo")
    };
    let (mut connections, mut others): (Vec<_>, Vec<_>) =
        arrays.iter().copied().partition(|field| is_connection(field));
    others.retain(|field| !connections.iter().any(|connection| is_inside(&field.pointer, connection.parent())));
    let (mut shallow, mut deep): (Vec<_>, Vec<_>) = others.into_iter().partition(|field| field.depth <= SHALLOW);

    if connections.is_empty() && shallow.is_empty() {
        deep.retain(|field| has_way_on(page, &field.pointer));
        return deep;
    }
    if connections.is_empty() || shallow.iter().any(|field| has_way_on(page, &field.pointer)) {
        connections.retain(|field| field.depth <= SHALLOW);
    } else {
        // Inside GraphQL's `data`, prefer the connection: other arrays there are just fields of the objects around it.
        shallow.retain(|field| !is_inside(&field.pointer, "/data"));
    }
    [connections, shallow].concat()
}

/// Whether a cursor, link or flag belongs to the list at `list`.
fn has_way_on(page: &Page<'_>, list: &str) -> bool {
    let Conventions { next, link, more, last, .. } = page.conventions;
    let is_paging_field = |name: &str| [next, link, more, last].iter().any(|names| names.has(name));
    page.around(Some(list)).iter().any(|field| field.is_near() && is_paging_field(field.name))
}

/// Whether the reply is an empty page with its list omitted, as some APIs send. Such a reply has only nulls, or has
/// paging fields and no other data.
pub(super) fn is_left_out(page: &Page<'_>, list: Option<&str>, has_paging_fields: bool) -> bool {
    let fields = page.around(list);
    let is_total = |field: &PlacedField<'_>| {
        page.conventions.total.has(field.name) && (list.is_some() || integer(field.value) == Some(0))
    };
    let is_self_link = |field: &PlacedField<'_>| field.name == "self" && field.parent == "/_links";
    let is_counted_holder = |pointer: &str| {
        list.is_some_and(|list| is_inside(list, pointer))
            && fields.iter().any(|field| field.parent.starts_with(pointer) && is_total(field))
    };
    let holds_data = page.fields.iter().any(|field| {
        field.may_be_items
            && matches!(field.value, Value::Object(inner) if !inner.is_empty())
            && !page.is_envelope(&field.name)
            && !is_counted_holder(&field.pointer)
    });
    let counts_none =
        |field: &PlacedField<'_>| page.conventions.loose_count.has(field.name) && integer(field.value) == Some(0);
    let is_marked =
        has_paging_fields || fields.iter().any(|field| is_total(field) || is_self_link(field) || counts_none(field));
    page.fields.iter().all(|field| field.value.is_null()) || (is_marked && !holds_data)
}
