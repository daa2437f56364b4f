//! Numbers a budget's attempts as the app does, though no spec says whom the app counts them for.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use bytes::Bytes;
use http::Request;
use itertools::Itertools;

use super::{place::RequestPart, watched::AppAnswer};

const MOST_FIELDS: usize = 64;

/// What could tell the sender of a request from another: a hash for each of its fields, by the field's name.
#[derive(Clone, Debug, Default)]
pub(super) struct SenderTraits(Vec<(String, u64)>);

/// The attempts of one run, in the order in which they were answered.
#[derive(Debug, Default)]
pub(super) struct Attempts(pub Vec<(SenderTraits, AppAnswer)>);

impl SenderTraits {
    pub fn of(request: &Request<Bytes>) -> Self {
        let places = RequestPart::all_in(request).into_iter().take(MOST_FIELDS);
        let fields = places.filter_map(|place| {
            let mut hasher = DefaultHasher::new();
            // An app that counts by address takes `Ada@` for `ada@`.
            let texts = place.read(request)?.into_texts();
            texts
                .iter()
                .for_each(|text| text.to_ascii_lowercase().hash(&mut hasher));
            Some((place.to_string(), hasher.finish()))
        });
        Self(fields.collect())
    }

    /// Who it is, if the app tells callers apart by `field`. With the empty name, all are one.
    pub fn by(&self, field: &str) -> Option<u64> {
        self.0
            .iter()
            .find(|(name, _)| name == field)
            .map(|(_, hash)| *hash)
    }
}

impl Attempts {
    /// The field that best explains which attempts were refused, given that each caller is allowed `max`.
    pub fn caller_field(&self, max: u64) -> String {
        let fields = self
            .0
            .iter()
            .flat_map(|(caller, _)| &caller.0)
            .map(|(name, _)| name.as_str());
        let misfits = |field: &&str| {
            let fits = |(number, answer): &(u64, AppAnswer)| {
                (*answer == AppAnswer::Refused) == (*number > max)
            };
            self.numbered(field).filter(|it| !fits(it)).count()
        };
        let best = [""]
            .into_iter()
            .chain(fields.unique().take(MOST_FIELDS))
            .min_by_key(misfits);
        best.unwrap_or_default().to_owned()
    }

    /// The numbers that the attempts had. Making none at all needs no request.
    pub fn numbers(&self, field: &str) -> BTreeSet<u64> {
        self.numbered(field)
            .map(|(number, _)| number)
            .chain([0])
            .collect()
    }

    /// Each attempt's number for its caller. A refusal uses nothing up, and a yes after one starts a new count.
    fn numbered(&self, field: &str) -> impl Iterator<Item = (u64, AppAnswer)> {
        let mut counts = BTreeMap::new();
        self.0.iter().map(move |(caller, answer)| {
            let (count, last) = counts
                .entry(caller.by(field))
                .or_insert((0, AppAnswer::Accepted));
            if (*last, *answer) == (AppAnswer::Refused, AppAnswer::Accepted) {
                *count = 0;
            }
            let number = *count + 1;
            *count += u64::from(*answer == AppAnswer::Accepted);
            *last = *answer;
            (number, *answer)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is an attempt under that name, and a capital is one that was refused.
    fn attempts(written: &str) -> Attempts {
        let attempts = written.chars().enumerate().map(|(at, name)| {
            let body = format!(r#"{{"password": "guess {at}", "name": "{name}"}}"#);
            let answer = if name.is_uppercase() {
                AppAnswer::Refused
            } else {
                AppAnswer::Accepted
            };
            (SenderTraits::of(&Request::new(body.into())), answer)
        });
        Attempts(attempts.collect())
    }

    #[test]
    fn the_field_by_which_the_app_counts_is_found() {
        for (written, field, highest) in [
            ("aaaA", "", 4),
            ("abcD", "", 4),
            ("aabbbcccC", "the JSON field `name`", 4),
            ("aaaAAaaaA", "", 4),
            ("aabbcc", "the JSON field `password`", 1),
        ] {
            let attempts = attempts(written);
            assert_eq!(attempts.caller_field(3), field, "{written}");
            assert_eq!(attempts.numbers(field).last(), Some(&highest), "{written}");
        }
    }
}
