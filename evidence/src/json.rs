//! Reads any JSON that RFC 8259 allows. Numbers keep their digits, and of a repeated key the last counts.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value as Json;

/// The deepest JSON reply that is parsed.
const DEEPEST: usize = 4096;
/// The start of 2,048 private-use characters, one for each surrogate.
const FIRST_STAND_IN: u32 = 0x10_f000;

/// Why an answer has no JSON value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotJson {
    /// It is something else.
    Invalid,
    /// It may be JSON, but is too large or too deep to parse.
    PastLimit,
}

/// The character that stands for a lone surrogate in a parsed reply. JSON can spell one, and a `String`
/// cannot hold it.
pub fn surrogate_stand_in(unit: u16) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(unit & 0x7ff)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Whether `text` starts as a value does that can be too large or too deep.
pub(crate) fn starts_like_json(text: &str) -> bool {
    let first = text.trim_start().chars().next();
    first.is_none_or(|first| "{[\"".contains(first))
}

pub(crate) fn parse(text: &str) -> Result<Json, NotJson> {
    if starts_like_json(text) && depth(text) > DEEPEST {
        return Err(NotJson::PastLimit);
    }
    let text = with_stand_ins(text);
    let mut parser = serde_json::Deserializer::from_str(&text);
    parser.disable_recursion_limit();
    Json::deserialize(&mut parser)
        .and_then(|json| parser.end().map(|()| json))
        .map_err(|_| NotJson::Invalid)
}

/// `json` with a stand-in for each escape of a lone surrogate.
fn with_stand_ins(json: &str) -> Cow<'_, str> {
    // An escaped backslash and a whole pair are matched too, so that no match starts inside them.
    #[expect(clippy::expect_used, reason = "the pattern is a constant")]
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let hex = "[0-9a-fA-F]{2}";
        let pair = format!(r"\\u[dD][89abAB]{hex}\\u[dD][c-fC-F]{hex}");
        Regex::new(&format!(r"\\\\|{pair}|\\u([dD][89a-fA-F]{hex})")).expect("a valid regex")
    });
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures<'_>| {
        let lone = escape
            .get(1)
            .and_then(|digits| u16::from_str_radix(digits.as_str(), 16).ok());
        lone.map_or_else(
            || escape[0].to_owned(),
            |unit| surrogate_stand_in(unit).into(),
        )
    })
}

/// How deep the brackets outside strings go.
fn depth(json: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn json_past_the_depth_limit_is_not_called_invalid() {
        let json = |text: String| parse(&text).map(drop);
        assert_eq!(json("[".repeat(200) + &"]".repeat(200)), Ok(()));
        assert_eq!(json(format!("\"{}\"", "[".repeat(DEEPEST + 1))), Ok(()));
        assert_eq!(json("[".repeat(DEEPEST + 1)), Err(NotJson::PastLimit));
        assert_eq!(json("{} and more".to_owned()), Err(NotJson::Invalid));
    }

    #[test]
    fn numbers_keep_their_digits() {
        let numbers = "[1e+999,18446744073709551617,0.10000000000000000000000000000001]";
        assert_eq!(parse(numbers).unwrap().to_string(), numbers);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_utf16_text_is_read(
            units in prop::collection::vec(prop_oneof![0xd7f0..0xe010_u16, Just(0x5c), Just(0x75)], 0..8),
        ) {
            let spell = |unit: &u16| match unit {
                0x5c => r"\\".to_owned(),
                0x75 => "ud800".to_owned(),
                unit => format!(r"\u{unit:04X}"),
            };
            let expected: String = char::decode_utf16(units.iter().copied())
                .map(|read| read.unwrap_or_else(|lone| surrogate_stand_in(lone.unpaired_surrogate())))
                .collect();
            let json = format!("\"{}\"", units.iter().map(spell).collect::<String>());
            prop_assert_eq!(parse(&json), Ok(expected.replace('u', "ud800").into()));
        }
    }
}
