//! Judging: pure functions from an expectation and an observation to what they mean together.

mod clause;
mod reading;
pub(crate) mod values;

use fencepost_evidence::{Class, Observation};
use fencepost_specs::{Clause, Expectation, Test};

pub(crate) use clause::{Says, length_of};
pub(crate) use reading::{Reading, Rubric};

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
pub(crate) struct Evaluation<'e>(pub Vec<Vec<(&'e Clause, Says)>>);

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

    /// The clauses that said no, each with what it found. `quote` masks and shortens that.
    pub fn objections(&self, quote: impl Fn(&str) -> String) -> Vec<String> {
        let objection = |(clause, says): &(&Clause, Says)| match says {
            Says::No(found) if found.is_empty() => Some(format!("{clause} (it is empty)")),
            Says::No(found) => Some(format!("{clause} (found {})", quote(found))),
            Says::NothingFound => Some(format!("{clause} (found nothing)")),
            Says::Yes | Says::CannotTell => None,
        };
        self.0.iter().flatten().filter_map(objection).collect()
    }
}

fn truth_of(alternative: &[(&Clause, Says)]) -> Truth {
    let truth = |(_, says): &(_, Says)| match says {
        Says::Yes => Truth::Yes,
        Says::No(_) | Says::NothingFound => Truth::No,
        Says::CannotTell => Truth::Unknown,
    };
    alternative.iter().map(truth).min().unwrap_or(Truth::No)
}

/// Whether `observation` meets `expectation`, or with none, whether it succeeded.
pub(crate) fn meets(expectation: Option<&Expectation>, observation: &Observation) -> bool {
    match expectation {
        Some(expectation) => Evaluation::of(expectation, observation).truth() == Truth::Yes,
        None => observation.class() == Some(Class::Succeeded),
    }
}

/// Whether `observation` is a no about the caller (401, 429) that none of `expectations` names.
pub(crate) fn is_unasked_denial<'e>(
    observation: &Observation,
    expectations: impl IntoIterator<Item = &'e Expectation>,
) -> bool {
    let Some(answer) = observation
        .answer()
        .filter(|answer| answer.class == Class::Denied)
    else {
        return false;
    };
    let quotes_it = |clause: &Clause| {
        matches!(
            clause,
            Clause::Content(_, Test::Contains(_) | Test::Matches(_))
        )
    };
    !expectations.into_iter().any(|expectation| {
        answer.status.is_some_and(|status| expectation.asks_for(status))
            // A program's complaint can also be asked for by its words.
            || answer.missing.is_some() && answer.result().is_empty() && Evaluation::of(expectation, observation).holds_by(quotes_it)
    })
}

/// Why a reply that fencepost did not keep whole proves nothing.
pub(crate) const PAST_LIMIT: &str = "fencepost cannot look into this reply: it is over 8 MiB or 4,096 levels, compressed with other than gzip, an answer to HEAD, or not the JSON that a clause needs";

#[cfg(test)]
pub(crate) mod tests;
