//! What a check's control and cases prove.

use fencepost_evidence::{Answer, Class, Observation, Outcome};
use fencepost_specs::{Clause, Expectation, Test};

use crate::judge::{Evaluation, Says, Truth, is_unasked_denial};

/// The control's answer, for telling whether a case got any further.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Baseline {
    class: Class,
    status: Option<i32>,
    redirects: usize,
}

#[derive(Debug, PartialEq)]
pub(super) enum ControlVerdict {
    SaidNo(Baseline),
    NoAnswer,
    PastLimit,
    Held,
    RateLimited,
    /// Only the status, or a path that found nothing, said no.
    ContentUntried,
}

#[derive(Debug, PartialEq)]
pub(super) enum CaseVerdict {
    Held,
    Broken,
    NotSent,
    NoAnswer,
    PastLimit,
    Denied,
    /// What must be absent is absent from an error.
    LookedNowhere,
    SameErrorAsControl,
}

pub(super) fn of_control(expect: &Expectation, observation: &Observation) -> ControlVerdict {
    let Some(answer) = observation.answer() else {
        return ControlVerdict::NoAnswer;
    };
    let evaluation = Evaluation::of(expect, observation);
    // "grep: no such folder" is not empty, and it contains the name that was searched for.
    let is_complaint = (answer.missing.is_some() || answer.class == Class::Crashed)
        && answer.result().trim().is_empty();
    let content = || {
        evaluation
            .0
            .iter()
            .flatten()
            .filter(|(clause, _)| matches!(clause, Clause::Content(..)))
    };
    let found_and_refused = |(clause, says): &(&Clause, Says)| match (clause, says) {
        (_, Says::No(_)) => !is_complaint,
        // That a value exists can only ever be denied by not finding it.
        (Clause::Content(_, Test::Exists), Says::NothingFound) => {
            content().all(|(clause, _)| matches!(clause, Clause::Content(_, Test::Exists)))
        }
        _ => false,
    };
    match evaluation.truth() {
        Truth::Yes => ControlVerdict::Held,
        _ if answer.status == Some(429) && !expect.asks_for(429) => ControlVerdict::RateLimited,
        Truth::Unknown => ControlVerdict::PastLimit,
        Truth::No if content().next().is_some() && !content().any(found_and_refused) => {
            ControlVerdict::ContentUntried
        }
        Truth::No => ControlVerdict::SaidNo(Baseline {
            class: answer.class,
            status: answer.status,
            redirects: answer.redirects,
        }),
    }
}

pub(super) fn of_case(
    expect: &Expectation,
    observation: &Observation,
    baseline: &Baseline,
) -> CaseVerdict {
    let answer = match &observation.outcome {
        Outcome::Answer(answer) => answer,
        Outcome::NoAnswer(..) => return CaseVerdict::NoAnswer,
        Outcome::NotSent(_) => return CaseVerdict::NotSent,
    };
    let evaluation = Evaluation::of(expect, observation);
    match evaluation.truth() {
        _ if is_unasked_denial(observation, [expect]) => CaseVerdict::Denied,
        Truth::Unknown => CaseVerdict::PastLimit,
        Truth::Yes if looked_nowhere(&evaluation, answer, baseline) => CaseVerdict::LookedNowhere,
        Truth::Yes => CaseVerdict::Held,
        Truth::No if shares_error(expect, answer, baseline) => CaseVerdict::SameErrorAsControl,
        Truth::No => CaseVerdict::Broken,
    }
}

/// Whether the expectation holds only because an error has nothing in it.
fn looked_nowhere(evaluation: &Evaluation<'_>, answer: &Answer, baseline: &Baseline) -> bool {
    let names_the_failure = evaluation
        .holds_by(|clause| matches!(clause, Clause::Status(statuses) if !statuses.include(0)));
    let sees_something = evaluation.holds_by(|clause| {
        matches!(
            clause,
            Clause::Content(_, Test::Contains(_) | Test::Matches(_))
        )
    });
    if answer.missing.is_some() {
        return !names_the_failure && !sees_something;
    }
    // A search that finds nothing exits with 1 and says nothing, and that is no error.
    let is_error = match answer.class {
        // A redirect, as to a login page, is as empty as an error.
        Class::Succeeded => answer.status.is_some_and(|status| status >= 300),
        Class::Refused => answer
            .status
            .is_some_and(|status| status >= 400 || status > 1 && answer.text.is_empty()),
        Class::Denied | Class::Errored | Class::Crashed => true,
    };
    let is_positive = |clause: &Clause| match clause {
        Clause::Status(_) => true,
        Clause::Content(_, Test::Equals(value)) => !value.to_text().is_empty(),
        Clause::Content(_, test) => !matches!(test, Test::Lacks(_) | Test::Absent),
        Clause::Succeeded | Clause::Within(_) => false,
    };
    let went_elsewhere = is_error && answer.status != baseline.status
        || baseline.redirects == 0 && answer.redirects > 0;
    went_elsewhere && !evaluation.holds_by(is_positive)
}

/// Whether the control and the case got one and the same error, where the check is about another:
/// a 404 for both the owner and a stranger shows a mistyped path, not a broken promise.
fn shares_error(expect: &Expectation, answer: &Answer, baseline: &Baseline) -> bool {
    let statuses = || {
        expect.clauses().filter_map(|clause| {
            if let Clause::Status(statuses) = clause {
                Some(statuses)
            } else {
                None
            }
        })
    };
    let expects_success = statuses()
        .any(|statuses| statuses.include(0) || (200..400).any(|status| statuses.include(status)));
    let is_expected_status =
        statuses().any(|statuses| answer.status.is_some_and(|status| statuses.include(status)));
    let is_same = answer.class != Class::Succeeded
        && answer.class == baseline.class
        && answer.status == baseline.status;
    is_same
        && !is_expected_status
        && (answer.class == Class::Errored || statuses().next().is_some() && !expects_success)
}

#[cfg(test)]
mod tests;
