//! The two claims that every probe of values rests on: a good value works, and the app reads the value.

use fencepost_evidence::ResponseClass;
use fencepost_specs::Clause;

use crate::{
    assumption::Assumption,
    attempt::{Attempt, AttemptOutcome, ValueTrace},
    proof::{ClaimVerdict, ControlEvidence, TestResult, decide},
};

/// What came of sending a JSON value of the wrong type.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum WrongType {
    /// It was not sent.
    #[default]
    NotSent,
    /// The value is in a form, a query or a header, where everything is text.
    Impossible,
    /// It was sent.
    Sent(Attempt),
}

/// One half of the criteria, held against one attempt of the good value.
enum Half<'a> {
    Accepted(&'a Attempt),
    Refused(&'a Attempt),
}

/// Why `attempt`, of the value that `good` describes, cannot serve as the control.
pub(crate) fn control_gap(attempt: &Attempt, good: &str) -> Option<String> {
    let note = &attempt.note;
    match attempt.outcome {
        AttemptOutcome::Accepted => None,
        AttemptOutcome::Silent => Some(format!("the control got {note}; is the target running?")),
        outcome if !outcome.is_evidence() => Some(format!("the control failed: {note}")),
        _ => Some(format!(
            "the control failed: {good} was not accepted ({note}); check `send`, \
                 `good` and `accepted`"
        )),
    }
}

/// Why no refusal counts, if the good value was not accepted at the end.
pub(crate) fn last_control_gap(last: Option<&Attempt>) -> Option<String> {
    match last {
        None => Some("the run ended before the good value was sent again".to_owned()),
        Some(last) if last.outcome == AttemptOutcome::Accepted => None,
        Some(last) => Some(format!(
            "the good value was no longer accepted at the end ({}), so the \
                refusals may have had another cause, such as an expired session or a spent quota; rule that out, and \
                run it again",
            last.note
        )),
    }
}

/// `accepted` must hold for the good value, first and last, and `refused` must not.
pub(crate) fn good_value(first: &Attempt, last: Option<&Attempt>, good: &str) -> ClaimVerdict {
    if let Some(gap) = last_control_gap(last) {
        return ClaimVerdict::NotTested(gap);
    }
    let holds = |half: &Half<'_>| match half {
        Half::Accepted(it) => {
            TestResult::of(it.outcome == AttemptOutcome::Accepted, || it.note.clone())
        }
        Half::Refused(it) => TestResult::of(it.outcome == AttemptOutcome::Refused, || {
            format!("{good} was {}, and `refused` said no to it", it.note)
        }),
    };
    let cases: Vec<_> = [first]
        .into_iter()
        .chain(last)
        .map(Half::Accepted)
        .collect();
    decide(
        holds,
        &cases,
        ControlEvidence::Observed(&Half::Refused(first)),
    )
    .or_not_tested()
}

/// The proof that some value was taken otherwise than the good one, or that two came back.
pub(crate) fn shown_by_values<'a>(
    good: &'a Attempt,
    others: impl Iterator<Item = &'a Attempt> + Clone,
) -> Option<ClaimVerdict> {
    let fate = |attempt: &Attempt| attempt.sent.as_ref().map(|sent| sent.value);
    let is_well_formed = |attempt: &&Attempt| fate(attempt) != Some(ValueTrace::Malformed);
    let mut refusals = others
        .clone()
        .filter(is_well_formed)
        .filter(|it| it.outcome == AttemptOutcome::Refused);
    if let Some(refusal) = refusals.next() {
        return Some(contrast(good, refusal, "another value"));
    }
    let echo = |attempt: &Attempt| match fate(attempt)? {
        ValueTrace::Echoed(value, reply) => Some((value, reply)),
        ValueTrace::Unseen | ValueTrace::Malformed => None,
    };
    let mut echoes = [good].into_iter().chain(others).filter_map(echo);
    let first = echoes.next()?;
    let second = echoes.find(|other| other.0 != first.0 && other.1 != first.1)?;
    Some(came_back(&first.0, &second.0, "the reply"))
}

/// The proof that `one` and `other` are different values, each of which came back in `place`.
pub(crate) fn came_back<T: PartialEq>(one: &T, other: &T, place: &str) -> ClaimVerdict {
    let is_the_first = |value: &T| {
        TestResult::of(value == one, || {
            format!("two different values each came back in {place}")
        })
    };
    decide(is_the_first, [one], ControlEvidence::Observed(other)).or_not_tested()
}

/// Whether the app reads the value, when only a value of the wrong type is left to show it.
pub(crate) fn shown_by_wrong_type(good: &Attempt, wrong_type: &WrongType) -> ClaimVerdict {
    let mut accepted = good
        .sent
        .iter()
        .flat_map(|sent| sent.criteria.accepted.clauses());
    let may_ignore = accepted.any(|clause| matches!(clause, Clause::Content(..)));
    match wrong_type {
        WrongType::Sent(attempt) if !is_taken_like(good, attempt) => {
            contrast(good, attempt, "a value of the wrong type")
        }
        _ if may_ignore => ClaimVerdict::Assumed(Assumption::IgnorableValueIsRead),
        WrongType::Impossible => ClaimVerdict::Assumed(Assumption::UntypedValueIsRead),
        WrongType::NotSent => ClaimVerdict::NotTested(
            "the probe ended before a value of the wrong type was sent".to_owned(),
        ),
        WrongType::Sent(_) => ClaimVerdict::NotTested(
            "no value was refused or came back, and even one of the wrong type was \
                 accepted, so the app may never read it; check the field's name, or give \
                 `accepted` something to find in the reply"
                .to_owned(),
        ),
    }
}

/// Whether `attempt` was accepted with a reply of the same form as that of `good`.
fn is_taken_like(good: &Attempt, attempt: &Attempt) -> bool {
    attempt.outcome == AttemptOutcome::Accepted && attempt.shape() == good.shape()
}

fn contrast(good: &Attempt, other: &Attempt, what: &str) -> ClaimVerdict {
    use AttemptOutcome::*;
    let is_accepted = |attempt: &Attempt| match attempt.outcome {
        _ if is_taken_like(good, attempt) => TestResult::Yes,
        Refused => TestResult::No(format!("{what} was {}", attempt.note)),
        // A server whose handler dies may just close the connection.
        Accepted | Both | OtherRefusal | OtherSuccess | TurnedDownEarly | Crashed | Silent => {
            TestResult::No(format!("{what} got {}", attempt.reply()))
        }
        Unclear if attempt.class().is_some_and(ResponseClass::is_success) => {
            TestResult::No(format!("{what} got {}", attempt.reply()))
        }
        _ => TestResult::Unknown(format!(
            "nothing shows that the app reads the value: {what} got {}",
            attempt.note
        )),
    };
    decide(is_accepted, [good], ControlEvidence::Observed(other)).or_not_tested()
}
