//! Compares the values in an answer with those of a spec.

use std::borrow::Cow;

use fencepost_evidence::surrogate_stand_in;
use fencepost_specs::{Text, Value};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::digits::Digits;

/// Equality as JSON means it: `1` is `1.0`, every digit counts, and the order of keys does not count.
pub(crate) fn equal(found: &Json, wanted: &Value) -> bool {
    match (found, wanted) {
        (Json::Null, Value::Null) => true,
        (Json::Bool(found), Value::Bool(wanted)) => found == wanted,
        (Json::Number(found), Value::Number(wanted)) => {
            Digits::parse(found.as_str()).is_some_and(|found| Some(found) == Digits::parse(wanted))
        }
        (Json::String(found), Value::Text(wanted) | Value::Forged { token: wanted, .. }) => {
            found.len() as u64 >= wanted.len() && *found == as_parsed(wanted)
        }
        (Json::Array(found), Value::List(_) | Value::Items(_)) => {
            let mut wanted = wanted.members();
            found
                .iter()
                .all(|item| wanted.next().is_some_and(|wanted| equal(item, &wanted)))
                && wanted.next().is_none()
        }
        (Json::Object(found), Value::Map(wanted)) => {
            found.len() == wanted.len()
                && wanted
                    .iter()
                    .all(|(key, wanted)| found.get(key).is_some_and(|found| equal(found, wanted)))
        }
        (_, Value::NestedArrays(depth)) => (found.get("a"))
            .and_then(|arrays| (1..*depth).try_fold(arrays, |level, _| level.get(0)))
            .is_some_and(|core| core == 1),
        (_, Value::Nested(depth)) => (0..*depth)
            .try_fold(found, |level, _| level.get("a"))
            .is_some_and(|core| core == 1),
        _ => false,
    }
}

/// `text` as it reads in a parsed reply.
pub(super) fn as_parsed(text: &Text) -> String {
    text.to_string_with(surrogate_stand_in)
}

/// The number that `text` spells.
pub(crate) fn decimal(text: &str) -> Option<Decimal> {
    let text = text.trim();
    Decimal::from_str_exact(text)
        .or_else(|_| Decimal::from_scientific(text))
        .ok()
        .map(|number| number.normalize())
}

/// A string as it is, and anything else as JSON.
pub fn as_text(json: &Json) -> Cow<'_, str> {
    json.as_str()
        .map_or_else(|| json.to_string().into(), Cow::from)
}
