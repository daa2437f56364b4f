//! Compares what the target gives back with what it was sent.

use fencepost_evidence::{Answer, Extent, NotJson};
use fencepost_specs::{Path, Unit, Value};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::sample::{Flavour, Measure, Sample};
use crate::judge::{
    length_of,
    values::{decimal, equal, pick},
};

/// What the target kept of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kept {
    Whole,
    /// Something of another size.
    Resized(Decimal),
    /// Something else, of the same size or of none.
    Changed,
    /// Nothing is there.
    Missing,
    /// The answer is too large to look into.
    Unknown,
}

/// `answer` gives back an equal value, or `n` as a number or as a list's length.
pub(super) fn kept(
    answer: &Answer,
    path: Option<&Path>,
    unit: Unit,
    sample: Sample,
    sent: &Value,
) -> Kept {
    let Some(path) = path else {
        return kept_as_whole_answer(answer, unit, sample, sent);
    };
    match pick(answer, path) {
        Ok(Some(found)) => compare(&found, unit, sample, sent),
        Ok(None) if !path.is_singular() && answer.json().is_ok() => {
            compare(&Json::Array(Vec::new()), unit, sample, sent)
        }
        Ok(None) | Err(NotJson::Invalid) => Kept::Missing,
        Err(NotJson::PastLimit) => Kept::Unknown,
    }
}

fn kept_as_whole_answer(answer: &Answer, unit: Unit, sample: Sample, sent: &Value) -> Kept {
    let text = sent.to_text();
    if answer.size == text.len() && answer.hash == fencepost_drivers::hash(&text) {
        return Kept::Whole;
    }
    match (answer.extent, answer.json()) {
        (Extent::Head, _) if answer.size == text.len() => Kept::Changed,
        (Extent::Head, _) if unit == Unit::Bytes => Kept::Resized(answer.size.into()),
        (Extent::Head, _) | (_, Err(NotJson::PastLimit)) => Kept::Unknown,
        (Extent::Whole, json) => {
            // A program ends its output with a line break.
            let as_text = compare(
                &answer.result().trim_end_matches(['\r', '\n']).into(),
                unit,
                sample,
                sent,
            );
            json.ok()
                .filter(|_| as_text != Kept::Whole)
                .map_or(as_text, |json| compare(json, unit, sample, sent))
        }
    }
}

fn compare(found: &Json, unit: Unit, sample: Sample, sent: &Value) -> Kept {
    let by_size = |size: Option<Decimal>| match size {
        Some(size) if size == sample.size => Kept::Whole,
        Some(size) => Kept::Resized(size),
        None => Kept::Changed,
    };
    let measured = |value: Value| match Decimal::from(Measure::of_unit(unit).size_of(&value)) {
        size if size == sample.size => Kept::Changed,
        size => Kept::Resized(size),
    };
    match found {
        _ if unit != Unit::Items && equal(found, sent) => Kept::Whole,
        Json::Null => Kept::Missing,
        Json::Number(number) => by_size(decimal(&number.to_string())),
        Json::String(text) if unit.is_text() => {
            // A form sends each line break as CRLF, and to keep it so is no fault.
            let text = if sample.flavour == Flavour::Newlines {
                text.replace("\r\n", "\n")
            } else {
                text.clone()
            };
            let is_count = decimal(&text) == Some(sample.size)
                && !sent.to_text().head(text.len()).starts_with(text.as_bytes());
            if is_count || sent.to_text() == text.as_str().into() {
                Kept::Whole
            } else {
                measured(text.as_str().into())
            }
        }
        Json::String(text) if sent.to_text() == text.as_str().into() => Kept::Whole,
        Json::String(text) => by_size(decimal(text)),
        Json::Object(_) | Json::Array(_) if unit.is_text() && !matches!(sent, Value::Text(_)) => {
            measured(found.into())
        }
        Json::Object(_) if unit == Unit::Depth => Kept::Resized(
            std::iter::successors(Some(found), |level| level.get("a"))
                .skip(1)
                .count()
                .into(),
        ),
        Json::Object(_) if unit != Unit::Items => Kept::Changed,
        _ => by_size(length_of(found).map(Decimal::from)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::limit::tests::limit;
    use fencepost_evidence::Class;
    use serde_json::json;

    #[test]
    fn a_value_comes_back_as_itself_as_a_number_or_as_a_length() {
        let three = Sample::plain(3.into());
        let text = |found: Json| compare(&found, Unit::Chars, three, &"aaa".into());
        assert_eq!(
            [json!("aaa"), json!(3), json!("3"), json!([0, 0, 0])].map(text),
            [Kept::Whole; 4]
        );
        assert_eq!(
            [json!("aa"), json!(2)].map(text),
            [Kept::Resized(2.into()); 2]
        );
        assert_eq!(
            [json!("aab"), json!({ "a": 1 }), json!(null)].map(text),
            [Kept::Changed, Kept::Changed, Kept::Missing]
        );
        let number = |found: Json| compare(&found, Unit::Number, three, &Value::number(3));
        assert_eq!(
            [json!(3.0), json!("3.00"), json!([1])].map(number),
            [Kept::Whole, Kept::Whole, Kept::Resized(1.into())]
        );
        assert_eq!(
            compare(
                &json!({ "a": { "a": 1 } }),
                Unit::Depth,
                three,
                &Value::Nested(3)
            ),
            Kept::Resized(2.into())
        );
    }

    #[test]
    fn digits_that_were_cut_are_not_mistaken_for_a_count() {
        assert_eq!(
            compare(
                &json!("3"),
                Unit::Chars,
                Sample::plain(3.into()),
                &"333".into()
            ),
            Kept::Resized(1.into())
        );
    }

    fn answer(text: &str) -> Answer {
        Answer::new(Class::Succeeded, Some(200), text.to_owned())
    }

    #[test]
    fn a_whole_answer_is_the_value_or_json_that_holds_it() {
        let of = |answer: Answer, unit| {
            kept(&answer, None, unit, Sample::plain(3.into()), &"aaa".into())
        };
        let whole = |text| of(answer(text), Unit::Chars);
        assert_eq!(["aaa", "aaa\r\n", "\"aaa\""].map(whole), [Kept::Whole; 3]);
        assert_eq!(
            ["aab", "aa"].map(whole),
            [Kept::Changed, Kept::Resized(2.into())]
        );
        let start = |text, unit| {
            let mut answer = answer(text);
            answer.extent = Extent::Head;
            of(answer, unit)
        };
        assert_eq!(start("aaa", Unit::Bytes), Kept::Whole);
        assert_eq!(start("aab", Unit::Bytes), Kept::Changed);
        assert_eq!(start("aa", Unit::Bytes), Kept::Resized(2.into()));
        assert_eq!(start("aa", Unit::Chars), Kept::Unknown);
    }

    #[test]
    fn a_path_that_finds_nothing_counts_no_items_only_if_it_is_a_search() {
        let of = |path: &str, text| {
            let keys = format!("unit = 'items'\nmax = 9\nitem = 1\nstored.pick = '{path}'");
            let pick = limit(&keys).stored.unwrap().pick.unwrap();
            let path = pick.render(&Default::default()).unwrap();
            kept(
                &answer(text),
                Some(&path),
                Unit::Items,
                Sample::plain(2.into()),
                &Value::Null,
            )
        };
        assert_eq!(of("$.a[*]", r#"{"a": []}"#), Kept::Resized(0.into()));
        assert_eq!(of("$.a", r#"{"a": {"x": 1, "y": 2}}"#), Kept::Whole);
        assert_eq!(
            [of("$.a", "{}"), of("$.a", r#"{"a": null}"#)],
            [Kept::Missing; 2]
        );
    }

    #[test]
    fn a_value_may_come_back_in_another_spelling() {
        let three = |flavour| Sample::new(3.into(), flavour);
        let lines = |flavour| {
            compare(
                &json!("a\r\na"),
                Unit::Chars,
                three(flavour),
                &"a\na".into(),
            )
        };
        assert_eq!(lines(Flavour::Newlines), Kept::Whole);
        assert_eq!(lines(Flavour::Plain), Kept::Resized(4.into()));
        let of = |found: Json, unit, sent: Json| {
            compare(&found, unit, three(Flavour::Plain), &(&sent).into())
        };
        assert_eq!(of(json!([1]), Unit::Bytes, json!([1])), Kept::Whole);
        assert_eq!(of(json!("[1]"), Unit::Items, json!([1])), Kept::Whole);
        assert_eq!(
            of(json!("4"), Unit::Number, json!(3)),
            Kept::Resized(4.into())
        );
        assert_eq!(
            of(json!([12]), Unit::Bytes, json!([1])),
            Kept::Resized(4.into())
        );
    }
}
