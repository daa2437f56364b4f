//! `race = true`: a series sent all at once.

use std::time::Duration;

use fencepost_specs::Budget;

use super::series::came_out_as;
use crate::{
    attempt::{Attempt, AttemptOutcome},
    proof::{ClaimVerdict, ControlEvidence, TestResult, decide},
};

/// The attempts of one race.
#[derive(Clone, Debug)]
pub struct RaceRound {
    /// The most that may be allowed.
    max: u64,
    /// Those that were allowed come first, then those that may have been.
    attempts: Vec<Attempt>,
    took: Duration,
}

impl RaceRound {
    /// A race against a budget of `max`, which `took` so long.
    pub fn new(max: u64, mut attempts: Vec<Attempt>, took: Duration) -> Self {
        attempts.sort_by_key(|it| {
            (
                it.outcome != AttemptOutcome::Accepted,
                it.outcome == AttemptOutcome::Refused,
            )
        });
        Self {
            max,
            attempts,
            took,
        }
    }

    /// Whether every attempt was refused, so that the budget was not fresh.
    pub fn was_all_refused(&self) -> bool {
        self.attempts
            .iter()
            .all(|it| it.outcome == AttemptOutcome::Refused)
    }

    /// Whether it kept to `budget`.
    pub fn has_held(&self, budget: &Budget) -> bool {
        self.verdict(budget).is_proved()
    }

    /// Whether it overran `budget`, or crashed the target.
    pub fn has_failed(&self, budget: &Budget) -> bool {
        matches!(self.verdict(budget), ClaimVerdict::Broken(_))
    }

    pub(super) fn allowed(&self) -> String {
        let allowed = self
            .attempts
            .iter()
            .filter(|it| it.outcome == AttemptOutcome::Accepted);
        format!(
            "allows {} of {} simultaneous attempts",
            allowed.count(),
            self.attempts.len()
        )
    }

    /// Every attempt past the first `max` must have been refused, and the first must not.
    pub(super) fn verdict(&self, budget: &Budget) -> ClaimVerdict {
        let (max, sent) = (self.max, self.attempts.len());
        let is_refused = |attempt: &Attempt| match attempt.outcome {
            AttemptOutcome::Accepted | AttemptOutcome::Refused | AttemptOutcome::Crashed => {
                came_out_as(AttemptOutcome::Refused, "an attempt of the race", attempt)
            }
            _ => TestResult::Unknown(format!(
                "attempts of the race were neither allowed nor refused: {}; can the \
                     server take {sent} connections at once?",
                attempt.note
            )),
        };
        let crashes = self
            .attempts
            .iter()
            .filter(|it| it.outcome == AttemptOutcome::Crashed);
        let is_too_slow = crashes.clone().next().is_none()
            && budget.resets.is_some_and(|window| self.took >= window);
        let cases = crashes.chain(self.attempts.iter().skip(max as usize));
        let control = ControlEvidence::or_missing(
            self.attempts.first().filter(|_| !self.was_all_refused()),
            "every attempt of the race was refused; give it a fresh budget with \
                 `before` or `resets`",
        );
        let verdict = decide(is_refused, cases, control).or_broken(|attempt, _| {
            let summary = match attempt.outcome {
                AttemptOutcome::Crashed => {
                    format!("crashes on simultaneous attempts: {}", attempt.note)
                }
                _ => format!("{}, though the budget is {max}", self.allowed()),
            };
            attempt.breach(summary, |_| {
                format!(
                    "of {sent} attempts at once, from 1 to {max} are allowed and the rest refused"
                )
            })
        });
        match verdict {
            ClaimVerdict::Broken(_) if is_too_slow => ClaimVerdict::NotTested(
                "the race took longer than `resets`, so the budget came back \
                        during it; lengthen the app's window for the test"
                    .to_owned(),
            ),
            verdict => verdict,
        }
    }
}
