//! Explains what an expectation made of a page.

use fencepost_evidence::{Masker, Observation};
use fencepost_specs::{Clause, Expectation, Subject, Test};

use super::{ClauseResult, Evaluation, PAST_LIMIT};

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
