//! Looks into the keywords of a schema that are not folded into it, such as `if` and `patternProperties`.

use std::{collections::HashSet, ptr};

use serde_json::Value as Json;

use super::document::Document;

/// The keywords that set a bound.
pub(super) const BOUNDS: [&str; 10] = [
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];
/// The keywords whose subschemas apply only at times, or to some of a container's members.
pub(super) const CONDITIONS: [&str; 15] = [
    "if",
    "then",
    "else",
    "not",
    "dependentSchemas",
    "dependencies",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "unevaluatedItems",
    "additionalItems",
    "prefixItems",
    "contains",
    "contentSchema",
    "$dynamicRef",
];

/// Whether `node`, or anything in it or referred to by it, is an object for which `holds`.
pub(super) fn reaches<'d>(
    document: &'d Document,
    node: &'d Json,
    holds: impl Fn(&Json) -> bool,
) -> bool {
    let (mut pending, mut seen) = (vec![node], HashSet::new());
    while let Some(node) = pending.pop() {
        if node.is_object() && holds(node) {
            return true;
        }
        let referred = node
            .get("$ref")
            .and_then(|reference| document.target(reference));
        pending.extend(referred.filter(|target| seen.insert(ptr::from_ref(*target))));
        pending.extend(
            document
                .entries(node)
                .map(|(_, inner)| inner)
                .chain(document.members(node)),
        );
    }
    false
}

pub(super) fn has_bound(node: &Json) -> bool {
    BOUNDS
        .iter()
        .any(|key| node.get(key).is_some_and(|bound| !bound.is_object()))
}
