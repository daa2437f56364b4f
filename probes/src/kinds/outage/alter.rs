//! Makes the id of a write that never happened. Its shape is kept, so that a lookup says no
//! because nothing is there and not because the id is malformed.

use std::sync::Arc;

use fencepost_specs::Value;

/// Takes a counter past any that a run could reach, and leaves a small one within 32 bits.
const LEAP: u64 = 1_000_000_000;
/// Longer runs of digits are timestamps or parts of random ids, whose length matters.
const LONGEST_COUNTER: usize = 10;
/// How many characters at the end of a random id change.
const CHANGED: usize = 6;

/// `value` with every number and text in it altered.
pub(super) fn altered(value: &Value) -> Value {
    match value {
        Value::Number(token) => Value::number(altered_number(token)),
        Value::Text(text) => altered_text(&text.to_string()).as_str().into(),
        Value::List(items) => Value::List(items.iter().map(altered).collect()),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, it)| (key.clone(), altered(it)));
            Value::Map(Arc::new(entries.collect()))
        }
        other => other.clone(),
    }
}

fn altered_number(token: &str) -> String {
    match token.parse::<i128>() {
        Ok(whole) => whole.saturating_add(LEAP.into()).to_string(),
        Err(_) => (token.parse().unwrap_or(0.0) + LEAP as f64).to_string(),
    }
}

/// Alters the last word that has a digit, or else the last word: in `/notes/17/view`, the 17.
fn altered_text(text: &str) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric();
    let end = match text.rfind(|c: char| c.is_ascii_digit()) {
        Some(digit) => (text.split_at(digit).1.find(is_gap)).map_or(text.len(), |gap| digit + gap),
        None => text.trim_end_matches(is_gap).len(),
    };
    let (head, tail) = text.split_at(end);
    let (head, word) = head.split_at(head.trim_end_matches(|c| !is_gap(c)).len());
    let word = match word.parse::<u64>() {
        Ok(counter) if word.len() <= LONGEST_COUNTER => (counter + LEAP).to_string(),
        _ if word.is_empty() => LEAP.to_string(),
        _ => {
            let (kept, changed) = word.split_at(word.len().saturating_sub(CHANGED));
            kept.chars().chain(changed.chars().map(rotated)).collect()
        }
    };
    [head, &word, tail].concat()
}

/// Another character of the same sort. The letters past `f` are those that Base32 and Base58 allow.
fn rotated(c: char) -> char {
    const SORTS: [&str; 5] = [
        "0246813579",
        "adbecf",
        "ADBECF",
        "gjkmnpqrstvwxyzh",
        "GJKMNPQRSTVWXYZH",
    ];
    let next = |sort: &str| {
        let at = sort.find(c)?;
        sort.chars().cycle().nth(at + 1)
    };
    let other = if c.is_ascii_uppercase() { 'X' } else { 'x' };
    SORTS.into_iter().find_map(next).unwrap_or(other)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_counter_leaps_wherever_it_stands() {
        assert_eq!(altered(&Value::number(17)), Value::number(1_000_000_017));
        assert_eq!(
            altered_text("/v1/notes/17/view"),
            "/v1/notes/1000000017/view"
        );
        assert_eq!(altered_text("sec-k3x9-2"), "sec-k3x9-1000000002");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

        #[test]
        fn any_text_changes(text in ".{0,30}") {
            prop_assert_ne!(altered_text(&text), text);
        }

        #[test]
        fn a_uuid_stays_a_uuid(uuid in "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}") {
            let altered = altered_text(&uuid);
            prop_assert_eq!(&altered[..30], &uuid[..30]);
            prop_assert_eq!(altered.len(), uuid.len());
            prop_assert!(altered[30..].chars().all(|c| c.is_ascii_hexdigit()));
        }
    }
}
