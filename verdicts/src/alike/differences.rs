//! Finds where two answers differ.

use std::collections::BTreeSet;

use fencepost_evidence::{Answer, Observation};
use fencepost_specs::Path;
use serde_json::{Value as Json, json};

/// Headers that come and go with the connection or the size of the body.
const FRAMING_HEADERS: [&str; 5] = [
    "connection",
    "keep-alive",
    "content-length",
    "transfer-encoding",
    "set-cookie",
];

/// A place where two answers differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AnswerDifference {
    Status,
    /// The part of a redirect's address that has this place, or in its query, this name.
    Redirect(String),
    /// A header that only one of them has.
    Header(String),
    /// A cookie that only one of them sets.
    Cookie(String),
    /// Bodies that are not both JSON.
    Body,
    /// A JSONPath.
    At(String),
}

impl AnswerDifference {
    pub fn is_in_the_body(&self) -> bool {
        matches!(self, Self::Body | Self::At(_))
    }
}

pub(super) fn differences(
    a: &Observation,
    b: &Observation,
    ignore: &[Path],
) -> BTreeSet<AnswerDifference> {
    let mut found = BTreeSet::new();
    let Some((ours, theirs)) = a.answer().zip(b.answer()) else {
        return found;
    };
    if (ours.status, ours.response_class) != (theirs.status, theirs.response_class) {
        found.insert(AnswerDifference::Status);
    }
    found.extend(&names(ours) ^ &names(theirs));
    let places = &destination(a, b) ^ &destination(b, a);
    found.extend(
        places
            .into_iter()
            .map(|(place, _)| AnswerDifference::Redirect(place)),
    );
    match (ours.json(), theirs.json()) {
        (Ok(ours), Ok(theirs)) => {
            let matches = ignore.iter().flat_map(|path| {
                [ours, theirs].map(|json| crate::expect::matches(json, path).unwrap_or_default())
            });
            let ignored = matches.flatten().map(std::ptr::from_ref).collect();
            compare(Some(ours), Some(theirs), "$", &ignored, &mut found);
        }
        _ if ours.hash != theirs.hash || ours.text != theirs.text => {
            found.insert(AnswerDifference::Body);
        }
        _ => {}
    }
    found
}

/// Whether `path` matches whatever key a reply may have.
pub(super) fn matches_any_key(path: &Path) -> bool {
    !path
        .query
        .query(&json!({ "no spec names this key": 1 }))
        .is_empty()
}

/// The names of its headers, and of the cookies that it sets.
fn names(answer: &Answer) -> BTreeSet<AnswerDifference> {
    let name = |(name, value): &(String, String)| match name.as_str() {
        "set-cookie" => Some(AnswerDifference::Cookie(
            value.split('=').next()?.trim().to_owned(),
        )),
        _ => (!FRAMING_HEADERS.contains(&name.as_str()))
            .then(|| AnswerDifference::Header(name.clone())),
    };
    answer.headers.iter().filter_map(name).collect()
}

/// The parts of the address that `own` redirects to, each with its place. A part that only its own
/// request has in it is an echo of that request, and is left out.
fn destination(own: &Observation, other: &Observation) -> BTreeSet<(String, Option<String>)> {
    let Some(url) = own.answer().and_then(|answer| answer.location.as_ref()) else {
        return BTreeSet::new();
    };
    let has = |asked: &Observation, part: &str| {
        let body = asked.sent.body.as_ref().map_or("", |body| &body.head);
        [asked.sent.action.as_str(), body]
            .into_iter()
            .any(|text| text.contains(part) || decoded(text).contains(part))
    };
    let segments = url.path_segments().into_iter().flatten().map(decoded);
    let path = [url.origin().ascii_serialization()]
        .into_iter()
        .chain(segments)
        .enumerate();
    let query = url
        .query_pairs()
        .map(|(name, value)| (name.into_owned(), value.into_owned()));
    let fragment = url.fragment().map(|it| ("#".to_owned(), decoded(it)));
    let parts = path
        .map(|(place, part)| (place.to_string(), part))
        .chain(query)
        .chain(fragment);
    let is_echo = |part: &String| part.len() > 1 && has(own, part) && !has(other, part);
    parts
        .map(|(place, part)| (place, Some(part).filter(|part| !is_echo(part))))
        .collect()
}

fn decoded(text: &str) -> String {
    let pairs = form_urlencoded::parse(text.as_bytes());
    itertools::join(pairs.flat_map(|(name, value)| [name, value]), "")
}

/// `ignored` holds the addresses of the values that do not count.
fn compare(
    a: Option<&Json>,
    b: Option<&Json>,
    path: &str,
    ignored: &BTreeSet<*const Json>,
    found: &mut BTreeSet<AnswerDifference>,
) {
    // An ignored value may differ. That only one answer has it still tells them apart.
    match a.zip(b) {
        Some((a, b))
            if [a, b]
                .into_iter()
                .any(|json| ignored.contains(&std::ptr::from_ref(json))) => {}
        Some((Json::Object(a), Json::Object(b))) => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                compare(
                    a.get(key),
                    b.get(key),
                    &format!("{path}.{key}"),
                    ignored,
                    found,
                );
            }
        }
        Some((Json::Array(a), Json::Array(b))) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                compare(
                    Some(a),
                    Some(b),
                    &format!("{path}[{index}]"),
                    ignored,
                    found,
                );
            }
        }
        _ if a != b => {
            found.insert(AnswerDifference::At(path.to_owned()));
        }
        _ => {}
    }
}

impl std::fmt::Display for AnswerDifference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Status => f.write_str("the status"),
            Self::Redirect(_) => f.write_str("where they redirect to"),
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Cookie(name) => write!(f, "the cookie {name}"),
            Self::Body => f.write_str("the body"),
            Self::At(path) => f.write_str(path),
        }
    }
}

#[cfg(test)]
mod tests;
