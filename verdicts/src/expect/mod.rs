//! Holds an expectation against an observation.

mod clause;
mod digits;
mod page;
mod query;
mod values;

use fencepost_evidence::{Masker, Observation, ResponseClass};
use fencepost_specs::{Clause, Expectation};

pub(crate) use clause::{ClauseResult, length_of};
pub(crate) use page::matched_line;
pub use query::{matches, pick};
pub use values::as_text;
pub(crate) use values::{decimal, equal};

/// Whether an expectation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    /// It depends on a part of the answer that fencepost did not keep.
    Unknown,
    Yes,
}

/// What each clause of each alternative said. With no answer there is nothing in it.
#[derive(Debug)]
pub(crate) struct Evaluation<'e>(pub Vec<Vec<(&'e Clause, ClauseResult)>>);

impl<'e> Evaluation<'e> {
    pub fn of(expectation: &'e Expectation, observation: &Observation) -> Self {
        let Some(answer) = observation.answer() else {
            return Self(Vec::new());
        };
        let ask = |clause| (clause, clause::ask(clause, answer, observation.elapsed));
        Self(
            expectation
                .0
                .iter()
                .map(|clauses| clauses.iter().map(ask).collect())
                .collect(),
        )
    }

    pub fn truth(&self) -> Truth {
        self.0
            .iter()
            .map(|alternative| truth_of(alternative))
            .max()
            .unwrap_or(Truth::No)
    }

    /// Whether an alternative holds that has a clause for which `wanted` is true.
    pub fn holds_by(&self, wanted: impl Fn(&Clause) -> bool) -> bool {
        let mut holding = self
            .0
            .iter()
            .filter(|alternative| truth_of(alternative) == Truth::Yes);
        holding.any(|alternative| alternative.iter().any(|(clause, _)| wanted(clause)))
    }

    /// The clauses that said no, each with what it found.
    pub fn objections(&self, masker: &Masker) -> Vec<String> {
        let objection = |(clause, says): &(&Clause, ClauseResult)| match says {
            ClauseResult::No(found) if found.is_empty() => Some(format!("{clause} (it is empty)")),
            ClauseResult::No(found) => Some(format!(
                "{clause} (found {})",
                spelled_out(&masker.quote(found))
            )),
            ClauseResult::NothingFound => Some(format!("{clause} (found nothing)")),
            ClauseResult::Yes | ClauseResult::CannotTell => None,
        };
        self.0.iter().flatten().filter_map(objection).collect()
    }
}

/// `text` with an escape for each character that looks like a plain space, or like nothing.
fn spelled_out(text: &str) -> String {
    let is_unseen = |c: char| {
        !c.is_ascii() && c.is_whitespace() || "\u{ad}\u{200b}\u{2060}\u{feff}".contains(c)
    };
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unseen(c) {
            spelled.extend(c.escape_unicode());
        } else {
            spelled.push(c);
        }
    }
    spelled
}

fn truth_of(alternative: &[(&Clause, ClauseResult)]) -> Truth {
    let truth = |(_, says): &(_, ClauseResult)| match says {
        ClauseResult::Yes => Truth::Yes,
        ClauseResult::No(_) | ClauseResult::NothingFound => Truth::No,
        ClauseResult::CannotTell => Truth::Unknown,
    };
    alternative.iter().map(truth).min().unwrap_or(Truth::No)
}

/// Whether `observation` meets `expectation`, or with none, whether it succeeded.
pub fn meets(expectation: Option<&Expectation>, observation: &Observation) -> bool {
    match expectation {
        Some(expectation) => Evaluation::of(expectation, observation).truth() == Truth::Yes,
        None => observation
            .response_class()
            .is_some_and(ResponseClass::is_success),
    }
}

/// The clauses of `expectation` that say no to `observation`, each with what it found.
pub fn objections(
    expectation: &Expectation,
    observation: &Observation,
    masker: &Masker,
) -> Vec<String> {
    Evaluation::of(expectation, observation).objections(masker)
}

/// Whether one of `expectations` names the very status that `observation` has.
pub(crate) fn is_asked_for<'e>(
    observation: &Observation,
    expectations: impl IntoIterator<Item = &'e Expectation>,
) -> bool {
    (observation.status())
        .is_some_and(|status| expectations.into_iter().any(|it| it.asks_for(status)))
}

/// Whether `observation` is a no about the caller that none of `expectations` names.
pub fn is_unasked_denial<'e>(
    observation: &Observation,
    expectations: impl IntoIterator<Item = &'e Expectation>,
) -> bool {
    observation
        .response_class()
        .is_some_and(ResponseClass::is_about_the_caller)
        && !is_asked_for(observation, expectations)
}

/// Whether `clause` holds only for an answer that has something particular in it.
pub(crate) fn is_about_presence(clause: &Clause) -> bool {
    matches!(clause, Clause::Content(..)) && !clause.is_about_absence()
}

/// Whether any page with a good status and the wrong content would meet `expectation`.
pub(crate) fn says_only_what_is_absent(expectation: &Expectation) -> bool {
    let names_a_failure =
        |clause: &Clause| matches!(clause, Clause::Status(it) if !it.include_success());
    expectation.0.iter().any(|clauses| {
        clauses.iter().any(Clause::is_about_absence)
            && !clauses
                .iter()
                .any(|it| is_about_presence(it) || names_a_failure(it))
    })
}

/// Whether `expectation` takes a good status for a yes without a look at what must be in the reply.
pub(crate) fn trusts_the_status(expectation: Option<&Expectation>) -> bool {
    expectation.is_none_or(|it| it.is_default() || says_only_what_is_absent(it))
}

/// Why a reply that fencepost did not keep whole proves nothing.
pub(crate) const PAST_LIMIT: &str = "fencepost cannot look into this reply: it is over 8 MiB or 4,096 levels deep, \
    too deep for a path with `..`, in a coding that it cannot unpack, an answer to HEAD, or not the JSON that a clause needs";

#[cfg(test)]
mod tests;
