//! Holds one clause against one answer.

use std::{cmp::Ordering, time::Duration};

use fencepost_evidence::{Answer, Excerpt, Extent, NotJson, PageFacts};
use fencepost_specs::{Clause, Subject, Test, Value};
use serde_json::Value as Json;
use url::{Position, Url};

use super::{
    digits::Digits,
    query::pick,
    values::{as_parsed, as_text, equal},
};

/// What a clause makes of an answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClauseResult {
    Yes,
    /// It looked at this value, and says no to it.
    No(String),
    /// It says no because what it looks for is not there.
    NothingFound,
    /// The answer is past what fencepost keeps or parses.
    CannotTell,
}

pub(super) fn ask(clause: &Clause, answer: &Answer, elapsed: Duration) -> ClauseResult {
    let status = || {
        answer
            .status
            .map_or("no status".to_owned(), |status| status.to_string())
    };
    match clause {
        Clause::Succeeded => verdict(answer.response_class.is_success(), status),
        Clause::Status(statuses) => verdict(
            answer.status.is_some_and(|status| statuses.include(status)),
            status,
        ),
        Clause::Within(time) => verdict(elapsed <= *time, || format!("{} ms", elapsed.as_millis())),
        Clause::Content(Subject::Text, Test::Contains(wanted)) if is_escaped_in(answer, wanted) => {
            ClauseResult::Yes
        }
        Clause::Content(Subject::Text, Test::Lacks(unwanted))
            if is_escaped_in(answer, unwanted) =>
        {
            ClauseResult::No(start_of(&answer.text))
        }
        Clause::Content(Subject::Text, test) => {
            ask_of_text(test, answer.text.trim(), answer.extent)
        }
        Clause::Content(Subject::Console, test) => ask_of_console(test, answer.page.as_deref()),
        Clause::Content(Subject::Url, test) => ask_of_url(test, answer.page.as_deref()),
        Clause::Content(Subject::Header(_), _) if answer.page.is_some() => ClauseResult::CannotTell,
        Clause::Content(Subject::Header(name), test) => match answer.header(name) {
            Some(value) => ask_of_text(test, &value, Extent::Whole),
            None => ask_of_nothing(test),
        },
        Clause::Content(Subject::Json(path), test) => match pick(answer, path) {
            Ok(Some(found)) => {
                // Of several matches, a test on one value must hold for each.
                let is_of_each = !path.is_singular()
                    && matches!(
                        test,
                        Test::Min(_)
                            | Test::Max(_)
                            | Test::LongMin(_)
                            | Test::LongMax(_)
                            | Test::Matches(_)
                            | Test::Equals(_)
                    )
                    && !matches!(test, Test::Equals(Value::List(_)));
                let holds = match found.as_array().filter(|_| is_of_each) {
                    Some(matches) => matches.iter().all(|one| holds(test, one)),
                    None => holds(test, &found),
                };
                verdict(holds, || start_of(&as_text(&found)))
            }
            // A page, or JSON with a `NaN` in it, may well hold what must be absent.
            Err(NotJson::Invalid)
                if matches!(test, Test::Absent)
                    && answer.response_class.is_success()
                    && !answer.text.trim().is_empty() =>
            {
                ClauseResult::CannotTell
            }
            Ok(None) | Err(NotJson::Invalid) => ask_of_nothing(test),
            Err(NotJson::PastLimit) => ClauseResult::CannotTell,
        },
    }
}

/// Whether a JSON reply has `wanted` in a string that it spells with escapes, such as `\/etc`.
fn is_escaped_in(answer: &Answer, wanted: &Value) -> bool {
    fn is_in(json: &Json, needle: &str) -> bool {
        match json {
            Json::String(text) => text.contains(needle),
            Json::Array(items) => items.iter().any(|item| is_in(item, needle)),
            Json::Object(entries) => entries
                .iter()
                .any(|(key, value)| key.contains(needle) || is_in(value, needle)),
            Json::Null | Json::Bool(_) | Json::Number(_) => false,
        }
    }
    answer.text.contains('\\')
        && answer
            .json()
            .is_ok_and(|json| is_in(json, &as_parsed(&wanted.to_text())))
}

fn verdict(holds: bool, found: impl FnOnce() -> String) -> ClauseResult {
    if holds {
        ClauseResult::Yes
    } else {
        ClauseResult::No(found())
    }
}

/// Enough of `text` to mask it first and cut it short afterwards.
fn start_of(text: &str) -> String {
    text.get(..text.floor_char_boundary(Excerpt::HANDED_OVER))
        .unwrap_or(text)
        .to_owned()
}

fn ask_of_nothing(test: &Test) -> ClauseResult {
    if matches!(test, Test::Absent) {
        ClauseResult::Yes
    } else {
        ClauseResult::NothingFound
    }
}

fn needle(value: &Value) -> String {
    value.to_text().to_string()
}

fn ask_of_text(test: &Test, text: &str, extent: Extent) -> ClauseResult {
    let holds = match test {
        Test::Equals(wanted) => text == needle(wanted),
        _ => holds(test, &Json::from(text)),
    };
    // The start of a text can show that something is there, never that it is not.
    match (extent, test, holds) {
        (Extent::Head, Test::Lacks(_), true)
        | (Extent::Head, Test::Contains(_) | Test::Matches(_), false) => ClauseResult::CannotTell,
        (Extent::Head, Test::Equals(wanted), _) if needle(wanted).starts_with(text) => {
            ClauseResult::CannotTell
        }
        (_, Test::Lacks(unwanted), false) => {
            let line_start = text
                .find(&needle(unwanted))
                .and_then(|at| text.get(..at)?.rfind('\n'));
            ClauseResult::No(start_of(
                text.get(line_start.map_or(0, |at| at + 1)..)
                    .unwrap_or(text),
            ))
        }
        _ => verdict(holds, || start_of(text)),
    }
}

fn holds(test: &Test, found: &Json) -> bool {
    let against = |bound: &dyn ToString| {
        Some(Digits::parse(&as_text(found))?.compare(&Digits::parse(&bound.to_string())?))
    };
    match test {
        Test::Equals(wanted) => equal(found, wanted),
        Test::Min(min) => against(min).is_some_and(Ordering::is_ge),
        Test::Max(max) => against(max).is_some_and(Ordering::is_le),
        Test::LongMin(min) => against(min).is_some_and(Ordering::is_ge),
        Test::LongMax(max) => against(max).is_some_and(Ordering::is_le),
        Test::Length(length) => length_of(found) == Some(*length),
        Test::Contains(wanted) => contains(found, wanted),
        Test::Lacks(unwanted) => !contains(found, unwanted),
        Test::Matches(regex) => regex.is_match(&as_text(found)),
        Test::Exists => true,
        Test::Absent => false,
    }
}

pub(crate) fn length_of(found: &Json) -> Option<u64> {
    match found {
        Json::String(text) => Some(text.chars().count() as u64),
        Json::Array(items) => Some(items.len() as u64),
        Json::Object(entries) => Some(entries.len() as u64),
        Json::Null | Json::Bool(_) | Json::Number(_) => None,
    }
}

/// Text contains its substrings. A list or a table contains its keys and its values at any depth,
/// each whole, so that `[12]` does not contain 1; a table also contains any part of itself.
fn contains(found: &Json, wanted: &Value) -> bool {
    let is_in = |member: &Json| match member {
        Json::Array(_) | Json::Object(_) => equal(member, wanted) || contains(member, wanted),
        _ => equal(member, wanted) || as_text(member) == needle(wanted),
    };
    match (found, wanted) {
        (Json::Array(items), _) => items.iter().any(is_in),
        (Json::Object(entries), Value::Map(part)) => {
            let has = |(key, wanted)| {
                entries
                    .get::<String>(key)
                    .is_some_and(|found| equal(found, wanted))
            };
            part.iter().all(has) || entries.values().any(is_in)
        }
        (Json::Object(entries), _) => {
            entries.contains_key(&needle(wanted)) || entries.values().any(is_in)
        }
        // A lone surrogate reads one way in JSON, and another in plain text.
        _ => [needle(wanted), as_parsed(&wanted.to_text())]
            .iter()
            .any(|it| as_text(found).contains(it)),
    }
}

fn ask_of_console(test: &Test, page: Option<&PageFacts>) -> ClauseResult {
    let Some(lines) = page.and_then(|page| page.console.as_ref()) else {
        return ClauseResult::CannotTell;
    };
    let text = lines.join("\n");
    let is_met = match test {
        Test::Contains(_) | Test::Lacks(_) | Test::Matches(_) => holds(test, &text.as_str().into()),
        Test::Exists => !lines.is_empty(),
        Test::Absent => lines.is_empty(),
        _ => holds(test, &Json::from(lines.clone())),
    };
    verdict(is_met, || text)
}

/// An address may be written in full or from its path on, and with or without its escapes.
fn ask_of_url(test: &Test, page: Option<&PageFacts>) -> ClauseResult {
    let Some(url) = page.and_then(|page| Url::parse(&page.url).ok()) else {
        return ClauseResult::CannotTell;
    };
    let forms = [url.as_str(), &url[Position::BeforePath..]]
        .into_iter()
        .flat_map(|form| {
            let decoded = percent_encoding::percent_decode_str(form).decode_utf8_lossy();
            [Json::from(form), Json::from(decoded)]
        });
    let mut results = forms.map(|form| holds(test, &form));
    let is_met = match test {
        Test::Lacks(_) => results.all(|is_met| is_met),
        _ => results.any(|is_met| is_met),
    };
    verdict(is_met, || url.to_string())
}
