//! What an expectation makes of a page.

use fencepost_evidence::{Masker, Observation, PageFacts};
use fencepost_specs::{Clause, Expectation, Subject, Test};
use serde_json::Value as Json;
use url::{Position, Url};

use super::{ClauseResult, Evaluation, PAST_LIMIT, clause::holds};

pub(super) fn ask_of_console(test: &Test, page: Option<&PageFacts>) -> ClauseResult {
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
    if is_met {
        ClauseResult::Yes
    } else {
        ClauseResult::No(text)
    }
}

/// An address may be written in full or from its path on, and with or without its escapes.
pub(super) fn ask_of_url(test: &Test, page: Option<&PageFacts>) -> ClauseResult {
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
    if is_met {
        ClauseResult::Yes
    } else {
        ClauseResult::No(url.to_string())
    }
}

/// The line of a page that one of `expectations` looks for. The page's start is only its menu.
pub(crate) fn matched_line<'e>(
    expectations: impl IntoIterator<Item = &'e Expectation>,
    observation: &Observation,
    masker: &Masker,
) -> Option<String> {
    let answer = observation.answer().filter(|it| it.page.is_some())?;
    let text = &answer.text;
    let mut clauses = expectations.into_iter().flat_map(Expectation::clauses);
    let at = clauses.find_map(|clause| match clause {
        Clause::Content(Subject::Text, Test::Contains(sought) | Test::Lacks(sought)) => {
            text.find(&sought.to_text().to_string())
        }
        Clause::Content(Subject::Text, Test::Matches(regex)) => Some(regex.find(text)?.start()),
        _ => None,
    })?;
    let start = text.get(..at)?.rfind('\n').map_or(0, |before| before + 1);
    let line = masker.quote(text.get(start..)?.lines().next()?.trim());
    Some(match answer.status {
        Some(status) => format!("status {status}: {line}"),
        None => format!("\"{line}\""),
    })
}

impl Evaluation<'_> {
    /// Why it can say neither yes nor no.
    pub fn why_unknown(&self, observation: &Observation) -> &'static str {
        let is_page = observation.answer().is_some_and(|it| it.page.is_some());
        let mut open = self
            .0
            .iter()
            .flatten()
            .filter(|(_, it)| *it == ClauseResult::CannotTell);
        match open.next() {
            Some((Clause::Content(Subject::Console | Subject::Url, _), _)) if !is_page => {
                "only a page step has a `console` and a `url`; use `open`"
            }
            Some((Clause::Content(Subject::Console, _), _)) => {
                "the page's console cannot be judged: either this browser does not give it, or the page \
                 had to do without scripts from a host that needs --allow-host"
            }
            Some((Clause::Content(Subject::Header(_), _), _)) => {
                "a page step has no `headers`; use `get`"
            }
            _ => PAST_LIMIT,
        }
    }
}
