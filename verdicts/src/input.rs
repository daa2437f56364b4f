//! `[[input]]`: odd values get a clean answer, and forged tokens are refused.

use fencepost_evidence::CaseResult;
use fencepost_specs::Value;
use itertools::Itertools;

use crate::{
    attempt::{Attempt, AttemptOutcome},
    blame::{Frequency, RealAcceptances},
    claim::ClaimKind,
    judgement::{Judgement, case},
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    reads::{self, WrongType},
};

const GOOD: &str = "the good value";

/// All that an input probe saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct InputObservations {
    /// The good value, sent first.
    pub good: Attempt,
    /// Each value, in order.
    pub values: Vec<InputCase>,
    /// The good value, sent last.
    pub last: Option<Attempt>,
    /// A wrongly accepted value, sent to a path that cannot exist.
    pub made_up_path: Option<Attempt>,
    /// A value of the wrong type.
    pub wrong_type: WrongType,
}

/// One value, and how it was taken.
#[derive(Debug)]
#[non_exhaustive]
pub struct InputCase {
    label: String,
    sort: ValueSort,
    /// The first time.
    pub attempt: Attempt,
    /// Each further time, if it failed.
    pub repeats: Vec<Attempt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ValueSort {
    Odd,
    Forged,
}

impl InputCase {
    /// The case of `value`, which is called `label`. `good` is the control's value.
    pub fn new(label: &str, value: &Value, good: Option<&Value>, attempt: Attempt) -> Self {
        // A filter may have left a forgery just as the real token is.
        let is_forged = matches!(value, Value::Forged { token, .. } if good.is_none_or(|it| it.to_text() != *token));
        let sort = if is_forged {
            ValueSort::Forged
        } else {
            ValueSort::Odd
        };
        Self {
            label: label.to_owned(),
            sort,
            attempt,
            repeats: Vec::new(),
        }
    }

    /// Whether its first answer breaks the promise, unless a second look clears it.
    pub fn looks_wrong(&self) -> bool {
        self.is_wrong(&self.attempt)
    }

    fn is_wrong(&self, attempt: &Attempt) -> bool {
        match attempt.outcome {
            AttemptOutcome::Accepted => self.sort == ValueSort::Forged,
            AttemptOutcome::Refused => false,
            outcome => outcome.is_evidence(),
        }
    }

    fn frequency(&self) -> Frequency {
        Frequency::of(self.repeats.iter().map(|it| self.is_wrong(it)))
    }

    fn breach(&self) -> Breach {
        let Self { label, attempt, .. } = self;
        let mut breach = if attempt.outcome == AttemptOutcome::Accepted {
            attempt.breach(format!("accepts a forged token ({label})"), |it| {
                format!("a forged token is refused ({})", it.refusal())
            })
        } else {
            attempt.breach(format!("{label} gets {}", attempt.note), |it| {
                format!(
                    "{label} is accepted ({}) or refused ({})",
                    it.accepted,
                    it.refusal()
                )
            })
        };
        self.frequency().add_to(&mut breach);
        breach
    }
}

impl InputObservations {
    /// Starts from the first attempt of the good value. If that was not accepted, nothing can be tested.
    pub fn new(good: Attempt) -> Result<Self, Box<Judgement>> {
        if let Some(gap) = reads::control_gap(&good, GOOD) {
            return Err(Box::new(Judgement::not_tested(gap)));
        }
        Ok(Self {
            good,
            values: Vec::new(),
            last: None,
            made_up_path: None,
            wrong_type: WrongType::NotSent,
        })
    }

    /// Whether only a value of the wrong type can still show that the app reads the value.
    pub fn needs_wrong_type(&self) -> bool {
        self.reads_by_values().is_none() && !self.values.iter().any(InputCase::looks_wrong)
    }

    fn reads_by_values(&self) -> Option<ClaimVerdict> {
        reads::shown_by_values(&self.good, self.values.iter().map(|case| &case.attempt))
    }

    /// What the case shows, once all that could excuse it has been ruled out.
    fn test(&self, case: &InputCase) -> TestResult {
        let InputCase { label, attempt, .. } = case;
        let doubt = match attempt.outcome {
            outcome if !outcome.is_evidence() => Some(attempt.note.clone()),
            AttemptOutcome::Accepted if case.looks_wrong() => {
                let real = RealAcceptances {
                    good: &self.good,
                    others: Vec::new(),
                    made_up_path: self.made_up_path.as_ref(),
                };
                real.doubt("accepted", attempt, || {
                    self.values
                        .iter()
                        .any(|it| it.attempt.outcome == AttemptOutcome::Refused)
                })
            }
            outcome if outcome.stands_alone() => None,
            _ => reads::last_control_gap(self.last.as_ref()).or_else(|| {
                case.frequency()
                    .doubt(&attempt.note)
                    .filter(|_| case.looks_wrong())
            }),
        };
        match doubt {
            Some(doubt) => TestResult::Unknown(format!("{label}: {doubt}")),
            None => TestResult::of(!case.looks_wrong(), || attempt.note.clone()),
        }
    }

    /// The verdicts.
    pub fn judge(&self) -> Judgement {
        let (sent, unsent): (Vec<_>, Vec<_>) =
            (self.values.iter()).partition(|case| case.attempt.outcome != AttemptOutcome::NotSent);
        let good = reads::good_value(&self.good, self.last.as_ref(), GOOD);
        let reads = (self.reads_by_values())
            .unwrap_or_else(|| reads::shown_by_wrong_type(&self.good, &self.wrong_type));
        let reached = if matches!(reads, ClaimVerdict::Assumed(_)) {
            &good
        } else {
            &reads
        };

        // That a forged token is accepted is a clean answer, and breaks a claim of its own.
        let is_clean = |case: &InputCase| match case.attempt.outcome {
            AttemptOutcome::Accepted => TestResult::Yes,
            _ => self.test(case),
        };
        let clean = decide(
            is_clean,
            sent.iter().copied(),
            ControlEvidence::RestsOn(reached),
        )
        .or_broken(|case, _| case.breach());
        let forged = self.judge_forgeries(&sent);

        let mut judgement = Judgement {
            summary: format!("every value got a clean answer ({} tried)", sent.len()),
            objections: self.good.objections(),
            ..Judgement::default()
        };
        match (unsent.first(), sent.len()) {
            (None, _) => {}
            (Some(first), 0) => {
                judgement.stopped = Some(format!("no case could be tried: {}", first.attempt.note))
            }
            (Some(_), _) => judgement.summary += &format!("; {} could not be sent", unsent.len()),
        }
        self.add_cases(&mut judgement);
        judgement.add(ClaimKind::Good, good);
        judgement.add(ClaimKind::Reads, reads);
        judgement.add(ClaimKind::Clean, clean);
        forged
            .into_iter()
            .for_each(|verdict| judgement.add(ClaimKind::Forged, verdict));
        judgement
    }

    /// The real token is the control: the test that says yes to each forgery says no to it.
    fn judge_forgeries(&self, sent: &[&InputCase]) -> Option<ClaimVerdict> {
        let forgeries = || {
            sent.iter()
                .copied()
                .filter(|case| case.sort == ValueSort::Forged)
        };
        forgeries().next()?;
        let real = InputCase {
            label: "the real token".to_owned(),
            sort: ValueSort::Forged,
            attempt: self.good.clone(),
            repeats: Vec::new(),
        };
        let is_refused = |case: &InputCase| match (case.attempt.outcome, self.test(case)) {
            (AttemptOutcome::Accepted, TestResult::No(seen)) => {
                TestResult::No(format!("{} was {seen}", case.label))
            }
            (_, TestResult::No(seen)) => TestResult::Unknown(format!("{}: {seen}", case.label)),
            (_, other) => other,
        };
        Some(
            decide(is_refused, forgeries(), ControlEvidence::Observed(&real))
                .or_broken(|case, _| case.breach()),
        )
    }

    fn add_cases(&self, judgement: &mut Judgement) {
        let mut failing = Vec::new();
        for value in &self.values {
            let (result, note) = match self.test(value) {
                _ if value.attempt.outcome == AttemptOutcome::NotSent => {
                    (CaseResult::NotApplicable, value.attempt.note.clone())
                }
                TestResult::Yes => (CaseResult::Pass, value.attempt.note.clone()),
                TestResult::No(_) => (CaseResult::Fail, failing.push_mut(value).breach().summary),
                TestResult::Unknown(reason) => (CaseResult::NotTested, reason),
            };
            judgement.cases.push(case(&value.label, result, &note));
        }
        if let [first, others @ ..] = &failing[..] {
            let breach = judgement.bugs.push_mut(first.breach());
            if !others.is_empty() {
                breach.summary += &format!(
                    "; it also fails on {}",
                    others.iter().take(8).map(|it| &it.label).format(", ")
                );
            }
        }
    }
}

#[cfg(test)]
mod tests;
