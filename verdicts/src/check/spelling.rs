//! Finds the names in a check's request that could be mistyped with no one the wiser.

use std::collections::BTreeSet;

use fencepost_evidence::{Answer, ResponseClass, Route};
use serde_json::Value as Json;

use super::answer::CheckAnswer;
use crate::{expect::is_about_presence, routes::Issued};

/// The headers that fencepost writes by itself.
const OWN_HEADERS: [&str; 5] = [
    "authorization",
    "cookie",
    "content-type",
    "content-length",
    "transfer-encoding",
];

/// How a check's control differs from its case.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ControlChange {
    /// It looks for something else in the same answer.
    Sought,
    /// It has the same `send`, with other variables or another `before`.
    Circumstances,
    /// It has a `send` of its own.
    Steps,
}

/// The names that only `case` uses and that no answer vouches for, in words.
pub(super) fn unvouched(
    case: &CheckAnswer,
    control: &CheckAnswer,
    change: ControlChange,
    issued: &Issued,
) -> Vec<String> {
    let Some((answer, other)) = case.answer().zip(control.answer()) else {
        return Vec::new();
    };
    let (ours, theirs) = (names(case), names(control));
    let is_only_difference = answer.route == other.route
        && theirs.is_subset(&ours)
        && ours.len() == theirs.len() + 1
        && change == ControlChange::Steps
        && has_same_credentials(case, control);
    let own = ours.difference(&theirs).filter(|_| !is_only_difference);
    let own = own.filter(|name| {
        !OWN_HEADERS
            .iter()
            .any(|header| **name == header_name(header))
    });
    route(case, answer, other, change, issued)
        .into_iter()
        .chain(own.cloned())
        .collect()
}

fn route(
    case: &CheckAnswer,
    answer: &Answer,
    control: &Answer,
    change: ControlChange,
    issued: &Issued,
) -> Option<String> {
    let route = answer.route.as_ref()?;
    let (is_success, control_missed) = (
        answer.response_class.is_success(),
        control.response_class == ResponseClass::NotFound,
    );
    // A mistyped path would not have given that.
    if is_success
        && (control_missed
            || case.evaluation().holds_by(is_about_presence) && route.url().is_some())
    {
        return None;
    }
    let mut typed = control
        .route
        .as_ref()
        .map_or(route.words(), |other| issued.typed_only_in(route, other));
    match route {
        Route::Request { url, .. } => {
            // A number has no spelling, though the thing that it names may not exist.
            typed.retain(|word| {
                word.parse::<u64>().is_err() || answer.response_class == ResponseClass::NotFound
            });
            (control_missed || !typed.is_empty()).then(|| format!("the path {}", url.path()))
        }
        _ => typed
            .first()
            .filter(|_| change == ControlChange::Steps)
            .map(|word| format!("the argument `{word}`")),
    }
}

fn header_name(name: &str) -> String {
    format!("the header {}", name.to_lowercase())
}

/// The names of the headers, and of the fields in the query and at the top of the body.
fn names(asked: &CheckAnswer) -> BTreeSet<String> {
    let sent = &asked.step.observation.sent;
    let Some(url) = asked.answer().and_then(|it| it.route.as_ref()?.url()) else {
        return BTreeSet::new();
    };
    let body = sent.body.as_ref().map_or("", |body| &body.head);
    let is_form = sent
        .headers
        .iter()
        .any(|(_, value)| value == "application/x-www-form-urlencoded");
    let form = form_urlencoded::parse(body.as_bytes()).filter(|_| is_form);
    let json = serde_json::from_str::<serde_json::Map<String, Json>>(body).unwrap_or_default();
    let fields = url
        .query_pairs()
        .chain(form)
        .map(|(name, _)| name.into_owned());
    let fields = fields.chain(json.into_iter().map(|(name, _)| name));
    let headers = sent.headers.iter().map(|(name, _)| header_name(name));
    fields
        .map(|name| format!("the field `{name}`"))
        .chain(headers)
        .collect()
}

/// Whether every header that both requests have has the same value, apart from the body's length.
pub(super) fn has_same_credentials(case: &CheckAnswer, control: &CheckAnswer) -> bool {
    let [ours, theirs] = [case, control].map(|it| &it.step.observation.sent.headers);
    let differs = |(name, value): &(String, String)| {
        theirs
            .iter()
            .any(|other| other.0 == *name && other.1 != *value)
    };
    !ours
        .iter()
        .filter(|(name, _)| !name.eq_ignore_ascii_case("content-length"))
        .any(differs)
}
