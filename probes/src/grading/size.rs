//! Measures a value that a script sent, and makes values like it of another size.

use bytes::Bytes;
use fencepost_specs::{Filler, Scope, Unit, Value};
use fencepost_verdicts::limit::Measure;
use itertools::Itertools;
use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde_json::Value as Json;
use unicode_segmentation::UnicodeSegmentation;

use super::place::{Carrier, HeldValue, RequestPart, parse_json};

/// Longer text is changed byte by byte, which is quick.
const LONGEST_TEXT: usize = 1 << 20;

/// How the values of one limit are counted and made.
#[derive(Debug)]
pub(super) struct Sizing {
    pub carrier: Carrier,
    pub unit: Unit,
    pub filler: Filler,
    pub scope: Scope,
}

impl Sizing {
    pub fn size_of(&self, value: &HeldValue) -> Option<Decimal> {
        let count = match (self.unit, value) {
            (Unit::Number, _) => {
                let text = text_of(value)?;
                let text = str::from_utf8(&text).ok()?.trim();
                return text
                    .parse()
                    .or_else(|_| Decimal::from_scientific(text))
                    .ok();
            }
            (Unit::Items, _) if self.repeats_a_name() => value.clone().into_texts().len(),
            (Unit::Items, _) => json_of(value)?.as_array()?.len(),
            (Unit::Depth, _) => depth(&json_of(value)?),
            (Unit::Bytes, _) => text_of(value)?.len(),
            (unit, _) => {
                return Some(
                    Measure::of_unit(unit)
                        .count(str::from_utf8(&text_of(value)?).ok()?)
                        .into(),
                );
            }
        };
        Some(count.into())
    }

    /// Values like `value` that have `size`, to be tried in turn: the app may refuse one as a duplicate.
    pub fn resized(&self, value: &HeldValue, size: Decimal) -> Vec<HeldValue> {
        let count = size.to_usize().unwrap_or_default();
        let written = |text: String| match value {
            HeldValue::Json(_) => parse_json(text.as_bytes()).map(HeldValue::Json),
            HeldValue::Text(_) | HeldValue::Several(_) => Some(HeldValue::Text(text.into())),
        };
        let values = match self.unit {
            Unit::Number => vec![written(size.normalize().to_string())],
            Unit::Depth => vec![written(
                Value::Nested(count as u64).to_json_text().to_string(),
            )],
            Unit::Items if self.repeats_a_name() => {
                let own = cycled(value.clone().into_texts(), count);
                let made = |list: Value| {
                    list.members()
                        .map(|it| it.to_text().to_bytes().into())
                        .collect()
                };
                vec![
                    Some(HeldValue::Several(own)),
                    self.items(count).map(made).map(HeldValue::Several),
                ]
            }
            Unit::Items => {
                let own =
                    json_of(value).and_then(|list| Some(cycled(list.as_array()?.clone(), count)));
                let made = self
                    .items(count)
                    .map(|list| list.to_json_text().to_string());
                let lists = [own.map(|items| Json::from(items).to_string()), made];
                lists.map(|list| written(list?)).into()
            }
            _ => (self.texts(value, count).into_iter())
                .map(|text| match value {
                    HeldValue::Json(_) => parse_json(&text).map(HeldValue::Json),
                    HeldValue::Text(_) | HeldValue::Several(_) => Some(HeldValue::Text(text)),
                })
                .collect(),
        };
        values
            .into_iter()
            .flatten()
            .filter(|it| self.size_of(it) == Some(size))
            .collect()
    }

    fn repeats_a_name(&self) -> bool {
        matches!(
            self.carrier.place,
            RequestPart::Query(_) | RequestPart::Field(_)
        )
    }

    fn items(&self, count: usize) -> Option<Value> {
        let distinct = self.filler.with_distinct_items();
        distinct
            .as_ref()
            .unwrap_or(&self.filler)
            .items(count as u64, &self.scope)
            .ok()
    }

    /// The text with other letters comes first, since a script's case at the limit is often the start of its case above.
    fn texts(&self, value: &HeldValue, size: usize) -> Vec<Bytes> {
        let Some(bytes) = text_of(value) else {
            return Vec::new();
        };
        let is_quick = bytes.len() <= LONGEST_TEXT || self.unit != Unit::Bytes;
        match str::from_utf8(&bytes).ok().filter(|_| is_quick) {
            Some(text) => {
                let letters = self.filler.alphabet.as_deref().unwrap_or("abcdef");
                let letters = letters
                    .chars()
                    .filter(|it| it.is_ascii_alphanumeric())
                    .collect_vec();
                [&letters[..], &[]]
                    .map(|letters| resized_text(text, self.unit, size, letters).into())
                    .into()
            }
            // Both ends stay, as they may say what type of file it is.
            None => {
                let half = bytes.len().min(size) / 2;
                let mut resized = bytes.slice(..bytes.len().min(size) - half).to_vec();
                resized.resize(size - half, b'a');
                resized.extend_from_slice(&bytes.slice(bytes.len() - half..));
                vec![resized.into()]
            }
        }
    }
}

/// `text` with its longest stretch of no punctuation cut or padded, so that a mail address or JSON stays one. The
/// stretch ends in a few of `letters`, at random.
fn resized_text(text: &str, unit: Unit, size: usize, letters: &[char]) -> String {
    const RANDOM_LETTERS: usize = 6;
    let count = |text: &str| Measure::of_unit(unit).count(text) as usize;
    let longest = text
        .split(|c: char| c.is_ascii_punctuation())
        .rev()
        .max_by_key(|it| it.len());
    let stretch = longest
        .filter(|it| count(text) - count(it) < size)
        .unwrap_or(text);
    let (before, rest) = text.split_at(stretch.as_ptr().addr() - text.as_ptr().addr());
    let after = rest.get(stretch.len()..).unwrap_or_default();

    let mut room = size.saturating_sub(count(before) + count(after));
    let random = if letters.is_empty() {
        0
    } else {
        RANDOM_LETTERS.min(room)
    };
    let mut resized = before.to_owned();
    for letter in stretch.graphemes(true) {
        let Some(left) = room
            .checked_sub(count(letter))
            .filter(|left| *left >= random)
        else {
            break;
        };
        room = left;
        resized.push_str(letter);
    }
    let pad = stretch
        .chars()
        .rfind(char::is_ascii_alphanumeric)
        .unwrap_or('a');
    resized.extend((0..room).map(|_| fastrand::choice(letters).copied().unwrap_or(pad)));
    resized + after
}

fn cycled<T: Clone>(items: Vec<T>, count: usize) -> Vec<T> {
    items.into_iter().cycle().take(count).collect()
}

/// A table counts as compact JSON.
fn text_of(value: &HeldValue) -> Option<Bytes> {
    value.clone().into_texts().pop()
}

fn json_of(value: &HeldValue) -> Option<Json> {
    match value {
        HeldValue::Json(json) => Some(json.clone()),
        other => parse_json(&text_of(other)?),
    }
}

fn depth(json: &Json) -> usize {
    match json {
        Json::Array(items) => 1 + items.iter().map(depth).max().unwrap_or_default(),
        Json::Object(members) => 1 + members.values().map(depth).max().unwrap_or_default(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn what_is_around_the_pad_stays() {
        for (text, size, resized) in [
            ("aaaaaaaaaa@x.io", 14, "aaaaaaaaa@x.io"),
            (r#"{"k":"zzzz"}"#, 14, r#"{"k":"zzzzzz"}"#),
            ("a,b,c,d", 3, "a,b"),
            ("", 2, "aa"),
            ("ééé", 2, "éé"),
        ] {
            assert_eq!(resized_text(text, Unit::Chars, size, &[]), resized);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn resized_text_has_the_size(text in "[a-cé😀 .@]{0,30}", size in 0..40_usize, letters in "[xy]{0,2}") {
            for unit in [Unit::Chars, Unit::Bytes, Unit::Utf16, Unit::Graphemes] {
                let resized = resized_text(&text, unit, size, &letters.chars().collect_vec());
                prop_assert_eq!(Measure::of_unit(unit).count(&resized), size as u64);
            }
        }
    }
}
