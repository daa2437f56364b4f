//! Looks at the JSON of a description, which may have any shape.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

pub(super) const LONGEST_CHAIN: usize = 32;

/// No name, pattern or example that is longer than this is copied into a draft.
pub(super) const LONGEST_TEXT: usize = 1000;

/// The methods that a path item has a key for, and a spec has a verb for.
pub(super) const METHODS: [&str; 7] = ["get", "post", "put", "patch", "head", "options", "delete"];

pub(super) const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn pointer(reference: &Json) -> Option<String> {
    let pointer = percent_decode_str(text(reference)?.strip_prefix('#')?);
    Some(pointer.decode_utf8().ok()?.into_owned())
}

/// Where the chain of references from `node` ends, if it has one that does.
pub(super) fn last_pointer(root: &Json, node: &Json) -> Option<String> {
    let next = |at: &String| pointer(root.pointer(at)?.get("$ref")?);
    let chain = std::iter::successors(pointer(node.get("$ref")?), next).take(LONGEST_CHAIN);
    chain.last().filter(|at| {
        root.pointer(at)
            .is_some_and(|end| end.is_object() && end.get("$ref").is_none())
    })
}

pub(super) fn members(node: &Json) -> impl Iterator<Item = &Json> {
    node.as_array().into_iter().flatten()
}

pub(super) fn entries(node: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let entries = node.as_object().into_iter().flatten();
    entries.map(|(name, value)| (name.as_str(), value))
}

/// `node`, if it is text that is short enough to be copied.
pub(super) fn text(node: &Json) -> Option<&str> {
    node.as_str().filter(|text| text.len() <= LONGEST_TEXT)
}
